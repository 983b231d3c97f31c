// The runtime's functions that a program may name and link, and is refused when it calls: X(name, parameters).
#pragma once
#include "graph_api.h"

// clang-format off
__HEDDLE_ENUM(cudaGLDeviceList, cudaGLDeviceListAll = 1, cudaGLDeviceListCurrentFrame, cudaGLDeviceListNextFrame);

#define __HEDDLE_SEMAPHORE_NODES(X, kind) \
  X(GraphAddExternalSemaphores##kind##Node, (__HEDDLE_NEW_NODE, const cudaExternalSemaphore##kind##NodeParams*)) \
  X(GraphExternalSemaphores##kind##NodeGetParams, (cudaGraphNode_t, cudaExternalSemaphore##kind##NodeParams*)) \
  X(GraphExternalSemaphores##kind##NodeSetParams, (cudaGraphNode_t, const cudaExternalSemaphore##kind##NodeParams*)) \
  X(GraphExecExternalSemaphores##kind##NodeSetParams, (cudaGraphExec_t, cudaGraphNode_t, const cudaExternalSemaphore##kind##NodeParams*))

#define __HEDDLE_RUNTIME_REFUSED(X) \
  /* Other processes and other kinds of device. */ \
  X(IpcGetEventHandle, (cudaIpcEventHandle_t*, cudaEvent_t)) X(IpcOpenEventHandle, (cudaEvent_t*, cudaIpcEventHandle_t)) \
  X(IpcGetMemHandle, (cudaIpcMemHandle_t*, void*)) X(IpcOpenMemHandle, (void**, cudaIpcMemHandle_t, unsigned)) X(IpcCloseMemHandle, (void*)) \
  X(MemPoolExportToShareableHandle, (void*, cudaMemPool_t, cudaMemAllocationHandleType, unsigned)) \
  X(MemPoolImportFromShareableHandle, (cudaMemPool_t*, void*, cudaMemAllocationHandleType, unsigned)) \
  X(MemPoolExportPointer, (cudaMemPoolPtrExportData*, void*)) X(MemPoolImportPointer, (void**, cudaMemPool_t, cudaMemPoolPtrExportData*)) \
  X(DeviceFlushGPUDirectRDMAWrites, (cudaFlushGPUDirectRDMAWritesTarget, cudaFlushGPUDirectRDMAWritesScope)) \
  X(DeviceGetHostAtomicCapabilities, (unsigned*, const cudaAtomicOperation*, unsigned, int)) \
  X(DeviceGetP2PAtomicCapabilities, (unsigned*, const cudaAtomicOperation*, unsigned, int, int)) \
  X(DeviceGetNvSciSyncAttributes, (void*, int, int)) \
  /* Graphics, and what it shares. */ \
  X(GraphicsGLRegisterBuffer, (cudaGraphicsResource_t*, unsigned, unsigned)) X(GLSetGLDevice, (int)) \
  X(GraphicsGLRegisterImage, (cudaGraphicsResource_t*, unsigned, unsigned, unsigned)) X(GLGetDevices, (unsigned*, int*, unsigned, cudaGLDeviceList)) \
  X(GLRegisterBufferObject, (unsigned)) X(GLUnregisterBufferObject, (unsigned)) \
  X(GLMapBufferObject, (void**, unsigned)) X(GLUnmapBufferObject, (unsigned)) \
  X(GraphicsEGLRegisterImage, (cudaGraphicsResource_t*, void*, unsigned)) \
  X(GraphicsMapResources, (int, cudaGraphicsResource_t*, cudaStream_t __HEDDLE_UNLESS_DEFINING)) \
  X(GraphicsUnmapResources, (int, cudaGraphicsResource_t*, cudaStream_t __HEDDLE_UNLESS_DEFINING)) \
  X(GraphicsUnregisterResource, (cudaGraphicsResource_t)) X(GraphicsResourceSetMapFlags, (cudaGraphicsResource_t, unsigned)) \
  X(GraphicsResourceGetMappedPointer, (void**, size_t*, cudaGraphicsResource_t)) \
  X(GraphicsSubResourceGetMappedArray, (cudaArray_t*, cudaGraphicsResource_t, unsigned, unsigned)) \
  X(GraphicsResourceGetMappedMipmappedArray, (cudaMipmappedArray_t*, cudaGraphicsResource_t)) \
  X(ImportExternalMemory, (cudaExternalMemory_t*, const cudaExternalMemoryHandleDesc*)) X(DestroyExternalMemory, (cudaExternalMemory_t)) \
  X(ExternalMemoryGetMappedBuffer, (void**, cudaExternalMemory_t, const cudaExternalMemoryBufferDesc*)) \
  X(ExternalMemoryGetMappedMipmappedArray, (cudaMipmappedArray_t*, cudaExternalMemory_t, const cudaExternalMemoryMipmappedArrayDesc*)) \
  X(ImportExternalSemaphore, (cudaExternalSemaphore_t*, const cudaExternalSemaphoreHandleDesc*)) X(DestroyExternalSemaphore, (cudaExternalSemaphore_t)) \
  X(SignalExternalSemaphoresAsync, (const cudaExternalSemaphore_t*, const cudaExternalSemaphoreSignalParams*, unsigned, cudaStream_t __HEDDLE_UNLESS_DEFINING)) \
  X(WaitExternalSemaphoresAsync, (const cudaExternalSemaphore_t*, const cudaExternalSemaphoreWaitParams*, unsigned, cudaStream_t __HEDDLE_UNLESS_DEFINING)) \
  __HEDDLE_SEMAPHORE_NODES(X, Signal) __HEDDLE_SEMAPHORE_NODES(X, Wait) \
  /* Sparse and planar arrays. */ \
  X(ArrayGetPlane, (cudaArray_t*, cudaArray_t, unsigned)) \
  X(ArrayGetMemoryRequirements, (cudaArrayMemoryRequirements*, cudaArray_t, int)) X(ArrayGetSparseProperties, (cudaArraySparseProperties*, cudaArray_t)) \
  X(MipmappedArrayGetMemoryRequirements, (cudaArrayMemoryRequirements*, cudaMipmappedArray_t, int)) \
  X(MipmappedArrayGetSparseProperties, (cudaArraySparseProperties*, cudaMipmappedArray_t)) \
  /* Where managed pages reside. */ \
  X(MemRangeGetAttribute, (void*, size_t, cudaMemRangeAttribute, const void*, size_t)) \
  X(MemRangeGetAttributes, (void**, size_t*, cudaMemRangeAttribute*, size_t, const void*, size_t)) \
  X(MemDiscardBatchAsync, (void**, size_t*, size_t, unsigned long long, cudaStream_t)) \
  X(MemDiscardAndPrefetchBatchAsync, (void**, size_t*, size_t, cudaMemLocation*, size_t*, size_t, unsigned long long, cudaStream_t)) \
  /* The driver's own tables and logs. */ \
  X(LibraryGetUnifiedFunction, (void**, cudaLibrary_t, const char*)) X(GetExportTable, (const void**, const cudaUUID_t*)) \
  X(DeviceRegisterAsyncNotification, (int, cudaAsyncCallback, void*, cudaAsyncCallbackHandle_t*)) \
  X(DeviceUnregisterAsyncNotification, (int, cudaAsyncCallbackHandle_t)) \
  X(LogsRegisterCallback, (cudaLogsCallback_t, void*, cudaLogsCallbackHandle*)) X(LogsUnregisterCallback, (cudaLogsCallbackHandle)) \
  X(LogsCurrent, (cudaLogIterator*, unsigned)) X(LogsDumpToFile, (cudaLogIterator*, const char*, unsigned)) \
  X(LogsDumpToMemory, (cudaLogIterator*, char*, size_t*, unsigned))

#ifdef __cplusplus
extern "C" {
#endif
// A default argument may be given only once, and the simulator reads the table again.
#define __HEDDLE_UNLESS_DEFINING __HEDDLE_DEFAULT(0)
#define __HEDDLE_RUNTIME_CALL(name, parameters) cudaError_t cuda##name parameters;
__HEDDLE_RUNTIME_REFUSED(__HEDDLE_RUNTIME_CALL)
#undef __HEDDLE_UNLESS_DEFINING
#define __HEDDLE_UNLESS_DEFINING
#ifdef __cplusplus
}
#define __HEDDLE_ANY_CALL(result, name) extern "C" result name(...);
#else
#define __HEDDLE_ANY_CALL(result, name) result name();
#endif
// clang-format on
