// Verdicts must survive the ways in which shadow memory is compacted.
#include <heddle/gtest.h>

#include "stress.h"

namespace {

using heddle::Finds;
using heddle::IsClean;
using heddle::Kind;

// Enough split words that the early ones are packed before the last block runs.
constexpr int kBytes = 1 << 20;

template <class T>
__global__ void bump(T* values, int alsoRead) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const bool last = i == gridDim.x * blockDim.x - 1;
  values[i] += last && alsoRead >= 0 ? values[alsoRead] : 1;
}

TEST(PackedBytes, StillNameTheirThread) {
  const auto bumpAll = [](int alsoRead) {
    return heddle::run([=] {
      const heddle::Buffer<char> bytes(kBytes, 0);
      bump<<<kBytes / 256, 256>>>(bytes.get(), alsoRead);
    });
  };
  EXPECT_THAT(bumpAll(-1), IsClean());
  const heddle::Report report = bumpAll(256 + 6);
  ASSERT_THAT(report, Finds(Kind::DataRace));
  EXPECT_EQ(report.findings.front().locations.front().thread, (std::array<unsigned, 3>{6, 0, 0}));
  EXPECT_EQ(report.findings.front().locations.front().block, (std::array<unsigned, 3>{1, 0, 0}));
}

struct Padded {
  short value;
  char flag;
};

__global__ void setFields(Padded* items) {
  items[blockIdx.x * blockDim.x + threadIdx.x].value = 1;
  items[blockIdx.x * blockDim.x + threadIdx.x].flag = 1;
}

__global__ void addByte(char* bytes, int from) { bytes[0] += bytes[from]; }

TEST(PackedBytes, RememberWhichAreUninitialised) {
  const auto afterSettingFields = [](int from) {
    return heddle::run([=] {
      const heddle::Buffer<Padded> items(kBytes / 4);
      setFields<<<kBytes / 1024, 256>>>(items.get());
      cudaDeviceSynchronize();
      addByte<<<1, 1>>>(reinterpret_cast<char*>(items.get()), from);
    });
  };
  EXPECT_THAT(afterSettingFields(402), IsClean());
  EXPECT_THAT(afterSettingFields(403), Finds(Kind::UninitializedRead));
}

TEST(RestartedTime, KeepsBoundsInitialisationAndRaces) {
  const Stressed stressed(heddle::kRestartTimes);
  const auto afterFilling = [](int threads, int alsoRead) {
    return heddle::run([=] {
      const heddle::Buffer<short> values(7);
      cudaMemset(values.get(), 0, 5 * sizeof(short));
      bump<<<1, 5>>>(values.get(), -1);
      cudaDeviceSynchronize();
      bump<<<1, threads>>>(values.get(), alsoRead);
    });
  };
  EXPECT_THAT(afterFilling(5, -1), IsClean());
  EXPECT_THAT(afterFilling(5, 0), Finds(Kind::DataRace));
  EXPECT_THAT(afterFilling(6, -1), Finds(Kind::UninitializedRead));
  EXPECT_THAT(afterFilling(1, 7), Finds(Kind::OutOfBounds));
}

}  // namespace
