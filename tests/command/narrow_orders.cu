// Fences and waits that order only some accesses. With no argument, it lists its cases and their verdicts.
#include <cooperative_groups.h>

#include <functional>
#include <string>

#include "../corpus/hopper.h"

namespace {

namespace cg = cooperative_groups;

enum Fence : std::uint8_t { kOfInits, kOfShared, kWhole };

__global__ void __cluster_dims__(2) releases(int* out, Fence fence, bool isShared) {
  __shared__ int mine;
  (isShared ? mine : out[blockIdx.x]) = 1;
  if (fence == kOfInits) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  if (fence == kOfShared) asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
  if (fence == kWhole) asm volatile("fence.acq_rel.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  out[2 + blockIdx.x] = isShared ? *cg::this_cluster().map_shared_rank(&mine, blockIdx.x ^ 1) : out[blockIdx.x ^ 1];
  cg::this_cluster().sync();
}

__global__ void __cluster_dims__(2) acquires(int* out, bool isShared) {
  __shared__ int mine;
  __shared__ uint64_t full;
  initBarrier(&full, 1);
  cg::this_cluster().sync();
  (isShared ? mine : out[blockIdx.x]) = 1;
  asm volatile(
      "{ .reg .b32 other; mapa.shared::cluster.u32 other, %0, %1;"
      "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [other]; }" ::"r"(sharedAddress(&full)),
      "r"(blockIdx.x ^ 1)
      : "memory");
  for (unsigned done = 0; done == 0;)  // NOLINT(bugprone-infinite-loop): the asm sets it
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(sharedAddress(&full))
        : "memory");
  asm volatile("fence.acquire.sync_restrict::shared::cluster.cluster;" ::: "memory");
  out[2 + blockIdx.x] = isShared ? *cg::this_cluster().map_shared_rank(&mine, blockIdx.x ^ 1) : out[blockIdx.x ^ 1];
  cg::this_cluster().sync();
}

__global__ void overwrites(int* words, bool loadsFirst) {
  __shared__ __align__(16) int tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) initBarrier(&full, 1);
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (loadsFirst) words[32 + threadIdx.x] = tile[31 - threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) arriveExpecting(&full, sizeof tile), bulkLoad(tile, words, sizeof tile, &full);
  waitPhase(&full, 0);
}

enum Wait : std::uint8_t { kNever, kAtMbarrier, kForGroup };

__global__ void edits(CUtensorMap* map, int* other, Wait wait) {
  __shared__ __align__(128) int tile[32];
  __shared__ uint64_t full;
  initBarrier(&full, 1);
  arriveExpecting(&full, sizeof tile);
  tileLoad(tile, map, 0, 0, &full);
  if (wait == kAtMbarrier) waitPhase(&full, 0);
  if (wait == kForGroup) asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
  asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(map), "l"(other) : "memory");
  asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  waitPhase(&full, 0);
}

void edit(Wait wait) { edits<<<1, 1>>>(upload(std::vector{tensorMap(filled(32), 8, 4, 8, 4)}), filled(32), wait); }

struct Case {
  std::string name;
  const char* verdict;
  std::function<void()> run;
};

const Case kCases[] = {
    {"shared_after_fence_of_inits", "error", [] { releases<<<2, 1>>>(filled(4), kOfInits, true); }},
    {"shared_after_fence_of_shared", "clean", [] { releases<<<2, 1>>>(filled(4), kOfShared, true); }},
    {"global_after_fence_of_shared", "error", [] { releases<<<2, 1>>>(filled(4), kOfShared, false); }},
    {"global_after_whole_fence", "clean", [] { releases<<<2, 1>>>(filled(4), kWhole, false); }},
    {"shared_acquired", "clean", [] { acquires<<<2, 1>>>(filled(4), true); }},
    {"global_not_acquired", "warning", [] { acquires<<<2, 1>>>(filled(4), false); }},
    {"overwrites_write", "error", [] { overwrites<<<1, 32>>>(filled(64), false); }},
    {"overwrites_what_was_loaded", "warning", [] { overwrites<<<1, 32>>>(filled(64), true); }},
    {"map_in_use", "warning", [] { edit(kNever); }},
    {"map_after_mbarrier", "clean", [] { edit(kAtMbarrier); }},
    {"map_after_group", "clean", [] { edit(kForGroup); }}};

}  // namespace

int main(int count, char** words) {
  for (const Case& one : kCases) {
    if (count == 1) std::printf("%s %s\n", one.name.c_str(), one.verdict);
    if (count == 2 && one.name == words[1]) one.run();
  }
  return cudaDeviceSynchronize();
}
