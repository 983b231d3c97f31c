// A finding is an error if a GPU may go wrong, and a warning where heddle cannot tell.
#include "verdicts.h"

namespace {

using Kernel = void (*)(int*, int);

// These run in 2 blocks of 32 threads, on words that are all zero. Inputs begin at word 512.
__device__ int indexInGrid() { return blockIdx.x * blockDim.x + threadIdx.x; }
__global__ void forgetsBlock(int* words, int) { words[threadIdx.x] = words[512 + indexInGrid()] + 1; }
__global__ void forgetsThread(int* words, int) { words[blockIdx.x] = words[512 + indexInGrid()] * 2; }
__global__ void scatter(int* out, const int* index, const int* in) { out[index[indexInGrid()]] = in[indexInGrid()]; }
__global__ void forgetsAtomic(int* words, int) {
  __shared__ int parts[32];
  parts[threadIdx.x] = words[512 + indexInGrid()];
  __syncthreads();
  if (threadIdx.x == 0) words[0] = parts[0] + parts[1];
}
__global__ void readsFirst(int* words, int) {
  if (indexInGrid() == 0) words[0] = words[0] | 1;
  if (indexInGrid() == 32) words[0] = 1;
}

TEST(EqualStores, AreAnErrorIfOnlyTheInputMakesThemEqual) {
  for (const Kernel kernel : {forgetsBlock, forgetsThread, forgetsAtomic, readsFirst})
    EXPECT_EQ(verdictOfBothEngines(kernel, 0, 32, 2), "data-race") << nameOf(kernel);
  const auto body = [] {
    const heddle::Buffer<int> out(1, 0), indices(64, 0), in(64, 5);
    scatter<<<2, 32>>>(out.get(), indices.get(), in.get());
  };
  EXPECT_EQ(verdictOfBothEngines(body), "data-race");
}

__global__ void constant(int* words, int) { words[0] = 1; }
__global__ void uniform(int* words, int number) { words[0] = words[512] + number; }
__global__ void sameElement(int* words, int) { words[indexInGrid() % 16] = words[512 + indexInGrid() % 16]; }
__global__ void clamped(int* words, int) { words[min(indexInGrid(), 9)] = words[512 + min(indexInGrid(), 9)]; }
__global__ void overlappingTiles(int* words, int) {
  words[blockIdx.x * 30 + threadIdx.x] = words[512 + blockIdx.x * 30 + threadIdx.x];
}
__global__ void collective(int* words, int) {
  const int own = words[512 + indexInGrid()];
  words[blockIdx.x] = __reduce_add_sync(~0U, own);
}
__global__ void found(int* words, int key) {
  if (words[512 + indexInGrid()] == key) words[0] = words[512 + indexInGrid()];
}
__global__ void byKey(int* words, int) { words[words[512 + indexInGrid()]] = 3 * words[512 + indexInGrid()]; }

TEST(EqualStores, AreAWarningIfTheyAreEqualByConstruction) {
  for (const Kernel kernel : {constant, uniform, sameElement, clamped, overlappingTiles, collective, found, byKey})
    EXPECT_EQ(verdictOfBothEngines(kernel, 0, 32, 2), "data-race?") << nameOf(kernel);
}

// Block 0 loads a word, and then, with no acquire, word 0 that block 1 has released.
enum Between : unsigned char { kNothing, kFence };
template <Between Then>
__global__ void handsOver(int* words, int loadedFirst) {
  int* ready = words + 64;
  int* done = words + 128;
  if (blockIdx.x == 0) {
    words[200] = words[loadedFirst];
    if (Then == kFence) __threadfence();
    __nv_atomic_store_n(ready, 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
    while (__nv_atomic_load_n(done, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE) == 0) {
    }
    words[201] = words[0];
  } else {
    while (__nv_atomic_load_n(ready, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE) == 0) {
    }
    words[0] = 7;
    __nv_atomic_store_n(done, 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
  }
}

// Of 100 runs on an H200, the second load gave the old value in all for the first two, and in none for the rest.
TEST(MissingAcquire, IsAnErrorIfTheReaderMayHaveAnOldCopy) {
  EXPECT_EQ(verdictOfBothEngines(handsOver<kNothing>, 0, 1, 2), "data-race");
  EXPECT_EQ(verdictOfBothEngines(handsOver<kNothing>, 7, 1, 2), "data-race");
  EXPECT_EQ(verdictOfBothEngines(handsOver<kNothing>, 8, 1, 2), "data-race?");
  EXPECT_EQ(verdictOfBothEngines(handsOver<kFence>, 0, 1, 2), "data-race?");
}

// Block 0 loads a word and ends. Block 1 then releases word 0, which block 2 loads with no acquire.
template <Between Then>
__global__ void hasNeighbour(int* words, int loadedFirst) {
  const int block = static_cast<int>(blockIdx.x);
  while (__nv_atomic_load_n(words + 64, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE) != block) {
  }
  if (block == 1) words[0] = 7;
  if (block != 1) words[200 + 8 * block] = words[block == 0 ? loadedFirst : 0];
  if (block == 0 && Then == kFence) __threadfence();
  __nv_atomic_store_n(words + 64, block + 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
}

// On an H100, 52,600 of 52,800 such loads gave the old value.
TEST(MissingAcquire, IsAnErrorIfAnotherBlockMayHaveLeftAnOldCopy) {
  EXPECT_EQ(verdictOfBothEngines(hasNeighbour<kNothing>, 7, 1, 3), "data-race");
  EXPECT_EQ(verdictOfBothEngines(hasNeighbour<kNothing>, 8, 1, 3), "data-race?");
  EXPECT_EQ(verdictOfBothEngines(hasNeighbour<kFence>, 7, 1, 3), "data-race?");
}

__global__ void readsLast(int* out, const int* words, int count) { out[0] = words[count - 1]; }

// On an H100, a kernel overtook 100 of 100 copies of 1 MiB, and none of 64 KiB.
TEST(PageableCopy, ThatIsOvertakenIsAnErrorIfItIsLarge) {
  for (const int count : {1 << 14, 1 << 18}) {
    const auto body = [=] {
      const heddle::Buffer<int> out(1), words(count);
      cudaStream_t stream = nullptr;
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      cudaMemcpy(words.get(), std::vector<int>(count).data(), count * sizeof(int), cudaMemcpyHostToDevice);
      readsLast<<<1, 1, 0, stream>>>(out.get(), words.get(), count);
    };
    EXPECT_EQ(verdictOfBothEngines(body), count > 1 << 14 ? "data-race" : "data-race?");
  }
}

__global__ void addsWord(unsigned* words) { atomicAdd(words + 1, 1); }
__global__ void addsLong(unsigned* words) { atomicAdd(reinterpret_cast<unsigned long long*>(words), 1); }

TEST(AtomicsOfTwoSizes, RaceAcrossLaunches) {
  const auto verdict = [](void (*first)(unsigned*), void (*second)(unsigned*), bool isOrdered) {
    return verdictOfBothEngines([=] {
      const heddle::Buffer<unsigned> words(2, 0);
      std::array<cudaStream_t, 2> streams{};
      for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
      first<<<1, 32, 0, streams[0]>>>(words.get());
      second<<<1, 32, 0, streams[isOrdered ? 0 : 1]>>>(words.get());
    });
  };
  EXPECT_EQ(verdict(addsWord, addsLong, false), "data-race");
  EXPECT_EQ(verdict(addsLong, addsWord, false), "data-race");
  EXPECT_EQ(verdict(addsWord, addsLong, true), "");
  EXPECT_EQ(verdict(addsLong, addsLong, false), "");
}

__global__ void dividesByZero(int* words, int isUsed) {
  const int quotient = 7 / words[0];
  if (isUsed != 0) words[1] = quotient;
}

TEST(DivisionByZero, IsAnErrorOnlyIfItsResultIsUsed) {
  EXPECT_EQ(verdictOfBothEngines(dividesByZero, 1), "division-by-zero");
  EXPECT_EQ(verdictOfBothEngines(dividesByZero, 0), "");
}

TEST(Leak, IsAFindingWhereASearchAsks) {
  const auto body = [] {
    const heddle::Buffer<int> freed(4);
    void* lost = nullptr;
    cudaMalloc(&lost, 4);
  };
  EXPECT_EQ(verdictOf(heddle::explore({.schedules = 2, .leaks = true}, body)), "leak");
  EXPECT_EQ(verdictOf(heddle::explore({.schedules = 2}, body)), "");
}

TEST(Gpu, IsChosenByATest) {
  int major = 0;
  heddle::run({.gpu = "a100"}, [&] { cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0); });
  EXPECT_EQ(major, 8);
  EXPECT_ANY_THROW(heddle::run({.gpu = "a1000"}, [] {}));
}

}  // namespace
