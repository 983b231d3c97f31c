// expect: data-race|uninitialized-read
// gpu: may-hang
// The other block's mbarrier is initialised only after the blocks have met.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  __shared__ uint64_t full;
  BUG(cluster.sync();)
  initBarrier(&full, 1);  // <- here
  FIX(cluster.sync();)
  if (other == 1) asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(sharedAddress(cluster.map_shared_rank(&full, other))) : "memory");  // <- here
  if (other == 0) waitPhase(&full, 0);
  out[blockIdx.x] = other;
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return ~b & 1; }));
}
