// expect: data-race
// The barrier expects one of two copies, so its phase may end while the other is on its way.
#include "hopper.h"

__global__ void read(const int* in, int* out) {
  __shared__ __align__(16) int a[32], b[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) initBarrier(&full, 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    arriveExpecting(&full, sizeof a FIX(+ sizeof b));  // <- here
    bulkLoad(a, in, sizeof a, &full);
    bulkLoad(b, in + 32, sizeof b, &full);  // <- here
  }
  waitPhase(&full, 0);
  out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

int main() {
  int* out = filled(32);
  read<<<1, 32>>>(ramp(64), out);
  return verdict(each(out, 32, [](int t) { return 2 * t + 32; }));
}
