// expect: clean
// The Programming Guide's way to build an atomic: the first read is plain, and the swap checks it.
#include "case.h"

__global__ void multiply(float* product) {
  int* word = reinterpret_cast<int*>(product);
  int old = *word, assumed;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, __float_as_int(__int_as_float(assumed) * 2));
  } while (assumed != old);
}

int main() {
  float* product = filled<float>(1, 1);
  multiply<<<2, 33>>>(product);
  return verdict(first(product) == 0x1p66f);
}
