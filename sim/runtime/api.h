// What every function of the runtime API has in common: the lock, the last error, and where it was called from.
#pragma once
#include "runtime/device.h"

namespace heddle {

struct Call {
  Device& device;
  const void* frame;

  HostStack stack() const { return HostStack::from(frame); }
  // Null if the handle is not a stream's.
  Stream* stream(cudaStream_t handle) const;
  cudaError_t enqueue(cudaStream_t handle, const char* what, std::function<void()> run, bool onHost = false) const;
  cudaError_t synchronise(cudaStream_t handle) const;
  // Reports a finding at this call, and returns `error`.
  cudaError_t report(cudaError_t error, Kind kind, Finding finding, Severity severity = Severity::Error) const;
};

// For calls that a failed kernel does not affect.
template <class Body>
[[gnu::always_inline]] inline cudaError_t query(Body body) {
  const Call call{Device::instance(), __builtin_frame_address(0)};
  const std::scoped_lock lock(call.device.mutex);
  const cudaError_t error = body(call);
  if (error != cudaSuccess && error != cudaErrorNotReady) lastError() = error;
  return error;
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t api(Body body) {
  return query([&](const Call& call) {
    const cudaError_t& sticky = call.device.state.stickyError;
    call.device.modules.initialise();
    call.device.streams.heedHostFunctions();
    const cudaError_t error = sticky != cudaSuccess             ? sticky
                              : call.device.streams.isRunning() ? cudaErrorNotPermitted
                                                                : body(call);
    return sticky != cudaSuccess ? sticky : error;
  });
}

template <class T, class Value>
cudaError_t give(T* out, Value value) {
  if (out == nullptr) return cudaErrorInvalidValue;
  *out = static_cast<T>(value);
  return cudaSuccess;
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withStream(cudaStream_t handle, Body body) {
  return api([&](const Call& call) {
    Stream* stream = call.stream(handle);
    return stream != nullptr ? body(call, *stream) : cudaErrorInvalidResourceHandle;
  });
}

inline cudaError_t require(bool holds, cudaError_t error = cudaErrorInvalidValue) {
  return holds ? cudaSuccess : error;
}

cudaDeviceProp propertiesOf(const Device& device);
cudaError_t allocate(const Call& call, void** pointer, std::size_t size, Origin origin, unsigned flags = 0);
std::size_t bytesPerTexel(const cudaChannelFormatDesc& format);

}  // namespace heddle
