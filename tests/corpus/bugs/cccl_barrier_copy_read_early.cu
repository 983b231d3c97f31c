// expect: data-race
// A copy that is bound to a cuda::barrier has not landed until a wait on that barrier ends.
#include <cooperative_groups.h>

#include <cuda/barrier>

#include "case.h"

__global__ void mirror(const int* in, int* out) {
  __shared__ __align__(16) int tile[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&arrived, blockDim.x);
  block.sync();
  cuda::memcpy_async(block, tile, in, cuda::aligned_size_t<16>(sizeof tile), arrived);
  BUG(block.sync();)
  FIX(arrived.arrive_and_wait();)
  out[threadIdx.x] = tile[63 - threadIdx.x];  // <- here
}

int main() {
  int* out = filled(64);
  mirror<<<1, 64>>>(ramp(64), out);
  return verdict(each(out, 64, [](int i) { return 63 - i; }));
}
