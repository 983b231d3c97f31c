// expect: data-race
// build: -lcublas
// cuBLAS works in its handle's stream, which need not be the one that makes its input.
#include <cublas_v2.h>

#include "case.h"

__global__ void fill(float* x) { x[threadIdx.x] = 1; }

int main() {
  float *x = filled<float>(8), sum;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasHandle_t blas;
  cublasCreate(&blas);
  FIX(cublasSetStream(blas, stream));
  cudaDeviceSynchronize();
  fill<<<1, 8, 0, stream>>>(x);
  cublasSasum(blas, 8, x, 1, &sum);  // <- here
  return verdict(sum == 8);
}
