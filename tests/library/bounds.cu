// Bounds follow where a pointer came from. Each kernel is right if it is given 0.
#include <cuda_pipeline.h>
#include <heddle/annotate.h>

#include "verdicts.h"

namespace {

using Kernel = void (*)(int*, int);

struct Pair {
  int a[8], b[8];
};
struct Cube {
  int before, cells[2][2][4];
};
struct Open {
  int count, items[1];
};
template <class T, int N>
struct Array {
  __device__ T& operator[](int index) { return items[index]; }
  T items[N];
};

__device__ Pair globalPair;
__device__ int firstTable[4], secondTable[4];
__constant__ int weights[2][4];

__global__ void memberInGlobal(int* words, int more) { reinterpret_cast<Pair*>(words)[1].a[7 + more] = 1; }
__global__ void memberOfVariable(int* words, int more) { words[0] = globalPair.a[7 + more]; }
__global__ void beforeMember(int* words, int more) { words[0] = globalPair.b[-more]; }
__global__ void rowOfConstant(int* words, int more) { words[0] = weights[words[1]][3 + more]; }
__global__ void constantIndex(int* words, int more) {
  __shared__ Pair pair;
  pair = {};
  words[0] = more != 0 ? pair.a[8] : pair.a[7];
}
__global__ void memberOfLocal(int* words, int more) {
  Pair pair{};
  words[0] = pair.a[7 + more];
}
__global__ void throughOperator(int* words, int more) {
  Array<Array<int, 2>, 2> square{};
  words[0] = more != 0 ? square[0][2] : square[0][1];
}
__global__ void throughAtomic(int* words, int more) { atomicAdd(&reinterpret_cast<Pair*>(words)->a[7 + more], 1); }
__global__ void throughReference(int* words, int more) {
  auto& row = reinterpret_cast<Pair*>(words)->a;
  row[7 + more] = 1;
}
__global__ void throughAsyncCopy(int* words, int more) {
  __shared__ Pair pair;
  __pipeline_memcpy_async(&pair.a[7 + more], words, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
}
__global__ void flatPastItsMember(int* words, int more) { reinterpret_cast<Cube*>(words)->cells[0][0][15 + more] = 1; }
__global__ void flatPastItsPlane(int* words, int more) {
  reinterpret_cast<Cube*>(words)->cells[words[100]][0][7 + more] = 1;
}

TEST(Index, IsHeldToItsOwnArray) {
  for (const Kernel kernel :
       {memberInGlobal, memberOfVariable, beforeMember, rowOfConstant, constantIndex, memberOfLocal, throughOperator,
        throughAtomic, throughReference, throughAsyncCopy, flatPastItsMember, flatPastItsPlane}) {
    EXPECT_EQ(verdictOfBothEngines(kernel, 1), "out-of-bounds") << nameOf(kernel);
    EXPECT_EQ(verdictOfBothEngines(kernel, 0), "") << nameOf(kernel);
  }
}

__global__ void idioms(int* words, int index) {
  __shared__ Cube cube;
  cube = {};
  auto* pair = reinterpret_cast<Pair*>(words);
  int* first = pair->a;
  const int* end = &pair->a[index - 1];
  reinterpret_cast<Open*>(words)->items[index] = cube.cells[0][0][index] + cube.cells[1][0][index - 2];
  first[index] = (&pair->a[0])[index] + end[-1] + *(pair->a + index) + reinterpret_cast<int*>(&cube)[index];
}

TEST(Index, MaySpanWhatItsPointerWasTakenFrom) { EXPECT_EQ(verdictOfBothEngines(idioms, 9), ""); }

struct Tables {
  const int* near;
  const int* const* far;
};
__global__ void fromParameter(Tables tables, const int*, long index, int* out) { *out = tables.near[index]; }
__global__ void fromMemory(Tables tables, const int*, long index, int* out) { *out = tables.far[0][index]; }
__global__ void fromEither(Tables tables, const int* other, long index, int* out) {
  *out = (*out == 0 ? tables.near : other)[index];
}
__global__ void byWalking(Tables tables, const int*, long index, int* out) {
  const int* at = tables.near;
  for (int i = 0; i < 2; ++i, at += index) *out = *at;
}

TEST(Access, BelongsToTheBufferOfItsPointer) {
  for (const auto kernel : {fromParameter, fromMemory, fromEither, byWalking}) {
    for (const heddle::Engine engine : kEngines) {
      const auto report = heddle::run({.engine = engine}, [&] {
        const heddle::Buffer<int> own(16, 0), other(64, 0), out(1, 0);
        const heddle::Buffer<const int*> list{own.get()};
        kernel<<<1, 1>>>({own.get(), list.get()}, other.get(), 15, out.get());
        kernel<<<1, 1>>>({own.get(), list.get()}, other.get(), other.get() - own.get(), out.get());
      });
      ASSERT_EQ(verdictOf(report), "out-of-bounds") << nameOf(kernel);
      EXPECT_EQ(report.findings[0].count, 1U);
      EXPECT_THAT(report.findings[0].message, testing::HasSubstr("allocation of 64 bytes, past its end"));
    }
  }
}

__global__ void measure(int* words, int) { words[1] = static_cast<int>(secondTable - firstTable); }
__global__ void intoNextVariable(int* words, int more) { words[0] = firstTable[more * words[1]]; }
__global__ void intoNextShared(int* words, int more) {
  __shared__ int even[4], odd[4];
  even[0] = odd[0] = 1;
  *static_cast<volatile int*>(words) = static_cast<int>(odd - even);
  words[1] = (words[2] == 0 ? even : odd)[more * words[0]];
}

TEST(Access, BelongsToTheVariableOfItsPointer) {
  for (const Kernel kernel : {intoNextVariable, intoNextShared}) {
    for (const int more : {0, 1}) {
      const auto body = [&] {
        const heddle::Buffer<int> words(4, 0);
        measure<<<1, 1>>>(words.get(), 0);
        kernel<<<1, 1>>>(words.get(), more);
      };
      EXPECT_EQ(verdictOfBothEngines(body), more != 0 ? "out-of-bounds" : "") << nameOf(kernel);
    }
  }
}

__global__ void store(int* base, long index) { base[index] = 1; }

TEST(Access, MayComeBackFromWhereTheHostHasMovedItsPointer) {
  EXPECT_EQ(verdictOfBothEngines([] {
              const heddle::Buffer<int> upper(64, 0), lower(64, 0);
              const volatile long firstRow = lower.get() - upper.get();
              store<<<1, 1>>>(lower.get() - firstRow, firstRow + 3);
            }),
            "");
}

TEST(Access, BelongsToThePieceOfItsPointer) {
  const auto with = [](long from, long index) {
    return verdictOfBothEngines([=] {
      const heddle::Buffer<int> pool(64, 0);
      heddle::mark_pool(pool.get(), 256);
      heddle::mark_allocated(pool.get(), 64);
      heddle::mark_allocated(pool.get() + 16, 64);
      store<<<1, 1>>>(pool.get() + from, index);
    });
  };
  EXPECT_EQ(with(0, 16), "out-of-bounds");
  EXPECT_EQ(with(20, -5), "out-of-bounds");
  EXPECT_EQ(with(0, 15), "");
  EXPECT_EQ(with(16, -1), "");  // the end of the first piece
}

// Given 4, each of these has an offset of 2^32.
constexpr unsigned kQuarter = 1U << 30;
__global__ void byProduct(int* words, int row) { words[row * (kQuarter + words[9])] = 1; }
__global__ void bySignedProduct(int* words, int row) { words[row * (1 << 30) + 1] = 1; }
__global__ void byShift(int* words, int row) { words[static_cast<unsigned>(row) << 30] = 1; }
__global__ void castTooLate(int* words, int row) { words[static_cast<size_t>(row * kQuarter) + threadIdx.x] = 1; }
__global__ void intoPointer(int* words, int row) {
  words += row * kQuarter;
  for (int i = 0; i < 2; ++i) *words++ = 1;
}
__global__ void bySummingUp(int* words, int row) {
  unsigned offset = 0;
  for (int i = 0; i < row; ++i) offset += kQuarter;
  words[offset] = 1;
}
__global__ void asFirstOfLoop(int* words, int row) {
  for (unsigned i = row * kQuarter; i < row * kQuarter + 2; ++i) words[i] = 1;
}
__global__ void inOneArm(int* words, int row) {
  const unsigned first = row * kQuarter;
  words[words[9] == 0 ? first + 1 : 2] = 1;
}
__global__ void inArmThatLoads(int* words, int row) { words[words[9] == 0 ? row * kQuarter + words[8] : 2] = 1; }

TEST(Offset, MayNotOverflow) {
  for (const Kernel kernel : {byProduct, bySignedProduct, byShift, castTooLate, intoPointer, bySummingUp, asFirstOfLoop,
                              inOneArm, inArmThatLoads}) {
    EXPECT_EQ(verdictOfBothEngines(kernel, 4), "out-of-bounds") << nameOf(kernel);
    EXPECT_EQ(verdictOfBothEngines(kernel, 0), "") << nameOf(kernel);
  }
}

__global__ void wrapsHarmlessly(int* words, int row) {
  const unsigned big = row * kQuarter, hash = (row + 1) * 1000000000U + 12345, count = words[0] + 7;
  const unsigned head = 0x7ffffffeU + words[0], tail = head + 3, down = words[0] - 1;
  words[(big + 5) & 63] = words[hash >> 26] + words[hash % count] + words[hash - hash / count * count];
  words[words[20] != 0 ? big + 1 : 1] = words[words[20] != 0 ? big + 1 : 2];
  words[big + 2 - row * kQuarter] = words[(tail - head) * 2 + 1] + words[8 + down * 3];
  if (row < 4) words[big] = 1;
}

TEST(Offset, MayWrapOnPurpose) { EXPECT_EQ(verdictOfBothEngines(wrapsHarmlessly, 4), ""); }

TEST(ReadOnlyMemory, IsNotWritten) {
  const auto with = [](const std::function<void(int*)>& use) {
    return verdictOfBothEngines([&] {
      std::vector<int> host(64);
      cudaHostRegister(host.data(), 256, cudaHostRegisterReadOnly);
      use(host.data());
      cudaDeviceSynchronize();
      cudaHostUnregister(host.data());
    });
  };
  // An H200 gives these errors.
  EXPECT_EQ(with([](int* host) {
              store<<<1, 1>>>(host, 0);
              EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
            }),
            "invalid-pointer");
  EXPECT_EQ(with([](int* host) { EXPECT_EQ(cudaMemset(host, 0, 4), cudaErrorInvalidValue); }), "invalid-pointer");
  EXPECT_EQ(with([](int* host) { cudaMemcpy(heddle::Buffer<int>(1).get(), host, 4, cudaMemcpyDefault); }), "");
}

}  // namespace
