// The part of the runtime that device code may call.
#pragma once
#include "../cuda_runtime_api.h"
#include "hooks.h"

// Only the device's pass sees these bodies. The host calls libheddle's.
#ifdef __CUDA_ARCH__
extern "C" {
#define __HEDDLE_CALLABLE inline __host__ __device__
#define __HEDDLE_NAME_OF(name, number, text) \
  if (error == name) return #name;
#define __HEDDLE_TEXT_OF(name, number, text) \
  if (error == name) return text;
__HEDDLE_CALLABLE const char* cudaGetErrorName(cudaError_t error) {
  __HEDDLE_ERRORS(__HEDDLE_NAME_OF)
  return "unrecognized error code";
}
__HEDDLE_CALLABLE const char* cudaGetErrorString(cudaError_t error) {
  __HEDDLE_ERRORS(__HEDDLE_TEXT_OF)
  return "unrecognized error code";
}
__HEDDLE_CALLABLE cudaError_t cudaGetLastError() { return cudaError_t(__heddle_sim_last_error(true)); }
__HEDDLE_CALLABLE cudaError_t cudaPeekAtLastError() { return cudaError_t(__heddle_sim_last_error(false)); }
__HEDDLE_CALLABLE cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaMalloc(void** pointer, size_t size) {
  return (*pointer = malloc(size)) != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}
__HEDDLE_CALLABLE cudaError_t cudaFree(void* pointer) { return free(pointer), cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  *stream = cudaStream_t(__heddle_sim_new_stream());
  return flags == cudaStreamNonBlocking ? cudaSuccess : cudaErrorInvalidValue;
}
__HEDDLE_CALLABLE cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaMemcpyAsync(void*, const void*, size_t, cudaMemcpyKind, cudaStream_t) {
  __heddle_sim_refuse(__heddle_site(), "cudaMemcpyAsync() in device code");
}
__HEDDLE_CALLABLE cudaError_t cudaMemsetAsync(void*, int, size_t, cudaStream_t) {
  __heddle_sim_refuse(__heddle_site(), "cudaMemsetAsync() in device code");
}
}
#endif

#if __cplusplus >= 201703L
namespace __heddle {
template <class Function, Function* Kernel>
struct Nested;

// Device code may not name a kernel, but a constant expression may.
template <class... Parameters, void (*Kernel)(Parameters...)>
struct Nested<void(Parameters...), Kernel> {
  static constexpr void (*kernel)(Parameters...) = Kernel;
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;

  __forceinline__ __device__ void operator()(Parameters... arguments) const {
    __align__(16) char packed[(16 + ... + (sizeof(Parameters) + 15))];
    char* next = packed;
    ((__builtin_memcpy(next, &arguments, sizeof arguments), next += (sizeof arguments + 15) / 16 * 16), ...);
    __heddle_sim_launch(__heddle_site(), (const void*)kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,
                        Address(stream), packed);
  }
};

// heddle cc writes this for `Kernel<<<grid, block, shared, stream>>>` in device code.
template <auto Kernel>
__forceinline__ __device__ Nested<__remove_pointer(decltype(Kernel)), Kernel> nested(dim3 grid, dim3 block,
                                                                                     size_t shared = 0,
                                                                                     cudaStream_t stream = 0) {
  return {grid, block, shared, stream};
}
}  // namespace __heddle
#endif
