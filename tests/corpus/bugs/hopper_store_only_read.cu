// expect: data-race
// wait_group.read frees the source, and says nothing of the target.
#include "hopper.h"

__global__ void echo(int* staged, int* out) {
  __shared__ __align__(16) int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  fenceProxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    bulkStore(staged, tile, sizeof tile);  // <- here
    BUG(waitStoresRead();) FIX(waitStores();)
  }
  __syncthreads();
  out[threadIdx.x] = staged[31 - threadIdx.x];  // <- here
}

int main() {
  int* out = filled(32);
  echo<<<1, 32>>>(filled(32), out);
  return verdict(each(out, 32, [](int t) { return 31 - t; }));
}
