// Some operators take 16-bit floats only on a GPU, which works them out in 32 bits. So does this.
#pragma once
#include <ATen/core/dispatch/Dispatcher.h>

#include "stretches.h"

namespace heddle {

inline void runInAnyPrecision(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
  const c10::FunctionSchema& schema = op.schema();
  const std::size_t count = schema.arguments().size();
  const auto isShort = [](const Tensor& own) { return own.dtype() == c10::kHalf || own.dtype() == c10::kBFloat16; };
  if (!isAmong(schema,
               " avg_pool3d avg_pool3d_backward multi_margin_loss multi_margin_loss_backward rrelu_with_noise "
               "multilabel_margin_loss_forward multilabel_margin_loss_backward _upsample_bilinear2d_aa "
               "_upsample_bilinear2d_aa_backward ") ||
      !isShort(torch::jit::peek(stack, 0, count).toTensor()))
    return op.redispatchBoxed(kOnHost, &stack);

  const c10::ScalarType type = torch::jit::peek(stack, 0, count).toTensor().scalar_type();
  std::vector<std::pair<Tensor, Tensor>> outputs;  // each with its stand-in
  for (std::size_t i = 0; i < count; ++i) {
    convert(torch::jit::peek(stack, i, count), [&](const Tensor& own) {
      Tensor wide = isShort(own) ? own.to(c10::kFloat) : own;
      if (isShort(own) && isWritten(schema.arguments()[i])) outputs.emplace_back(own, wide);
      return wide;
    });
  }
  op.redispatchBoxed(kOnHost, &stack);
  for (const auto& [own, wide] : outputs) own.resize_(wide.sizes()).copy_(wide);
  for (std::size_t i = 0; i < schema.returns().size(); ++i) {
    convert(torch::jit::peek(stack, i, schema.returns().size()), [&](const Tensor& result) {
      const auto given = std::ranges::find_if(outputs, [&](const auto& own) { return own.second.is_same(result); });
      return given != outputs.end() ? given->first : result.dtype() == c10::kFloat ? result.to(type) : result;
    });
  }
}

}  // namespace heddle
