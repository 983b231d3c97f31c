// expect: data-race
// The host refills managed memory that a kernel has yet to read. The other half is its own.
#include "case.h"

__global__ void copy(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }  // <- here

int main() {
  int *in, *out = filled(32);
  cudaMallocManaged(&in, 64 * sizeof(int));
  for (int i = 0; i < 32; ++i) in[i] = i;
  copy<<<1, 32>>>(in, out);
  in[32] = 1;
  FIX(cudaDeviceSynchronize();)
  memset(in, 0, 32 * sizeof(int));  // <- here
  return verdict(each(out, 32, [](int i) { return i; }));
}
