// expect: clean
// One block spins on its own shared memory for as long as the other works.
#include <cooperative_groups.h>

#include "case.h"

__global__ void __cluster_dims__(2) wait(int* out) {
  __shared__ unsigned ready;
  const auto cluster = cooperative_groups::this_cluster();
  ready = 0;
  cluster.sync();
  if (blockIdx.x == 0) {
    while (atomicAdd(&ready, 0) == 0) {}
  } else {
    for (int i = 0; i < 3000000; ++i) *out += 1;
    atomicExch(cluster.map_shared_rank(&ready, 0), 1);
  }
  cluster.sync();
}

int main() {
  int* out = filled(1);
  wait<<<2, 1>>>(out);
  return verdict(each(out, 1, [](int) { return 3000000; }));
}
