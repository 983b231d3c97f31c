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
typedef struct CUfunc_st* cudaFunction_t;
typedef struct CUkern_st* cudaKernel_t;
typedef struct CUgraphDeviceUpdatableNode_st* cudaGraphDeviceNode_t;
typedef struct cudaMipmappedArray* cudaMipmappedArray_t;
typedef const struct cudaMipmappedArray* cudaMipmappedArray_const_t;
typedef struct cudaArray* cudaArray_t;
typedef const struct cudaArray* cudaArray_const_t;
typedef void (*cudaHostFn_t)(void* data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void* data);

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaStreamTailLaunch ((cudaStream_t)3)
#define cudaStreamFireAndForget ((cudaStream_t)4)
#define cudaStreamGraphTailLaunch ((cudaStream_t)(1ULL << 56))
#define cudaStreamGraphFireAndForget ((cudaStream_t)(2ULL << 56))
#define cudaStreamGraphFireAndForgetAsSibling ((cudaStream_t)(3ULL << 56))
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
#define cudaDeviceSyncMemops 128U
#define cudaDeviceMask 255U
#define cudaInitDeviceFlagsAreValid 1U
#define cudaMemPoolCreateUsageHwDecompress 2U
#define cudaArrayDefault 0U
#define cudaArrayLayered 1U
#define cudaArraySurfaceLoadStore 2U
#define cudaArrayCubemap 4U
#define cudaArrayTextureGather 8U
#define cudaArrayColorAttachment 32U
#define cudaArraySparse 64U
#define cudaArrayDeferredMapping 128U
#define cudaOccupancyDefault 0U
#define cudaOccupancyDisableCachingOverride 1U
#define cudaHostRegisterIoMemory 4U
#define cudaDeviceScheduleMask 7U
#define cudaPeerAccessDefault 0U
#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)

// clang-format off
#define __HEDDLE_ENUM(name, ...) typedef enum name { __VA_ARGS__ } name
#define __HEDDLE_STRUCT(name, ...) typedef struct name { __VA_ARGS__ } name
// For a type whose tag is not its name.
#define __HEDDLE_TAGGED(name, ...) typedef struct name##_st { __VA_ARGS__ } name

// The device.
__HEDDLE_ENUM(cudaComputeMode, cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited, cudaComputeModeExclusiveProcess);
__HEDDLE_ENUM(cudaLimit, cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize, cudaLimitDevRuntimeSyncDepth,
              cudaLimitDevRuntimePendingLaunchCount, cudaLimitMaxL2FetchGranularity, cudaLimitPersistingL2CacheSize);
__HEDDLE_ENUM(cudaDeviceP2PAttr, cudaDevP2PAttrPerformanceRank = 1, cudaDevP2PAttrAccessSupported, cudaDevP2PAttrNativeAtomicSupported,
              cudaDevP2PAttrCudaArrayAccessSupported, cudaDevP2PAttrOnlyPartialNativeAtomicSupported);
__HEDDLE_ENUM(cudaDeviceNumaConfig, cudaDeviceNumaConfigNone, cudaDeviceNumaConfigNumaNode);
__HEDDLE_ENUM(cudaGetDriverEntryPointFlags, cudaEnableDefault, cudaEnableLegacyStream, cudaEnablePerThreadDefaultStream);
__HEDDLE_ENUM(cudaDriverEntryPointQueryResult, cudaDriverEntryPointSuccess, cudaDriverEntryPointSymbolNotFound,
              cudaDriverEntryPointVersionNotSufficent);
__HEDDLE_ENUM(cudaRoundMode, cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf);

#define __HEDDLE_FIELD_ATTRIBUTE(field, attribute, number, value) cudaDevAttr##attribute = (number),
#define __HEDDLE_ATTRIBUTE(attribute, number, value) cudaDevAttr##attribute = (number),
typedef enum cudaDeviceAttr {
  __HEDDLE_DEVICE_FIELDS(__HEDDLE_FIELD_ATTRIBUTE) __HEDDLE_DEVICE_ATTRIBUTES(__HEDDLE_ATTRIBUTE)
  cudaDevAttrReserved96 = 96, cudaDevAttrMaxTimelineSemaphoreInteropSupported = 114, cudaDevAttrMax = 148
} cudaDeviceAttr;

#ifndef CU_UUID_HAS_BEEN_DEFINED
#define CU_UUID_HAS_BEEN_DEFINED
typedef struct CUuuid_st { char bytes[16]; } CUuuid;
#endif
typedef struct CUuuid_st cudaUUID_t;
typedef struct cudaDeviceProp {
  char name[256]; cudaUUID_t uuid; char luid[8]; unsigned luidDeviceNodeMask;
  size_t totalGlobalMem, sharedMemPerBlock; int regsPerBlock, warpSize; size_t memPitch;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3]; size_t totalConstMem; int major, minor;
  size_t textureAlignment, texturePitchAlignment; int multiProcessorCount, integrated, canMapHostMemory;
  int maxTexture1D, maxTexture1DMipmap, maxTexture2D[2], maxTexture2DMipmap[2], maxTexture2DLinear[3], maxTexture2DGather[2],
      maxTexture3D[3], maxTexture3DAlt[3], maxTextureCubemap, maxTexture1DLayered[2], maxTexture2DLayered[3], maxTextureCubemapLayered[2];
  int maxSurface1D, maxSurface2D[2], maxSurface3D[3], maxSurface1DLayered[2], maxSurface2DLayered[3], maxSurfaceCubemap,
      maxSurfaceCubemapLayered[2];
  size_t surfaceAlignment;
  int concurrentKernels, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, tccDriver, asyncEngineCount, unifiedAddressing, memoryBusWidth,
      l2CacheSize, persistingL2CacheMaxSize, maxThreadsPerMultiProcessor, streamPrioritiesSupported, globalL1CacheSupported,
      localL1CacheSupported;
  size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor, managedMemory, isMultiGpuBoard, multiGpuBoardGroupID, hostNativeAtomicSupported, pageableMemoryAccess,
      concurrentManagedAccess, computePreemptionSupported, canUseHostPointerForRegisteredMem, cooperativeLaunch;
  size_t sharedMemPerBlockOptin;
  int pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost, maxBlocksPerMultiProcessor, accessPolicyMaxWindowSize;
  size_t reservedSharedMemPerBlock;
  int hostRegisterSupported, sparseCudaArraySupported, hostRegisterReadOnlySupported, timelineSemaphoreInteropSupported,
      memoryPoolsSupported, gpuDirectRDMASupported;
  unsigned gpuDirectRDMAFlushWritesOptions; int gpuDirectRDMAWritesOrdering; unsigned memoryPoolSupportedHandleTypes;
  int deferredMappingCudaArraySupported, ipcEventSupported, clusterLaunch, unifiedFunctionPointers, deviceNumaConfig, deviceNumaId,
      mpsEnabled, hostNumaId;
  unsigned gpuPciDeviceID, gpuPciSubsystemID; int hostNumaMultinodeIpcSupported;
  // CUDA 13 dropped these, so they lie in its reserved space.
  int clockRate, deviceOverlap, kernelExecTimeoutEnabled, computeMode, maxTexture1DLinear, memoryClockRate,
      singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch, reserved[48];
} cudaDeviceProp;

// Memory.
__HEDDLE_ENUM(cudaMemoryType, cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged);
__HEDDLE_ENUM(cudaMemoryAdvise, cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
              cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy);
__HEDDLE_ENUM(cudaMemRangeAttribute, cudaMemRangeAttributeReadMostly = 1, cudaMemRangeAttributePreferredLocation,
              cudaMemRangeAttributeAccessedBy, cudaMemRangeAttributeLastPrefetchLocation, cudaMemRangeAttributePreferredLocationType,
              cudaMemRangeAttributePreferredLocationId, cudaMemRangeAttributeLastPrefetchLocationType,
              cudaMemRangeAttributeLastPrefetchLocationId);
__HEDDLE_ENUM(cudaMemLocationType, cudaMemLocationTypeInvalid, cudaMemLocationTypeNone = 0, cudaMemLocationTypeDevice,
              cudaMemLocationTypeHost, cudaMemLocationTypeHostNuma, cudaMemLocationTypeHostNumaCurrent);
__HEDDLE_ENUM(cudaMemPoolAttr, cudaMemPoolReuseFollowEventDependencies = 1, cudaMemPoolReuseAllowOpportunistic,
              cudaMemPoolReuseAllowInternalDependencies, cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrReservedMemCurrent,
              cudaMemPoolAttrReservedMemHigh, cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh);
__HEDDLE_ENUM(cudaMemAllocationType, cudaMemAllocationTypeInvalid, cudaMemAllocationTypePinned, cudaMemAllocationTypeManaged,
              cudaMemAllocationTypeMax = INT_MAX);
__HEDDLE_ENUM(cudaMemAllocationHandleType, cudaMemHandleTypeNone, cudaMemHandleTypePosixFileDescriptor, cudaMemHandleTypeWin32,
              cudaMemHandleTypeWin32Kmt = 4, cudaMemHandleTypeFabric = 8);
__HEDDLE_ENUM(cudaMemAccessFlags, cudaMemAccessFlagsProtNone, cudaMemAccessFlagsProtRead, cudaMemAccessFlagsProtReadWrite = 3);
__HEDDLE_STRUCT(cudaPointerAttributes, cudaMemoryType type; int device; void *devicePointer, *hostPointer; long reserved[8];);
__HEDDLE_STRUCT(cudaMemLocation, cudaMemLocationType type; int id;);
__HEDDLE_STRUCT(cudaMemPoolProps, cudaMemAllocationType allocType; cudaMemAllocationHandleType handleTypes; cudaMemLocation location;
                void* win32SecurityAttributes; size_t maxSize; unsigned short usage; unsigned char reserved[54];);
__HEDDLE_STRUCT(cudaMemAccessDesc, cudaMemLocation location; cudaMemAccessFlags flags;);

// Copies.
__HEDDLE_ENUM(cudaMemcpyKind, cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault);
__HEDDLE_ENUM(cudaMemcpyFlags, cudaMemcpyFlagDefault, cudaMemcpyFlagPreferOverlapWithCompute);
__HEDDLE_ENUM(cudaMemcpySrcAccessOrder, cudaMemcpySrcAccessOrderInvalid, cudaMemcpySrcAccessOrderStream,
              cudaMemcpySrcAccessOrderDuringApiCall, cudaMemcpySrcAccessOrderAny, cudaMemcpySrcAccessOrderMax = INT_MAX);
__HEDDLE_ENUM(cudaMemcpy3DOperandType, cudaMemcpyOperandTypePointer = 1, cudaMemcpyOperandTypeArray, cudaMemcpyOperandTypeMax = INT_MAX);
__HEDDLE_STRUCT(cudaPitchedPtr, void* ptr; size_t pitch, xsize, ysize;);
__HEDDLE_STRUCT(cudaExtent, size_t width, height, depth;);
__HEDDLE_STRUCT(cudaPos, size_t x, y, z;);
__HEDDLE_STRUCT(cudaOffset3D, size_t x, y, z;);
__HEDDLE_STRUCT(cudaMemcpy3DParms, cudaArray_t srcArray; cudaPos srcPos; cudaPitchedPtr srcPtr;
                cudaArray_t dstArray; cudaPos dstPos; cudaPitchedPtr dstPtr; cudaExtent extent; cudaMemcpyKind kind;);
__HEDDLE_STRUCT(cudaMemcpy3DPeerParms, cudaArray_t srcArray; cudaPos srcPos; cudaPitchedPtr srcPtr; int srcDevice;
                cudaArray_t dstArray; cudaPos dstPos; cudaPitchedPtr dstPtr; int dstDevice; cudaExtent extent;);
__HEDDLE_STRUCT(cudaMemcpyAttributes, cudaMemcpySrcAccessOrder srcAccessOrder; cudaMemLocation srcLocHint, dstLocHint; unsigned flags;);
__HEDDLE_STRUCT(cudaMemcpy3DOperand, cudaMemcpy3DOperandType type;
                union { struct { void* ptr; size_t rowLength, layerHeight; cudaMemLocation locHint; } ptr;
                        struct { cudaArray_t array; cudaOffset3D offset; } array; } op;);
__HEDDLE_STRUCT(cudaMemcpy3DBatchOp, cudaMemcpy3DOperand src, dst; cudaExtent extent; cudaMemcpySrcAccessOrder srcAccessOrder; unsigned flags;);

// Kernels and launches.
__HEDDLE_ENUM(cudaFuncCache, cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual);
__HEDDLE_ENUM(cudaSharedMemConfig, cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte);
__HEDDLE_ENUM(cudaSharedCarveout, cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1, cudaSharedmemCarveoutMaxShared = 100);
__HEDDLE_ENUM(cudaFuncAttribute, cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout,
              cudaFuncAttributeClusterDimMustBeSet, cudaFuncAttributeRequiredClusterWidth, cudaFuncAttributeRequiredClusterHeight,
              cudaFuncAttributeRequiredClusterDepth, cudaFuncAttributeNonPortableClusterSizeAllowed,
              cudaFuncAttributeClusterSchedulingPolicyPreference, cudaFuncAttributeMax);
__HEDDLE_STRUCT(cudaFuncAttributes, size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
                int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes, preferredShmemCarveout,
                clusterDimMustBeSet, requiredClusterWidth, requiredClusterHeight, requiredClusterDepth, clusterSchedulingPolicyPreference,
                nonPortableClusterSizeAllowed, reserved[16];);
__HEDDLE_ENUM(cudaStreamCaptureMode, cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed);
__HEDDLE_ENUM(cudaStreamCaptureStatus, cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive, cudaStreamCaptureStatusInvalidated);
__HEDDLE_ENUM(cudaCGScope, cudaCGScopeInvalid, cudaCGScopeGrid, cudaCGScopeReserved);
__HEDDLE_ENUM(cudaAccessProperty, cudaAccessPropertyNormal, cudaAccessPropertyStreaming, cudaAccessPropertyPersisting);
__HEDDLE_ENUM(cudaSynchronizationPolicy, cudaSyncPolicyAuto = 1, cudaSyncPolicySpin, cudaSyncPolicyYield, cudaSyncPolicyBlockingSync);
__HEDDLE_ENUM(cudaClusterSchedulingPolicy, cudaClusterSchedulingPolicyDefault, cudaClusterSchedulingPolicySpread,
              cudaClusterSchedulingPolicyLoadBalancing);
__HEDDLE_ENUM(cudaLaunchMemSyncDomain, cudaLaunchMemSyncDomainDefault, cudaLaunchMemSyncDomainRemote);
__HEDDLE_ENUM(cudaLaunchAttributeID, cudaLaunchAttributeIgnore, cudaLaunchAttributeAccessPolicyWindow, cudaLaunchAttributeCooperative,
              cudaLaunchAttributeSynchronizationPolicy, cudaLaunchAttributeClusterDimension,
              cudaLaunchAttributeClusterSchedulingPolicyPreference, cudaLaunchAttributeProgrammaticStreamSerialization,
              cudaLaunchAttributeProgrammaticEvent, cudaLaunchAttributePriority, cudaLaunchAttributeMemSyncDomainMap,
              cudaLaunchAttributeMemSyncDomain, cudaLaunchAttributePreferredClusterDimension, cudaLaunchAttributeLaunchCompletionEvent,
              cudaLaunchAttributeDeviceUpdatableKernelNode, cudaLaunchAttributePreferredSharedMemoryCarveout,
              cudaLaunchAttributeNvlinkUtilCentricScheduling = 16);
__HEDDLE_STRUCT(cudaAccessPolicyWindow, void* base_ptr; size_t num_bytes; float hitRatio; cudaAccessProperty hitProp, missProp;);
__HEDDLE_TAGGED(cudaLaunchMemSyncDomainMap, unsigned char default_, remote;);
typedef union cudaLaunchAttributeValue {
  char pad[64];
  cudaAccessPolicyWindow accessPolicyWindow;
  int cooperative, programmaticStreamSerializationAllowed, priority;
  unsigned sharedMemCarveout, nvlinkUtilCentricScheduling;
  uint3 clusterDim, preferredClusterDim;
  cudaSynchronizationPolicy syncPolicy;
  cudaClusterSchedulingPolicy clusterSchedulingPolicyPreference;
  cudaLaunchMemSyncDomainMap memSyncDomainMap;
  cudaLaunchMemSyncDomain memSyncDomain;
  struct { cudaEvent_t event; int flags, triggerAtBlockStart; } programmaticEvent;
  struct { cudaEvent_t event; int flags; } launchCompletionEvent;
  struct { int deviceUpdatable; cudaGraphDeviceNode_t devNode; } deviceUpdatableKernelNode;
} cudaLaunchAttributeValue, cudaStreamAttrValue, cudaKernelNodeAttrValue;
typedef cudaLaunchAttributeID cudaStreamAttrID, cudaKernelNodeAttrID;
__HEDDLE_TAGGED(cudaLaunchAttribute, cudaLaunchAttributeID id; char pad[4]; cudaLaunchAttributeValue val;);
typedef struct cudaLaunchConfig_st {
  dim3 gridDim, blockDim; size_t dynamicSmemBytes; cudaStream_t stream; cudaLaunchAttribute* attrs; unsigned numAttrs;
} cudaLaunchConfig_t;
#define cudaStreamAttributeAccessPolicyWindow cudaLaunchAttributeAccessPolicyWindow
#define cudaStreamAttributeMemSyncDomain cudaLaunchAttributeMemSyncDomain
#define cudaStreamAttributeMemSyncDomainMap cudaLaunchAttributeMemSyncDomainMap
#define cudaStreamAttributePriority cudaLaunchAttributePriority
#define cudaStreamAttributeSynchronizationPolicy cudaLaunchAttributeSynchronizationPolicy
#define cudaKernelNodeAttributeAccessPolicyWindow cudaLaunchAttributeAccessPolicyWindow
#define cudaKernelNodeAttributeClusterDimension cudaLaunchAttributeClusterDimension
#define cudaKernelNodeAttributeClusterSchedulingPolicyPreference cudaLaunchAttributeClusterSchedulingPolicyPreference
#define cudaKernelNodeAttributeCooperative cudaLaunchAttributeCooperative
#define cudaKernelNodeAttributeDeviceUpdatableKernelNode cudaLaunchAttributeDeviceUpdatableKernelNode
#define cudaKernelNodeAttributeMemSyncDomain cudaLaunchAttributeMemSyncDomain
#define cudaKernelNodeAttributeMemSyncDomainMap cudaLaunchAttributeMemSyncDomainMap
#define cudaKernelNodeAttributeNvlinkUtilCentricScheduling cudaLaunchAttributeNvlinkUtilCentricScheduling
#define cudaKernelNodeAttributePreferredSharedMemoryCarveout cudaLaunchAttributePreferredSharedMemoryCarveout
#define cudaKernelNodeAttributePriority cudaLaunchAttributePriority
// clang-format on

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
