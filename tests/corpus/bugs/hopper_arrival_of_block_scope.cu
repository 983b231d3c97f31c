// expect: data-race
// gpu: may-hang
// An arrival at the other block's mbarrier has block scope unless it says otherwise.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  __shared__ int mine;
  __shared__ uint64_t full;
  initBarrier(&full, 1);
  cluster.sync();
  *cluster.map_shared_rank(&mine, other) = blockIdx.x;  // <- here
  asm volatile("mbarrier.arrive" FIX(".release.cluster") ".shared::cluster.b64 _, [%0];" ::"r"(sharedAddress(cluster.map_shared_rank(&full, other))) : "memory");
  waitPhase(&full, 0);
  __threadfence_cluster();
  out[blockIdx.x] = mine;  // <- here
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return b ^ 1; }));
}
