// cuBLAS's legacy API for C++, as overloads that pass a handle of their own to the current API.
#pragma once
#include "cublas_v2.h"

#define CUBLAS_H_
typedef cublasStatus_t cublasStatus;

#ifdef __cplusplus
namespace __heddle {

struct LegacyBlas {
  cublasHandle_t handle;
  cublasStatus_t status;  // of the last routine

  static LegacyBlas& get() {
    static LegacyBlas own = {};
    if (own.handle == nullptr) cublasCreate(&own.handle);
    return own;
  }
};

// A letter names a mode, and a factor is passed by value.
struct Letter {
  int upper;
  operator cublasOperation_t() const { return upper == 'N' ? CUBLAS_OP_N : upper == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C; }
  operator cublasFillMode_t() const { return upper == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER; }
  operator cublasSideMode_t() const { return upper == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }
  operator cublasDiagType_t() const { return upper == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }
};
inline Letter mode(char letter) { return {letter & ~32}; }

}  // namespace __heddle

#define __HEDDLE_LEGACY_CALL(name, ...) \
  (__heddle::LegacyBlas::get().status = cublas##name(__heddle::LegacyBlas::get().handle, __VA_ARGS__))
inline cublasStatus_t cublasInit() { return __heddle::LegacyBlas::get().status = CUBLAS_STATUS_SUCCESS; }
inline cublasStatus_t cublasShutdown() { return CUBLAS_STATUS_SUCCESS; }
inline cublasStatus_t cublasGetError() {
  const cublasStatus_t last = __heddle::LegacyBlas::get().status;
  return cublasInit(), last;
}
inline cublasStatus_t cublasSetKernelStream(cudaStream_t stream) { return __HEDDLE_LEGACY_CALL(SetStream, stream); }
inline cublasStatus_t cublasAlloc(int count, int size, void** out) {
  return cudaMalloc(out, size_t(count) * size) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}
inline cublasStatus_t cublasFree(const void* pointer) {
  return cudaFree(const_cast<void*>(pointer)) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INTERNAL_ERROR;
}

// clang-format off
#define __HEDDLE_LEGACY(name, parameters, ...) inline void cublas##name parameters { __HEDDLE_LEGACY_CALL(name, __VA_ARGS__); }
#define __HEDDLE_LEGACY_ANSWER(Result, name, parameters, ...) \
  inline Result cublas##name parameters { Result result = {}; return __HEDDLE_LEGACY_CALL(name, __VA_ARGS__, &result), result; }
#define __HEDDLE_LEGACY_ANY(X, J, L, l, N, T, R) \
  __HEDDLE_LEGACY_ANSWER(int, I##l##amax, (int n, const T* x, int dx), n, x, dx) \
  __HEDDLE_LEGACY_ANSWER(int, I##l##amin, (int n, const T* x, int dx), n, x, dx) \
  __HEDDLE_LEGACY_ANSWER(R, N##asum, (int n, const T* x, int dx), n, x, dx) \
  __HEDDLE_LEGACY_ANSWER(R, N##nrm2, (int n, const T* x, int dx), n, x, dx) \
  __HEDDLE_LEGACY(L##axpy, (int n, T alpha, const T* x, int dx, T* y, int dy), n, &alpha, x, dx, y, dy) \
  __HEDDLE_LEGACY(L##scal, (int n, T alpha, T* x, int dx), n, &alpha, x, dx) \
  __HEDDLE_LEGACY(L##copy, (int n, const T* x, int dx, T* y, int dy), n, x, dx, y, dy) \
  __HEDDLE_LEGACY(L##swap, (int n, T* x, int dx, T* y, int dy), n, x, dx, y, dy) \
  __HEDDLE_LEGACY(L##gemv, (char ofA, int m, int n, T alpha, const T* a, int da, const T* x, int dx, T beta, T* y, int dy), \
                  __heddle::mode(ofA), m, n, &alpha, a, da, x, dx, &beta, y, dy) \
  __HEDDLE_LEGACY(L##gemm, (char ofA, char ofB, int m, int n, int k, T alpha, const T* a, int da, const T* b, int db, T beta, T* c, int dc), \
                  __heddle::mode(ofA), __heddle::mode(ofB), m, n, k, &alpha, a, da, b, db, &beta, c, dc) \
  __HEDDLE_LEGACY(L##syrk, (char fill, char ofA, int n, int k, T alpha, const T* a, int da, T beta, T* c, int dc), \
                  __heddle::mode(fill), __heddle::mode(ofA), n, k, &alpha, a, da, &beta, c, dc) \
  __HEDDLE_LEGACY(L##trsm, (char side, char fill, char ofA, char unit, int m, int n, T alpha, const T* a, int da, T* b, int db), \
                  __heddle::mode(side), __heddle::mode(fill), __heddle::mode(ofA), __heddle::mode(unit), m, n, &alpha, a, da, b, db)
#define __HEDDLE_LEGACY_REAL(X, J, L, l, N, T, R) \
  __HEDDLE_LEGACY_ANSWER(T, L##dot, (int n, const T* x, int dx, const T* y, int dy), n, x, dx, y, dy) \
  __HEDDLE_LEGACY(L##ger, (int m, int n, T alpha, const T* x, int dx, const T* y, int dy, T* a, int da), m, n, &alpha, x, dx, y, dy, a, da)
__HEDDLE_FORMS(__HEDDLE_LEGACY_ANY, , )
__HEDDLE_REAL_FORMS(__HEDDLE_LEGACY_REAL, , )
// clang-format on
#endif
