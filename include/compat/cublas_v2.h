// cuBLAS.
#pragma once
#include "cuComplex.h"
#include "cuda_bf16.h"
#include "cuda_runtime.h"
#include "detail/blas_routines.h"

#define CUBLAS_V2_H_
#define CUBLAS_API_H_
#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VER_BUILD 0
#define CUBLAS_VERSION 130000
#define CUBLASAPI
#define CUBLASWINAPI

// clang-format off
#define __HEDDLE_BLAS_STATUSES(X) \
  X(SUCCESS, 0, "success") \
  X(NOT_INITIALIZED, 1, "the library was not initialized") \
  X(ALLOC_FAILED, 3, "the resource allocation failed") \
  X(INVALID_VALUE, 7, "an unsupported value or parameter was passed to the function") \
  X(ARCH_MISMATCH, 8, "the function requires an architectural feature absent from the device") \
  X(MAPPING_ERROR, 11, "an access to GPU memory space failed") \
  X(EXECUTION_FAILED, 13, "the function failed to launch on the GPU") \
  X(INTERNAL_ERROR, 14, "an internal operation failed") \
  X(NOT_SUPPORTED, 15, "the requested functionality is not supported") \
  X(LICENSE_ERROR, 16, "the requested functionality requires some license")
#define __HEDDLE_BLAS_STATUS(name, number, text) CUBLAS_STATUS_##name = (number),
typedef enum { __HEDDLE_BLAS_STATUSES(__HEDDLE_BLAS_STATUS) } cublasStatus_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2, CUBLAS_OP_CONJG } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
#define __HEDDLE_ALGORITHMS(suffix) \
  CUBLAS_GEMM_ALGO0##suffix, CUBLAS_GEMM_ALGO1##suffix, CUBLAS_GEMM_ALGO2##suffix, CUBLAS_GEMM_ALGO3##suffix, \
  CUBLAS_GEMM_ALGO4##suffix, CUBLAS_GEMM_ALGO5##suffix, CUBLAS_GEMM_ALGO6##suffix, CUBLAS_GEMM_ALGO7##suffix, \
  CUBLAS_GEMM_ALGO8##suffix, CUBLAS_GEMM_ALGO9##suffix, CUBLAS_GEMM_ALGO10##suffix, CUBLAS_GEMM_ALGO11##suffix, \
  CUBLAS_GEMM_ALGO12##suffix, CUBLAS_GEMM_ALGO13##suffix, CUBLAS_GEMM_ALGO14##suffix, CUBLAS_GEMM_ALGO15##suffix
typedef enum {
  CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, __HEDDLE_ALGORITHMS(), CUBLAS_GEMM_ALGO16, CUBLAS_GEMM_ALGO17,
  CUBLAS_GEMM_ALGO18, CUBLAS_GEMM_ALGO19, CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21, CUBLAS_GEMM_ALGO22, CUBLAS_GEMM_ALGO23,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, __HEDDLE_ALGORITHMS(_TENSOR_OP), CUBLAS_GEMM_AUTOTUNE = 999
} cublasGemmAlgo_t;
typedef enum {
  CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
  CUBLAS_FP32_EMULATED_BF16X9_MATH, CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH = 8,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;
typedef enum {
  CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77, CUBLAS_COMPUTE_32F_EMULATED_16BFX9,
  CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT
} cublasComputeType_t;
typedef enum { CUBLAS_EMULATION_STRATEGY_DEFAULT, CUBLAS_EMULATION_STRATEGY_PERFORMANT, CUBLAS_EMULATION_STRATEGY_EAGER } cublasEmulationStrategy_t;
typedef void (*cublasLogCallback)(const char*);
typedef cudaDataType cublasDataType_t;
typedef struct cublasContext* cublasHandle_t;

#ifdef __cplusplus
extern "C" {
#endif
// A function also has its name with _v2.
#define __HEDDLE_BLAS_NAMED(name, other, ...) \
  cublasStatus_t name(__VA_ARGS__); cublasStatus_t other(__VA_ARGS__) __asm__(#name);
#define __HEDDLE_BLAS(name, ...) __HEDDLE_BLAS_NAMED(cublas##name, cublas##name##_v2, __VA_ARGS__)
__HEDDLE_BLAS(Create, cublasHandle_t*)
__HEDDLE_BLAS(Destroy, cublasHandle_t)
__HEDDLE_BLAS(GetVersion, cublasHandle_t, int*)
__HEDDLE_BLAS(GetProperty, libraryPropertyType, int*)
__HEDDLE_BLAS(SetWorkspace, cublasHandle_t, void*, size_t)
__HEDDLE_BLAS(LoggerConfigure, int, int, int, const char*)
__HEDDLE_BLAS(SetLoggerCallback, cublasLogCallback)
size_t cublasGetCudartVersion(void);
const char* cublasGetStatusName(cublasStatus_t);
const char* cublasGetStatusString(cublasStatus_t);

#define __HEDDLE_BLAS_SETTINGS(X) \
  X(Stream, cudaStream_t) X(PointerMode, cublasPointerMode_t) X(MathMode, cublasMath_t) X(AtomicsMode, cublasAtomicsMode_t) \
  X(SmCountTarget, int) X(EmulationStrategy, cublasEmulationStrategy_t)
#define __HEDDLE_BLAS_SETTING(name, T) __HEDDLE_BLAS(Set##name, cublasHandle_t, T) __HEDDLE_BLAS(Get##name, cublasHandle_t, T*)
__HEDDLE_BLAS_SETTINGS(__HEDDLE_BLAS_SETTING)

#define __HEDDLE_BLAS_TRANSFERS(X) X(Set, , int) X(Get, , int) X(Set, _64, int64_t) X(Get, _64, int64_t)
#define __HEDDLE_BLAS_TRANSFER(verb, suffix, J) \
  cublasStatus_t cublas##verb##Vector##suffix(J, J, const void*, J, void*, J); \
  cublasStatus_t cublas##verb##VectorAsync##suffix(J, J, const void*, J, void*, J, cudaStream_t); \
  cublasStatus_t cublas##verb##Matrix##suffix(J, J, J, const void*, J, void*, J); \
  cublasStatus_t cublas##verb##MatrixAsync##suffix(J, J, J, const void*, J, void*, J, cudaStream_t);
__HEDDLE_BLAS_TRANSFERS(__HEDDLE_BLAS_TRANSFER)

#define __HEDDLE_BLAS_NARROW(name, body, formats, ...) __HEDDLE_BLAS(name, cublasHandle_t, __VA_ARGS__)
#define __HEDDLE_BLAS_WIDE(name, body, formats, ...) \
  __HEDDLE_BLAS_NAMED(cublas##name##_64, cublas##name##_v2_64, cublasHandle_t, __VA_ARGS__)
#define __HEDDLE_BLAS_BOTH(table) table(__HEDDLE_BLAS_NARROW, int) table(__HEDDLE_BLAS_WIDE, int64_t)
__HEDDLE_BLAS_BOTH(__HEDDLE_BLAS_VECTORS)
__HEDDLE_BLAS_BOTH(__HEDDLE_BLAS_MATRICES)
__HEDDLE_BLAS_FACTORS(__HEDDLE_BLAS_NARROW)
#define __HEDDLE_BLAS_ANY(name) cublasStatus_t cublas##name(cublasHandle_t, ...);
__HEDDLE_BLAS_REFUSED(__HEDDLE_BLAS_ANY)
// clang-format on

#ifdef __cplusplus
__HEDDLE_BLAS_BOTH(__HEDDLE_BLAS_HALVES)
}

// Before CUDA 11, a format stood for the kind of computation.
namespace __heddle {
inline cublasComputeType_t computeTypeOf(cudaDataType type) {
  return type == CUDA_R_16F                         ? CUBLAS_COMPUTE_16F
         : type == CUDA_R_32I                       ? CUBLAS_COMPUTE_32I
         : type == CUDA_R_64F || type == CUDA_C_64F ? CUBLAS_COMPUTE_64F
                                                    : CUBLAS_COMPUTE_32F;
}
}  // namespace __heddle
#define __HEDDLE_OLDER_GEMM(name, In, Out, Stride, Count, a, b, c, count)                                              \
  inline cublasStatus_t name(cublasHandle_t handle, cublasOperation_t ofA, cublasOperation_t ofB, int m, int n, int k, \
                             const void* alpha, In x, cudaDataType xType, int xPitch, Stride(a) In y,                  \
                             cudaDataType yType, int yPitch, Stride(b) const void* beta, Out z, cudaDataType zType,    \
                             int zPitch, Stride(c) Count(count) cudaDataType compute, cublasGemmAlgo_t algorithm) {    \
    return name(handle, ofA, ofB, m, n, k, alpha, x, xType, xPitch, Stride##_USED(a) y, yType, yPitch,                 \
                Stride##_USED(b) beta, z, zType, zPitch,                                                               \
                Stride##_USED(c) Count##_USED(count) __heddle::computeTypeOf(compute), algorithm);                     \
  }
#define __HEDDLE_WITH(name) long long name,
#define __HEDDLE_WITH_USED(name) name,
#define __HEDDLE_WITHOUT(name)
#define __HEDDLE_WITHOUT_USED(name)
__HEDDLE_OLDER_GEMM(cublasGemmEx, const void*, void*, __HEDDLE_WITHOUT, __HEDDLE_WITHOUT, a, b, c, count)
__HEDDLE_OLDER_GEMM(cublasGemmBatchedEx, const void* const*, void* const*, __HEDDLE_WITHOUT, __HEDDLE_WITH, a, b, c,
                    count)
__HEDDLE_OLDER_GEMM(cublasGemmStridedBatchedEx, const void*, void*, __HEDDLE_WITH, __HEDDLE_WITH, a, b, c, count)
#endif
