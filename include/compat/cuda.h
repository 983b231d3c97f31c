// The driver API. Programs and libraries name much of it that they never reach, so any of this compiles and links.
// Tensor maps work, and the few functions that have a twin in the runtime. The rest are refused when they are called.
#pragma once
#include <stdint.h>
#include <stdlib.h>

#include "detail/refused_api.h"

#undef CUDA_VERSION
#define CUDA_VERSION 13000
#define CUDAAPI

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef cudaStream_t CUstream;
typedef cudaEvent_t CUevent;
typedef cudaGraph_t CUgraph;
typedef cudaGraphNode_t CUgraphNode;
typedef cudaMemPool_t CUmemoryPool;
typedef cudaHostFn_t CUhostFn;
typedef struct CUctx_st* CUcontext;
typedef struct CUfunc_st* CUfunction;
typedef struct CUkern_st* CUkernel;
typedef struct CUlib_st* CUlibrary;
typedef struct CUgreenCtx_st* CUgreenCtx;

typedef unsigned long long CUmemGenericAllocationHandle;
typedef struct CUmod_st* CUmodule;

// clang-format off
// For an argument that may have any value, and is then refused.
#ifdef __cplusplus
#define __HEDDLE_OPEN_ENUM(name, ...) enum name : int { __VA_ARGS__ }
#else
#define __HEDDLE_OPEN_ENUM __HEDDLE_ENUM
#endif
typedef enum cudaError_enum {
  CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_INITIALIZED, CUDA_ERROR_DEINITIALIZED,
  CUDA_ERROR_NO_DEVICE = 100, CUDA_ERROR_INVALID_DEVICE, CUDA_ERROR_INVALID_CONTEXT = 201, CUDA_ERROR_INVALID_HANDLE = 400,
  CUDA_ERROR_NOT_FOUND = 500, CUDA_ERROR_NOT_READY = 600, CUDA_ERROR_NOT_SUPPORTED = 801, CUDA_ERROR_UNKNOWN = 999
} CUresult;
enum {
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
  CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10, CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_COMPUTE_MODE = 20, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
  CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102, CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED = 102,
  CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED = 107
};
__HEDDLE_OPEN_ENUM(CUtensorMapInterleave, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_INTERLEAVE_16B, CU_TENSOR_MAP_INTERLEAVE_32B);
__HEDDLE_OPEN_ENUM(CUtensorMapSwizzle, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_SWIZZLE_32B, CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_SWIZZLE_128B,
  CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B_FLIP_8B, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B);
__HEDDLE_OPEN_ENUM(CUtensorMapL2promotion, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_L2_PROMOTION_L2_64B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
__HEDDLE_OPEN_ENUM(CUtensorMapFloatOOBfill, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
enum {
  CU_MEM_ALLOCATION_TYPE_PINNED = 1, CU_MEM_ALLOC_GRANULARITY_MINIMUM = 0, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED,
  CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3, CU_MEM_ALLOCATION_COMP_GENERIC = 1
};
// clang-format on
typedef void (*CUstreamCallback)(CUstream, CUresult, void*);
typedef enum {
  CU_GET_PROC_ADDRESS_SUCCESS,
  CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT = 2
} CUdriverProcAddressQueryResult;
typedef enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_UNIFIED } CUmemorytype;
typedef enum {
  CU_POINTER_ATTRIBUTE_CONTEXT = 1,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
  CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
  CU_POINTER_ATTRIBUTE_HOST_POINTER,
  CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
  CU_POINTER_ATTRIBUTE_MAPPED = 13,
  CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17
} CUpointer_attribute;
__HEDDLE_OPEN_ENUM(CUtensorMapDataType, CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                   CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_INT32, CU_TENSOR_MAP_DATA_TYPE_UINT64,
                   CU_TENSOR_MAP_DATA_TYPE_INT64, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                   CU_TENSOR_MAP_DATA_TYPE_FLOAT64, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
                   CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
                   CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ, CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B,
                   CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B, CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B);
enum { CU_MEM_LOCATION_TYPE_DEVICE = 1, CU_MEM_LOCATION_TYPE_HOST, CU_MEM_ACCESS_FLAGS_PROT_READ = 1 };
typedef struct CUmemLocation_st {
  int type, id;
} CUmemLocation;
enum { CU_GET_PROC_ADDRESS_DEFAULT = 0, CU_EVENT_WAIT_DEFAULT = 0, CU_GREEN_CTX_DEFAULT_STREAM = 1 };

typedef struct CUmemAccessDesc_st {
  CUmemLocation location;
  int flags;
} CUmemAccessDesc;
typedef struct CUmemAllocationProp_st {
  int type, requestedHandleTypes;
  CUmemLocation location;
  void* win32HandleMetaData;
  struct {
    unsigned char compressionType, gpuDirectRDMACapable;
    unsigned short usage;
    unsigned char reserved[4];
  } allocFlags;
} CUmemAllocationProp;

// Nothing can be done with a value of these types.
typedef int CUdevice_attribute, CUfunction_attribute, CUjit_option, CUkernelNodeAttrID, CUlibraryOption,
    CUmemAccess_flags, CUmemAllocationType_enum, CUmemPool_attribute;
typedef struct CUopaque_st {
  char opaque[128];
} CUDA_KERNEL_NODE_PARAMS, CUkernelNodeAttrValue, CUlaunchAttribute, CUlaunchConfig, CUmemPoolProps, CUmemcpyAttributes;

// clang-format off
#define __HEDDLE_DRIVER_CALLS(X) \
  X(CtxCreate) X(CtxDestroy) X(CtxFromGreenCtx) X(CtxGetCurrent) X(CtxGetDevice) X(CtxPopCurrent) \
  X(CtxPushCurrent) X(CtxSetCurrent) X(CtxSynchronize) X(DeviceCanAccessPeer) X(DeviceGet) X(DeviceGetAttribute) \
  X(DeviceGetCount) X(DeviceGetDefaultMemPool) X(DeviceGetName) X(DevicePrimaryCtxGetState) \
  X(DevicePrimaryCtxRelease) X(DevicePrimaryCtxRetain) X(DeviceTotalMem) X(DriverGetVersion) X(EventCreate) \
  X(EventDestroy) X(EventElapsedTime) X(EventQuery) X(EventRecord) X(EventSynchronize) X(FuncGetAttribute) \
  X(FuncLoad) X(FuncSetAttribute) X(GetErrorName) X(GetErrorString) X(GetProcAddress) X(GraphAddKernelNode) \
  X(GraphKernelNodeSetAttribute) X(GreenCtxCreate) X(GreenCtxDestroy) X(GreenCtxGetId) X(Init) \
  X(KernelGetAttribute) X(KernelGetFunction) X(KernelGetLibrary) X(KernelGetName) X(LaunchHostFunc) \
  X(LaunchKernel) X(LaunchKernelEx) X(LibraryGetGlobal) X(LibraryGetKernel) X(LibraryGetManaged) \
  X(LibraryLoadData) X(LibraryUnload) X(MemAddressFree) X(MemAddressReserve) X(MemAlloc) X(MemAllocFromPoolAsync) \
  X(MemAllocHost) X(MemAllocManaged) X(MemCreate) X(MemFree) X(MemFreeAsync) X(MemFreeHost) \
  X(MemGetAllocationGranularity) X(MemGetAllocationPropertiesFromHandle) X(MemGetDefaultMemPool) X(MemGetInfo) \
  X(MemMap) X(MemPoolCreate) X(MemPoolDestroy) X(MemPoolGetAccess) X(MemPoolGetAttribute) X(MemPoolSetAccess) \
  X(MemPoolSetAttribute) X(MemPoolTrimTo) X(MemRelease) X(MemSetAccess) X(MemUnmap) X(MemcpyAsync) \
  X(MemcpyBatchAsync) X(MemcpyDtoH) X(MemcpyHtoD) X(MemsetD16Async) X(MemsetD32Async) X(MemsetD8Async) \
  X(ModuleGetFunction) X(ModuleLoad) X(ModuleLoadData) X(ModuleUnload) X(PointerGetAttribute) \
  X(PointerGetAttributes) X(StreamAddCallback) X(StreamCreateWithPriority) X(StreamDestroy) X(StreamGetCtx) \
  X(StreamGetCtx_v2) X(StreamGetDevice) X(StreamGetId) X(StreamGetPriority) X(StreamQuery) X(StreamSynchronize) \
  X(StreamWaitEvent)
// clang-format on
#define __HEDDLE_DRIVER_CALL(name) \
  __HEDDLE_ANY_CALL(CUresult, cu##name) typedef __typeof__(&cu##name) PFN_cu##name, PFN_cu##name##_v12000;
__HEDDLE_DRIVER_CALLS(__HEDDLE_DRIVER_CALL)

#define CU_TENSOR_MAP_NUM_QWORDS 16
typedef struct __attribute__((aligned(128))) CUtensorMap_st {
  cuuint64_t opaque[CU_TENSOR_MAP_NUM_QWORDS];
} CUtensorMap;

#ifdef __cplusplus
extern "C" {
#endif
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
#define __HEDDLE_DRIVER_POINTER(name) typedef __typeof__(&name) PFN_##name, PFN_##name##_v12000;
__HEDDLE_DRIVER_POINTER(cuTensorMapEncodeTiled)
__HEDDLE_DRIVER_POINTER(cuTensorMapEncodeIm2col)
__HEDDLE_DRIVER_POINTER(cuTensorMapReplaceAddress)
