// The collectives of cooperative groups, on tiles of each size, on partitions, and on the grid.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>

#include "case.h"

namespace cg = cooperative_groups;

struct Digests {
  unsigned* next;
  __device__ void operator()(unsigned value) { atomicAdd(next++, value * (2 * threadIdx.x + 1)); }
};

template <class Group>
__device__ void collect(const Group& group, Digests& add, int* totals) {
  const int value = threadIdx.x * 2654435761u >> 24;
  add(group.thread_rank() + 1000 * group.size());
  add(group.meta_group_rank() + 1000 * group.meta_group_size());
  add(cg::reduce(group, value, cg::greater<int>()) + cg::reduce(group, value * 0.5, cg::plus<double>()));
  add(cg::inclusive_scan(group, value) + 1000 * cg::exclusive_scan(group, value, cg::bit_xor<int>()));
  add(group.shfl(value, 3) + 1000 * group.any(value > 250) + 2000 * group.all(value > 3));
  add(cg::invoke_one_broadcast(group, [](int x) { return x + 1; }, 4));
  cuda::atomic_ref<int, cuda::thread_scope_device> total(totals[0]), tickets(totals[1]);
  cg::reduce_update_async(group, total, value, cg::plus<int>());
  atomicXor(&totals[2], cg::exclusive_scan_update(group, tickets, 1));
  atomicAdd(&totals[3], cg::inclusive_scan_update(group, cuda::atomic_ref<int>(totals[4]), 1));
}

__global__ void run(unsigned* out, int* totals, int* exchanged) {
  __shared__ int staged[2][128];
  const cg::thread_block block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  Digests add{out};
  collect(cg::tiled_partition<8>(warp), add, totals);
  collect(warp, add, totals);
  collect(cg::tiled_partition<64>(block), add, totals);
  collect(cg::tiled_partition<128>(block), add, totals);
  collect(cg::binary_partition(warp, threadIdx.x % 3 == 0), add, totals);
  collect(cg::labeled_partition(warp, 9 - threadIdx.x % 5), add, totals);

  const cg::grid_group grid = cg::this_grid();
  exchanged[grid.thread_rank()] = grid.thread_rank() * 3;
  auto token = grid.barrier_arrive();
  grid.barrier_wait(std::move(token));
  for (int stage = 0; stage < 2; ++stage) cg::memcpy_async(block, staged[stage], exchanged + 128 * (1 - stage), sizeof staged[0]);
  cg::wait_prior<1>(block);
  add(staged[0][127 - threadIdx.x]);
  cg::wait(block);
  add(staged[1][127 - threadIdx.x]);
}

int main() {
  unsigned* out = filled<unsigned>(38);
  int *totals = filled(5), *exchanged = filled(256);
  void* arguments[] = {&out, &totals, &exchanged};
  cudaLaunchCooperativeKernel(run, 2, 128, arguments);
  for (int row = 0; row < 6; ++row) show("group", out + 6 * row, 6);
  show("copied", out + 36, 2);
  show("totals", totals, 5);
}
