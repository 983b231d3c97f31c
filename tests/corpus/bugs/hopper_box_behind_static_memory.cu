// expect: misaligned
// build: -lcuda
// Dynamic shared memory follows the static, with no more alignment than it asks for. It fails on an H200.
#include "hopper.h"

__global__ void write(const __grid_constant__ CUtensorMap map) {
  __shared__ int first;
  extern __shared__ FIX(__align__(128)) int tile[];
  if (threadIdx.x == 0) first = blockIdx.x;
  __syncthreads();
  tile[threadIdx.x] = first + threadIdx.x;
  fenceProxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    tileStore(&map, 0, 0, tile);  // <- here
    waitStores();
  }
}

int main() {
  int* out = filled(64);
  write<<<1, 64, 256>>>(tensorMap(out, 8, 8, 8, 8));
  return verdict(each(out, 64, [](int t) { return t; }));
}
