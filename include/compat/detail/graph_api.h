// The runtime's graphs: their types and their functions.
#pragma once
#include "../driver_types.h"

#define cudaEventRecordExternal 1U
#define cudaEventWaitExternal 1U

// clang-format off
__HEDDLE_ENUM(cudaGraphNodeType, cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,
              cudaGraphNodeTypeHost, cudaGraphNodeTypeGraph, cudaGraphNodeTypeEmpty, cudaGraphNodeTypeWaitEvent,
              cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeExtSemaphoreSignal, cudaGraphNodeTypeExtSemaphoreWait,
              cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree, cudaGraphNodeTypeConditional = 13, cudaGraphNodeTypeCount);
__HEDDLE_ENUM(cudaGraphExecUpdateResult, cudaGraphExecUpdateSuccess, cudaGraphExecUpdateError,
              cudaGraphExecUpdateErrorTopologyChanged, cudaGraphExecUpdateErrorNodeTypeChanged,
              cudaGraphExecUpdateErrorFunctionChanged, cudaGraphExecUpdateErrorParametersChanged,
              cudaGraphExecUpdateErrorNotSupported, cudaGraphExecUpdateErrorUnsupportedFunctionChange,
              cudaGraphExecUpdateErrorAttributesChanged);
__HEDDLE_ENUM(cudaGraphInstantiateFlags, cudaGraphInstantiateFlagAutoFreeOnLaunch = 1, cudaGraphInstantiateFlagUpload,
              cudaGraphInstantiateFlagDeviceLaunch = 4, cudaGraphInstantiateFlagUseNodePriority = 8);
__HEDDLE_ENUM(cudaGraphDebugDotFlags, cudaGraphDebugDotFlagsVerbose = 1, cudaGraphDebugDotFlagsKernelNodeParams = 4);
__HEDDLE_ENUM(cudaGraphDependencyType, cudaGraphDependencyTypeDefault, cudaGraphDependencyTypeProgrammatic);
__HEDDLE_ENUM(cudaStreamUpdateCaptureDependenciesFlags, cudaStreamAddCaptureDependencies, cudaStreamSetCaptureDependencies);

__HEDDLE_STRUCT(cudaKernelNodeParams, void* func; dim3 gridDim, blockDim; unsigned sharedMemBytes; void** kernelParams; void** extra;);
__HEDDLE_STRUCT(cudaMemsetParams, void* dst; size_t pitch; unsigned value, elementSize; size_t width, height;);
__HEDDLE_STRUCT(cudaHostNodeParams, cudaHostFn_t fn; void* userData;);
__HEDDLE_STRUCT(cudaMemAllocNodeParams, cudaMemPoolProps poolProps; const cudaMemAccessDesc* accessDescs;
                size_t accessDescCount, bytesize; void* dptr;);
__HEDDLE_STRUCT(cudaGraphEdgeData, unsigned char from_port, to_port, type, reserved[5];);
__HEDDLE_STRUCT(cudaGraphExecUpdateResultInfo, cudaGraphExecUpdateResult result; cudaGraphNode_t errorNode, errorFromNode;);

#ifdef __cplusplus
extern "C" {
#endif
#define __HEDDLE_NONE __HEDDLE_DEFAULT(0)
cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode);
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t, cudaGraph_t, const cudaGraphNode_t*, const cudaGraphEdgeData*, size_t, cudaStreamCaptureMode);
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t*);
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus*);
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus*, unsigned long long* __HEDDLE_NONE, cudaGraph_t* __HEDDLE_NONE,
                                     const cudaGraphNode_t** __HEDDLE_NONE, const cudaGraphEdgeData** __HEDDLE_NONE, size_t* __HEDDLE_NONE);
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t, cudaGraphNode_t*, const cudaGraphEdgeData*, size_t, unsigned __HEDDLE_NONE);
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*);

cudaError_t cudaGraphCreate(cudaGraph_t*, unsigned);
cudaError_t cudaGraphClone(cudaGraph_t*, cudaGraph_t);
cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t*, cudaGraphNode_t, cudaGraph_t);
cudaError_t cudaGraphDestroy(cudaGraph_t);
cudaError_t cudaGraphDestroyNode(cudaGraphNode_t);
cudaError_t cudaGraphGetNodes(cudaGraph_t, cudaGraphNode_t*, size_t*);
cudaError_t cudaGraphGetRootNodes(cudaGraph_t, cudaGraphNode_t*, size_t*);
cudaError_t cudaGraphGetEdges(cudaGraph_t, cudaGraphNode_t*, cudaGraphNode_t*, cudaGraphEdgeData*, size_t*);
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t, cudaGraphNode_t*, cudaGraphEdgeData*, size_t*);
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t, cudaGraphNode_t*, cudaGraphEdgeData*, size_t*);
cudaError_t cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t*, const cudaGraphNode_t*, const cudaGraphEdgeData*, size_t);
cudaError_t cudaGraphRemoveDependencies(cudaGraph_t, const cudaGraphNode_t*, const cudaGraphNode_t*, const cudaGraphEdgeData*, size_t);
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t, const char*, unsigned);
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t, cudaGraphNodeType*);
cudaError_t cudaDeviceGraphMemTrim(int);

cudaError_t cudaGraphInstantiate(cudaGraphExec_t*, cudaGraph_t, unsigned long long __HEDDLE_NONE);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t*, cudaGraph_t, unsigned long long __HEDDLE_NONE);
cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t, unsigned long long*);
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t, cudaGraph_t, cudaGraphExecUpdateResultInfo*);
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t, cudaGraphNode_t, unsigned);
cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t, cudaGraphNode_t, unsigned*);
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t);
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t);

#define __HEDDLE_NEW_NODE cudaGraphNode_t*, cudaGraph_t, const cudaGraphNode_t*, size_t
#define __HEDDLE_NODE(kind, form, setter, ...) \
  cudaError_t cudaGraphAdd##kind##Node##form(__HEDDLE_NEW_NODE, __VA_ARGS__); \
  cudaError_t cudaGraph##kind##Node##setter##form(cudaGraphNode_t, __VA_ARGS__); \
  cudaError_t cudaGraphExec##kind##Node##setter##form(cudaGraphExec_t, cudaGraphNode_t, __VA_ARGS__)
__HEDDLE_NODE(Kernel, , SetParams, const cudaKernelNodeParams*);
__HEDDLE_NODE(Memcpy, , SetParams, const cudaMemcpy3DParms*);
__HEDDLE_NODE(Memcpy, 1D, SetParams, void*, const void*, size_t, cudaMemcpyKind);
__HEDDLE_NODE(Memcpy, ToSymbol, SetParams, const void*, const void*, size_t, size_t, cudaMemcpyKind);
__HEDDLE_NODE(Memcpy, FromSymbol, SetParams, void*, const void*, size_t, size_t, cudaMemcpyKind);
__HEDDLE_NODE(Memset, , SetParams, const cudaMemsetParams*);
__HEDDLE_NODE(Host, , SetParams, const cudaHostNodeParams*);
__HEDDLE_NODE(EventRecord, , SetEvent, cudaEvent_t);
__HEDDLE_NODE(EventWait, , SetEvent, cudaEvent_t);
cudaError_t cudaGraphAddEmptyNode(__HEDDLE_NEW_NODE);
cudaError_t cudaGraphAddChildGraphNode(__HEDDLE_NEW_NODE, cudaGraph_t);
cudaError_t cudaGraphAddMemAllocNode(__HEDDLE_NEW_NODE, cudaMemAllocNodeParams*);
cudaError_t cudaGraphAddMemFreeNode(__HEDDLE_NEW_NODE, void*);
cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t, cudaGraphNode_t, cudaGraph_t);

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t, cudaKernelNodeParams*);
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t, cudaMemcpy3DParms*);
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t, cudaMemsetParams*);
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t, cudaHostNodeParams*);
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t, cudaEvent_t*);
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t, cudaEvent_t*);
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t, cudaGraph_t*);
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t, cudaMemAllocNodeParams*);
cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t, void*);
#ifdef __cplusplus
}
#endif
// clang-format on
