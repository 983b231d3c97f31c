// cuBLAS. A program may call each function in the last list, and is refused when it does.
#pragma once
#include "cuComplex.h"
#include "cuda_bf16.h"
#include "cuda_runtime.h"

#define CUBLAS_V2_H_
#define CUBLAS_API_H_
#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 130000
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
  CUBLAS_FP32_EMULATED_BF16X9_MATH, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;
typedef enum {
  CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77, CUBLAS_COMPUTE_32F_EMULATED_16BFX9
} cublasComputeType_t;
typedef cudaDataType cublasDataType_t;
typedef struct cublasContext* cublasHandle_t;

#ifdef __cplusplus
extern "C" {
#endif
cublasStatus_t cublasCreate(cublasHandle_t*);
cublasStatus_t cublasDestroy(cublasHandle_t);
const char* cublasGetStatusName(cublasStatus_t);
const char* cublasGetStatusString(cublasStatus_t);
#define cublasCreate_v2 cublasCreate
#define cublasDestroy_v2 cublasDestroy
#define cublasSetStream_v2 cublasSetStream
#define cublasSgemm_v2 cublasSgemm
#define cublasDgemm_v2 cublasDgemm

#define __HEDDLE_BLAS(name, ...) cublasStatus_t cublas##name(cublasHandle_t, __VA_ARGS__);
#define __HEDDLE_BLAS_SETTING(name, T) __HEDDLE_BLAS(Set##name, T) __HEDDLE_BLAS(Get##name, T*)
__HEDDLE_BLAS(GetVersion, int*)
__HEDDLE_BLAS(SetWorkspace, void*, size_t)
__HEDDLE_BLAS_SETTING(Stream, cudaStream_t)
__HEDDLE_BLAS_SETTING(PointerMode, cublasPointerMode_t)
__HEDDLE_BLAS_SETTING(MathMode, cublasMath_t)
__HEDDLE_BLAS_SETTING(AtomicsMode, cublasAtomicsMode_t)

#define __HEDDLE_BLAS_TRANSFERS(verb) \
  cublasStatus_t cublas##verb##Vector(int, int, const void*, int, void*, int); \
  cublasStatus_t cublas##verb##VectorAsync(int, int, const void*, int, void*, int, cudaStream_t); \
  cublasStatus_t cublas##verb##Matrix(int, int, int, const void*, int, void*, int); \
  cublasStatus_t cublas##verb##MatrixAsync(int, int, int, const void*, int, void*, int, cudaStream_t);
__HEDDLE_BLAS_TRANSFERS(Set)
__HEDDLE_BLAS_TRANSFERS(Get)

// X(letter, small letter, letters of a norm, type, its real type, and the formats of those two)
#define __HEDDLE_BLAS_TYPES(X) \
  X(S, s, S, float, float, CUDA_R_32F, CUDA_R_32F) \
  X(D, d, D, double, double, CUDA_R_64F, CUDA_R_64F) \
  X(C, c, Sc, cuComplex, float, CUDA_C_32F, CUDA_R_32F) \
  X(Z, z, Dz, cuDoubleComplex, double, CUDA_C_64F, CUDA_R_64F)
#define __HEDDLE_SHAPE cublasOperation_t, cublasOperation_t, int, int, int
#define __HEDDLE_TRIANGLE cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int
#define __HEDDLE_BLAS_PRODUCTS(L, T) \
  __HEDDLE_BLAS(L##gemm, __HEDDLE_SHAPE, const T*, const T*, int, const T*, int, const T*, T*, int) \
  __HEDDLE_BLAS(L##gemmBatched, __HEDDLE_SHAPE, const T*, const T* const*, int, const T* const*, int, const T*, T* const*, int, int) \
  __HEDDLE_BLAS(L##gemmStridedBatched, __HEDDLE_SHAPE, const T*, const T*, int, long long, const T*, int, long long, const T*, T*, int, long long, int)
#define __HEDDLE_BLAS_OUTER(L, T, suffix) \
  __HEDDLE_BLAS(L##dot##suffix, int, const T*, int, const T*, int, T*) \
  __HEDDLE_BLAS(L##ger##suffix, int, int, const T*, const T*, int, const T*, int, T*, int)
#define __HEDDLE_BLAS_LEVELS(L, l, N, T, R, format, real) \
  __HEDDLE_BLAS(I##l##amax, int, const T*, int, int*) \
  __HEDDLE_BLAS(I##l##amin, int, const T*, int, int*) \
  __HEDDLE_BLAS(N##asum, int, const T*, int, R*) \
  __HEDDLE_BLAS(N##nrm2, int, const T*, int, R*) \
  __HEDDLE_BLAS(L##axpy, int, const T*, const T*, int, T*, int) \
  __HEDDLE_BLAS(L##scal, int, const T*, T*, int) \
  __HEDDLE_BLAS(L##copy, int, const T*, int, T*, int) \
  __HEDDLE_BLAS(L##swap, int, T*, int, T*, int) \
  __HEDDLE_BLAS(L##rot, int, T*, int, T*, int, const R*, const T*) \
  __HEDDLE_BLAS(L##gemv, cublasOperation_t, int, int, const T*, const T*, int, const T*, int, const T*, T*, int) \
  __HEDDLE_BLAS(L##symv, cublasFillMode_t, int, const T*, const T*, int, const T*, int, const T*, T*, int) \
  __HEDDLE_BLAS(L##syr, cublasFillMode_t, int, const T*, const T*, int, T*, int) \
  __HEDDLE_BLAS(L##trmv, __HEDDLE_TRIANGLE, const T*, int, T*, int) \
  __HEDDLE_BLAS(L##trsv, __HEDDLE_TRIANGLE, const T*, int, T*, int) \
  __HEDDLE_BLAS_PRODUCTS(L, T) \
  __HEDDLE_BLAS(L##symm, cublasSideMode_t, cublasFillMode_t, int, int, const T*, const T*, int, const T*, int, const T*, T*, int) \
  __HEDDLE_BLAS(L##syrk, cublasFillMode_t, cublasOperation_t, int, int, const T*, const T*, int, const T*, T*, int) \
  __HEDDLE_BLAS(L##trmm, cublasSideMode_t, __HEDDLE_TRIANGLE, int, const T*, const T*, int, const T*, int, T*, int) \
  __HEDDLE_BLAS(L##trsm, cublasSideMode_t, __HEDDLE_TRIANGLE, int, const T*, const T*, int, T*, int) \
  __HEDDLE_BLAS(L##trsmBatched, cublasSideMode_t, __HEDDLE_TRIANGLE, int, const T*, const T* const*, int, T* const*, int, int) \
  __HEDDLE_BLAS(L##geam, cublasOperation_t, cublasOperation_t, int, int, const T*, const T*, int, const T*, const T*, int, T*, int) \
  __HEDDLE_BLAS(L##dgmm, cublasSideMode_t, int, int, const T*, int, const T*, int, T*, int)
__HEDDLE_BLAS_TYPES(__HEDDLE_BLAS_LEVELS)
__HEDDLE_BLAS_OUTER(S, float, )
__HEDDLE_BLAS_OUTER(D, double, )
__HEDDLE_BLAS_OUTER(C, cuComplex, u)
__HEDDLE_BLAS_OUTER(C, cuComplex, c)
__HEDDLE_BLAS_OUTER(Z, cuDoubleComplex, u)
__HEDDLE_BLAS_OUTER(Z, cuDoubleComplex, c)
__HEDDLE_BLAS(Csscal, int, const float*, cuComplex*, int)
__HEDDLE_BLAS(Zdscal, int, const double*, cuDoubleComplex*, int)

#define __HEDDLE_IN const void*, cudaDataType, int
#define __HEDDLE_OUT void*, cudaDataType, int
#define __HEDDLE_INS const void* const*, cudaDataType, int
__HEDDLE_BLAS(Nrm2Ex, int, __HEDDLE_IN, void*, cudaDataType, cudaDataType)
__HEDDLE_BLAS(DotEx, int, __HEDDLE_IN, __HEDDLE_IN, void*, cudaDataType, cudaDataType)
__HEDDLE_BLAS(AxpyEx, int, const void*, cudaDataType, __HEDDLE_IN, __HEDDLE_OUT, cudaDataType)
__HEDDLE_BLAS(ScalEx, int, const void*, cudaDataType, __HEDDLE_OUT, cudaDataType)
__HEDDLE_BLAS(SgemmEx, __HEDDLE_SHAPE, const float*, __HEDDLE_IN, __HEDDLE_IN, const float*, __HEDDLE_OUT)
__HEDDLE_BLAS(GemmEx, __HEDDLE_SHAPE, const void*, __HEDDLE_IN, __HEDDLE_IN, const void*, __HEDDLE_OUT, cublasComputeType_t, cublasGemmAlgo_t)
__HEDDLE_BLAS(GemmBatchedEx, __HEDDLE_SHAPE, const void*, __HEDDLE_INS, __HEDDLE_INS, const void*, void* const*, cudaDataType, int, int,
              cublasComputeType_t, cublasGemmAlgo_t)
__HEDDLE_BLAS(GemmStridedBatchedEx, __HEDDLE_SHAPE, const void*, __HEDDLE_IN, long long, __HEDDLE_IN, long long, const void*, __HEDDLE_OUT,
              long long, int, cublasComputeType_t, cublasGemmAlgo_t)

#define __HEDDLE_REAL_FORMS(X, name) X(S##name) X(D##name)
#define __HEDDLE_COMPLEX_FORMS(X, name) X(C##name) X(Z##name)
#define __HEDDLE_FORMS(X, name) __HEDDLE_REAL_FORMS(X, name) __HEDDLE_COMPLEX_FORMS(X, name)
#define __HEDDLE_BLAS_REFUSED(X) \
  __HEDDLE_FORMS(X, rotg) __HEDDLE_FORMS(X, gbmv) __HEDDLE_FORMS(X, tbmv) __HEDDLE_FORMS(X, tbsv) __HEDDLE_FORMS(X, tpmv) \
  __HEDDLE_FORMS(X, tpsv) __HEDDLE_FORMS(X, syr2) __HEDDLE_FORMS(X, syr2k) __HEDDLE_FORMS(X, syrkx) __HEDDLE_FORMS(X, tpttr) \
  __HEDDLE_FORMS(X, trttp) __HEDDLE_FORMS(X, gemvBatched) __HEDDLE_FORMS(X, gemvStridedBatched) __HEDDLE_FORMS(X, getrfBatched) \
  __HEDDLE_FORMS(X, getrsBatched) __HEDDLE_FORMS(X, getriBatched) __HEDDLE_FORMS(X, matinvBatched) __HEDDLE_FORMS(X, geqrfBatched) \
  __HEDDLE_FORMS(X, gelsBatched) __HEDDLE_REAL_FORMS(X, rotm) __HEDDLE_REAL_FORMS(X, rotmg) __HEDDLE_REAL_FORMS(X, sbmv) \
  __HEDDLE_REAL_FORMS(X, spmv) __HEDDLE_REAL_FORMS(X, spr) __HEDDLE_REAL_FORMS(X, spr2) __HEDDLE_REAL_FORMS(X, gemmGroupedBatched) \
  __HEDDLE_COMPLEX_FORMS(X, hemv) __HEDDLE_COMPLEX_FORMS(X, hbmv) __HEDDLE_COMPLEX_FORMS(X, hpmv) __HEDDLE_COMPLEX_FORMS(X, her) \
  __HEDDLE_COMPLEX_FORMS(X, her2) __HEDDLE_COMPLEX_FORMS(X, hpr) __HEDDLE_COMPLEX_FORMS(X, hpr2) __HEDDLE_COMPLEX_FORMS(X, hemm) \
  __HEDDLE_COMPLEX_FORMS(X, herk) __HEDDLE_COMPLEX_FORMS(X, her2k) __HEDDLE_COMPLEX_FORMS(X, herkx) __HEDDLE_COMPLEX_FORMS(X, gemm3m) \
  X(Csrot) X(Zdrot) X(CgemmEx) X(DotcEx) X(RotEx) X(GemmGroupedBatchedEx)
#define __HEDDLE_BLAS_ANY(name) __HEDDLE_BLAS(name, ...)
__HEDDLE_BLAS_REFUSED(__HEDDLE_BLAS_ANY)
// clang-format on

#ifdef __cplusplus
__HEDDLE_BLAS_PRODUCTS(H, __half)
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
#define __HEDDLE_OLDER_FORM(name, In, Out, Stride, Count, a, b, c, count)                                              \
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
__HEDDLE_OLDER_FORM(cublasGemmEx, const void*, void*, __HEDDLE_WITHOUT, __HEDDLE_WITHOUT, a, b, c, count)
__HEDDLE_OLDER_FORM(cublasGemmBatchedEx, const void* const*, void* const*, __HEDDLE_WITHOUT, __HEDDLE_WITH, a, b, c,
                    count)
__HEDDLE_OLDER_FORM(cublasGemmStridedBatchedEx, const void*, void*, __HEDDLE_WITH, __HEDDLE_WITH, a, b, c, count)
#endif
