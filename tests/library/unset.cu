// Unset values travel in silence, and are an error where they decide something. Each kernel sets its value only if it
// is given 1.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "verdicts.h"

namespace {

#define WITH_UNSET(name, ...)                \
  __global__ void name(int* out, int sets) { \
    int value;                               \
    if (sets) value = 3;                     \
    __VA_ARGS__;                             \
  }

struct Pair {
  int first;
  short second;
};

__device__ int twice(int value, int depth) { return depth == 0 ? 2 * value : twice(value, depth - 1); }
__device__ Pair pairOf(int value, int depth) { return depth == 0 ? Pair{1, short(value)} : pairOf(value, depth - 1); }
__device__ int at(const int* values, int depth) { return depth == 0 ? values[1] : at(values, depth - 1); }

WITH_UNSET(branches, if (value > 1) out[0] = 1)
WITH_UNSET(loops, for (int i = 0; i < value; ++i) out[i] = 1)
WITH_UNSET(
    switches, switch (value) {
      case 1: out[1] = 1; break;
      case 2: out[2] = 1;
    })
WITH_UNSET(indexes, out[value] = 1)
WITH_UNSET(addsAtomically, atomicAdd(out, value))
WITH_UNSET(computes, out[0] = value + 1)
WITH_UNSET(masks, out[0] = value & 1)
WITH_UNSET(chooses, out[0] = value > 2 ? 5 + sets : 7)
WITH_UNSET(prints, printf("%d", value))
WITH_UNSET(divides, out[0] = 6 / value)
WITH_UNSET(timesZeroFloat, out[0] = 0.0f * value)
WITH_UNSET(throughShuffle, out[0] = __shfl_sync(1, value, 0) + 1)
WITH_UNSET(throughWideShuffle, out[0] = __shfl_sync(1, double(value), 0))
WITH_UNSET(throughVote, out[0] = __ballot_sync(1, value))
WITH_UNSET(throughCall, out[0] = twice(value, 1 + sets))
WITH_UNSET(throughStruct, out[0] = pairOf(value, 1 + sets).second + 1)
WITH_UNSET(throughArray, int values[4] = {}; values[sets] = value; out[0] = values[sets] + 1)
WITH_UNSET(throughLentArray, int values[2] = {0, value}; out[0] = at(values, 1 + sets) + 1)
WITH_UNSET(throughShared, __shared__ int slot; slot = value + 1; __syncthreads(); out[0] = slot)
WITH_UNSET(throughGlobal, out[1] = value; out[0] = out[1] + 1)
WITH_UNSET(throughHalf, out[0] = __half2float(__hadd(__int2half_rn(value), __float2half(1))))
WITH_UNSET(throughAsyncCopy, __shared__ int slot; out[1] = value; __pipeline_memcpy_async(&slot, out + 1, 4);
           __pipeline_commit(); __pipeline_wait_prior(0); out[0] = slot + 1)
WITH_UNSET(inPtx, asm("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p mov.s32 %0, 1; }" : "=r"(value) : "r"(sets));
           out[0] = value + 1)

__global__ void eachPass(int* out, int sets) {
  for (int i = 0; i < 2; ++i) {
    int value;
    if (i == 0 || sets) value = 1;
    out[i] = value + 1;
  }
}

TEST(Unset, IsAnErrorWhereItDecides) {
  int index = 0;
  for (
      const auto kernel :
      {branches,         loops,         switches,     indexes,          addsAtomically, computes,           masks,
       chooses,          prints,        divides,      timesZeroFloat,   throughShuffle, throughWideShuffle, throughVote,
       throughCall,      throughStruct, throughArray, throughLentArray, throughShared,  throughGlobal,      throughHalf,
       throughAsyncCopy, inPtx,         eachPass}) {
    SCOPED_TRACE(index++);
    EXPECT_EQ(verdictOn(kernel, 0), "uninitialized-read");
    EXPECT_EQ(verdictOn(kernel, 1), "");
  }
}

struct Bits {
  unsigned low : 3, high : 5;
};

WITH_UNSET(copies, out[0] = value)
WITH_UNSET(dropsResult, const int sum = value > 0 ? value + 1 : 0; if (sets) out[0] = sum)
WITH_UNSET(timesZeroInteger, out[0] = value * out[1])
WITH_UNSET(masksAway, out[0] = (value & 0xff00 | 7) & 0xff)
WITH_UNSET(usesOtherField, out[0] = pairOf(value, 1 + sets).first + 1)
WITH_UNSET(setsBitField, Bits bits; bits.low = sets; out[0] = bits.low + 1)
WITH_UNSET(setsBitFieldInMemory, out[1] = value; Bits& bits = *(Bits*)&out[1]; bits.low = sets; out[0] = bits.low + 1)

TEST(Unset, TravelsInSilence) {
  int index = 0;
  for (const auto kernel :
       {copies, dropsResult, timesZeroInteger, masksAway, usesOtherField, setsBitField, setsBitFieldInMemory})
    EXPECT_EQ(verdictOn(kernel, 0), "") << index++;
}

struct Byte {
  unsigned char low : 3, high : 5;
};

__global__ void setsLow(Byte* bytes) { bytes[threadIdx.x].low = 1; }
__global__ void storesLow(Byte* bytes) {
  Byte own;
  own.low = 1;
  bytes[threadIdx.x] = own;
}
__global__ void setsLowInShared(Byte* bytes) {
  __shared__ Byte tile[32];
  tile[threadIdx.x].low = 1;
  __syncthreads();
  bytes[threadIdx.x] = tile[31 - threadIdx.x];
}
__noinline__ __device__ void setLow(Byte* byte, int depth) {
  depth == 0 ? void(byte->low = 1) : setLow(byte, depth - 1);
}
__global__ void setsLowInLent(Byte* bytes) {
  Byte own;
  setLow(&own, blockIdx.x);
  bytes[threadIdx.x] = own;
}
__global__ void shiftsBytes(Byte* to, const Byte* from) { to[threadIdx.x] = from[(threadIdx.x + 1) % 32]; }
__global__ void usesField(int* out, const Byte* bytes, bool isHigh) {
  out[threadIdx.x] = 1 + (isHigh ? bytes[threadIdx.x].high : bytes[threadIdx.x].low);
}

TEST(Unset, IsFollowedBitByBitThroughMemory) {
  for (const auto kernel : {setsLow, storesLow, setsLowInShared, setsLowInLent}) {
    for (const bool isHigh : {false, true}) {
      const auto body = [=] {
        const heddle::Buffer<Byte> first(32), second(32), third(33);
        const heddle::Buffer<int> out(32);
        kernel<<<1, 32>>>(first.get());
        shiftsBytes<<<1, 32>>>(second.get(), first.get());
        cudaMemcpy(third.get() + 1, second.get(), 32, cudaMemcpyDeviceToDevice);
        usesField<<<1, 32>>>(out.get(), third.get() + 1, isHigh);
        EXPECT_EQ(second.read()[5].low, 1);
      };
      EXPECT_EQ(verdictOfBothEngines(body), isHigh ? "uninitialized-read" : "") << nameOf(kernel);
    }
  }
}

struct Settings {
  int mode;
  int scale;
  int table[4];
};

__global__ void choosesScale(int* out, Settings given) { out[0] = (given.mode != 0 ? given.scale * 2 : out[1]) + 1; }
__global__ void sharesScale(int* out, Settings given) {
  __shared__ int slots[2];
  slots[0] = given.mode;
  slots[1] = given.scale;
  __syncthreads();
  out[0] = slots[given.mode] + 1;
}
__global__ void passesScale(int* out, Settings given) { out[0] = given.mode != 0 ? twice(given.scale, out[1]) : 0; }
__global__ void indexesTable(int* out, Settings given) { out[0] = given.table[given.mode] + 1; }

TEST(UnsetParameter, IsFollowedThroughChoicesCallsAndMemory) {
  for (const auto kernel : {choosesScale, sharesScale, passesScale, indexesTable}) {
    for (const int mode : {0, 1}) {
      const auto body = [=] {
        const heddle::Buffer<int> out(2, 0);
        const std::unique_ptr<Settings> given(new Settings);
        given->mode = mode;
        given->table[0] = 1;
        kernel<<<1, 1>>>(out.get(), *given);
      };
      EXPECT_EQ(verdictOfBothEngines(body), mode != 0 ? "uninitialized-read" : "") << nameOf(kernel);
    }
  }
}

__global__ void multiply(int* out, int sets) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(a, __float2half(1));
  wmma::fill_fragment(b, __float2half(1));
  if (sets) wmma::fill_fragment(sum, 0.0F);
  wmma::mma_sync(sum, a, b, sum);
  wmma::store_matrix_sync(reinterpret_cast<float*>(out), sum, 16, wmma::mem_row_major);
}

__global__ void reduceTile(int* out, int sets) {
  namespace cg = cooperative_groups;
  int value;
  if (threadIdx.x != 40 || sets) value = 1;
  const int sum = cg::reduce(cg::tiled_partition<64>(cg::this_thread_block()), value, cg::plus<int>());
  if (threadIdx.x == 0) out[0] = sum;
}

TEST(Unset, CrossesWarpsAndTensorCores) {
  EXPECT_EQ(verdictOn(multiply, 0, 32), "uninitialized-read");
  EXPECT_EQ(verdictOn(multiply, 1, 32), "");
  EXPECT_EQ(verdictOn(reduceTile, 0, 64), "uninitialized-read");
  EXPECT_EQ(verdictOn(reduceTile, 1, 64), "");
}

// Lanes 0 to 15 have all their partners, and the others take from lanes that are not there.
__global__ void largest(int* out, int lane) {
  int best = threadIdx.x;
  const int other = __shfl_down_sync(0xffffff, best, 8);
  if (other > best) best = other;
  if (threadIdx.x == lane) out[0] = best;
}

TEST(AbsentLanes, MatterOnlyInTheResultsThatAreKept) {
  EXPECT_EQ(verdictOn(largest, 15, 24), "");
  EXPECT_EQ(verdictOn(largest, 16, 24), "warp-mask");
}

__global__ void fillPairs(Pair* pairs, int count) {
  Pair pair;
  pair.first = pair.second = 1;
  if (threadIdx.x < count) pairs[threadIdx.x] = pair;
}

TEST(UnwrittenOutput, IsAnErrorOnlyWhereTheHostUsesIt) {
  const auto copyBack = [](int count, int used) {
    return verdictOn([=] {
      const heddle::Buffer<Pair> pairs(4);
      fillPairs<<<1, 4>>>(pairs.get(), count);
      EXPECT_EQ(pairs.read()[used].first == 1, used < count);
    });
  };
  EXPECT_EQ(copyBack(4, 3), "");
  EXPECT_EQ(copyBack(3, 2), "");
  EXPECT_EQ(copyBack(3, 3), "uninitialized-read");
  EXPECT_EQ(verdictOn([] {
              void* rows = nullptr;
              size_t pitch = 0;
              cudaMallocPitch(&rows, &pitch, 10, 2);
              cudaMemset2D(rows, pitch, 1, 10, 2);
              std::vector<char> all(2 * pitch);
              cudaMemcpy(all.data(), rows, all.size(), cudaMemcpyDeviceToHost);
            }),
            "");
}

}  // namespace
