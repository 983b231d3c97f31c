// expect: data-race
// gpu: may-hang
// A relaxed arrival releases no write.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  __shared__ int mine;
  mine = blockIdx.x;  // <- here
  asm volatile("barrier.cluster.arrive" BUG(".relaxed") "; barrier.cluster.wait;" ::: "memory");
  out[blockIdx.x] = *cluster.map_shared_rank(&mine, other);  // <- here
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return b ^ 1; }));
}
