// The runtime API with its C++ overloads and, in CUDA files, the device's own functions.
#pragma once
#define __CUDA_RUNTIME_H__

#ifdef __cplusplus
#include <initializer_list>
#endif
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
__HEDDLE_API __host__ __device__ cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel) {
  return cudaFuncGetAttributes(attributes, (const void*)kernel);
}
__HEDDLE_API cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
__HEDDLE_API cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void*)kernel, preference);
}
__HEDDLE_API __host__ __device__ cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T kernel, int blockSize,
                                                                               size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, blockSize, shared);
}
__HEDDLE_API __host__ __device__ cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T kernel,
                                                                                        int blockSize, size_t shared,
                                                                                        unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, blockSize, shared, flags);
}
__HEDDLE_API cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, T* kernel, int blocks, int blockSize) {
  return cudaOccupancyAvailableDynamicSMemPerBlock(shared, (const void*)kernel, blocks, blockSize);
}
__HEDDLE_API cudaOccupancyMaxActiveClusters(int* clusters, T* kernel, const cudaLaunchConfig_t* configuration) {
  return cudaOccupancyMaxActiveClusters(clusters, (const void*)kernel, configuration);
}
__HEDDLE_API cudaOccupancyMaxPotentialClusterSize(int* size, T* kernel, const cudaLaunchConfig_t* configuration) {
  return cudaOccupancyMaxPotentialClusterSize(size, (const void*)kernel, configuration);
}
__HEDDLE_API cudaFuncSetSharedMemConfig(T* kernel, cudaSharedMemConfig banks) {
  return cudaFuncSetSharedMemConfig((const void*)kernel, banks);
}
__HEDDLE_API cudaFuncGetName(const char** name, T* kernel) { return cudaFuncGetName(name, (const void*)kernel); }
__HEDDLE_API cudaGetKernel(cudaKernel_t* handle, T* kernel) { return cudaGetKernel(handle, (const void*)kernel); }
__HEDDLE_API cudaLibraryGetGlobal(T** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return cudaLibraryGetGlobal((void**)pointer, size, library, name);
}
__HEDDLE_API cudaLibraryGetManaged(T** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return cudaLibraryGetManaged((void**)pointer, size, library, name);
}

#define __HEDDLE_SYMBOL_NODE(name, parameters, ...)                                                                 \
  __HEDDLE_API cudaGraphAddMemcpyNode##name(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, \
                                            size_t count, __HEDDLE_LIST parameters) {                               \
    return cudaGraphAddMemcpyNode##name(node, graph, after, count, __VA_ARGS__);                                    \
  }                                                                                                                 \
  __HEDDLE_API cudaGraphMemcpyNodeSetParams##name(cudaGraphNode_t node, __HEDDLE_LIST parameters) {                 \
    return cudaGraphMemcpyNodeSetParams##name(node, __VA_ARGS__);                                                   \
  }                                                                                                                 \
  __HEDDLE_API cudaGraphExecMemcpyNodeSetParams##name(cudaGraphExec_t graph, cudaGraphNode_t node,                  \
                                                      __HEDDLE_LIST parameters) {                                   \
    return cudaGraphExecMemcpyNodeSetParams##name(graph, node, __VA_ARGS__);                                        \
  }
__HEDDLE_SYMBOL_NODE(ToSymbol, (const T& symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind),
                     (const void*)&symbol, from, size, offset, kind)
__HEDDLE_SYMBOL_NODE(FromSymbol, (void* to, const T& symbol, size_t size, size_t offset, cudaMemcpyKind kind), to,
                     (const void*)&symbol, size, offset, kind)

__HEDDLE_API cudaUserObjectCreate(cudaUserObject_t* object, T* owned, unsigned references, unsigned flags) {
  return cudaUserObjectCreate(object, owned, [](void* pointer) { delete static_cast<T*>(pointer); }, references, flags);
}

template <class To, class From>
static inline cudaError_t cudaMemcpyBatchAsync(To* const* to, From* const* from, const size_t* sizes, size_t count,
                                               cudaMemcpyAttributes* attributes, size_t* firsts, size_t attributeCount,
                                               __STREAM) {
  return cudaMemcpyBatchAsync((void* const*)to, (const void* const*)from, sizes, count, attributes, firsts,
                              attributeCount, stream);
}
template <class To, class From>
static inline cudaError_t cudaMemcpyBatchAsync(To* const* to, From* const* from, const size_t* sizes, size_t count,
                                               cudaMemcpyAttributes attributes, __STREAM) {
  size_t first = 0;
  return cudaMemcpyBatchAsync(to, from, sizes, count, &attributes, &first, 1, stream);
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

__HEDDLE_API cudaOccupancyMaxPotentialBlockSizeWithFlags(int* gridSize, int* blockSize, T kernel, size_t shared = 0,
                                                         int limit = 0, unsigned = 0) {
  return cudaOccupancyMaxPotentialBlockSize(gridSize, blockSize, kernel, shared, limit);
}
template <class T, class SharedFor>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int* gridSize, int* blockSize,
                                                                                  T kernel, SharedFor sharedFor,
                                                                                  int limit = 0, unsigned = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(gridSize, blockSize, kernel, sharedFor, limit);
}

static inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
static inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation to, unsigned flags,
                                               __STREAM) {
  return cudaMemPrefetchAsync(flags == 0 ? pointer : nullptr, size,
                              to.type == cudaMemLocationTypeDevice ? to.id : cudaCpuDeviceId, stream);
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

// The forms from before CUDA 13, whose edges had no data.
static inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                           size_t count, cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, nullptr, count, parameters);
}
static inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                   const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}
static inline cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                      const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}
static inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                            size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}
static inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}
static inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}
static inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                                   unsigned long long* id, cudaGraph_t* graph,
                                                   const cudaGraphNode_t** after, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, after, nullptr, count);
}

#include "detail/textures.h"
#endif
