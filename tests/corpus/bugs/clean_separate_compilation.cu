// expect: clean
// build: -rdc=true -std=c++14
// What clang handles otherwise than nvcc when device code is relocatable.
#include "case.h"

static __constant__ int table[2];

struct Pair {
  char small;
  double large;
};
__global__ void child(int* out) { out[0] = table[1]; }
__global__ void child(int* out, unsigned converted, bool flag, Pair pair = {3, 4}) { out[1] = converted + flag + pair.small + pair.large; }
template <class T>
__global__ void deduced(T* out, T value) {
  asm volatile("st.u32 [%1], %0;" ::"r"(value) "l"(out + threadIdx.x) : "memory");
}

static __global__ void parent(int* out) {
  child<<<1, 1>>>(out);
  if (threadIdx.x == 0) child<<<1, 1>>>(out, true, (out != nullptr)); else out[9] = 0;
  deduced<<<1, dim3(2)>>>(out + 2, max(5, 6));
}

int main() {
  const int values[] = {1, 7}, expected[] = {7, 9, 6, 6};
  cudaMemcpyToSymbol(table, values, sizeof values);
  int* out = filled(4);
  parent<<<1, 1>>>(out);
  return verdict(each(out, 4, [&](int i) { return expected[i]; }));
}
