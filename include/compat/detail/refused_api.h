// The runtime's functions that a program may name and link, and is refused when it calls, with the types they need.
#pragma once
#include "graph_api.h"

// clang-format off
#define CUDA_IPC_HANDLE_SIZE 64
#define cudaIpcMemLazyEnablePeerAccess 1U
typedef struct { char reserved[64]; } cudaIpcEventHandle_t;
typedef struct { char reserved[64]; } cudaIpcMemHandle_t;
typedef struct { unsigned char reserved[64]; } cudaMemPoolPtrExportData;
typedef struct CUfunc_st* cudaFunction_t;
typedef struct CUkern_st* cudaKernel_t;
typedef struct CUlib_st* cudaLibrary_t;
typedef struct CUuserObject_st* cudaUserObject_t;
typedef struct CUexternalMemory_st* cudaExternalMemory_t;
typedef struct CUexternalSemaphore_st* cudaExternalSemaphore_t;
typedef struct cudaGraphicsResource* cudaGraphicsResource_t;
typedef struct cudaMipmappedArray* cudaMipmappedArray_t;
__HEDDLE_ENUM(cudaGraphMemAttributeType, cudaGraphMemAttrUsedMemCurrent, cudaGraphMemAttrUsedMemHigh,
              cudaGraphMemAttrReservedMemCurrent, cudaGraphMemAttrReservedMemHigh);
__HEDDLE_ENUM(cudaMemRangeAttribute, cudaMemRangeAttributeReadMostly = 1, cudaMemRangeAttributePreferredLocation,
              cudaMemRangeAttributeAccessedBy, cudaMemRangeAttributeLastPrefetchLocation);
__HEDDLE_ENUM(cudaUserObjectFlags, cudaUserObjectNoDestructorSync = 1);
__HEDDLE_ENUM(cudaUserObjectRetainFlags, cudaGraphUserObjectMove = 1);

#define __HEDDLE_RUNTIME_REFUSED(X) \
  X(IpcGetEventHandle) X(IpcOpenEventHandle) X(IpcGetMemHandle) X(IpcOpenMemHandle) X(IpcCloseMemHandle) \
  X(MemPoolExportToShareableHandle) X(MemPoolImportFromShareableHandle) X(MemPoolExportPointer) X(MemPoolImportPointer) \
  X(MemPoolGetAccess) X(MemPoolGetAttribute) X(DeviceSetMemPool) X(MemRangeGetAttribute) X(MemRangeGetAttributes) \
  X(DeviceGetGraphMemAttribute) X(DeviceSetGraphMemAttribute) X(GraphKernelNodeGetAttribute) X(GraphKernelNodeSetAttribute) \
  X(GraphKernelNodeCopyAttributes) X(UserObjectCreate) X(UserObjectRetain) X(UserObjectRelease) X(GraphRetainUserObject) \
  X(GraphReleaseUserObject) X(MallocMipmappedArray) X(FreeMipmappedArray) X(GetMipmappedArrayLevel) X(MemcpyBatchAsync) \
  X(Memcpy2DArrayToArray) X(MemcpyArrayToArray) X(StreamGetAttribute) X(StreamCopyAttributes) X(GetFuncBySymbol) X(GetKernel) \
  X(FuncGetName) X(FuncGetParamInfo) X(LibraryLoadData) X(LibraryLoadFromFile) X(LibraryUnload) X(LibraryGetKernel) \
  X(LibraryGetGlobal) X(OccupancyMaxActiveClusters) X(OccupancyMaxPotentialClusterSize) X(OccupancyAvailableDynamicSMemPerBlock) \
  X(DestroyExternalMemory) X(DestroyExternalSemaphore) X(GraphicsMapResources) X(GraphicsUnmapResources) \
  X(GraphicsUnregisterResource) X(GraphicsResourceGetMappedPointer) X(GraphicsSubResourceGetMappedArray) \
  X(GetTextureObjectResourceDesc) X(GetTextureObjectTextureDesc) X(GetSurfaceObjectResourceDesc) X(SetValidDevices) \
  X(DeviceGetByPCIBusId) X(DeviceFlushGPUDirectRDMAWrites) X(DeviceGetTexture1DLinearMaxWidth)
// clang-format on

#ifdef __cplusplus
#define __HEDDLE_ANY_CALL(result, name) extern "C" result name(...);
#else
#define __HEDDLE_ANY_CALL(result, name) result name();
#endif
#define __HEDDLE_RUNTIME_CALL(name) __HEDDLE_ANY_CALL(cudaError_t, cuda##name)
__HEDDLE_RUNTIME_REFUSED(__HEDDLE_RUNTIME_CALL)
