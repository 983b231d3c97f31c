// What PyTorch's code for the CPU would take, and its code for a GPU does not.
#pragma once
#include "stretches.h"

namespace heddle {

inline bool mayBeOnHost(const c10::FunctionSchema& schema, const c10::Argument& argument) {
  const std::string& name = argument.name();
  return isAmong(schema, " copy_ _foreach_copy_ _assert_async ") || name == "scalars" || name == "batch_sizes" ||
         name.ends_with("lengths") || (name == "indices" && picksElements(schema)) ||
         (name == "targets" && schema.name().find("ctc_loss") != std::string::npos);
}

// A tensor of the host's with no dimension stands for a number, except to these.
inline bool takesNumbers(const c10::FunctionSchema& schema) {
  return !isAmong(schema,
                  " _scaled_mm clamp_max clamp_min complex equal igamma igammac logaddexp multi_margin_loss nextafter "
                  "polar ");
}

// As an H200 answered to PyTorch's own samples of each operator.
inline bool lacksKernel(const c10::FunctionSchema& schema, c10::ScalarType type) {
  if (c10::isIntegralType(type, true) &&
      isAmong(schema,
              " mm addmm addmm_ bmm baddbmm baddbmm_ addbmm addbmm_ mv addmv addmv_ dot vdot avg_pool2d avg_pool3d "
              "convolution max_pool2d_with_indices max_pool3d_with_indices native_dropout_backward upsample_bicubic2d "
              "upsample_bilinear2d _upsample_bilinear2d_aa "))
    return true;
  if (type == c10::kBool || c10::isComplexType(type)) return isAmong(schema, " index_reduce ");
  if (type == c10::kHalf || type == c10::kBFloat16) return isAmong(schema, " angle histc igamma igammac ");
  return isAmong(schema, " histogram _histogramdd_bin_edges ");
}

inline void refuseAsGpu(const c10::FunctionSchema& schema, c10::ArrayRef<IValue> operands) {
  std::optional<c10::Device> device;
  for (const bool isOnHost : {false, true}) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const c10::Argument& argument = schema.arguments()[i];
      forEachTensor(operands[i], [&](const Tensor& tensor) {
        const bool isNumber = isOnHost && tensor.dim() == 0 && !isWritten(argument) && takesNumbers(schema);
        if (tensor.is_cuda() == isOnHost || isNumber || (isOnHost && mayBeOnHost(schema, argument))) return;
        if (!device) device = tensor.device();
        TORCH_CHECK(*device == tensor.device() || isAmong(schema, " copy_ _foreach_copy_ "),
                    "Expected all tensors to be on the same device, but got ", argument.name(), " is on ",
                    tensor.device(), ", different from other tensors on ", *device,
                    " (when checking argument in method ", schema.name(), ")");
      });
    }
  }
  if (operands.empty() || !operands[0].isTensor() || !operands[0].toTensor().defined()) return;
  const c10::ScalarType type = operands[0].toTensor().scalar_type();
  TORCH_CHECK_NOT_IMPLEMENTED(!lacksKernel(schema, type), '"', schema.name().substr(6), "_cuda\" not implemented for '",
                              type, "'");
}

}  // namespace heddle
