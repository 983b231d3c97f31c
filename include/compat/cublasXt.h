// cuBLAS on matrices that may lie in the host's memory. Each call waits for its result.
#pragma once
#include "cublas_v2.h"

typedef struct cublasXtContext* cublasXtHandle_t;
typedef enum { CUBLASXT_PINNING_DISABLED, CUBLASXT_PINNING_ENABLED } cublasXtPinnedMemMode_t;

#ifdef __cplusplus
extern "C" {
#endif
cublasStatus_t cublasXtCreate(cublasXtHandle_t*);
cublasStatus_t cublasXtDestroy(cublasXtHandle_t);
cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t, int, int*);
cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t, int);
cublasStatus_t cublasXtSetPinningMemMode(cublasXtHandle_t, cublasXtPinnedMemMode_t);
#define __HEDDLE_BLAS_XT(X, J, L, l, N, T, R)                                                                       \
  cublasStatus_t cublasXt##L##gemm(cublasXtHandle_t, __HEDDLE_PRODUCT_SHAPE(J), const T*, const T*, J, const T*, J, \
                                   const T*, T*, J);
__HEDDLE_FORMS(__HEDDLE_BLAS_XT, , size_t)
#ifdef __cplusplus
}
#endif
