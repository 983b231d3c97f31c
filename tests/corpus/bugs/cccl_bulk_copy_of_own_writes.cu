// expect: data-race
// build: -arch=sm_90
// cuda::memcpy_async chooses a bulk copy here, and has no proxy fence of its own.
#include <cooperative_groups.h>

#include <cuda/barrier>

#include "hopper.h"

__global__ void mirror(int* words, int* out) {
  __shared__ __align__(16) int tile[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&arrived, blockDim.x);
  words[threadIdx.x] = threadIdx.x;  // <- here
  FIX(fenceProxy();)
  block.sync();
  cuda::memcpy_async(block, tile, words, cuda::aligned_size_t<16>(sizeof tile), arrived);
  arrived.arrive_and_wait();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

int main() {
  int* out = filled(64);
  mirror<<<1, 64>>>(filled(64), out);
  return verdict(each(out, 64, [](int i) { return 63 - i; }));
}
