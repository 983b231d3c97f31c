// The types for what lies outside one program and its device: other processes, graphics, compiled modules and logs.
#pragma once
#include "../texture_types.h"

#define CUDA_IPC_HANDLE_SIZE 64
#define cudaIpcMemLazyEnablePeerAccess 1U
#define cudaExternalMemoryDedicated 1U
#define cudaExternalSemaphoreSignalSkipNvSciBufMemSync 1U
#define cudaExternalSemaphoreWaitSkipNvSciBufMemSync 2U
#define cudaNvSciSyncAttrSignal 1U
#define cudaNvSciSyncAttrWait 2U

// clang-format off
typedef struct cudaIpcEventHandle_st { char reserved[64]; } cudaIpcEventHandle_t;
typedef struct cudaIpcMemHandle_st { char reserved[64]; } cudaIpcMemHandle_t;
typedef struct cudaMemFabricHandle_st { char reserved[64]; } cudaMemFabricHandle_t;
__HEDDLE_STRUCT(cudaMemPoolPtrExportData, unsigned char reserved[64];);

__HEDDLE_ENUM(cudaFlushGPUDirectRDMAWritesOptions, cudaFlushGPUDirectRDMAWritesOptionHost = 1, cudaFlushGPUDirectRDMAWritesOptionMemOps);
__HEDDLE_ENUM(cudaGPUDirectRDMAWritesOrdering, cudaGPUDirectRDMAWritesOrderingNone, cudaGPUDirectRDMAWritesOrderingOwner = 100,
              cudaGPUDirectRDMAWritesOrderingAllDevices = 200);
__HEDDLE_ENUM(cudaFlushGPUDirectRDMAWritesScope, cudaFlushGPUDirectRDMAWritesToOwner = 100, cudaFlushGPUDirectRDMAWritesToAllDevices = 200);
__HEDDLE_ENUM(cudaFlushGPUDirectRDMAWritesTarget, cudaFlushGPUDirectRDMAWritesTargetCurrentDevice);
__HEDDLE_ENUM(cudaAtomicOperation,
              cudaAtomicOperationIntegerAdd, cudaAtomicOperationIntegerMin, cudaAtomicOperationIntegerMax,
              cudaAtomicOperationIntegerIncrement, cudaAtomicOperationIntegerDecrement, cudaAtomicOperationAnd,
              cudaAtomicOperationOr, cudaAtomicOperationXOR, cudaAtomicOperationExchange, cudaAtomicOperationCAS,
              cudaAtomicOperationFloatAdd, cudaAtomicOperationFloatMin, cudaAtomicOperationFloatMax);
__HEDDLE_ENUM(cudaAtomicOperationCapability, cudaAtomicCapabilitySigned = 1, cudaAtomicCapabilityUnsigned, cudaAtomicCapabilityReduction = 4,
              cudaAtomicCapabilityScalar32 = 8, cudaAtomicCapabilityScalar64 = 16, cudaAtomicCapabilityScalar128 = 32,
              cudaAtomicCapabilityVector32x4 = 64);

typedef struct cudaGraphicsResource* cudaGraphicsResource_t;
__HEDDLE_ENUM(cudaGraphicsRegisterFlags, cudaGraphicsRegisterFlagsNone, cudaGraphicsRegisterFlagsReadOnly, cudaGraphicsRegisterFlagsWriteDiscard,
              cudaGraphicsRegisterFlagsSurfaceLoadStore = 4, cudaGraphicsRegisterFlagsTextureGather = 8);
__HEDDLE_ENUM(cudaGraphicsMapFlags, cudaGraphicsMapFlagsNone, cudaGraphicsMapFlagsReadOnly, cudaGraphicsMapFlagsWriteDiscard);
__HEDDLE_ENUM(cudaGraphicsCubeFace, cudaGraphicsCubeFacePositiveX, cudaGraphicsCubeFaceNegativeX, cudaGraphicsCubeFacePositiveY,
              cudaGraphicsCubeFaceNegativeY, cudaGraphicsCubeFacePositiveZ, cudaGraphicsCubeFaceNegativeZ);

typedef struct CUexternalMemory_st* cudaExternalMemory_t;
typedef struct CUexternalSemaphore_st* cudaExternalSemaphore_t;
__HEDDLE_ENUM(cudaExternalMemoryHandleType, cudaExternalMemoryHandleTypeOpaqueFd = 1,
              cudaExternalMemoryHandleTypeOpaqueWin32, cudaExternalMemoryHandleTypeOpaqueWin32Kmt,
              cudaExternalMemoryHandleTypeD3D12Heap, cudaExternalMemoryHandleTypeD3D12Resource,
              cudaExternalMemoryHandleTypeD3D11Resource, cudaExternalMemoryHandleTypeD3D11ResourceKmt,
              cudaExternalMemoryHandleTypeNvSciBuf);
__HEDDLE_ENUM(cudaExternalSemaphoreHandleType, cudaExternalSemaphoreHandleTypeOpaqueFd = 1,
              cudaExternalSemaphoreHandleTypeOpaqueWin32, cudaExternalSemaphoreHandleTypeOpaqueWin32Kmt,
              cudaExternalSemaphoreHandleTypeD3D12Fence, cudaExternalSemaphoreHandleTypeD3D11Fence,
              cudaExternalSemaphoreHandleTypeNvSciSync, cudaExternalSemaphoreHandleTypeKeyedMutex,
              cudaExternalSemaphoreHandleTypeKeyedMutexKmt, cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd,
              cudaExternalSemaphoreHandleTypeTimelineSemaphoreWin32);
#define __HEDDLE_FOREIGN_HANDLE(object) union { int fd; struct { void* handle; const void* name; } win32; const void* object; } handle
#define __HEDDLE_FOREIGN_FENCES struct { unsigned long long value; } fence; union { void* fence; unsigned long long reserved; } nvSciSync
__HEDDLE_STRUCT(cudaExternalMemoryHandleDesc, cudaExternalMemoryHandleType type; __HEDDLE_FOREIGN_HANDLE(nvSciBufObject);
                unsigned long long size; unsigned flags, reserved[16];);
__HEDDLE_STRUCT(cudaExternalMemoryBufferDesc, unsigned long long offset, size; unsigned flags, reserved[16];);
__HEDDLE_STRUCT(cudaExternalMemoryMipmappedArrayDesc, unsigned long long offset; cudaChannelFormatDesc formatDesc; cudaExtent extent;
                unsigned flags, numLevels, reserved[16];);
__HEDDLE_STRUCT(cudaExternalSemaphoreHandleDesc, cudaExternalSemaphoreHandleType type; __HEDDLE_FOREIGN_HANDLE(nvSciSyncObj);
                unsigned flags, reserved[16];);
__HEDDLE_STRUCT(cudaExternalSemaphoreSignalParams,
                struct { __HEDDLE_FOREIGN_FENCES; struct { unsigned long long key; } keyedMutex; unsigned reserved[12]; } params;
                unsigned flags, reserved[16];);
__HEDDLE_STRUCT(cudaExternalSemaphoreWaitParams,
                struct { __HEDDLE_FOREIGN_FENCES; struct { unsigned long long key; unsigned timeoutMs; } keyedMutex; unsigned reserved[10]; } params;
                unsigned flags, reserved[16];);

typedef struct CUlib_st* cudaLibrary_t;
__HEDDLE_ENUM(cudaJitOption, cudaJitMaxRegisters, cudaJitThreadsPerBlock, cudaJitWallTime, cudaJitInfoLogBuffer, cudaJitInfoLogBufferSizeBytes,
              cudaJitErrorLogBuffer, cudaJitErrorLogBufferSizeBytes, cudaJitOptimizationLevel, cudaJitFallbackStrategy = 10,
              cudaJitGenerateDebugInfo, cudaJitLogVerbose, cudaJitGenerateLineInfo, cudaJitCacheMode, cudaJitPositionIndependentCode = 30,
              cudaJitMinCtaPerSm, cudaJitMaxThreadsPerBlock, cudaJitOverrideDirectiveValues);
__HEDDLE_ENUM(cudaJit_CacheMode, cudaJitCacheOptionNone, cudaJitCacheOptionCG, cudaJitCacheOptionCA);
__HEDDLE_ENUM(cudaJit_Fallback, cudaPreferPtx, cudaPreferBinary);
__HEDDLE_ENUM(cudaLibraryOption, cudaLibraryHostUniversalFunctionAndDataTable, cudaLibraryBinaryIsPreserved);
__HEDDLE_STRUCT(cudalibraryHostUniversalFunctionAndDataTable, void* functionTable; size_t functionWindowSize; void* dataTable; size_t dataWindowSize;);

typedef enum cudaAsyncNotificationType_enum { cudaAsyncNotificationTypeOverBudget = 1 } cudaAsyncNotificationType;
typedef struct cudaAsyncNotificationInfo {
  cudaAsyncNotificationType type;
  union { struct { unsigned long long bytesOverBudget; } overBudget; } info;
} cudaAsyncNotificationInfo_t;
typedef struct cudaAsyncCallbackEntry* cudaAsyncCallbackHandle_t;
typedef void (*cudaAsyncCallback)(cudaAsyncNotificationInfo_t*, void*, cudaAsyncCallbackHandle_t);
typedef enum CUDAlogLevel_enum { cudaLogLevelError, cudaLogLevelWarning } cudaLogLevel;
typedef struct CUlogsCallbackEntry_st* cudaLogsCallbackHandle;
typedef unsigned cudaLogIterator;
typedef void (*cudaLogsCallback_t)(void*, cudaLogLevel, char*, size_t);
// clang-format on
