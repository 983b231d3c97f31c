// expect: invalid-pointer
// gpu: may-hang
// The rank is the block's place in the grid, and not in its cluster.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  __shared__ int mine;
  mine = blockIdx.x;
  cluster.sync();
  out[blockIdx.x] = *cluster.map_shared_rank(&mine, BUG(blockIdx.x ^ 1) FIX(other));  // <- here
  cluster.sync();
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return b ^ 1; }));
}
