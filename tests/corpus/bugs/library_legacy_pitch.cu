// expect: out-of-bounds
// build: -lcublas
// The API without handles, given the leading dimension of a matrix stored row by row.
#include <cublas.h>

#include "case.h"

int main() {
  cublasInit();
  float *a = ramp<float>(8), *ones = filled<float>(4, 1), *c = filled<float>(2);
  cublasSgemm('n', 'T', 2, 1, 4, 2, a, BUG(4) FIX(2), ones, 1, 0, c, 2);  // <- here
  return verdict(cublasGetError() == CUBLAS_STATUS_SUCCESS && first(c) == 24 && cublasSdot(2, c, 1, ones, 1) == 56);
}
