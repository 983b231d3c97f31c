// expect: out-of-bounds
// build: -lcublasLt
// A vector of alpha has a factor for each row, not for each column.
#include <cublasLt.h>

#include "case.h"

int main() {
  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t tall, square;
  const cublasLtPointerMode_t mode = CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO;
  cublasLtCreate(&handle), cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode, sizeof mode);
  cublasLtMatrixLayoutCreate(&tall, CUDA_R_32F, 8, 4, 8), cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 4, 4, 4);
  float *alpha = ramp<float>(BUG(4) FIX(8)), *ones = filled<float>(32, 1), *d = filled<float>(32);
  cublasLtMatmul(handle, product, alpha, ones, tall, ones, square, nullptr, d, tall, d, tall, nullptr, nullptr, 0, 0);  // <- here
  return verdict(each(d, 32, [](int i) { return 4 * (i % 8); }));
}
