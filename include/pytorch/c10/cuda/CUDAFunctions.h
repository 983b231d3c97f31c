// The current device.
#pragma once
#include <c10/core/Device.h>
#include <c10/cuda/CUDAException.h>

namespace c10::cuda {

inline DeviceIndex device_count() noexcept {
  int count = 0;
  cudaGetDeviceCount(&count);
  return static_cast<DeviceIndex>(count);
}
inline DeviceIndex device_count_ensure_non_zero() { return device_count(); }

inline DeviceIndex current_device() {
  int device = 0;
  cudaGetDevice(&device);
  return static_cast<DeviceIndex>(device);
}
inline cudaError_t GetDevice(DeviceIndex* device) { return *device = current_device(), cudaSuccess; }
inline cudaError_t GetDeviceCount(int* count) { return cudaGetDeviceCount(count); }
inline cudaError_t SetDevice(DeviceIndex device, bool /*force*/ = false) { return cudaSetDevice(device); }
inline cudaError_t MaybeSetDevice(DeviceIndex device) { return cudaSetDevice(device); }
inline void set_device(DeviceIndex device, bool /*force*/ = false) { C10_CUDA_CHECK(cudaSetDevice(device)); }
inline DeviceIndex ExchangeDevice(DeviceIndex device) {
  const DeviceIndex before = current_device();
  return set_device(device), before;
}
inline DeviceIndex MaybeExchangeDevice(DeviceIndex device) { return ExchangeDevice(device); }
inline bool hasPrimaryContext(DeviceIndex device) { return device >= 0 && device < device_count(); }

inline void device_synchronize() { C10_CUDA_CHECK(cudaDeviceSynchronize()); }
inline void stream_synchronize(cudaStream_t stream) { C10_CUDA_CHECK(cudaStreamSynchronize(stream)); }
inline void memcpy_and_sync(void* to, const void* from, std::int64_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  C10_CUDA_CHECK(cudaMemcpyAsync(to, from, size, kind, stream));
  stream_synchronize(stream);
}

}  // namespace c10::cuda
