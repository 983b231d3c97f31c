// expect: data-race
// gpu: may-hang
// Two clusters share a counter, whose atomics are of cluster scope.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  asm volatile("red.relaxed.cluster.global.add.u32 [%0], 1;" ::"l"(out + 4 FIX(+ blockIdx.x / 2)) : "memory");  // <- here
  out[blockIdx.x] = other;
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return ~b & 1; }));
}
