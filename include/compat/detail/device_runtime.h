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
__HEDDLE_CALLABLE cudaError_t cudaGetDevice(int* device) { return *device = __heddle_sim_device(), cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaGetDeviceCount(int* count) {
  return *count = __heddle_sim_device_count(), cudaSuccess;
}
__HEDDLE_CALLABLE cudaError_t cudaMalloc(void** pointer, size_t size) {
  return (*pointer = malloc(size)) != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}
__HEDDLE_CALLABLE cudaError_t cudaFree(void* pointer) { return free(pointer), cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  *stream = cudaStream_t(__heddle_sim_new_stream());
  return flags == cudaStreamNonBlocking ? cudaSuccess : cudaErrorInvalidValue;
}
__HEDDLE_CALLABLE cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = cudaEvent_t(__heddle_sim_new_stream());
  return flags == cudaEventDisableTiming ? cudaSuccess : cudaErrorInvalidValue;
}
__HEDDLE_CALLABLE cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
__HEDDLE_CALLABLE cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return __heddle_sim_nested_event(size_t(event), size_t(stream), true), cudaSuccess;
}
__HEDDLE_CALLABLE cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}
__HEDDLE_CALLABLE cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return __heddle_sim_nested_event(size_t(event), size_t(stream), false), cudaSuccess;
}

__HEDDLE_CALLABLE cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind,
                                              cudaStream_t stream) {
  return cudaError_t(__heddle_sim_nested_copy(__heddle_site(), size_t(to), size_t(from), size, size_t(stream)));
}
__HEDDLE_CALLABLE cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return cudaError_t(__heddle_sim_nested_fill(__heddle_site(), size_t(to), value, size, size_t(stream)));
}
__HEDDLE_CALLABLE cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch,
                                                size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  cudaError_t error = cudaSuccess;
  for (size_t row = 0; row < height && error == cudaSuccess; ++row)
    error = cudaMemcpyAsync((char*)to + row * toPitch, (const char*)from + row * fromPitch, width, kind, stream);
  return error;
}
__HEDDLE_CALLABLE cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                                cudaStream_t stream) {
  cudaError_t error = cudaSuccess;
  for (size_t row = 0; row < height && error == cudaSuccess; ++row)
    error = cudaMemsetAsync((char*)to + row * pitch, value, width, stream);
  return error;
}

__HEDDLE_CALLABLE cudaError_t cudaRuntimeGetVersion(int* version) {
  return *version = 6000, cudaSuccess;
}  // as a GPU does
__HEDDLE_CALLABLE cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return *preference = cudaFuncCachePreferNone, cudaSuccess;
}
__HEDDLE_CALLABLE cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  *value = int(__heddle_sim_device_fact(attribute, false));
  return device != 0 ? cudaErrorInvalidDevice : *value == INT_MIN ? cudaErrorInvalidValue : cudaSuccess;
}
__HEDDLE_CALLABLE cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  *value = __heddle_sim_device_fact(limit, true);
  return long(*value) < 0 ? cudaErrorUnsupportedLimit : cudaSuccess;
}

#define __HEDDLE_NOT_ON_DEVICE(name, ...) \
  __HEDDLE_CALLABLE cudaError_t name(__VA_ARGS__) { __heddle_sim_refuse(__heddle_site(), #name "() in device code"); }
__HEDDLE_NOT_ON_DEVICE(cudaMemcpy3DAsync, const cudaMemcpy3DParms*, cudaStream_t)
__HEDDLE_NOT_ON_DEVICE(cudaMemset3DAsync, cudaPitchedPtr, int, cudaExtent, cudaStream_t)
__HEDDLE_NOT_ON_DEVICE(cudaGraphLaunch, cudaGraphExec_t, cudaStream_t)
__HEDDLE_NOT_ON_DEVICE(cudaFuncGetAttributes, cudaFuncAttributes*, const void*)
__HEDDLE_NOT_ON_DEVICE(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int*, const void*, int, size_t)
__HEDDLE_NOT_ON_DEVICE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int*, const void*, int, size_t, unsigned)
}
#endif

__HEDDLE_DEVICE void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
  __heddle_sim_set_condition(__heddle_site(), handle, value);
}

// These only device code can call, and it is refused when it does.
#define __HEDDLE_UNSIMULATED(result, name)                           \
  template <class... Arguments>                                      \
  __HEDDLE_DEVICE result name(Arguments...) {                        \
    __heddle_sim_refuse(__heddle_site(), #name "() in device code"); \
  }
__HEDDLE_UNSIMULATED(cudaGraphExec_t, cudaGetCurrentGraphExec)
__HEDDLE_UNSIMULATED(cudaError_t, cudaGraphKernelNodeSetEnabled)
__HEDDLE_UNSIMULATED(cudaError_t, cudaGraphKernelNodeSetGridDim)
__HEDDLE_UNSIMULATED(cudaError_t, cudaGraphKernelNodeSetParam)
__HEDDLE_UNSIMULATED(cudaError_t, cudaGraphKernelNodeUpdatesApply)
#if __clang_major__ >= 22
// Clang makes a launch in device code into calls of these.
extern "C" __device__ void* cudaGetParameterBuffer(size_t alignment, size_t size);
extern "C" __device__ cudaError_t cudaLaunchDevice(void* kernel, void* parameters, dim3 grid, dim3 block,
                                                   unsigned shared = 0, cudaStream_t stream = nullptr);
#else
__HEDDLE_UNSIMULATED(void*, cudaGetParameterBuffer)
__HEDDLE_UNSIMULATED(cudaError_t, cudaLaunchDevice)
#endif
__HEDDLE_UNSIMULATED(void*, cudaGetParameterBufferV2)
__HEDDLE_UNSIMULATED(cudaError_t, cudaLaunchDeviceV2)

// Clang rejects a launch in device code only where it sees that device code reaches it. So heddle cc moves the launch
// into a lambda, and this calls the lambda through a pointer.
namespace __heddle {
template <class Launch>
struct Nested {
  __host__ __device__ static void start(const Launch& launch) { launch(); }
  static constexpr void (*hidden)(const Launch&) = start;
};
template <class Launch>
__HEDDLE_BOTH void nested(const Launch& launch) {
  Nested<Launch>::hidden(launch);
}
}  // namespace __heddle
