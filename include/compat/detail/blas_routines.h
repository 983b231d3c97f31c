// cuBLAS's routines, as tables that the header declares and sim/vendor defines.
//
// A row is X(name, the function that does the work, the letters of its formats, the parameters after the handle).
// J is the type of a size, T that of an element, and R that of an element's real part.
#pragma once

// clang-format off
#define __HEDDLE_REAL_FORMS(rows, X, J) rows(X, J, S, s, S, float, float) rows(X, J, D, d, D, double, double)
#define __HEDDLE_COMPLEX_FORMS(rows, X, J) rows(X, J, C, c, Sc, cuComplex, float) rows(X, J, Z, z, Dz, cuDoubleComplex, double)
#define __HEDDLE_FORMS(rows, X, J) __HEDDLE_REAL_FORMS(rows, X, J) __HEDDLE_COMPLEX_FORMS(rows, X, J)
#define __HEDDLE_IN const void*, cudaDataType
#define __HEDDLE_OUT void*, cudaDataType

// Level 1.
#define __HEDDLE_ANY_VECTORS(X, J, L, l, N, T, R) \
  X(I##l##amax, locate<true>, L, J, const T*, J, J*) X(I##l##amin, locate<false>, L, J, const T*, J, J*) \
  X(N##asum, asum, L, J, const T*, J, R*) X(N##nrm2, nrm2, L, J, const T*, J, R*) \
  X(L##axpy, axpy, L, J, const T*, const T*, J, T*, J) X(L##scal, scal, L, J, const T*, T*, J) \
  X(L##copy, exchange<false>, L, J, const T*, J, T*, J) X(L##swap, exchange<true>, L, J, T*, J, T*, J) \
  X(L##rot, rot, L, J, T*, J, T*, J, const R*, const T*) X(L##rotg, rotg, L, T*, T*, R*, T*)
#define __HEDDLE_REAL_VECTORS(X, J, L, l, N, T, R) \
  X(L##dot, dot<false>, L, J, const T*, J, const T*, J, T*) X(L##rotm, rotm, L, J, T*, J, T*, J, const T*)
#define __HEDDLE_COMPLEX_VECTORS(X, J, L, l, N, T, R) \
  X(L##dotu, dot<false>, L, J, const T*, J, const T*, J, T*) X(L##dotc, dot<true>, L, J, const T*, J, const T*, J, T*)
#define __HEDDLE_REALLY_SCALED(X, J, L, T, R) \
  X(L##scal, scal, L, J, const R*, T*, J) X(L##rot, rot, L, J, T*, J, T*, J, const R*, const R*)
#define __HEDDLE_BLAS_VECTORS(X, J) \
  __HEDDLE_FORMS(__HEDDLE_ANY_VECTORS, X, J) __HEDDLE_REAL_FORMS(__HEDDLE_REAL_VECTORS, X, J) \
  __HEDDLE_COMPLEX_FORMS(__HEDDLE_COMPLEX_VECTORS, X, J) \
  __HEDDLE_REALLY_SCALED(X, J, Cs, cuComplex, float) __HEDDLE_REALLY_SCALED(X, J, Zd, cuDoubleComplex, double) \
  X(IamaxEx, locateEx<true>, S, J, __HEDDLE_IN, J, J*) X(IaminEx, locateEx<false>, S, J, __HEDDLE_IN, J, J*) \
  X(AsumEx, normEx<asum>, S, J, __HEDDLE_IN, J, __HEDDLE_OUT, cudaDataType) \
  X(Nrm2Ex, normEx<nrm2>, S, J, __HEDDLE_IN, J, __HEDDLE_OUT, cudaDataType) \
  X(DotEx, dotEx<false>, S, J, __HEDDLE_IN, J, __HEDDLE_IN, J, __HEDDLE_OUT, cudaDataType) \
  X(DotcEx, dotEx<true>, S, J, __HEDDLE_IN, J, __HEDDLE_IN, J, __HEDDLE_OUT, cudaDataType) \
  X(AxpyEx, axpyEx, S, J, __HEDDLE_IN, __HEDDLE_IN, J, __HEDDLE_OUT, J, cudaDataType) \
  X(ScalEx, scalEx, S, J, __HEDDLE_IN, __HEDDLE_OUT, J, cudaDataType) \
  X(CopyEx, exchangeEx<false>, S, J, __HEDDLE_IN, J, __HEDDLE_OUT, J) X(SwapEx, exchangeEx<true>, S, J, __HEDDLE_OUT, J, __HEDDLE_OUT, J) \
  X(RotEx, rotEx, S, J, __HEDDLE_OUT, J, __HEDDLE_OUT, J, const void*, __HEDDLE_IN, cudaDataType)

// Levels 2 and 3.
#define __HEDDLE_PRODUCT_SHAPE(J) cublasOperation_t, cublasOperation_t, J, J, J
#define __HEDDLE_TRIANGLE(J) cublasFillMode_t, cublasOperation_t, cublasDiagType_t, J
#define __HEDDLE_TIMES_VECTOR(J, T) const T*, J, const T*, T*, J
#define __HEDDLE_GEMMS(X, J, L, name, T) \
  X(name, gemm, L, __HEDDLE_PRODUCT_SHAPE(J), const T*, const T*, J, const T*, J, const T*, T*, J) \
  X(name##Batched, gemmBatched, L, __HEDDLE_PRODUCT_SHAPE(J), const T*, const T* const*, J, const T* const*, J, const T*, T* const*, J, J) \
  X(name##StridedBatched, gemmStrided, L, __HEDDLE_PRODUCT_SHAPE(J), const T*, const T*, J, long long, const T*, J, long long, const T*, T*, J, long long, J)
#define __HEDDLE_GEMVS(X, J, L, T, Scale, Y) \
  X(L##gemvBatched, gemvBatched, L, cublasOperation_t, J, J, const Scale*, const T* const*, J, const T* const*, J, const Scale*, Y* const*, J, J) \
  X(L##gemvStridedBatched, gemvStrided, L, cublasOperation_t, J, J, const Scale*, const T*, J, long long, const T*, J, long long, const Scale*, Y*, J, long long, J)
#define __HEDDLE_TRIANGULAR(X, J, L, T, end, solves) \
  X(L##tr##end##v, trmv<solves>, L, __HEDDLE_TRIANGLE(J), const T*, J, T*, J) \
  X(L##tb##end##v, tbmv<solves>, L, __HEDDLE_TRIANGLE(J), J, const T*, J, T*, J) \
  X(L##tp##end##v, tpmv<solves>, L, __HEDDLE_TRIANGLE(J), const T*, T*, J)
// Symmetric or Hermitian. Some factors of the Hermitian ones are real.
#define __HEDDLE_MIRRORED(X, J, L, T, Scale, sy, kind) \
  X(L##sy##mv, symv<kind>, L, cublasFillMode_t, J, const T*, const T*, J, __HEDDLE_TIMES_VECTOR(J, T)) \
  X(L##sy##r, syr<kind>, L, cublasFillMode_t, J, const Scale*, const T*, J, T*, J) \
  X(L##sy##r2, syr2<kind>, L, cublasFillMode_t, J, const T*, const T*, J, const T*, J, T*, J) \
  X(L##sy##mm, symm<kind>, L, cublasSideMode_t, cublasFillMode_t, J, J, const T*, const T*, J, const T*, J, const T*, T*, J) \
  X(L##sy##rk, syrk<kind>, L, cublasFillMode_t, cublasOperation_t, J, J, const Scale*, const T*, J, const Scale*, T*, J) \
  X(L##sy##r2k, syr2k<kind>, L, cublasFillMode_t, cublasOperation_t, J, J, const T*, const T*, J, const T*, J, const Scale*, T*, J) \
  X(L##sy##rkx, syrkx<kind>, L, cublasFillMode_t, cublasOperation_t, J, J, const T*, const T*, J, const T*, J, const Scale*, T*, J)
#define __HEDDLE_COMPACT(X, J, L, T, Scale, s, kind) \
  X(L##s##bmv, sbmv<kind>, L, cublasFillMode_t, J, J, const T*, const T*, J, __HEDDLE_TIMES_VECTOR(J, T)) \
  X(L##s##pmv, spmv<kind>, L, cublasFillMode_t, J, const T*, const T*, __HEDDLE_TIMES_VECTOR(J, T)) \
  X(L##s##pr, spr<kind>, L, cublasFillMode_t, J, const Scale*, const T*, J, T*) \
  X(L##s##pr2, spr2<kind>, L, cublasFillMode_t, J, const T*, const T*, J, const T*, J, T*)
#define __HEDDLE_ANY_MATRICES(X, J, L, l, N, T, R) \
  X(L##gemv, gemv, L, cublasOperation_t, J, J, const T*, const T*, J, __HEDDLE_TIMES_VECTOR(J, T)) \
  X(L##gbmv, gbmv, L, cublasOperation_t, J, J, J, J, const T*, const T*, J, __HEDDLE_TIMES_VECTOR(J, T)) \
  __HEDDLE_GEMMS(X, J, L, L##gemm, T) __HEDDLE_GEMVS(X, J, L, T, T, T) __HEDDLE_MIRRORED(X, J, L, T, T, sy, kSymmetric) \
  __HEDDLE_TRIANGULAR(X, J, L, T, m, false) __HEDDLE_TRIANGULAR(X, J, L, T, s, true) \
  X(L##trmm, trmm, L, cublasSideMode_t, __HEDDLE_TRIANGLE(J), J, const T*, const T*, J, const T*, J, T*, J) \
  X(L##trsm, trsm, L, cublasSideMode_t, __HEDDLE_TRIANGLE(J), J, const T*, const T*, J, T*, J) \
  X(L##trsmBatched, trsmBatched, L, cublasSideMode_t, __HEDDLE_TRIANGLE(J), J, const T*, const T* const*, J, T* const*, J, J) \
  X(L##geam, geam, L, cublasOperation_t, cublasOperation_t, J, J, const T*, const T*, J, const T*, const T*, J, T*, J) \
  X(L##dgmm, dgmm, L, cublasSideMode_t, J, J, const T*, J, const T*, J, T*, J) \
  X(L##tpttr, tpttr, L, cublasFillMode_t, J, const T*, T*, J) X(L##trttp, trttp, L, cublasFillMode_t, J, const T*, J, T*)
#define __HEDDLE_GROUPS(J) const cublasOperation_t*, const cublasOperation_t*, const J*, const J*, const J*
#define __HEDDLE_REAL_MATRICES(X, J, L, l, N, T, R) \
  X(L##ger, ger<false>, L, J, J, const T*, const T*, J, const T*, J, T*, J) __HEDDLE_COMPACT(X, J, L, T, T, s, kSymmetric) \
  X(L##gemmGroupedBatched, gemmGrouped<J>, L, __HEDDLE_GROUPS(J), const T*, const T* const*, const J*, const T* const*, const J*, const T*, \
    T* const*, const J*, J, const J*)
#define __HEDDLE_COMPLEX_MATRICES(X, J, L, l, N, T, R) \
  X(L##geru, ger<false>, L, J, J, const T*, const T*, J, const T*, J, T*, J) X(L##gerc, ger<true>, L, J, J, const T*, const T*, J, const T*, J, T*, J) \
  __HEDDLE_MIRRORED(X, J, L, T, R, he, kHermitian) __HEDDLE_COMPACT(X, J, L, T, R, h, kHermitian) __HEDDLE_GEMMS(X, J, L, L##gemm3m, T)
#define __HEDDLE_MIXED(X, J, L, name, T) X(name, gemmMixed, L, __HEDDLE_PRODUCT_SHAPE(J), const T*, __HEDDLE_IN, J, __HEDDLE_IN, J, const T*, __HEDDLE_OUT, J)
#define __HEDDLE_INS const void* const*, cudaDataType
#define __HEDDLE_BLAS_MATRICES(X, J) \
  __HEDDLE_FORMS(__HEDDLE_ANY_MATRICES, X, J) __HEDDLE_REAL_FORMS(__HEDDLE_REAL_MATRICES, X, J) \
  __HEDDLE_COMPLEX_FORMS(__HEDDLE_COMPLEX_MATRICES, X, J) \
  __HEDDLE_MIXED(X, J, S, SgemmEx, float) __HEDDLE_MIXED(X, J, C, CgemmEx, cuComplex) __HEDDLE_MIXED(X, J, C, Cgemm3mEx, cuComplex) \
  X(GemmEx, gemmEx, S, __HEDDLE_PRODUCT_SHAPE(J), const void*, __HEDDLE_IN, J, __HEDDLE_IN, J, const void*, __HEDDLE_OUT, J, cublasComputeType_t, cublasGemmAlgo_t) \
  X(GemmBatchedEx, gemmBatchedEx, S, __HEDDLE_PRODUCT_SHAPE(J), const void*, __HEDDLE_INS, J, __HEDDLE_INS, J, const void*, void* const*, cudaDataType, J, J, \
    cublasComputeType_t, cublasGemmAlgo_t) \
  X(GemmStridedBatchedEx, gemmStridedEx, S, __HEDDLE_PRODUCT_SHAPE(J), const void*, __HEDDLE_IN, J, long long, __HEDDLE_IN, J, long long, const void*, \
    __HEDDLE_OUT, J, long long, J, cublasComputeType_t, cublasGemmAlgo_t) \
  X(GemmGroupedBatchedEx, gemmGroupedEx<J>, S, __HEDDLE_GROUPS(J), const void*, __HEDDLE_INS, const J*, __HEDDLE_INS, const J*, const void*, \
    void* const*, cudaDataType, const J*, J, const J*, cublasComputeType_t)
// These are for C++ alone.
#define __HEDDLE_BLAS_HALVES(X, J) \
  __HEDDLE_GEMMS(X, J, H, Hgemm, __half) __HEDDLE_GEMVS(X, J, HSH, __half, float, __half) __HEDDLE_GEMVS(X, J, HSS, __half, float, float) \
  __HEDDLE_GEMVS(X, J, TST, __nv_bfloat16, float, __nv_bfloat16) __HEDDLE_GEMVS(X, J, TSS, __nv_bfloat16, float, float)

// LU factors.
#define __HEDDLE_ANY_FACTORS(X, J, L, l, N, T, R) \
  X(L##getrfBatched, getrf, L, J, T* const*, J, J*, J*, J) \
  X(L##getrsBatched, getrs, L, cublasOperation_t, J, J, const T* const*, J, const J*, T* const*, J, J*, J) \
  X(L##getriBatched, getri, L, J, const T* const*, J, const J*, T* const*, J, J*, J) \
  X(L##matinvBatched, matinv, L, J, const T* const*, J, T* const*, J, J*, J)
#define __HEDDLE_BLAS_FACTORS(X) __HEDDLE_FORMS(__HEDDLE_ANY_FACTORS, X, int)

// A program may call these, and is refused when it does: X(name).
#define __HEDDLE_LEAST_SQUARES(X, J, L, ...) X(L##geqrfBatched) X(L##gelsBatched)
#define __HEDDLE_EMULATION(X, verb) \
  X(verb##EmulationSpecialValuesSupport) X(verb##FixedPointEmulationMantissaControl) X(verb##FixedPointEmulationMaxMantissaBitCount) \
  X(verb##FixedPointEmulationMantissaBitOffset) X(verb##FixedPointEmulationMantissaBitCountPointer)
#define __HEDDLE_BLAS_REFUSED(X) \
  __HEDDLE_FORMS(__HEDDLE_LEAST_SQUARES, X, int) X(Srotmg) X(Drotmg) X(RotgEx) X(RotmEx) X(RotmgEx) X(CherkEx) X(Cherk3mEx) X(CsyrkEx) \
  X(Csyrk3mEx) X(Uint8gemmBias) X(Srotmg_64) X(Drotmg_64) X(RotmEx_64) X(CherkEx_64) X(Cherk3mEx_64) X(CsyrkEx_64) X(Csyrk3mEx_64) \
  __HEDDLE_EMULATION(X, Get) __HEDDLE_EMULATION(X, Set)
// clang-format on
