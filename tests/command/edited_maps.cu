// A kernel edits a tensor map that it has used, with the fences that its argument names. Of 100 runs on an H200, the
// second store went wrong in all with no acquire, in 3 with no release, and in none with both.
#include "../corpus/hopper.h"

enum Fence : std::uint8_t { kReleases = 1, kAcquires = 2, kAsync = 4, kAcquiresOther = 8 };

__global__ void writeTwice(CUtensorMap* maps, int* second, int fences) {
  __shared__ __align__(128) int tile[32];
  for (int i = 0; i < 32; ++i) tile[i] = i;
  fenceProxy();
  tileStore(maps, 0, 0, tile);
  waitStores();
  asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(maps), "l"(second) : "memory");
  if ((fences & kReleases) != 0) asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  if ((fences & (kAcquires | kAcquiresOther)) != 0) {
    const CUtensorMap* acquired = (fences & kAcquires) != 0 ? maps : maps + 1;
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(acquired) : "memory");
  }
  if ((fences & kAsync) != 0) fenceProxy();
  tileStore(maps, 0, 0, tile);
  waitStores();
}

int main(int /*count*/, char** words) {
  int* second = filled(32);
  const CUtensorMap own[2] = {tensorMap(filled(32), 8, 4, 8, 4), tensorMap(filled(32), 8, 4, 8, 4)};
  CUtensorMap* maps = nullptr;
  cudaMalloc(&maps, sizeof own);
  cudaMemcpy(maps, own, sizeof own, cudaMemcpyHostToDevice);
  writeTwice<<<1, 1>>>(maps, second, std::atoi(words[1]));
  return verdict(each(second, 32, [](int t) { return t; }));
}
