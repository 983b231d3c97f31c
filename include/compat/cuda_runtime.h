// The runtime API with its C++ overloads and, in CUDA files, the device's own functions.
#pragma once
#define __CUDA_RUNTIME_H__

#ifdef __CUDA__
#include "detail/device.h"
#endif
#include "cuda_runtime_api.h"
#ifdef __CUDA__
#include "detail/device_runtime.h"
#endif

#ifdef __cplusplus
#define __HEDDLE_API \
  template <class T> \
  static inline cudaError_t

__HEDDLE_API __host__ __device__ cudaMalloc(T** pointer, size_t size) { return cudaMalloc((void**)pointer, size); }
__HEDDLE_API cudaMallocManaged(T** pointer, size_t size, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)pointer, size, flags);
}
__HEDDLE_API cudaMallocHost(T** pointer, size_t size, unsigned flags = 0) {
  return cudaHostAlloc((void**)pointer, size, flags);
}
__HEDDLE_API cudaHostAlloc(T** pointer, size_t size, unsigned flags) {
  return cudaHostAlloc((void**)pointer, size, flags);
}
__HEDDLE_API cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)pointer, pitch, width, height);
}
__HEDDLE_API cudaMallocAsync(T** pointer, size_t size, cudaStream_t stream) {
  return cudaMallocAsync((void**)pointer, size, stream);
}
__HEDDLE_API cudaMallocFromPoolAsync(T** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)pointer, size, pool, stream);
}
__HEDDLE_API cudaMallocAsync(T** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)pointer, size, pool, stream);
}
__HEDDLE_API cudaHostGetDevicePointer(T** device, void* host, unsigned flags) {
  return cudaHostGetDevicePointer((void**)device, host, flags);
}

__HEDDLE_API cudaMemcpyToSymbol(const T& symbol, __TO_SYMBOL) {
  return cudaMemcpyToSymbol((const void*)&symbol, from, size, offset, kind);
}
__HEDDLE_API cudaMemcpyToSymbolAsync(const T& symbol, __TO_SYMBOL, __STREAM) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, from, size, offset, kind, stream);
}
__HEDDLE_API cudaMemcpyFromSymbol(void* to, const T& symbol, __FROM_SYMBOL) {
  return cudaMemcpyFromSymbol(to, (const void*)&symbol, size, offset, kind);
}
__HEDDLE_API cudaMemcpyFromSymbolAsync(void* to, const T& symbol, __FROM_SYMBOL, __STREAM) {
  return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, size, offset, kind, stream);
}
__HEDDLE_API cudaGetSymbolAddress(void** pointer, const T& symbol) {
  return cudaGetSymbolAddress(pointer, (const void*)&symbol);
}
__HEDDLE_API cudaGetSymbolSize(size_t* size, const T& symbol) { return cudaGetSymbolSize(size, (const void*)&symbol); }

__HEDDLE_API cudaLaunchKernel(T* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0, __STREAM) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared, stream);
}
__HEDDLE_API cudaLaunchCooperativeKernel(T* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0,
                                         __STREAM) {
  return cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared, stream);
}
__HEDDLE_API cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel) {
  return cudaFuncGetAttributes(attributes, (const void*)kernel);
}
__HEDDLE_API cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
__HEDDLE_API cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void*)kernel, preference);
}
__HEDDLE_API cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T kernel, int blockSize, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, blockSize, shared);
}
__HEDDLE_API cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T kernel, int blockSize, size_t shared,
                                                                    unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, blockSize, shared);
}

template <class... Parameters, class... Arguments>
static inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* configuration, void (*kernel)(Parameters...),
                                             Arguments&&... given) {
  return [&](Parameters... converted) {
    void* arguments[] = {(void*)&converted..., nullptr};
    return cudaLaunchKernelExC(configuration, (const void*)kernel, arguments);
  }(static_cast<Arguments&&>(given)...);
}

// The largest block size among those that keep the most threads resident.
template <class T, class SharedFor>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* gridSize, int* blockSize, T kernel,
                                                                         SharedFor sharedFor, int limit = 0) {
  cudaFuncAttributes attributes;
  int multiprocessors = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  if (const cudaError_t error = cudaFuncGetAttributes(&attributes, (const void*)kernel)) return error;
  if (limit <= 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
  *gridSize = *blockSize = 0;
  for (int size = limit, blocks = 0; size > 0; size = (size - 1) / 32 * 32) {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (const void*)kernel, size, sharedFor(size));
    if (blocks * multiprocessors * size > *gridSize * *blockSize)
      *gridSize = blocks * multiprocessors, *blockSize = size;
  }
  return cudaSuccess;
}
__HEDDLE_API cudaOccupancyMaxPotentialBlockSize(int* gridSize, int* blockSize, T kernel, size_t shared = 0,
                                                int limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      gridSize, blockSize, kernel, [=](int) { return shared; }, limit);
}

static inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
static inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation to, unsigned,
                                               __STREAM) {
  return cudaMemPrefetchAsync(pointer, size, to.type == cudaMemLocationTypeDevice ? to.id : cudaCpuDeviceId, stream);
}
static inline cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation at) {
  return cudaMemAdvise(pointer, size, advice, at.type == cudaMemLocationTypeDevice ? at.id : cudaCpuDeviceId);
}
static inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, cudaGraphNode_t*, char*,
                                               size_t) {
  return cudaGraphInstantiate(executable, graph, 0);
}

static inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t*,
                                              cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo details = {};
  const cudaError_t error = cudaGraphExecUpdate(executable, graph, &details);
  if (result) *result = details.result;
  return error;
}

#include "detail/textures.h"
#endif
