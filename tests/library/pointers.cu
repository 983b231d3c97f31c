// Local, constant and shared memory have owners and lifetimes, and flags have rules. Each kernel is right if it is
// given 1.
#include "verdicts.h"

namespace {

__constant__ int table[4];
__device__ int* lent;

__device__ const int* addressOfParameter(int value) { return &value; }
__device__ const int* deepLocal(int depth) {
  int own[2] = {depth, depth};
  return depth == 0 ? own : deepLocal(depth - 1);
}

__global__ void pastLocal(int* out, int right) {
  int values[2] = {1, 2};
  const int last = 2;
  out[0] = right ? values[1] : values[last];
}

__global__ void copyPastLocal(int* out, int right) {
  int values[2];
  right ? memcpy(values, out, 8) : memcpy(values, out, 12);
}

__global__ void pastLocalInLambda(int* out, int right) {
  float4 values{};
  const auto at = [&](int index) { return (&values.x)[index]; };
  out[0] = right ? at(3) : at(4);
}

TEST(Locals, HaveExactBoundsWhateverTheIndex) {
  for (const auto kernel : {pastLocal, copyPastLocal, pastLocalInLambda}) {
    EXPECT_EQ(verdictOn(kernel, 0), "out-of-bounds");
    EXPECT_EQ(verdictOn(kernel, 1), "");
  }
}

__global__ void outlivesBlock(int* out, int right) {
  const int* chosen = out;
  if (!right) {
    const int inner = out[1];
    chosen = &inner;
  }
  out[2] = *chosen;
}

__global__ void outlivesInlinedCall(int* out, int right) { out[0] = right ? 0 : *addressOfParameter(out[1]); }
__global__ void outlivesCall(int* out, int right) { out[0] = right ? 0 : *deepLocal(out[1] + 2); }

// Each reads what the same variable held in its last life.
__noinline__ __device__ int remembers(const int** last, int depth, int right) {
  const int own = depth;
  const int* earlier = *last;
  *last = &own;
  return depth > 0 ? remembers(last, depth - 1, right) : earlier != nullptr && !right ? *earlier : own;
}
__global__ void outlivesEarlierCall(int* out, int right) {
  const int* last = nullptr;
  for (int i = 0; i < 2 + out[1]; ++i) out[0] += remembers(&last, out[1], right);
}
__global__ void outlivesEarlierPass(int* out, int right) {
  const int* last = out;
  for (int i = 0; i < 3 + out[1]; ++i) {
    int own[2];
    own[0] = own[1] = i;
    out[2] += *(right ? own + out[1] : last);
    last = own;
  }
}

TEST(Locals, AreNewInEachCallAndEachPass) {
  for (const auto kernel : {outlivesEarlierCall, outlivesEarlierPass}) {
    EXPECT_EQ(verdictOfBothEngines(kernel, 0), "use-after-free") << nameOf(kernel);
    EXPECT_EQ(verdictOfBothEngines(kernel, 1), "") << nameOf(kernel);
  }
}

TEST(Locals, EndWithTheirScope) {
  for (const auto kernel : {outlivesBlock, outlivesInlinedCall, outlivesCall}) {
    EXPECT_EQ(verdictOn(kernel, 0), "use-after-free");
    EXPECT_EQ(verdictOn(kernel, 1), "");
  }
}

__global__ void storesThrough(int* out, int right) { *(right ? out : table) = 1; }
__global__ void addsThrough(int* out, int right) { atomicAdd(right ? out : table, 1); }

__global__ void storesToOwnStatic(int* out, int right) {
  static __constant__ int own = 3;
  *(right ? out : &own) = 1;
}

TEST(ConstantMemory, IsNotWrittenThroughAPointer) {
  for (const auto kernel : {storesThrough, addsThrough, storesToOwnStatic}) {
    EXPECT_EQ(verdictOn(kernel, 0), "invalid-pointer");
    EXPECT_EQ(verdictOn(kernel, 1), "");
  }
}

__global__ void lendsShared(int* out, int right) {
  __shared__ int own;
  own = 1;
  int* earlier =
      reinterpret_cast<int*>(atomicExch(reinterpret_cast<unsigned long long*>(&lent), reinterpret_cast<size_t>(&own)));
  if (earlier != nullptr && !right) out[0] = *earlier;
}

TEST(SharedMemory, IsOneBlocksForAsLongAsItRuns) {
  EXPECT_EQ(verdictOn(lendsShared, 1, 1, 2), "");
  EXPECT_EQ(verdictOn(lendsShared, 0, 1, 2), "invalid-pointer");
  EXPECT_EQ(verdictOn([] {
              const heddle::Buffer<int> out(1);
              for (int i = 0; i < 2; ++i) lendsShared<<<1, 1>>>(out.get(), 0);
            }),
            "use-after-free");
}

__global__ void loadsThenStores(int* out, int right) { out[right] = __ldg(out) + 1; }

__global__ void loadsByPtx(int* out, int right) {
  out[right] = 1;
  __syncthreads();
  int value = 0;
  asm("ld.global.nc.s32 %0, [%1];" : "=r"(value) : "l"(out));
  out[2] = value;
}

__global__ void loadsVector(int* out, int right) {
  out[right ? 4 : 3] = 1;
  out[5] = __ldg(reinterpret_cast<const int4*>(out)).w;
}

TEST(ReadOnlyLoads, RaceWithAnyStoreOfTheirLaunch) {
  for (const auto kernel : {loadsThenStores, loadsByPtx, loadsVector}) {
    EXPECT_EQ(verdictOn(kernel, 0), "data-race");
    EXPECT_EQ(verdictOn(kernel, 1), "");
  }
}

__global__ void loadsLocalAsGlobal(int* out, int right) {
  const int own = out[1];
  out[0] = right ? __ldg(out + 1) : __ldg(&own);
}

__global__ void loadsLocalAsGlobalByPtx(int* out, int right) {
  const int own[2] = {1, 2};
  if (!right) asm("ld.global.b32 %0, [%1];" : "=r"(out[0]) : "l"(own + threadIdx.x));
}

struct Pair {
  int words[2];
};
__global__ void loadsParameterAsGlobal(int* out, const __grid_constant__ Pair pair) { out[0] = __ldg(pair.words + 1); }

TEST(InstructionsForGlobalMemory, ReachNoLocal) {
  for (const auto kernel : {loadsLocalAsGlobal, loadsLocalAsGlobalByPtx}) {
    EXPECT_EQ(verdictOn(kernel, 0), "invalid-pointer");
    EXPECT_EQ(verdictOn(kernel, 1), "");
  }
  EXPECT_EQ(verdictOn([] { loadsParameterAsGlobal<<<1, 1>>>(heddle::Buffer<int>(1).get(), {}); }), "");
}

// Each block waits for its turn, unless it jumps the queue.
__global__ void takeTurns(int* out, int right) {
  volatile int* turn = out;
  while ((right || blockIdx.x == 2) && *turn < blockIdx.x && *turn != 1 + right * 9) {
  }
  if (right || blockIdx.x != 2) *turn = blockIdx.x + 1;
}

TEST(PolledWords, MayBeStoredToByThoseWhoHaveSeenTheLastStore) {
  EXPECT_EQ(verdictOn(takeTurns, 1, 1, 3), "");
  EXPECT_EQ(verdictOn(takeTurns, 0, 1, 3), "data-race");
}

__global__ void handOver(int* out, int fences) {
  if (blockIdx.x == 0) {
    out[1] = 7;
    if (fences) __threadfence_system();
    atomicExch(out, 1);
    return;
  }
  while (atomicAdd(out, 0) == 0) {
  }
  __threadfence_system();
  out[2] = out[1];
}

TEST(RegisteredMemory, CarriesFlagsAsAnyOtherDoes) {
  const auto inRegistered = [](int fences) {
    return verdictOn([=] {
      std::vector<int> words(1024);
      cudaHostRegister(words.data(), 4096, 0);
      handOver<<<2, 1>>>(words.data(), fences);
      cudaHostUnregister(words.data());
    });
  };
  EXPECT_EQ(inRegistered(1), "");
  EXPECT_EQ(inRegistered(0), "data-race");
}

}  // namespace
