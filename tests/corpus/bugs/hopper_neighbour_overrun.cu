// expect: out-of-bounds
// gpu: may-hang
// The index is past the end of the other block's array.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  __shared__ int mine[2];
  mine[0] = mine[1] = blockIdx.x;
  cluster.sync();
  out[blockIdx.x] = cluster.map_shared_rank(mine, other)[other BUG(+ 1)];  // <- here
  cluster.sync();
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return b ^ 1; }));
}
