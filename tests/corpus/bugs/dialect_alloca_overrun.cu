// expect: out-of-bounds
// Memory from alloca has its bounds like any local array.
#include "case.h"

__device__ int last(int count) {
  int* values = static_cast<int*>(alloca(count * sizeof(int)));
  for (int i = 0; i < count BUG(+1); ++i) values[i] = i;  // <- here
  return values[count - 1];
}

__global__ void sum(int* out, int count) {
  for (int i = 0; i < 2000; ++i) *out += last(count);
}

int main() {
  int* out = filled(1);
  sum<<<1, 1>>>(out, 3);
  return verdict(first(out) == 4000);
}
