// expect: deadlock
// gpu: may-hang
// One block waits at the cluster's barrier without having arrived.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  if (other == 0 FIX(|| true)) cluster.barrier_arrive();
  cluster.barrier_wait();  // <- here
  out[blockIdx.x] = other;
}

int main() {
  int* out = filled(8);
  swap<<<4, 1>>>(out);
  return verdict(each(out, 4, [](int b) { return ~b & 1; }));
}
