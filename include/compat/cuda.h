// The driver API, which heddle refuses. Many programs include this header and use nothing from it, and CCCL names these
// types and functions in code that Thrust and CUB never reach. So it is only a call that fails to compile.
#pragma once
#include <stdint.h>
#include <stdlib.h>

#include "driver_types.h"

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

typedef enum cudaError_enum { CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE } CUresult;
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
typedef enum {
  CU_TENSOR_MAP_DATA_TYPE_UINT8,
  CU_TENSOR_MAP_DATA_TYPE_UINT16,
  CU_TENSOR_MAP_DATA_TYPE_UINT32,
  CU_TENSOR_MAP_DATA_TYPE_INT32,
  CU_TENSOR_MAP_DATA_TYPE_UINT64,
  CU_TENSOR_MAP_DATA_TYPE_INT64,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
  CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ,
  CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
  CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ,
  CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B,
  CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B,
  CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B
} CUtensorMapDataType;
enum { CU_MEM_LOCATION_TYPE_DEVICE = 1, CU_MEM_LOCATION_TYPE_HOST, CU_MEM_ACCESS_FLAGS_PROT_READ = 1 };
typedef struct CUmemLocation_st {
  int type, id;
} CUmemLocation;
enum { CU_GET_PROC_ADDRESS_DEFAULT = 0, CU_EVENT_WAIT_DEFAULT = 0, CU_GREEN_CTX_DEFAULT_STREAM = 1 };

// Nothing can be done with a value of these types.
typedef int CUdevice_attribute, CUfunction_attribute, CUjit_option, CUkernelNodeAttrID, CUlibraryOption,
    CUmemAccess_flags, CUmemAllocationType_enum, CUmemPool_attribute, CUtensorMapFloatOOBfill, CUtensorMapInterleave,
    CUtensorMapL2promotion, CUtensorMapSwizzle;
typedef struct CUtensorMap_st {
  char opaque[128];
} CUtensorMap, CUDA_KERNEL_NODE_PARAMS, CUkernelNodeAttrValue, CUlaunchConfig, CUmemAccessDesc, CUmemPoolProps,
    CUmemcpyAttributes;

#ifdef __cplusplus
extern "C" {
typedef CUresult __heddle_driver_call(...);
__attribute__((error("heddle cannot simulate the driver API"))) __heddle_driver_call cuCtxFromGreenCtx, cuCtxGetCurrent,
    cuCtxGetDevice, cuCtxPopCurrent, cuCtxPushCurrent, cuDeviceCanAccessPeer, cuDeviceGet, cuDeviceGetAttribute,
    cuDeviceGetCount, cuDeviceGetDefaultMemPool, cuDeviceGetName, cuDevicePrimaryCtxGetState, cuDevicePrimaryCtxRelease,
    cuDevicePrimaryCtxRetain, cuDeviceTotalMem, cuDriverGetVersion, cuEventCreate, cuEventDestroy, cuEventElapsedTime,
    cuEventQuery, cuEventRecord, cuEventSynchronize, cuFuncGetAttribute, cuFuncLoad, cuFuncSetAttribute,
    cuGetProcAddress, cuGraphAddKernelNode, cuGraphKernelNodeSetAttribute, cuGreenCtxCreate, cuGreenCtxDestroy,
    cuGreenCtxGetId, cuInit, cuKernelGetAttribute, cuKernelGetFunction, cuKernelGetLibrary, cuKernelGetName,
    cuLaunchHostFunc, cuLaunchKernelEx, cuLibraryGetGlobal, cuLibraryGetKernel, cuLibraryGetManaged, cuLibraryLoadData,
    cuLibraryUnload, cuMemAllocFromPoolAsync, cuMemAllocHost, cuMemAllocManaged, cuMemFree, cuMemFreeAsync,
    cuMemFreeHost, cuMemGetDefaultMemPool, cuMemPoolCreate, cuMemPoolDestroy, cuMemPoolGetAccess, cuMemPoolGetAttribute,
    cuMemPoolSetAccess, cuMemPoolSetAttribute, cuMemPoolTrimTo, cuMemcpyAsync, cuMemcpyBatchAsync, cuMemsetD16Async,
    cuMemsetD32Async, cuMemsetD8Async, cuPointerGetAttribute, cuPointerGetAttributes, cuStreamAddCallback,
    cuStreamCreateWithPriority, cuStreamDestroy, cuStreamGetCtx, cuStreamGetCtx_v2, cuStreamGetDevice, cuStreamGetId,
    cuStreamGetPriority, cuStreamQuery, cuStreamSynchronize, cuStreamWaitEvent, cuTensorMapEncodeTiled;
}
#endif
