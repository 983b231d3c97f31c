// expect: data-race
// gpu: may-hang
// The parity never changes, so the second wait is for a phase that is long over.
#include "hopper.h"

__global__ void sum(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) initBarrier(&full, 32);
  __syncthreads();
  for (int round = 0; round < 2; ++round) {
    if (threadIdx.x == 0) bulkLoad(tile, in + 32 * round, sizeof tile, &full);  // <- here
    arriveExpecting(&full, sizeof(int));
    waitPhase(&full, BUG(0) FIX(round));
    out[threadIdx.x] += tile[threadIdx.x];  // <- here
    __syncthreads();
  }
}

int main() {
  int* out = filled(32);
  sum<<<1, 32>>>(ramp(64), out);
  return verdict(each(out, 32, [](int t) { return 2 * t + 32; }));
}
