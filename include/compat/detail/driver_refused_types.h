// The types that only the driver's refused calls take. A program may name them, and still runs until it makes such a
// call.
#pragma once
#include "driver_types.h"

// clang-format off
// Other processes and other kinds of device.
__HEDDLE_CHOICE(CUipcMem_flags, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1);
__HEDDLE_CHOICE(CUmemRangeHandleType, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD = 1, CU_MEM_RANGE_HANDLE_TYPE_MAX = INT_MAX);
__HEDDLE_CHOICE(CUmemRangeFlags, CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE = 1);
__HEDDLE_CHOICE(CUflushGPUDirectRDMAWritesOptions, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST = 1, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_MEMOPS);
__HEDDLE_CHOICE(CUGPUDirectRDMAWritesOrdering, CU_GPU_DIRECT_RDMA_WRITES_ORDERING_NONE, CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER = 100,
                CU_GPU_DIRECT_RDMA_WRITES_ORDERING_ALL_DEVICES = 200);
__HEDDLE_CHOICE(CUflushGPUDirectRDMAWritesScope, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER = 100,
                CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_ALL_DEVICES = 200);
__HEDDLE_CHOICE(CUflushGPUDirectRDMAWritesTarget, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX);
__HEDDLE_CHOICE(CUatomicOperation, CU_ATOMIC_OPERATION_INTEGER_ADD, CU_ATOMIC_OPERATION_INTEGER_MIN, CU_ATOMIC_OPERATION_INTEGER_MAX,
                CU_ATOMIC_OPERATION_INTEGER_INCREMENT, CU_ATOMIC_OPERATION_INTEGER_DECREMENT, CU_ATOMIC_OPERATION_AND, CU_ATOMIC_OPERATION_OR,
                CU_ATOMIC_OPERATION_XOR, CU_ATOMIC_OPERATION_EXCHANGE, CU_ATOMIC_OPERATION_CAS, CU_ATOMIC_OPERATION_FLOAT_ADD,
                CU_ATOMIC_OPERATION_FLOAT_MIN, CU_ATOMIC_OPERATION_FLOAT_MAX, CU_ATOMIC_OPERATION_MAX);
__HEDDLE_CHOICE(CUatomicOperationCapability, CU_ATOMIC_CAPABILITY_SIGNED = 1, CU_ATOMIC_CAPABILITY_UNSIGNED, CU_ATOMIC_CAPABILITY_REDUCTION = 4,
                CU_ATOMIC_CAPABILITY_SCALAR_32 = 8, CU_ATOMIC_CAPABILITY_SCALAR_64 = 16, CU_ATOMIC_CAPABILITY_SCALAR_128 = 32,
                CU_ATOMIC_CAPABILITY_VECTOR_32x4 = 64);
__HEDDLE_CHOICE(CUprocessState, CU_PROCESS_STATE_RUNNING, CU_PROCESS_STATE_LOCKED, CU_PROCESS_STATE_CHECKPOINTED, CU_PROCESS_STATE_FAILED);
enum { CUDA_COOPERATIVE_LAUNCH_MULTI_DEVICE_NO_PRE_LAUNCH_SYNC = 1, CUDA_COOPERATIVE_LAUNCH_MULTI_DEVICE_NO_POST_LAUNCH_SYNC };
__HEDDLE_TAGGED(CUipcMemHandle, char reserved[64];);
__HEDDLE_TAGGED(CUipcEventHandle, char reserved[64];);
__HEDDLE_TAGGED(CUmemFabricHandle, unsigned char data[64];);
__HEDDLE_TAGGED(CUmemPoolPtrExportData, unsigned char reserved[64];);
__HEDDLE_TAGGED(CUDA_POINTER_ATTRIBUTE_P2P_TOKENS, unsigned long long p2pToken; unsigned vaSpaceToken;);
__HEDDLE_TAGGED(CUDA_LAUNCH_PARAMS, CUfunction function; __HEDDLE_SHAPE; CUstream hStream; void** kernelParams;);
__HEDDLE_TAGGED(CUcheckpointLockArgs, unsigned timeoutMs, reserved0; cuuint64_t reserved1[7];);
__HEDDLE_TAGGED(CUcheckpointCheckpointArgs, cuuint64_t reserved[8];);
__HEDDLE_TAGGED(CUcheckpointUnlockArgs, cuuint64_t reserved[8];);
__HEDDLE_TAGGED(CUcheckpointGpuPair, CUuuid oldUuid, newUuid;);
__HEDDLE_TAGGED(CUcheckpointRestoreArgs, CUcheckpointGpuPair* gpuPairs; unsigned gpuPairsCount; char reserved[44]; cuuint64_t reserved1;);

// Graphics, and what it shares.
__HEDDLE_CHOICE(CUgraphicsRegisterFlags, CU_GRAPHICS_REGISTER_FLAGS_NONE, CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY,
                CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD, CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST = 4, CU_GRAPHICS_REGISTER_FLAGS_TEXTURE_GATHER = 8);
__HEDDLE_CHOICE(CUgraphicsMapResourceFlags, CU_GRAPHICS_MAP_RESOURCE_FLAGS_NONE, CU_GRAPHICS_MAP_RESOURCE_FLAGS_READ_ONLY,
                CU_GRAPHICS_MAP_RESOURCE_FLAGS_WRITE_DISCARD);
__HEDDLE_CHOICE(CUexternalMemoryHandleType, CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD = 1, CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32,
                CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_KMT, CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_HEAP,
                CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_RESOURCE, CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_RESOURCE,
                CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_RESOURCE_KMT, CU_EXTERNAL_MEMORY_HANDLE_TYPE_NVSCIBUF, CU_EXTERNAL_MEMORY_HANDLE_TYPE_DMABUF_FD);
__HEDDLE_CHOICE(CUexternalSemaphoreHandleType, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD = 1, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32,
                CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_KMT, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE,
                CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D11_FENCE, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_NVSCISYNC,
                CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D11_KEYED_MUTEX, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D11_KEYED_MUTEX_KMT,
                CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32);
enum { CUDA_EXTERNAL_MEMORY_DEDICATED = 1, CUDA_EXTERNAL_SEMAPHORE_SIGNAL_SKIP_NVSCIBUF_MEMSYNC = 1, CUDA_EXTERNAL_SEMAPHORE_WAIT_SKIP_NVSCIBUF_MEMSYNC,
       CUDA_NVSCISYNC_ATTR_SIGNAL = 1, CUDA_NVSCISYNC_ATTR_WAIT };
__HEDDLE_TAGGED(CUDA_EXTERNAL_MEMORY_HANDLE_DESC, CUexternalMemoryHandleType type; __HEDDLE_FOREIGN_HANDLE(nvSciBufObject); unsigned long long size;
                unsigned flags, reserved[16];);
__HEDDLE_TAGGED(CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC, unsigned long long offset; CUDA_ARRAY3D_DESCRIPTOR arrayDesc; unsigned numLevels,
                reserved[16];);
__HEDDLE_TAGGED(CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC, CUexternalSemaphoreHandleType type; __HEDDLE_FOREIGN_HANDLE(nvSciSyncObj); unsigned flags,
                reserved[16];);
typedef cudaExternalMemoryBufferDesc CUDA_EXTERNAL_MEMORY_BUFFER_DESC;
typedef cudaExternalSemaphoreSignalParams CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS;
typedef cudaExternalSemaphoreWaitParams CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS;
typedef cudaExternalSemaphoreSignalNodeParams CUDA_EXT_SEM_SIGNAL_NODE_PARAMS;
typedef cudaExternalSemaphoreWaitNodeParams CUDA_EXT_SEM_WAIT_NODE_PARAMS;

// Parts of a device.
__HEDDLE_CHOICE(CUgreenCtxCreate_flags, CU_GREEN_CTX_DEFAULT_STREAM = 1);
__HEDDLE_CHOICE(CUdevSmResourceSplit_flags, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING = 1, CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE);
__HEDDLE_CHOICE(CUdevResourceType, CU_DEV_RESOURCE_TYPE_INVALID, CU_DEV_RESOURCE_TYPE_SM);
typedef struct CUdevResourceDesc_st* CUdevResourceDesc;
__HEDDLE_TAGGED(CUdevSmResource, unsigned smCount, minSmPartitionSize, smCoscheduledAlignment;);
__HEDDLE_TAGGED(CUdevResource, CUdevResourceType type; unsigned char reserved0[92]; union { CUdevSmResource sm; unsigned char reserved1[48]; };);

// A stream's own operations on memory.
__HEDDLE_CHOICE(CUstreamBatchMemOpType, CU_STREAM_MEM_OP_WAIT_VALUE_32 = 1, CU_STREAM_MEM_OP_WRITE_VALUE_32, CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES,
                CU_STREAM_MEM_OP_WAIT_VALUE_64, CU_STREAM_MEM_OP_WRITE_VALUE_64, CU_STREAM_MEM_OP_BARRIER);
__HEDDLE_CHOICE(CUstreamMemoryBarrier_flags, CU_STREAM_MEMORY_BARRIER_TYPE_SYS, CU_STREAM_MEMORY_BARRIER_TYPE_GPU);
__HEDDLE_CHOICE(CUmemcpy3DOperandType, CU_MEMCPY_OPERAND_TYPE_POINTER = 1, CU_MEMCPY_OPERAND_TYPE_ARRAY, CU_MEMCPY_OPERAND_TYPE_MAX = INT_MAX);
__HEDDLE_CHOICE(CUmemDecompressAlgorithm, CU_MEM_DECOMPRESS_UNSUPPORTED, CU_MEM_DECOMPRESS_ALGORITHM_DEFLATE, CU_MEM_DECOMPRESS_ALGORITHM_SNAPPY,
                CU_MEM_DECOMPRESS_ALGORITHM_LZ4 = 4);
typedef union CUstreamBatchMemOpParams_union {
  CUstreamBatchMemOpType operation;
  struct { CUstreamBatchMemOpType operation; CUdeviceptr address; union { cuuint32_t value; cuuint64_t value64; }; unsigned flags; CUdeviceptr alias; }
      waitValue, writeValue;
  struct { CUstreamBatchMemOpType operation; unsigned flags; } flushRemoteWrites, memoryBarrier;
  cuuint64_t pad[6];
} CUstreamBatchMemOpParams;
__HEDDLE_TAGGED(CUDA_BATCH_MEM_OP_NODE_PARAMS, CUcontext ctx; unsigned count; CUstreamBatchMemOpParams* paramArray; unsigned flags;);
__HEDDLE_TAGGED(CUoffset3D, size_t x, y, z;);
__HEDDLE_TAGGED(CUextent3D, size_t width, height, depth;);
__HEDDLE_TAGGED(CUmemcpy3DOperand, CUmemcpy3DOperandType type; union { struct { CUdeviceptr ptr; size_t rowLength, layerHeight; CUmemLocation locHint;
                } ptr; struct { CUarray array; CUoffset3D offset; } array; } op;);
__HEDDLE_TAGGED(CUDA_MEMCPY3D_BATCH_OP, CUmemcpy3DOperand src, dst; CUextent3D extent; CUmemcpySrcAccessOrder srcAccessOrder; unsigned flags;);
__HEDDLE_TAGGED(CUmemDecompressParams, size_t srcNumBytes, dstNumBytes; cuuint32_t* dstActBytes; const void* src; void* dst; CUmemDecompressAlgorithm
                algo; unsigned char padding[20];);
enum { CU_MEM_CREATE_USAGE_TILE_POOL = 1, CU_MEM_CREATE_USAGE_HW_DECOMPRESS, CU_MEM_POOL_CREATE_USAGE_HW_DECOMPRESS = 2 };

// Where managed pages reside.
__HEDDLE_CHOICE(CUmem_range_attribute, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY = 1, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
                CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
                CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
                CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID);

// Sparse arrays, and texture references.
__HEDDLE_CHOICE(CUarraySparseSubresourceType, CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_SPARSE_LEVEL, CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_MIPTAIL);
__HEDDLE_CHOICE(CUmemOperationType, CU_MEM_OPERATION_TYPE_MAP = 1, CU_MEM_OPERATION_TYPE_UNMAP);
__HEDDLE_CHOICE(CUmemHandleType, CU_MEM_HANDLE_TYPE_GENERIC);
enum { CU_ARRAY_SPARSE_PROPERTIES_SINGLE_MIPTAIL = 1, CU_TRSA_OVERRIDE_FORMAT = 1, CU_PARAM_TR_DEFAULT = -1 };
typedef cudaArraySparseProperties CUDA_ARRAY_SPARSE_PROPERTIES;
typedef cudaArrayMemoryRequirements CUDA_ARRAY_MEMORY_REQUIREMENTS;
__HEDDLE_TAGGED(CUarrayMapInfo, CUresourcetype resourceType; union { CUmipmappedArray mipmap; CUarray array; } resource; CUarraySparseSubresourceType
                subresourceType; union { struct { unsigned level, layer, offsetX, offsetY, offsetZ, extentWidth, extentHeight, extentDepth; }
                sparseLevel; struct { unsigned layer; unsigned long long offset, size; } miptail; } subresource; CUmemOperationType memOperationType;
                CUmemHandleType memHandleType; union { CUmemGenericAllocationHandle memHandle; } memHandle; unsigned long long offset; unsigned
                deviceBitMask, flags, reserved[2];);

// The driver's own logs and dumps, and the rest.
__HEDDLE_CHOICE(CUlogLevel, CU_LOG_LEVEL_ERROR, CU_LOG_LEVEL_WARNING);
__HEDDLE_CHOICE(CUcoredumpSettings, CU_COREDUMP_ENABLE_ON_EXCEPTION = 1, CU_COREDUMP_TRIGGER_HOST, CU_COREDUMP_LIGHTWEIGHT,
                CU_COREDUMP_ENABLE_USER_TRIGGER, CU_COREDUMP_FILE, CU_COREDUMP_PIPE, CU_COREDUMP_GENERATION_FLAGS, CU_COREDUMP_MAX);
__HEDDLE_CHOICE(CUCoredumpGenerationFlags, CU_COREDUMP_DEFAULT_FLAGS, CU_COREDUMP_SKIP_NONRELOCATED_ELF_IMAGES, CU_COREDUMP_SKIP_GLOBAL_MEMORY,
                CU_COREDUMP_SKIP_SHARED_MEMORY = 4, CU_COREDUMP_SKIP_LOCAL_MEMORY = 8, CU_COREDUMP_SKIP_ABORT = 16,
                CU_COREDUMP_SKIP_CONSTBANK_MEMORY = 32, CU_COREDUMP_LIGHTWEIGHT_FLAGS = 47);
__HEDDLE_CHOICE(CUasyncNotificationType, CU_ASYNC_NOTIFICATION_TYPE_OVER_BUDGET = 1);
__HEDDLE_CHOICE(CUtensorMapIm2ColWideMode, CU_TENSOR_MAP_IM2COL_WIDE_MODE_W, CU_TENSOR_MAP_IM2COL_WIDE_MODE_W128);
__HEDDLE_TAGGED(CUasyncNotificationInfo, CUasyncNotificationType type; union { struct { unsigned long long bytesOverBudget; } overBudget; } info;);
__HEDDLE_TAGGED(CUdevprop, int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], sharedMemPerBlock, totalConstantMemory, SIMDWidth, memPitch,
                regsPerBlock, clockRate, textureAlign;);
typedef struct CUasyncCallbackEntry_st* CUasyncCallbackHandle;
typedef void (*CUasyncCallback)(CUasyncNotificationInfo*, void*, CUasyncCallbackHandle);
typedef void (*CUlogsCallback)(void*, CUlogLevel, char*, size_t);
typedef cudaLogsCallbackHandle CUlogsCallbackHandle;
typedef cudaLogIterator CUlogIterator;
typedef cudalibraryHostUniversalFunctionAndDataTable CUlibraryHostUniversalFunctionAndDataTable;
// clang-format on
