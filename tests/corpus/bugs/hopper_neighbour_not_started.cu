// expect: data-race
// gpu: may-hang
// Nothing says that the other block has started.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  __shared__ int mine;
  FIX(cluster.sync();)
  *cluster.map_shared_rank(&mine, other) = blockIdx.x;  // <- here
  cluster.sync();
  out[blockIdx.x] = mine;
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return b ^ 1; }));
}
