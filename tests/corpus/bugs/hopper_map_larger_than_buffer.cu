// expect: out-of-bounds
// build: -lcuda
// The map has more rows than the buffer, so the last box is not clipped.
#include "hopper.h"

__global__ void read(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) initBarrier(&full, 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    arriveExpecting(&full, sizeof tile);
    tileLoad(tile, &map, 0, 4, &full);  // <- here
  }
  waitPhase(&full, 0);
  out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
  int* out = filled(32);
  read<<<1, 32>>>(tensorMap(ramp(48), 8, BUG(8) FIX(6), 8, 4), out);
  return verdict(each(out, 32, [](int t) { return t < 16 ? t + 32 : 0; }));
}
