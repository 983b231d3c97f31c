// expect: data-race
// The fence is for shared memory, and the copy reads global memory.
#include "hopper.h"

__global__ void relay(int* staged, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) initBarrier(&full, 1);
  __syncthreads();
  staged[threadIdx.x] = threadIdx.x;  // <- here
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("fence.proxy.async." BUG("shared::cta") FIX("global") ";" ::: "memory");
    arriveExpecting(&full, sizeof tile);
    bulkLoad(tile, staged, sizeof tile, &full);  // <- here
  }
  waitPhase(&full, 0);
  out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
  int* out = filled(32);
  relay<<<1, 32>>>(filled(32), out);
  return verdict(each(out, 32, [](int t) { return t; }));
}
