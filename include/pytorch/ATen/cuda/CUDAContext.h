// The device's properties, and the handles of its libraries.
#pragma once
#include <ATen/Context.h>
#include <ATen/core/ATenGeneral.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/Logging.h>
#include <cublasLt.h>
#include <cublas_v2.h>

#include <map>
#include <shared_mutex>

#define AT_CUDA_CHECK(...) C10_CUDA_CHECK(__VA_ARGS__)
#define AT_CUDA_DRIVER_CHECK(...) C10_CUDA_CHECK(static_cast<cudaError_t>(__VA_ARGS__))
#define TORCH_CUDABLAS_CHECK(...) \
  TORCH_CHECK((__VA_ARGS__) == CUBLAS_STATUS_SUCCESS, "cuBLAS has failed in " #__VA_ARGS__)

namespace at::cuda {

inline std::int64_t getNumGPUs() { return c10::cuda::device_count(); }
inline bool is_available() { return true; }
inline int warp_size() { return 32; }
inline c10::Allocator* getCUDADeviceAllocator() { return c10::cuda::CUDACachingAllocator::get(); }

inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex device) {
  static std::array<cudaDeviceProp, 32> all;
  if (device < 0) device = c10::cuda::current_device();
  C10_CUDA_CHECK(cudaGetDeviceProperties(&all.at(device), device));
  return &all.at(device);
}
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(-1); }

inline cublasHandle_t getCurrentCUDABlasHandle() {
  thread_local cublasHandle_t handle = nullptr;
  if (handle == nullptr) TORCH_CUDABLAS_CHECK(cublasCreate(&handle));
  TORCH_CUDABLAS_CHECK(cublasSetStream(handle, c10::cuda::getCurrentCUDAStream()));
  return handle;
}
inline cublasLtHandle_t getCurrentCUDABlasLtHandle() {
  return reinterpret_cast<cublasLtHandle_t>(getCurrentCUDABlasHandle());
}

}  // namespace at::cuda
