// The driver's functions. A row is X(name, parameters), or V for one that is also called by its name with _v2.
#pragma once
#include "driver_types.h"

// clang-format off
#define __HEDDLE_JIT unsigned, CUjit_option*, void**
#define __HEDDLE_LIBRARY_OPTIONS CUjit_option*, void**, unsigned, CUlibraryOption*, void**, unsigned
#define __HEDDLE_LAUNCH CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void**
// The form that waits, and the one that takes a stream.
#define __HEDDLE_TRANSFER(X, Y, name, ...) X(name, (__VA_ARGS__)) Y(name##Async, (__VA_ARGS__, CUstream))
#define __HEDDLE_FILLS(X, V, bits, type) \
  __HEDDLE_TRANSFER(V, X, MemsetD##bits, CUdeviceptr, type, size_t) __HEDDLE_TRANSFER(V, X, MemsetD2D##bits, CUdeviceptr, size_t, type, size_t, size_t)
#define __HEDDLE_DRIVER_NODE(X, kind, setter, ...) \
  X(GraphAdd##kind##Node, (__HEDDLE_NEW_NODE, __VA_ARGS__)) X(GraphExec##kind##Node##setter, (CUgraphExec, CUgraphNode, __VA_ARGS__))
// The forms from before CUDA 12.3, whose edges had no data, and today's.
#define __HEDDLE_EDGES(X, name, data, count, ...) X(name, (__VA_ARGS__, count)) X(name##_v2, (__VA_ARGS__, data CUgraphEdgeData*, count))

#define __HEDDLE_DRIVER_CALLS(X, V) \
  X(Init, (unsigned)) X(DriverGetVersion, (int*)) X(GetErrorName, (CUresult, const char**)) X(GetErrorString, (CUresult, const char**)) \
  X(GetProcAddress, (const char*, void**, int, cuuint64_t)) X(GetProcAddress_v2, (const char*, void**, int, cuuint64_t, CUdriverProcAddressQueryResult*)) \
  X(GetExportTable, (const void**, const CUuuid*)) X(ProfilerStart, (void)) X(ProfilerStop, (void)) \
  /* Devices. */ \
  X(DeviceGet, (CUdevice*, int)) X(DeviceGetCount, (int*)) X(DeviceGetName, (char*, int, CUdevice)) V(DeviceGetUuid, (CUuuid*, CUdevice)) \
  V(DeviceTotalMem, (size_t*, CUdevice)) X(DeviceGetAttribute, (int*, CUdevice_attribute, CUdevice)) X(DeviceComputeCapability, (int*, int*, CUdevice)) \
  X(DeviceGetPCIBusId, (char*, int, CUdevice)) X(DeviceGetByPCIBusId, (CUdevice*, const char*)) X(DeviceCanAccessPeer, (int*, CUdevice, CUdevice)) \
  X(DeviceGetP2PAttribute, (int*, CUdevice_P2PAttribute, CUdevice, CUdevice)) \
  /* Contexts. */ \
  X(DevicePrimaryCtxRetain, (CUcontext*, CUdevice)) V(DevicePrimaryCtxRelease, (CUdevice)) V(DevicePrimaryCtxReset, (CUdevice)) \
  V(DevicePrimaryCtxSetFlags, (CUdevice, unsigned)) X(DevicePrimaryCtxGetState, (CUdevice, unsigned*, int*)) \
  V(CtxCreate, (CUcontext*, unsigned, CUdevice)) X(CtxCreate_v3, (CUcontext*, void*, int, unsigned, CUdevice)) \
  X(CtxCreate_v4, (CUcontext*, CUctxCreateParams*, unsigned, CUdevice)) V(CtxDestroy, (CUcontext)) X(CtxAttach, (CUcontext*, unsigned)) X(CtxDetach, (CUcontext)) \
  V(CtxPushCurrent, (CUcontext)) V(CtxPopCurrent, (CUcontext*)) X(CtxSetCurrent, (CUcontext)) X(CtxGetCurrent, (CUcontext*)) \
  X(CtxGetDevice, (CUdevice*)) X(CtxGetDevice_v2, (CUdevice*, CUcontext)) X(CtxSynchronize, (void)) X(CtxSynchronize_v2, (CUcontext)) \
  X(CtxGetFlags, (unsigned*)) X(CtxSetFlags, (unsigned)) X(CtxGetId, (CUcontext, unsigned long long*)) X(CtxGetApiVersion, (CUcontext, unsigned*)) \
  X(CtxGetLimit, (size_t*, CUlimit)) X(CtxSetLimit, (CUlimit, size_t)) X(CtxGetCacheConfig, (CUfunc_cache*)) X(CtxSetCacheConfig, (CUfunc_cache)) \
  X(CtxGetSharedMemConfig, (CUsharedconfig*)) X(CtxSetSharedMemConfig, (CUsharedconfig)) X(CtxGetStreamPriorityRange, (int*, int*)) \
  X(CtxResetPersistingL2Cache, (void)) X(CtxEnablePeerAccess, (CUcontext, unsigned)) X(CtxDisablePeerAccess, (CUcontext)) \
  /* Modules and libraries. */ \
  X(ModuleLoad, (CUmodule*, const char*)) X(ModuleLoadData, (CUmodule*, const void*)) X(ModuleLoadDataEx, (CUmodule*, const void*, __HEDDLE_JIT)) \
  X(ModuleLoadFatBinary, (CUmodule*, const void*)) X(ModuleUnload, (CUmodule)) X(ModuleGetLoadingMode, (CUmoduleLoadingMode*)) \
  X(ModuleGetFunction, (CUfunction*, CUmodule, const char*)) X(ModuleGetFunctionCount, (unsigned*, CUmodule)) \
  X(ModuleEnumerateFunctions, (CUfunction*, unsigned, CUmodule)) V(ModuleGetGlobal, (CUdeviceptr*, size_t*, CUmodule, const char*)) \
  X(LibraryLoadData, (CUlibrary*, const void*, __HEDDLE_LIBRARY_OPTIONS)) X(LibraryLoadFromFile, (CUlibrary*, const char*, __HEDDLE_LIBRARY_OPTIONS)) \
  X(LibraryUnload, (CUlibrary)) X(LibraryGetModule, (CUmodule*, CUlibrary)) X(LibraryGetKernel, (CUkernel*, CUlibrary, const char*)) \
  X(LibraryGetKernelCount, (unsigned*, CUlibrary)) X(LibraryEnumerateKernels, (CUkernel*, unsigned, CUlibrary)) \
  X(LibraryGetGlobal, (CUdeviceptr*, size_t*, CUlibrary, const char*)) X(LibraryGetManaged, (CUdeviceptr*, size_t*, CUlibrary, const char*)) \
  V(LinkCreate, (__HEDDLE_JIT, CUlinkState*)) V(LinkAddData, (CUlinkState, CUjitInputType, void*, size_t, const char*, __HEDDLE_JIT)) \
  V(LinkAddFile, (CUlinkState, CUjitInputType, const char*, __HEDDLE_JIT)) X(LinkComplete, (CUlinkState, void**, size_t*)) X(LinkDestroy, (CUlinkState)) \
  /* Kernels and launches. */ \
  X(FuncGetAttribute, (int*, CUfunction_attribute, CUfunction)) X(FuncSetAttribute, (CUfunction, CUfunction_attribute, int)) \
  X(FuncSetCacheConfig, (CUfunction, CUfunc_cache)) X(FuncSetSharedMemConfig, (CUfunction, CUsharedconfig)) X(FuncGetModule, (CUmodule*, CUfunction)) \
  X(FuncGetName, (const char**, CUfunction)) X(FuncGetParamInfo, (CUfunction, size_t, size_t*, size_t*)) X(FuncLoad, (CUfunction)) \
  X(FuncIsLoaded, (CUfunctionLoadingState*, CUfunction)) X(KernelGetFunction, (CUfunction*, CUkernel)) X(KernelGetLibrary, (CUlibrary*, CUkernel)) \
  X(KernelGetAttribute, (int*, CUfunction_attribute, CUkernel, CUdevice)) X(KernelSetAttribute, (CUfunction_attribute, int, CUkernel, CUdevice)) \
  X(KernelSetCacheConfig, (CUkernel, CUfunc_cache, CUdevice)) X(KernelGetName, (const char**, CUkernel)) X(KernelGetParamInfo, (CUkernel, size_t, size_t*, size_t*)) \
  X(LaunchKernel, (__HEDDLE_LAUNCH, void**)) X(LaunchCooperativeKernel, (__HEDDLE_LAUNCH)) X(LaunchKernelEx, (const CUlaunchConfig*, CUfunction, void**, void**)) \
  X(LaunchHostFunc, (CUstream, CUhostFn, void*)) X(FuncSetBlockShape, (CUfunction, int, int, int)) X(FuncSetSharedSize, (CUfunction, unsigned)) \
  X(ParamSetSize, (CUfunction, unsigned)) X(ParamSeti, (CUfunction, int, unsigned)) X(ParamSetf, (CUfunction, int, float)) X(ParamSetv, (CUfunction, int, void*, unsigned)) \
  X(Launch, (CUfunction)) __HEDDLE_TRANSFER(X, X, LaunchGrid, CUfunction, int, int) \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, (int*, CUfunction, int, size_t)) X(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int*, CUfunction, int, size_t, unsigned)) \
  X(OccupancyMaxPotentialBlockSize, (int*, int*, CUfunction, CUoccupancyB2DSize, size_t, int)) \
  X(OccupancyMaxPotentialBlockSizeWithFlags, (int*, int*, CUfunction, CUoccupancyB2DSize, size_t, int, unsigned)) \
  X(OccupancyAvailableDynamicSMemPerBlock, (size_t*, CUfunction, int, int)) X(OccupancyMaxActiveClusters, (int*, CUfunction, const CUlaunchConfig*)) \
  X(OccupancyMaxPotentialClusterSize, (int*, CUfunction, const CUlaunchConfig*)) \
  /* Memory. */ \
  V(MemGetInfo, (size_t*, size_t*)) V(MemAlloc, (CUdeviceptr*, size_t)) V(MemAllocPitch, (CUdeviceptr*, size_t*, size_t, size_t, unsigned)) \
  X(MemAllocManaged, (CUdeviceptr*, size_t, unsigned)) V(MemFree, (CUdeviceptr)) V(MemAllocHost, (void**, size_t)) X(MemHostAlloc, (void**, size_t, unsigned)) \
  X(MemFreeHost, (void*)) V(MemHostRegister, (void*, size_t, unsigned)) X(MemHostUnregister, (void*)) V(MemHostGetDevicePointer, (CUdeviceptr*, void*, unsigned)) \
  X(MemHostGetFlags, (unsigned*, void*)) V(MemGetAddressRange, (CUdeviceptr*, size_t*, CUdeviceptr)) X(PointerGetAttribute, (void*, CUpointer_attribute, CUdeviceptr)) \
  X(PointerGetAttributes, (unsigned, CUpointer_attribute*, void**, CUdeviceptr)) X(MemPrefetchAsync, (CUdeviceptr, size_t, CUdevice, CUstream)) \
  X(MemPrefetchAsync_v2, (CUdeviceptr, size_t, CUmemLocation, unsigned, CUstream)) X(MemAdvise, (CUdeviceptr, size_t, CUmem_advise, CUdevice)) \
  X(MemAdvise_v2, (CUdeviceptr, size_t, CUmem_advise, CUmemLocation)) X(StreamAttachMemAsync, (CUstream, CUdeviceptr, size_t, unsigned)) \
  /* Pools. */ \
  X(MemAllocAsync, (CUdeviceptr*, size_t, CUstream)) X(MemAllocFromPoolAsync, (CUdeviceptr*, size_t, CUmemoryPool, CUstream)) X(MemFreeAsync, (CUdeviceptr, CUstream)) \
  X(MemPoolCreate, (CUmemoryPool*, const CUmemPoolProps*)) X(MemPoolDestroy, (CUmemoryPool)) X(MemPoolTrimTo, (CUmemoryPool, size_t)) \
  X(MemPoolGetAttribute, (CUmemoryPool, CUmemPool_attribute, void*)) X(MemPoolSetAttribute, (CUmemoryPool, CUmemPool_attribute, void*)) \
  X(MemPoolGetAccess, (CUmemAccess_flags*, CUmemoryPool, CUmemLocation*)) X(MemPoolSetAccess, (CUmemoryPool, const CUmemAccessDesc*, size_t)) \
  X(DeviceGetDefaultMemPool, (CUmemoryPool*, CUdevice)) X(DeviceGetMemPool, (CUmemoryPool*, CUdevice)) X(DeviceSetMemPool, (CUdevice, CUmemoryPool)) \
  X(MemGetDefaultMemPool, (CUmemoryPool*, CUmemLocation*, CUmemAllocationType)) X(MemGetMemPool, (CUmemoryPool*, CUmemLocation*, CUmemAllocationType)) \
  X(MemSetMemPool, (CUmemLocation*, CUmemAllocationType, CUmemoryPool)) \
  /* Virtual memory. */ \
  X(MemAddressReserve, (CUdeviceptr*, size_t, size_t, CUdeviceptr, unsigned long long)) X(MemAddressFree, (CUdeviceptr, size_t)) \
  X(MemCreate, (CUmemGenericAllocationHandle*, size_t, const CUmemAllocationProp*, unsigned long long)) X(MemRelease, (CUmemGenericAllocationHandle)) \
  X(MemMap, (CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long)) X(MemUnmap, (CUdeviceptr, size_t)) \
  X(MemSetAccess, (CUdeviceptr, size_t, const CUmemAccessDesc*, size_t)) X(MemGetAccess, (unsigned long long*, const CUmemLocation*, CUdeviceptr)) \
  X(MemGetAllocationGranularity, (size_t*, const CUmemAllocationProp*, CUmemAllocationGranularity_flags)) \
  X(MemGetAllocationPropertiesFromHandle, (CUmemAllocationProp*, CUmemGenericAllocationHandle)) X(MemRetainAllocationHandle, (CUmemGenericAllocationHandle*, void*)) \
  /* Copies and fills. */ \
  __HEDDLE_TRANSFER(X, X, Memcpy, CUdeviceptr, CUdeviceptr, size_t) __HEDDLE_TRANSFER(X, X, MemcpyPeer, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t) \
  __HEDDLE_TRANSFER(V, V, MemcpyHtoD, CUdeviceptr, const void*, size_t) __HEDDLE_TRANSFER(V, V, MemcpyDtoH, void*, CUdeviceptr, size_t) \
  __HEDDLE_TRANSFER(V, V, MemcpyDtoD, CUdeviceptr, CUdeviceptr, size_t) __HEDDLE_TRANSFER(V, V, MemcpyHtoA, CUarray, size_t, const void*, size_t) \
  __HEDDLE_TRANSFER(V, V, MemcpyAtoH, void*, CUarray, size_t, size_t) V(MemcpyDtoA, (CUarray, size_t, CUdeviceptr, size_t)) \
  V(MemcpyAtoD, (CUdeviceptr, CUarray, size_t, size_t)) V(MemcpyAtoA, (CUarray, size_t, CUarray, size_t, size_t)) \
  __HEDDLE_TRANSFER(V, V, Memcpy2D, const CUDA_MEMCPY2D*) V(Memcpy2DUnaligned, (const CUDA_MEMCPY2D*)) __HEDDLE_TRANSFER(V, V, Memcpy3D, const CUDA_MEMCPY3D*) \
  __HEDDLE_TRANSFER(X, X, Memcpy3DPeer, const CUDA_MEMCPY3D_PEER*) \
  X(MemcpyBatchAsync_v2, (CUdeviceptr*, CUdeviceptr*, size_t*, size_t, CUmemcpyAttributes*, size_t*, size_t, CUstream)) \
  __HEDDLE_FILLS(X, V, 8, unsigned char) __HEDDLE_FILLS(X, V, 16, unsigned short) __HEDDLE_FILLS(X, V, 32, unsigned) \
  /* Arrays and textures. */ \
  V(ArrayCreate, (CUarray*, const CUDA_ARRAY_DESCRIPTOR*)) V(Array3DCreate, (CUarray*, const CUDA_ARRAY3D_DESCRIPTOR*)) X(ArrayDestroy, (CUarray)) \
  V(ArrayGetDescriptor, (CUDA_ARRAY_DESCRIPTOR*, CUarray)) V(Array3DGetDescriptor, (CUDA_ARRAY3D_DESCRIPTOR*, CUarray)) \
  X(MipmappedArrayCreate, (CUmipmappedArray*, const CUDA_ARRAY3D_DESCRIPTOR*, unsigned)) X(MipmappedArrayGetLevel, (CUarray*, CUmipmappedArray, unsigned)) \
  X(MipmappedArrayDestroy, (CUmipmappedArray)) X(TexObjectCreate, (CUtexObject*, const CUDA_RESOURCE_DESC*, const CUDA_TEXTURE_DESC*, const CUDA_RESOURCE_VIEW_DESC*)) \
  X(TexObjectDestroy, (CUtexObject)) X(SurfObjectCreate, (CUsurfObject*, const CUDA_RESOURCE_DESC*)) X(SurfObjectDestroy, (CUsurfObject)) \
  /* Streams and events. */ \
  X(StreamCreate, (CUstream*, unsigned)) X(StreamCreateWithPriority, (CUstream*, unsigned, int)) V(StreamDestroy, (CUstream)) X(StreamQuery, (CUstream)) \
  X(StreamSynchronize, (CUstream)) X(StreamWaitEvent, (CUstream, CUevent, unsigned)) X(StreamAddCallback, (CUstream, CUstreamCallback, void*, unsigned)) \
  X(StreamGetFlags, (CUstream, unsigned*)) X(StreamGetPriority, (CUstream, int*)) X(StreamGetId, (CUstream, unsigned long long*)) X(StreamGetDevice, (CUstream, CUdevice*)) \
  X(StreamGetCtx, (CUstream, CUcontext*)) X(StreamGetCtx_v2, (CUstream, CUcontext*, CUgreenCtx*)) X(StreamCopyAttributes, (CUstream, CUstream)) \
  X(StreamGetAttribute, (CUstream, CUstreamAttrID, CUstreamAttrValue*)) X(StreamSetAttribute, (CUstream, CUstreamAttrID, const CUstreamAttrValue*)) \
  X(EventCreate, (CUevent*, unsigned)) V(EventDestroy, (CUevent)) X(EventRecord, (CUevent, CUstream)) X(EventRecordWithFlags, (CUevent, CUstream, unsigned)) \
  X(EventQuery, (CUevent)) X(EventSynchronize, (CUevent)) V(EventElapsedTime, (float*, CUevent, CUevent)) \
  /* Captures. */ \
  X(StreamBeginCapture_v2, (CUstream, CUstreamCaptureMode)) X(StreamEndCapture, (CUstream, CUgraph*)) X(StreamIsCapturing, (CUstream, CUstreamCaptureStatus*)) \
  X(StreamBeginCaptureToGraph, (CUstream, CUgraph, const CUgraphNode*, const CUgraphEdgeData*, size_t, CUstreamCaptureMode)) \
  X(StreamGetCaptureInfo_v2, (CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, size_t*)) \
  X(StreamGetCaptureInfo_v3, (CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, const CUgraphEdgeData**, size_t*)) \
  X(StreamUpdateCaptureDependencies, (CUstream, CUgraphNode*, size_t, unsigned)) \
  X(StreamUpdateCaptureDependencies_v2, (CUstream, CUgraphNode*, const CUgraphEdgeData*, size_t, unsigned)) X(ThreadExchangeStreamCaptureMode, (CUstreamCaptureMode*)) \
  /* Graphs. */ \
  X(GraphCreate, (CUgraph*, unsigned)) X(GraphClone, (CUgraph*, CUgraph)) X(GraphDestroy, (CUgraph)) X(GraphDestroyNode, (CUgraphNode)) \
  X(GraphNodeFindInClone, (CUgraphNode*, CUgraphNode, CUgraph)) X(GraphNodeGetType, (CUgraphNode, CUgraphNodeType*)) X(GraphGetNodes, (CUgraph, CUgraphNode*, size_t*)) \
  X(GraphGetRootNodes, (CUgraph, CUgraphNode*, size_t*)) X(GraphDebugDotPrint, (CUgraph, const char*, unsigned)) \
  __HEDDLE_EDGES(X, GraphGetEdges, , size_t*, CUgraph, CUgraphNode*, CUgraphNode*) __HEDDLE_EDGES(X, GraphNodeGetDependencies, , size_t*, CUgraphNode, CUgraphNode*) \
  __HEDDLE_EDGES(X, GraphNodeGetDependentNodes, , size_t*, CUgraphNode, CUgraphNode*) \
  __HEDDLE_EDGES(X, GraphAddDependencies, const, size_t, CUgraph, const CUgraphNode*, const CUgraphNode*) \
  __HEDDLE_EDGES(X, GraphRemoveDependencies, const, size_t, CUgraph, const CUgraphNode*, const CUgraphNode*) \
  X(GraphInstantiateWithFlags, (CUgraphExec*, CUgraph, unsigned long long)) V(GraphInstantiate, (CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t)) \
  X(GraphInstantiateWithParams, (CUgraphExec*, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS*)) X(GraphExecGetFlags, (CUgraphExec, cuuint64_t*)) \
  X(GraphExecUpdate_v2, (CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo*)) X(GraphUpload, (CUgraphExec, CUstream)) X(GraphLaunch, (CUgraphExec, CUstream)) \
  X(GraphExecDestroy, (CUgraphExec)) X(GraphNodeSetEnabled, (CUgraphExec, CUgraphNode, unsigned)) X(GraphNodeGetEnabled, (CUgraphExec, CUgraphNode, unsigned*)) \
  X(DeviceGraphMemTrim, (CUdevice)) X(DeviceGetGraphMemAttribute, (CUdevice, CUgraphMem_attribute, void*)) X(DeviceSetGraphMemAttribute, (CUdevice, CUgraphMem_attribute, void*)) \
  X(GraphConditionalHandleCreate, (CUgraphConditionalHandle*, CUgraph, CUcontext, unsigned, unsigned)) \
  X(UserObjectCreate, (CUuserObject*, void*, CUhostFn, unsigned, unsigned)) X(UserObjectRetain, (CUuserObject, unsigned)) X(UserObjectRelease, (CUuserObject, unsigned)) \
  X(GraphRetainUserObject, (CUgraph, CUuserObject, unsigned, unsigned)) X(GraphReleaseUserObject, (CUgraph, CUuserObject, unsigned)) \
  /* Their nodes. */ \
  __HEDDLE_DRIVER_NODE(V, Kernel, SetParams, const CUDA_KERNEL_NODE_PARAMS*) V(GraphKernelNodeSetParams, (CUgraphNode, const CUDA_KERNEL_NODE_PARAMS*)) \
  V(GraphKernelNodeGetParams, (CUgraphNode, CUDA_KERNEL_NODE_PARAMS*)) X(GraphKernelNodeCopyAttributes, (CUgraphNode, CUgraphNode)) \
  X(GraphKernelNodeGetAttribute, (CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue*)) X(GraphKernelNodeSetAttribute, (CUgraphNode, CUkernelNodeAttrID, const CUkernelNodeAttrValue*)) \
  __HEDDLE_DRIVER_NODE(X, Memcpy, SetParams, const CUDA_MEMCPY3D*, CUcontext) X(GraphMemcpyNodeSetParams, (CUgraphNode, const CUDA_MEMCPY3D*)) \
  X(GraphMemcpyNodeGetParams, (CUgraphNode, CUDA_MEMCPY3D*)) __HEDDLE_DRIVER_NODE(X, Memset, SetParams, const CUDA_MEMSET_NODE_PARAMS*, CUcontext) \
  X(GraphMemsetNodeSetParams, (CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*)) X(GraphMemsetNodeGetParams, (CUgraphNode, CUDA_MEMSET_NODE_PARAMS*)) \
  __HEDDLE_DRIVER_NODE(X, Host, SetParams, const CUDA_HOST_NODE_PARAMS*) X(GraphHostNodeSetParams, (CUgraphNode, const CUDA_HOST_NODE_PARAMS*)) \
  X(GraphHostNodeGetParams, (CUgraphNode, CUDA_HOST_NODE_PARAMS*)) __HEDDLE_DRIVER_NODE(X, ChildGraph, SetParams, CUgraph) X(GraphChildGraphNodeGetGraph, (CUgraphNode, CUgraph*)) \
  __HEDDLE_DRIVER_NODE(X, EventRecord, SetEvent, CUevent) X(GraphEventRecordNodeSetEvent, (CUgraphNode, CUevent)) X(GraphEventRecordNodeGetEvent, (CUgraphNode, CUevent*)) \
  __HEDDLE_DRIVER_NODE(X, EventWait, SetEvent, CUevent) X(GraphEventWaitNodeSetEvent, (CUgraphNode, CUevent)) X(GraphEventWaitNodeGetEvent, (CUgraphNode, CUevent*)) \
  X(GraphAddEmptyNode, (__HEDDLE_NEW_NODE)) X(GraphAddMemAllocNode, (__HEDDLE_NEW_NODE, CUDA_MEM_ALLOC_NODE_PARAMS*)) X(GraphAddMemFreeNode, (__HEDDLE_NEW_NODE, CUdeviceptr)) \
  X(GraphMemAllocNodeGetParams, (CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS*)) X(GraphMemFreeNodeGetParams, (CUgraphNode, CUdeviceptr*)) \
  X(GraphAddNode, (__HEDDLE_NEW_NODE, CUgraphNodeParams*)) X(GraphAddNode_v2, (CUgraphNode*, CUgraph, const CUgraphNode*, const CUgraphEdgeData*, size_t, CUgraphNodeParams*)) \
  X(GraphNodeSetParams, (CUgraphNode, CUgraphNodeParams*)) X(GraphExecNodeSetParams, (CUgraphExec, CUgraphNode, CUgraphNodeParams*))

// Those whose parameters have changed: X(name, the CUDA version, the row that the name means from then on).
#define __HEDDLE_DRIVER_VERSIONS(X) \
  X(GetProcAddress, 12000, GetProcAddress_v2) X(CtxCreate, 11040, CtxCreate_v3) X(CtxCreate, 12050, CtxCreate_v4) X(CtxGetDevice, 13000, CtxGetDevice_v2) \
  X(CtxSynchronize, 13000, CtxSynchronize_v2) X(MemPrefetchAsync, 12020, MemPrefetchAsync_v2) X(MemAdvise, 12020, MemAdvise_v2) \
  X(MemcpyBatchAsync, 13000, MemcpyBatchAsync_v2) X(StreamGetCtx, 12050, StreamGetCtx_v2) X(StreamBeginCapture, 10010, StreamBeginCapture_v2) \
  X(StreamGetCaptureInfo, 11030, StreamGetCaptureInfo_v2) X(StreamGetCaptureInfo, 12030, StreamGetCaptureInfo_v3) \
  X(StreamUpdateCaptureDependencies, 12030, StreamUpdateCaptureDependencies_v2) X(GraphGetEdges, 12030, GraphGetEdges_v2) \
  X(GraphNodeGetDependencies, 12030, GraphNodeGetDependencies_v2) X(GraphNodeGetDependentNodes, 12030, GraphNodeGetDependentNodes_v2) \
  X(GraphAddDependencies, 12030, GraphAddDependencies_v2) X(GraphRemoveDependencies, 12030, GraphRemoveDependencies_v2) \
  X(GraphAddNode, 12030, GraphAddNode_v2) X(GraphExecUpdate, 12000, GraphExecUpdate_v2)

// A program may name and link these, with any arguments, and is refused when it calls one.
#define __HEDDLE_PROPERTY(X, owner, name) X(owner##Get##name) X(owner##Set##name)
#define __HEDDLE_SEMAPHORES(X, kind) \
  X(kind##ExternalSemaphoresAsync) X(GraphAddExternalSemaphores##kind##Node) __HEDDLE_PROPERTY(X, GraphExternalSemaphores##kind##Node, Params) \
  X(GraphExecExternalSemaphores##kind##NodeSetParams)
#define __HEDDLE_DRIVER_REFUSED(X) \
  /* Other processes and other kinds of device. */ \
  X(IpcGetEventHandle) X(IpcOpenEventHandle) X(IpcGetMemHandle) X(IpcOpenMemHandle) X(IpcCloseMemHandle) X(MemExportToShareableHandle) \
  X(MemImportFromShareableHandle) X(MemGetHandleForAddressRange) X(MemPoolExportToShareableHandle) X(MemPoolImportFromShareableHandle) \
  X(MemPoolExportPointer) X(MemPoolImportPointer) X(MulticastCreate) X(MulticastAddDevice) X(MulticastBindMem) X(MulticastBindAddr) X(MulticastUnbind) \
  X(MulticastGetGranularity) X(FlushGPUDirectRDMAWrites) X(DeviceGetLuid) X(DeviceGetNvSciSyncAttributes) X(DeviceGetHostAtomicCapabilities) \
  X(DeviceGetP2PAtomicCapabilities) X(LaunchCooperativeKernelMultiDevice) X(CheckpointProcessGetRestoreThreadId) X(CheckpointProcessGetState) \
  X(CheckpointProcessLock) X(CheckpointProcessCheckpoint) X(CheckpointProcessRestore) X(CheckpointProcessUnlock) \
  /* Graphics, and what it shares. */ \
  X(GLInit) X(GLCtxCreate) X(GLGetDevices) X(GLRegisterBufferObject) X(GLUnregisterBufferObject) X(GLMapBufferObject) X(GLUnmapBufferObject) \
  X(GraphicsGLRegisterBuffer) X(GraphicsGLRegisterImage) X(GraphicsMapResources) X(GraphicsUnmapResources) X(GraphicsUnregisterResource) \
  X(GraphicsResourceSetMapFlags) X(GraphicsResourceGetMappedPointer) X(GraphicsResourceGetMappedMipmappedArray) X(GraphicsSubResourceGetMappedArray) \
  X(ImportExternalMemory) X(DestroyExternalMemory) X(ExternalMemoryGetMappedBuffer) X(ExternalMemoryGetMappedMipmappedArray) X(ImportExternalSemaphore) \
  X(DestroyExternalSemaphore) __HEDDLE_SEMAPHORES(X, Signal) __HEDDLE_SEMAPHORES(X, Wait) \
  /* Parts of a device. */ \
  X(GreenCtxCreate) X(GreenCtxDestroy) X(GreenCtxGetId) X(GreenCtxGetDevResource) X(GreenCtxRecordEvent) X(GreenCtxWaitEvent) X(GreenCtxStreamCreate) \
  X(CtxFromGreenCtx) X(StreamGetGreenCtx) X(CtxGetDevResource) X(DeviceGetDevResource) X(DevResourceGenerateDesc) X(DevSmResourceSplitByCount) \
  X(CtxGetExecAffinity) X(DeviceGetExecAffinitySupport) X(CtxRecordEvent) X(CtxWaitEvent) \
  /* A stream's own operations on memory. */ \
  X(StreamWaitValue32) X(StreamWaitValue64) X(StreamWriteValue32) X(StreamWriteValue64) X(StreamBatchMemOp) X(GraphAddBatchMemOpNode) \
  __HEDDLE_PROPERTY(X, GraphBatchMemOpNode, Params) X(GraphExecBatchMemOpNodeSetParams) X(Memcpy3DBatchAsync) X(MemBatchDecompressAsync) \
  /* Where managed pages reside. */ \
  X(MemRangeGetAttribute) X(MemRangeGetAttributes) X(MemPrefetchBatchAsync) X(MemDiscardBatchAsync) X(MemDiscardAndPrefetchBatchAsync) X(PointerSetAttribute) \
  /* Sparse and planar arrays, and texture references. */ \
  X(ArrayGetPlane) X(ArrayGetMemoryRequirements) X(ArrayGetSparseProperties) X(MipmappedArrayGetMemoryRequirements) X(MipmappedArrayGetSparseProperties) \
  X(MemMapArrayAsync) X(TexObjectGetResourceDesc) X(TexObjectGetTextureDesc) X(TexObjectGetResourceViewDesc) X(SurfObjectGetResourceDesc) \
  X(DeviceGetTexture1DLinearMaxWidth) X(ModuleGetTexRef) X(ModuleGetSurfRef) X(ParamSetTexRef) X(TexRefCreate) X(TexRefDestroy) X(TexRefSetAddress2D) \
  __HEDDLE_PROPERTY(X, SurfRef, Array) __HEDDLE_PROPERTY(X, TexRef, Array) __HEDDLE_PROPERTY(X, TexRef, MipmappedArray) __HEDDLE_PROPERTY(X, TexRef, Address) \
  __HEDDLE_PROPERTY(X, TexRef, AddressMode) __HEDDLE_PROPERTY(X, TexRef, BorderColor) __HEDDLE_PROPERTY(X, TexRef, FilterMode) __HEDDLE_PROPERTY(X, TexRef, Flags) \
  __HEDDLE_PROPERTY(X, TexRef, Format) __HEDDLE_PROPERTY(X, TexRef, MaxAnisotropy) __HEDDLE_PROPERTY(X, TexRef, MipmapFilterMode) \
  __HEDDLE_PROPERTY(X, TexRef, MipmapLevelBias) __HEDDLE_PROPERTY(X, TexRef, MipmapLevelClamp) \
  /* The driver's own logs and dumps, and the rest. */ \
  X(LogsRegisterCallback) X(LogsUnregisterCallback) X(LogsCurrent) X(LogsDumpToFile) X(LogsDumpToMemory) __HEDDLE_PROPERTY(X, Coredump, Attribute) \
  __HEDDLE_PROPERTY(X, Coredump, AttributeGlobal) X(DeviceRegisterAsyncNotification) X(DeviceUnregisterAsyncNotification) X(ProfilerInitialize) \
  X(DeviceGetProperties) X(LibraryGetUnifiedFunction) X(TensorMapEncodeIm2colWide)

#ifdef __cplusplus
extern "C" {
#endif
#define __HEDDLE_DRIVER_CALL(name, parameters) CUresult cu##name parameters;
#define __HEDDLE_DRIVER_CALL_TWICE(name, parameters) CUresult cu##name parameters, cu##name##_v2 parameters;
__HEDDLE_DRIVER_CALLS(__HEDDLE_DRIVER_CALL, __HEDDLE_DRIVER_CALL_TWICE)
// clang-format on
CUresult cuTensorMapEncodeTiled(CUtensorMap* out, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);
CUresult cuTensorMapEncodeIm2col(CUtensorMap* out, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower, const int* upper,
                                 cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);
CUresult cuTensorMapReplaceAddress(CUtensorMap* out, void* address);
#ifdef __cplusplus
}
#endif
