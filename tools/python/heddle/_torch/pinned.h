// Pinned tensors. Once there is one, heddle hears of each operator that uses it on the host.
#pragma once
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>
#include <c10/cuda/CUDAException.h>

#include "stretches.h"

namespace heddle {

// What the host does then is the device's work.
inline thread_local bool isStandingInForDevice = false;

inline void releasePinned(void* bytes) {
  if (bytes != nullptr) heddle_release_pinned(bytes);
}

inline bool isPinned(const Tensor& tensor) {
  return tensor.has_storage() && tensor.is_cpu() && tensor.storage().data_ptr().get_deleter() == releasePinned;
}

inline std::unique_ptr<at::ObserverContext> noteUseOfPinned(const at::RecordFunction& call) {
  bool hasPinned = false;
  bool isOfDevice = isStandingInForDevice;
  for (const IValue& operand : call.inputs()) {
    forEachTensor(operand, [&](const Tensor& own) { hasPinned |= isPinned(own), isOfDevice |= own.is_cuda(); });
    isOfDevice |= operand.isDevice() && operand.toDevice().is_cuda();
  }
  const auto schema = hasPinned && !isOfDevice ? call.operator_schema() : std::nullopt;
  if (!schema || makesView(*schema) || schema->name().ends_with("_like") || schema->name().starts_with("aten::new_") ||
      schema->name().starts_with("aten::is_") || picksElements(*schema) ||
      isAmong(*schema, " set_ resize_ size stride _has_compatible_shallow_copy_type record_stream "))
    return nullptr;
  std::vector<HeddleStretch> stretches;
  for (std::size_t i = 0; i < call.inputs().size(); ++i) {
    forEachTensor(call.inputs()[i], [&](const Tensor& own) {
      if (isPinned(own)) addStretches(stretches, own, isWritten(schema->arguments()[i]));
    });
  }
  heddle_use_on_host(stretches.data(), stretches.size());
  return nullptr;
}

struct PinnedMemory final : c10::Allocator {
  c10::DataPtr allocate(std::size_t size) override {
    [[maybe_unused]] static const at::CallbackHandle kHandle = at::addGlobalCallback(
        at::RecordFunctionCallback(noteUseOfPinned).needsInputs(true).scopes({at::RecordScope::FUNCTION}));
    void* bytes = nullptr;
    C10_CUDA_CHECK(cudaMallocHost(&bytes, size));
    return {bytes, bytes, releasePinned, c10::kCPU};
  }
  void copy_data(void* to, const void* from, std::size_t size) const override { default_copy_data(to, from, size); }
};

}  // namespace heddle
