// The types of the runtime API.
#pragma once
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "detail/device_facts.h"
#include "detail/errors.h"
#include "library_types.h"
#include "vector_types.h"

// Programs test these to learn whether the runtime's types are there.
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__

#define __HEDDLE_ERROR(name, number, text) name = (number),
typedef enum cudaError { __HEDDLE_ERRORS(__HEDDLE_ERROR) } cudaError_t;

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct CUmemPoolHandle_st* cudaMemPool_t;
typedef struct cudaArray* cudaArray_t;
typedef const struct cudaArray* cudaArray_const_t;
typedef void (*cudaHostFn_t)(void* data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void* data);

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaStreamTailLaunch ((cudaStream_t)3)
#define cudaStreamFireAndForget ((cudaStream_t)4)
#define cudaStreamDefault 0U
#define cudaStreamNonBlocking 1U
#define cudaEventDefault 0U
#define cudaEventBlockingSync 1U
#define cudaEventDisableTiming 2U
#define cudaEventInterprocess 4U
#define cudaEventRecordDefault 0U
#define cudaEventWaitDefault 0U
#define cudaHostAllocDefault 0U
#define cudaHostAllocPortable 1U
#define cudaHostAllocMapped 2U
#define cudaHostAllocWriteCombined 4U
#define cudaHostRegisterDefault 0U
#define cudaHostRegisterPortable 1U
#define cudaHostRegisterMapped 2U
#define cudaHostRegisterReadOnly 8U
#define cudaMemAttachGlobal 1U
#define cudaMemAttachHost 2U
#define cudaMemAttachSingle 4U
#define cudaDeviceScheduleAuto 0U
#define cudaDeviceScheduleSpin 1U
#define cudaDeviceScheduleYield 2U
#define cudaDeviceScheduleBlockingSync 4U
#define cudaDeviceBlockingSync 4U
#define cudaDeviceMapHost 8U
#define cudaDeviceLmemResizeToMax 16U
#define cudaArrayDefault 0U
#define cudaArrayLayered 1U
#define cudaArraySurfaceLoadStore 2U
#define cudaArrayCubemap 4U
#define cudaArrayTextureGather 8U
#define cudaOccupancyDefault 0U
#define cudaOccupancyDisableCachingOverride 1U
#define cudaHostRegisterIoMemory 4U
#define cudaDeviceScheduleMask 7U
#define cudaPeerAccessDefault 0U
#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)

#define __HEDDLE_ENUM(name, ...) typedef enum name { __VA_ARGS__ } name
__HEDDLE_ENUM(cudaMemcpyKind, cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost,
              cudaMemcpyDeviceToDevice, cudaMemcpyDefault);
__HEDDLE_ENUM(cudaMemoryType, cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice,
              cudaMemoryTypeManaged);
__HEDDLE_ENUM(cudaComputeMode, cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited,
              cudaComputeModeExclusiveProcess);
__HEDDLE_ENUM(cudaFuncCache, cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1,
              cudaFuncCachePreferEqual);
__HEDDLE_ENUM(cudaSharedMemConfig, cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte,
              cudaSharedMemBankSizeEightByte);
__HEDDLE_ENUM(cudaSharedCarveout, cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1,
              cudaSharedmemCarveoutMaxShared = 100);
__HEDDLE_ENUM(cudaFuncAttribute, cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
              cudaFuncAttributePreferredSharedMemoryCarveout, cudaFuncAttributeNonPortableClusterSizeAllowed = 14);
__HEDDLE_ENUM(cudaLimit, cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize,
              cudaLimitDevRuntimeSyncDepth, cudaLimitDevRuntimePendingLaunchCount, cudaLimitMaxL2FetchGranularity,
              cudaLimitPersistingL2CacheSize);
__HEDDLE_ENUM(cudaMemoryAdvise, cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly,
              cudaMemAdviseSetPreferredLocation, cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy,
              cudaMemAdviseUnsetAccessedBy);
__HEDDLE_ENUM(cudaMemLocationType, cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice, cudaMemLocationTypeHost);
__HEDDLE_ENUM(cudaMemPoolAttr, cudaMemPoolReuseFollowEventDependencies = 1, cudaMemPoolReuseAllowOpportunistic,
              cudaMemPoolReuseAllowInternalDependencies, cudaMemPoolAttrReleaseThreshold,
              cudaMemPoolAttrReservedMemCurrent, cudaMemPoolAttrReservedMemHigh, cudaMemPoolAttrUsedMemCurrent,
              cudaMemPoolAttrUsedMemHigh);
__HEDDLE_ENUM(cudaMemAllocationType, cudaMemAllocationTypeInvalid, cudaMemAllocationTypePinned);
__HEDDLE_ENUM(cudaMemAllocationHandleType, cudaMemHandleTypeNone, cudaMemHandleTypePosixFileDescriptor,
              cudaMemHandleTypeWin32, cudaMemHandleTypeWin32Kmt = 4, cudaMemHandleTypeFabric = 8);
__HEDDLE_ENUM(cudaDeviceP2PAttr, cudaDevP2PAttrPerformanceRank = 1, cudaDevP2PAttrAccessSupported,
              cudaDevP2PAttrNativeAtomicSupported, cudaDevP2PAttrCudaArrayAccessSupported);
__HEDDLE_ENUM(cudaMemAccessFlags, cudaMemAccessFlagsProtNone, cudaMemAccessFlagsProtRead,
              cudaMemAccessFlagsProtReadWrite = 3);
__HEDDLE_ENUM(cudaAccessProperty, cudaAccessPropertyNormal, cudaAccessPropertyStreaming, cudaAccessPropertyPersisting);
__HEDDLE_ENUM(cudaGetDriverEntryPointFlags, cudaEnableDefault);
__HEDDLE_ENUM(cudaDriverEntryPointQueryResult, cudaDriverEntryPointSuccess, cudaDriverEntryPointSymbolNotFound,
              cudaDriverEntryPointVersionNotSufficent);
__HEDDLE_ENUM(cudaStreamCaptureMode, cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
              cudaStreamCaptureModeRelaxed);
__HEDDLE_ENUM(cudaStreamCaptureStatus, cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive,
              cudaStreamCaptureStatusInvalidated);
__HEDDLE_ENUM(cudaLaunchAttributeID, cudaLaunchAttributeIgnore, cudaLaunchAttributeAccessPolicyWindow,
              cudaLaunchAttributeCooperative, cudaLaunchAttributeClusterDimension = 4,
              cudaLaunchAttributeProgrammaticStreamSerialization = 6, cudaLaunchAttributePriority = 8);
__HEDDLE_ENUM(cudaRoundMode, cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf);

#define __HEDDLE_ATTRIBUTE(field, attribute, number, value) cudaDevAttr##attribute = (number),
typedef enum cudaDeviceAttr {
  cudaDevAttrMaxBlockDimX = 2,
  cudaDevAttrMaxBlockDimY,
  cudaDevAttrMaxBlockDimZ,
  cudaDevAttrMaxGridDimX,
  cudaDevAttrMaxGridDimY,
  cudaDevAttrMaxGridDimZ,
  __HEDDLE_DEVICE_FACTS(__HEDDLE_ATTRIBUTE) __HEDDLE_DEVICE_SIZES(__HEDDLE_ATTRIBUTE)
} cudaDeviceAttr;

#define __HEDDLE_STRUCT(name, ...) \
  typedef struct name {            \
    __VA_ARGS__                    \
  } name
#define __HEDDLE_INT_FIELD(field, attribute, number, value) int field;
#define __HEDDLE_SIZE_FIELD(field, attribute, number, value) size_t field;
typedef struct CUuuid_st {
  char bytes[16];
} cudaUUID_t;
typedef struct cudaDeviceProp {
  char name[256];
  cudaUUID_t uuid;
  size_t totalGlobalMem;
  int maxThreadsDim[3], maxGridSize[3];
  int maxTexture2D[2], maxTexture3D[3], maxTexture1DLayered[2], maxTexture2DLayered[3];
  __HEDDLE_DEVICE_SIZES(__HEDDLE_SIZE_FIELD)
  __HEDDLE_DEVICE_FACTS(__HEDDLE_INT_FIELD)
} cudaDeviceProp;

__HEDDLE_STRUCT(cudaFuncAttributes, size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
                int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes,
                preferredShmemCarveout;);
__HEDDLE_STRUCT(cudaPointerAttributes, cudaMemoryType type; int device; void* devicePointer, *hostPointer;);
__HEDDLE_STRUCT(cudaMemLocation, cudaMemLocationType type; int id;);
__HEDDLE_STRUCT(cudaPitchedPtr, void* ptr; size_t pitch, xsize, ysize;);
__HEDDLE_STRUCT(cudaExtent, size_t width, height, depth;);
__HEDDLE_STRUCT(cudaPos, size_t x, y, z;);
__HEDDLE_STRUCT(cudaMemcpy3DParms, cudaArray_t srcArray; cudaPos srcPos; cudaPitchedPtr srcPtr; cudaArray_t dstArray;
                cudaPos dstPos; cudaPitchedPtr dstPtr; cudaExtent extent; cudaMemcpyKind kind;);
__HEDDLE_STRUCT(cudaMemPoolProps, cudaMemAllocationType allocType; cudaMemAllocationHandleType handleTypes;
                cudaMemLocation location; void* win32SecurityAttributes; size_t maxSize; unsigned short usage;
                unsigned char reserved[54];);
__HEDDLE_STRUCT(cudaMemAccessDesc, cudaMemLocation location; cudaMemAccessFlags flags;);
__HEDDLE_STRUCT(cudaAccessPolicyWindow, void* base_ptr; size_t num_bytes; float hitRatio;
                cudaAccessProperty hitProp, missProp;);

typedef union cudaLaunchAttributeValue {
  char pad[64];
  cudaAccessPolicyWindow accessPolicyWindow;
  int cooperative, programmaticStreamSerializationAllowed, priority;
  uint3 clusterDim;
} cudaLaunchAttributeValue, cudaStreamAttrValue;
typedef cudaLaunchAttributeID cudaStreamAttrID;
#define cudaStreamAttributeAccessPolicyWindow cudaLaunchAttributeAccessPolicyWindow
__HEDDLE_STRUCT(cudaLaunchAttribute, cudaLaunchAttributeID id; cudaLaunchAttributeValue val;);
__HEDDLE_STRUCT(cudaLaunchConfig_t, dim3 gridDim, blockDim; size_t dynamicSmemBytes; cudaStream_t stream;
                cudaLaunchAttribute * attrs; unsigned numAttrs;);

__HEDDLE_BOTH cudaPitchedPtr make_cudaPitchedPtr(void* data, size_t pitch, size_t width, size_t height) {
  cudaPitchedPtr pointer = {data, pitch, width, height};
  return pointer;
}
__HEDDLE_BOTH cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
  cudaExtent extent = {width, height, depth};
  return extent;
}
__HEDDLE_BOTH cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
  cudaPos position = {x, y, z};
  return position;
}
