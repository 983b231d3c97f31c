// The driver API, as CUDA 13.0 has it. In C++, a function whose parameters have changed takes the older ones too.
#pragma once
#include <stdint.h>
#include <stdlib.h>

#include "detail/driver_api.h"
#include "detail/driver_refused_types.h"
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "cuda_runtime_api.h"
#endif

#define __cuda_cuda_h__
#undef CUDA_VERSION
#define CUDA_VERSION 13000
#define CUDAAPI
#define CUDA_CB

#define __HEDDLE_DRIVER_REFUSAL(name) __HEDDLE_ANY_CALL(CUresult, cu##name)
__HEDDLE_DRIVER_REFUSED(__HEDDLE_DRIVER_REFUSAL)

#define cuGetProcAddress cuGetProcAddress_v2
#define cuCtxCreate cuCtxCreate_v4
#define cuMemPrefetchAsync cuMemPrefetchAsync_v2
#define cuMemAdvise cuMemAdvise_v2
#define cuMemcpyBatchAsync cuMemcpyBatchAsync_v2
#define cuStreamBeginCapture cuStreamBeginCapture_v2
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v3
#define cuStreamUpdateCaptureDependencies cuStreamUpdateCaptureDependencies_v2
#define cuGraphGetEdges cuGraphGetEdges_v2
#define cuGraphNodeGetDependencies cuGraphNodeGetDependencies_v2
#define cuGraphNodeGetDependentNodes cuGraphNodeGetDependentNodes_v2
#define cuGraphAddDependencies cuGraphAddDependencies_v2
#define cuGraphRemoveDependencies cuGraphRemoveDependencies_v2
#define cuGraphAddNode cuGraphAddNode_v2
#define cuGraphInstantiate cuGraphInstantiateWithFlags
#define cuGraphExecUpdate cuGraphExecUpdate_v2

// The types of pointers to the functions, which cudaTypedefs.h promises. Its suffixes name the version that brought
// each.
// clang-format off
#define __HEDDLE_POINTER(name) \
  typedef __typeof__(&cu##name) PFN_cu##name, PFN_cu##name##_v2000, PFN_cu##name##_v3020, PFN_cu##name##_v4000, PFN_cu##name##_v6000, \
      PFN_cu##name##_v7000, PFN_cu##name##_v10000, PFN_cu##name##_v10020, PFN_cu##name##_v11060, PFN_cu##name##_v12000;
// clang-format on
#define __HEDDLE_POINTER_OF_ROW(name, parameters) __HEDDLE_POINTER(name)
__HEDDLE_DRIVER_CALLS(__HEDDLE_POINTER_OF_ROW, __HEDDLE_POINTER_OF_ROW)
__HEDDLE_DRIVER_REFUSED(__HEDDLE_POINTER)
__HEDDLE_POINTER(TensorMapEncodeTiled)
__HEDDLE_POINTER(TensorMapEncodeIm2col)
__HEDDLE_POINTER(TensorMapReplaceAddress)

#ifdef __cplusplus
#define __HEDDLE_OLDER_FORM(name, parameters) \
  extern "C++" template <class = void>        \
  CUresult name parameters
__HEDDLE_OLDER_FORM(cuCtxCreate, (CUcontext * context, unsigned flags, CUdevice device)) {
  return cuCtxCreate_v2(context, flags, device);
}
__HEDDLE_OLDER_FORM(cuMemPrefetchAsync, (CUdeviceptr pointer, size_t size, CUdevice device, CUstream stream)) {
  return cuMemPrefetchAsync(pointer, size, CUmemLocation{CU_MEM_LOCATION_TYPE_DEVICE, device}, 0, stream);
}
__HEDDLE_OLDER_FORM(cuMemAdvise, (CUdeviceptr pointer, size_t size, CUmem_advise advice, CUdevice device)) {
  return cuMemAdvise(pointer, size, advice, CUmemLocation{CU_MEM_LOCATION_TYPE_DEVICE, device});
}
__HEDDLE_OLDER_FORM(cuGraphInstantiate, (CUgraphExec * executable, CUgraph graph, CUgraphNode*, char*, size_t)) {
  return cuGraphInstantiate(executable, graph, 0);
}
__HEDDLE_OLDER_FORM(cuGraphAddDependencies,
                    (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count)) {
  return cuGraphAddDependencies(graph, from, to, 0, count);  // NOLINT(modernize-use-nullptr): C includes this
}
#endif
