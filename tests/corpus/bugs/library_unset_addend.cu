// expect: uninitialized-read
// build: -lcublas
// With a beta of one, the product is added to whatever the output held.
#include <cublas_v2.h>

#include "case.h"

int main() {
  float *a = filled<float>(4, 1), *c, one = 1, beta = BUG(1) FIX(0);
  cudaMalloc(&c, 4 * sizeof(float));
  cublasHandle_t blas;
  cublasCreate(&blas);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a, 2, a, 2, &beta, c, 2);  // <- here
  return verdict(each(c, 4, [](int) { return 2; }));
}
