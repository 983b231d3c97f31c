// The runtime's graphs: their types and their functions.
#pragma once
#include "foreign_types.h"

#define cudaEventRecordExternal 1U
#define cudaEventWaitExternal 1U
#define cudaGraphKernelNodePortDefault 0
#define cudaGraphKernelNodePortProgrammatic 1
#define cudaGraphKernelNodePortLaunchCompletion 2

typedef unsigned long long cudaGraphConditionalHandle;
typedef struct CUuserObject_st* cudaUserObject_t;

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
__HEDDLE_ENUM(cudaGraphDebugDotFlags, cudaGraphDebugDotFlagsVerbose = 1, cudaGraphDebugDotFlagsKernelNodeParams = 1 << 2,
              cudaGraphDebugDotFlagsMemcpyNodeParams = 1 << 3, cudaGraphDebugDotFlagsMemsetNodeParams = 1 << 4,
              cudaGraphDebugDotFlagsHostNodeParams = 1 << 5, cudaGraphDebugDotFlagsEventNodeParams = 1 << 6,
              cudaGraphDebugDotFlagsExtSemasSignalNodeParams = 1 << 7, cudaGraphDebugDotFlagsExtSemasWaitNodeParams = 1 << 8,
              cudaGraphDebugDotFlagsKernelNodeAttributes = 1 << 9, cudaGraphDebugDotFlagsHandles = 1 << 10,
              cudaGraphDebugDotFlagsConditionalNodeParams = 1 << 15);
__HEDDLE_ENUM(cudaGraphInstantiateResult, cudaGraphInstantiateSuccess, cudaGraphInstantiateError, cudaGraphInstantiateInvalidStructure,
              cudaGraphInstantiateNodeOperationNotSupported, cudaGraphInstantiateMultipleDevicesNotSupported,
              cudaGraphInstantiateConditionalHandleUnused);
__HEDDLE_ENUM(cudaGraphConditionalHandleFlags, cudaGraphCondAssignDefault = 1);
__HEDDLE_ENUM(cudaGraphConditionalNodeType, cudaGraphCondTypeIf, cudaGraphCondTypeWhile, cudaGraphCondTypeSwitch);
__HEDDLE_ENUM(cudaGraphChildGraphNodeOwnership, cudaGraphChildGraphOwnershipClone, cudaGraphChildGraphOwnershipMove);
__HEDDLE_ENUM(cudaGraphKernelNodeField, cudaGraphKernelNodeFieldInvalid, cudaGraphKernelNodeFieldGridDim, cudaGraphKernelNodeFieldParam,
              cudaGraphKernelNodeFieldEnabled);
__HEDDLE_ENUM(cudaGraphMemAttributeType, cudaGraphMemAttrUsedMemCurrent, cudaGraphMemAttrUsedMemHigh,
              cudaGraphMemAttrReservedMemCurrent, cudaGraphMemAttrReservedMemHigh);
__HEDDLE_ENUM(cudaUserObjectFlags, cudaUserObjectNoDestructorSync = 1);
__HEDDLE_ENUM(cudaUserObjectRetainFlags, cudaGraphUserObjectMove = 1);
__HEDDLE_ENUM(cudaGraphDependencyType, cudaGraphDependencyTypeDefault, cudaGraphDependencyTypeProgrammatic);
__HEDDLE_ENUM(cudaStreamUpdateCaptureDependenciesFlags, cudaStreamAddCaptureDependencies, cudaStreamSetCaptureDependencies);

// cudaGraphNodeParams holds a twin of each of these.
#define __HEDDLE_TWINS(name, ...) __HEDDLE_STRUCT(name, __VA_ARGS__); __HEDDLE_STRUCT(name##V2, __VA_ARGS__)
__HEDDLE_TWINS(cudaKernelNodeParams, void* func; dim3 gridDim, blockDim; unsigned sharedMemBytes; void **kernelParams, **extra;);
__HEDDLE_TWINS(cudaMemsetParams, void* dst; size_t pitch; unsigned value, elementSize; size_t width, height;);
__HEDDLE_TWINS(cudaHostNodeParams, cudaHostFn_t fn; void* userData;);
__HEDDLE_TWINS(cudaMemAllocNodeParams, cudaMemPoolProps poolProps; const cudaMemAccessDesc* accessDescs; size_t accessDescCount, bytesize; void* dptr;);
__HEDDLE_TWINS(cudaExternalSemaphoreSignalNodeParams, cudaExternalSemaphore_t* extSemArray;
               const cudaExternalSemaphoreSignalParams* paramsArray; unsigned numExtSems;);
__HEDDLE_TWINS(cudaExternalSemaphoreWaitNodeParams, cudaExternalSemaphore_t* extSemArray;
               const cudaExternalSemaphoreWaitParams* paramsArray; unsigned numExtSems;);
__HEDDLE_STRUCT(cudaMemcpyNodeParams, int flags, reserved[3]; cudaMemcpy3DParms copyParams;);
__HEDDLE_STRUCT(cudaMemFreeNodeParams, void* dptr;);
__HEDDLE_STRUCT(cudaChildGraphNodeParams, cudaGraph_t graph; cudaGraphChildGraphNodeOwnership ownership;);
__HEDDLE_STRUCT(cudaEventRecordNodeParams, cudaEvent_t event;);
__HEDDLE_STRUCT(cudaEventWaitNodeParams, cudaEvent_t event;);
__HEDDLE_STRUCT(cudaConditionalNodeParams, cudaGraphConditionalHandle handle; cudaGraphConditionalNodeType type; unsigned size; cudaGraph_t* phGraph_out;);
typedef struct cudaGraphNodeParams {
  cudaGraphNodeType type;
  int reserved0[3];
  union {
    long long reserved1[29];
    cudaKernelNodeParamsV2 kernel; cudaMemcpyNodeParams memcpy; cudaMemsetParamsV2 memset; cudaHostNodeParamsV2 host;
    cudaChildGraphNodeParams graph; cudaEventWaitNodeParams eventWait; cudaEventRecordNodeParams eventRecord;
    cudaExternalSemaphoreSignalNodeParamsV2 extSemSignal; cudaExternalSemaphoreWaitNodeParamsV2 extSemWait;
    cudaMemAllocNodeParamsV2 alloc; cudaMemFreeNodeParams free; cudaConditionalNodeParams conditional;
  };
  long long reserved2;
} cudaGraphNodeParams;
__HEDDLE_STRUCT(cudaGraphKernelNodeUpdate, cudaGraphDeviceNode_t node; cudaGraphKernelNodeField field;
                union { dim3 gridDim; struct { const void* pValue; size_t offset, size; } param; unsigned isEnabled; } updateData;);
__HEDDLE_TAGGED(cudaGraphEdgeData, unsigned char from_port, to_port, type, reserved[5];);
__HEDDLE_TAGGED(cudaGraphExecUpdateResultInfo, cudaGraphExecUpdateResult result; cudaGraphNode_t errorNode, errorFromNode;);
__HEDDLE_TAGGED(cudaGraphInstantiateParams, unsigned long long flags; cudaStream_t uploadStream; cudaGraphNode_t errNode_out;
                cudaGraphInstantiateResult result_out;);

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
cudaError_t cudaDeviceGetGraphMemAttribute(int, cudaGraphMemAttributeType, void*);
cudaError_t cudaDeviceSetGraphMemAttribute(int, cudaGraphMemAttributeType, void*);
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle*, cudaGraph_t, unsigned __HEDDLE_NONE, unsigned __HEDDLE_NONE);

cudaError_t cudaUserObjectCreate(cudaUserObject_t*, void*, cudaHostFn_t, unsigned, unsigned);
cudaError_t cudaUserObjectRetain(cudaUserObject_t, unsigned __HEDDLE_DEFAULT(1));
cudaError_t cudaUserObjectRelease(cudaUserObject_t, unsigned __HEDDLE_DEFAULT(1));
cudaError_t cudaGraphRetainUserObject(cudaGraph_t, cudaUserObject_t, unsigned __HEDDLE_DEFAULT(1), unsigned __HEDDLE_NONE);
cudaError_t cudaGraphReleaseUserObject(cudaGraph_t, cudaUserObject_t, unsigned __HEDDLE_DEFAULT(1));

cudaError_t cudaGraphInstantiate(cudaGraphExec_t*, cudaGraph_t, unsigned long long __HEDDLE_NONE);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t*, cudaGraph_t, unsigned long long __HEDDLE_NONE);
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t*, cudaGraph_t, cudaGraphInstantiateParams*);
cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t, unsigned long long*);
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t, cudaGraph_t, cudaGraphExecUpdateResultInfo*);
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t, cudaGraphNode_t, unsigned);
cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t, cudaGraphNode_t, unsigned*);
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t);
__host__ __device__ cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t);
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
cudaError_t cudaGraphAddNode(cudaGraphNode_t*, cudaGraph_t, const cudaGraphNode_t*, const cudaGraphEdgeData*, size_t, cudaGraphNodeParams*);
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t, cudaGraphNodeParams*);
cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t, cudaGraphNode_t, cudaGraphNodeParams*);
cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t, cudaLaunchAttributeID, cudaLaunchAttributeValue*);
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t, cudaLaunchAttributeID, const cudaLaunchAttributeValue*);
cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t, cudaGraphNode_t);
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
