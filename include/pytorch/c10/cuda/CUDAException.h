// Checks of the runtime's answers.
#pragma once
#include <c10/util/Exception.h>
#include <c10/util/irange.h>
#include <cuda.h>
#include <cuda_runtime.h>

// Extensions count on what PyTorch's own headers bring in.
#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_set>

namespace c10 {

struct CUDAError : Error {
  using Error::Error;
};

namespace cuda::heddle {

inline void check(cudaError_t error, const SourceLocation& place) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  throw Error(place, std::string("CUDA error: ") + cudaGetErrorString(error));
}

}  // namespace cuda::heddle
}  // namespace c10

#define C10_CUDA_CHECK(...) ::c10::cuda::heddle::check(__VA_ARGS__, {__func__, __FILE__, __LINE__})
#define C10_CUDA_CHECK_WARN(...)                                                                                      \
  do {                                                                                                                \
    if (const cudaError_t heddleError = (__VA_ARGS__)) TORCH_WARN("CUDA warning: ", cudaGetErrorString(heddleError)); \
  } while (false)
#define C10_CUDA_ERROR_HANDLED(...) __VA_ARGS__
#define C10_CUDA_IGNORE_ERROR(...) ((__VA_ARGS__) != cudaSuccess ? void(cudaGetLastError()) : void())
#define C10_CUDA_CLEAR_ERROR() void(cudaGetLastError())
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
