// expect: data-race
// gpu: may-hang
// The fence before the flag does not reach the other block.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  __shared__ int mine, ready;
  ready = 0;
  cluster.sync();
  *cluster.map_shared_rank(&mine, other) = blockIdx.x;  // <- here
  BUG(__threadfence_block();) FIX(__threadfence_cluster();)
  atomicExch(cluster.map_shared_rank(&ready, other), 1);
  while (atomicAdd(&ready, 0) == 0) {}
  __threadfence_cluster();
  out[blockIdx.x] = mine;  // <- here
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return b ^ 1; }));
}
