// warns: data-race
// A relaxed arrival needs a fence to release the mbarrier's init.
#include <cooperative_groups.h>

#include "hopper.h"

__global__ void __cluster_dims__(2) greet() {
  __shared__ uint64_t full;
  const auto cluster = cooperative_groups::this_cluster();
  initBarrier(&full, 1);  // <- here
  asm volatile(FIX("fence.mbarrier_init.release.cluster;") "barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  const unsigned other = sharedAddress(cluster.map_shared_rank(&full, blockIdx.x ^ 1));
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(other) : "memory");
  waitPhase(&full, 0);
}

int main() {
  greet<<<2, 1>>>();
  return verdict(cudaDeviceSynchronize() == cudaSuccess);
}
