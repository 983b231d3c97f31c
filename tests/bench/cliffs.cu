// One kernel, and the same with one ordinary twist. No twist adds work worth measuring, so none should cost much.
// Prints: NAME CHECKSUM SECONDS.
#include <cuda/barrier>
#include <string>
#include <thread>

#include "modern.h"
#include "upload.h"

enum Twist {
  Plain,
  SameValue,
  UnsetPadding,
  LastBlockSums,
  Chained,
  VirtualCall,
  Recursion,
  Printf,
  Texture,
  HalfWarp,
  Clock,
  BlockAtomic,
  NamedBarrier,
  Mbarrier,
  RaceInOneBlock,
  RaceInEveryBlock,
  RacingSum,
  UnsetInEveryBlock,
  OverrunInLastBlock
};

constexpr int kThreads = 256, kBlocks = 4096, kTaps = 16, kItems = kThreads * kBlocks;

struct Data {
  const float* in;
  float *out, *partial;
  int* words;  // all zero at first
  cudaTextureObject_t texture;
  bool races;  // in one block, whatever the twist
};

struct Scale {
  __device__ virtual float of(float value) const { return value; }
};
struct Doubled : Scale {
  __device__ float of(float value) const override { return 2 * value; }
};
__device__ int depthOf(int node) { return node < 2 ? 0 : max(depthOf(node / 2), depthOf(node / 4)) + 1; }

template <Twist twist>
__global__ void smooth(Data d) {
  __shared__ float tile[kThreads + kTaps], spare[kThreads];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const int t = threadIdx.x, block = blockIdx.x, i = block * kThreads + t;
  if (twist == Mbarrier && t == 0) init(&barrier, kThreads);
  if (twist == Mbarrier) __syncthreads();
  tile[t] = twist == Texture ? tex1Dfetch<float>(d.texture, i) : d.in[i];
  if (t < kTaps) tile[kThreads + t] = d.in[i + kThreads];
  if (twist == NamedBarrier)
    asm volatile("bar.sync 1, 256;" ::: "memory");
  else if (twist == Mbarrier)
    barrier.arrive_and_wait();
  else
    __syncthreads();

  float sum = tile[t];
  for (int k = 1; k < kTaps; ++k) sum += tile[t + k];
  if (twist == VirtualCall) {
    const Scale same;
    const Doubled doubled;
    sum = (d.words[0] == 0 ? &same : &doubled)->of(sum);
  }
  if (twist == Recursion) sum += depthOf(d.words[0]);
  d.out[i] = sum;

  if (twist == SameValue && sum > 0) d.words[0] = 1;
  if (twist == UnsetPadding && t < 32) spare[t] = spare[kThreads - 1 - t];
  if (twist == Printf && i == 0) printf("\n");
  if (twist == Clock && t == 0) d.words[block] = int(clock64());
  if (twist == BlockAtomic && t < 32) atomicAdd_block(&d.words[block], 1);
  if (twist == HalfWarp && t < 16) {
    spare[t] = sum;
    __syncwarp(0xffff);
    if (t == 0) d.partial[block] = spare[15];
  }
  if (twist == LastBlockSums && t == 0) {
    d.partial[block] = sum;
    __threadfence();
    if (atomicAdd(&d.words[0], 1) == kBlocks - 1) {
      __threadfence();
      for (int other = 1; other < kBlocks; ++other) d.partial[0] += d.partial[other];
    }
  }
  if (twist == Chained && t == 0) {
    const int mine = atomicAdd(&d.words[0], 1);
    while (mine > 0 && atomicAdd(&d.words[mine], 0) == 0) {
    }
    __threadfence();
    d.partial[mine] = (mine > 0 ? d.partial[mine - 1] : 0) + 1;
    __threadfence();
    atomicExch(&d.words[mine + 1], 1);
  }
  if ((twist == RaceInEveryBlock || ((twist == RaceInOneBlock || d.races) && block == kBlocks / 2)) && t == 0)
    tile[40] += 0;
  if (twist == RacingSum && t == 0) d.partial[0] += sum;
  if (twist == UnsetInEveryBlock && t == 0) d.partial[block] = spare[0] + sum;
  if (twist == OverrunInLastBlock && i == kItems - 1) spare[0] = d.out[i + 1], d.partial[0] = spare[0] == 1;
}

// What comes on top of the twist: "thread" for an idle host thread, or "race".
std::string beside;

template <Twist twist>
Result run() {
  std::vector<float> values(kItems);
  float* in = upload(noise<float>(kItems + kThreads, 100));
  Data d{in, upload(values), upload(std::vector<float>(kBlocks)), upload(std::vector<int>(kBlocks + 1))};
  d.races = beside == "race";
  if (beside == "thread") std::thread([] { std::this_thread::sleep_for(std::chrono::hours(1)); }).detach();
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {in, cudaCreateChannelDesc<float>(), kItems * sizeof(float)};
  const cudaTextureDesc sampling{};
  cudaCreateTextureObject(&d.texture, &resource, &sampling, nullptr);
  const double seconds = timed([&] { smooth<twist><<<kBlocks, kThreads>>>(d), cudaDeviceSynchronize(); });
  cudaMemcpy(values.data(), d.out, kItems * sizeof(float), cudaMemcpyDeviceToHost);
  return {checksum(values), seconds};
}

#define TWIST(name) {#name, run<name>}
int main(int argc, char** argv) {
  if (argc > 2) beside = argv[2];
  return runNamed(argc > 1 ? argv[1] : "",
                  {TWIST(Plain), TWIST(SameValue), TWIST(UnsetPadding), TWIST(LastBlockSums), TWIST(Chained),
                   TWIST(VirtualCall), TWIST(Recursion), TWIST(Printf), TWIST(Texture), TWIST(HalfWarp), TWIST(Clock),
                   TWIST(BlockAtomic), TWIST(NamedBarrier), TWIST(Mbarrier), TWIST(RaceInOneBlock),
                   TWIST(RaceInEveryBlock), TWIST(RacingSum), TWIST(UnsetInEveryBlock), TWIST(OverrunInLastBlock)});
}
