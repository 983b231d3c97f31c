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

inline void refuseAsGpu(const c10::FunctionSchema& schema, c10::ArrayRef<IValue> operands) {
  std::optional<c10::Device> device;
  for (const bool isOnHost : {false, true}) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const c10::Argument& argument = schema.arguments()[i];
      forEachTensor(operands[i], [&](const Tensor& tensor) {
        const bool isNumber = isOnHost && tensor.dim() == 0 && !isWritten(argument);
        if (tensor.is_cuda() == isOnHost || isNumber || (isOnHost && mayBeOnHost(schema, argument))) return;
        if (!device) device = tensor.device();
        TORCH_CHECK(*device == tensor.device() || isAmong(schema, " copy_ _foreach_copy_ "),
                    "Expected all tensors to be on the same device, but got ", argument.name(), " is on ",
                    tensor.device(), ", different from other tensors on ", *device,
                    " (when checking argument in method ", schema.name(), ")");
      });
    }
  }
  if (!isAmong(schema, " mm addmm addmm_ bmm baddbmm baddbmm_ addbmm addbmm_ mv addmv addmv_ dot vdot ")) return;
  const c10::ScalarType type = operands[0].toTensor().scalar_type();
  TORCH_CHECK_NOT_IMPLEMENTED(!c10::isIntegralType(type, true), '"', schema.name().substr(6),
                              "_cuda\" not implemented for '", type, "'");
}

}  // namespace heddle
