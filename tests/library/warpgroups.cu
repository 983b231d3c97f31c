// Wide code's checks of wgmma: with any of a pipeline's precautions left out, it must find what the scalar engine does.
#include <gtest/gtest.h>
#include <heddle/heddle.h>

#include <set>

#include "tests/corpus/hopper.h"

namespace {

enum LeftOut {
  kProxyFence = 1,
  kBarrierAfterStores = 2,
  kWait = 4,
  kBarrierAfterProducts = 8,
  kOneStore = 16,
  kLastWait = 32,
  kAll = 63
};
enum Staging { kOneTile, kTwoTiles, kByCopies };

// Two warpgroups multiply their own A by one B, which changes in each round.
__global__ void pipeline(const half* in, float* out, int leftOut, Staging staging) {
  __shared__ __align__(128) half a[2][1024], b[2][128];
  __shared__ uint64_t full;
  const auto keeps = [&](LeftOut precaution) { return (leftOut & precaution) == 0; };
  const unsigned group = threadIdx.x / 128;
  float sum[4] = {};
  if (threadIdx.x == 0) initBarrier(&full, 1);
  for (unsigned i = threadIdx.x % 128; i < 1024; i += 128) {
    if (keeps(kOneStore) || i != 700) a[group][i] = in[(i + group) % 512];
  }
  if (keeps(kProxyFence)) fenceProxy();
  __syncthreads();
  for (int round = 0; round < 4; ++round) {
    half* tile = b[staging == kTwoTiles ? round % 2 : 0];
    if (staging == kByCopies) {
      if (threadIdx.x == 0) arriveExpecting(&full, 256), bulkLoad(tile, in + round * 128, 256, &full);
      if (keeps(kBarrierAfterStores) || group == 0) waitPhase(&full, round % 2);
    } else {
      if (group == 1) tile[threadIdx.x % 128] = in[round * 128 + threadIdx.x % 128];
      if (keeps(kProxyFence)) fenceProxy();
      if (keeps(kBarrierAfterStores)) __syncthreads();
    }
    multiply(sum, describe(a[group], 128, 256), describe(tile, 128, 256));
    if (keeps(kWait)) asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
    if (keeps(kWait) && staging != kTwoTiles) asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (keeps(kBarrierAfterProducts)) __syncthreads();
  }
  if (keeps(kLastWait)) waitProducts(sum);
  out[blockIdx.x * 256 + threadIdx.x] = sum[0] + sum[3];
}

struct Result {
  std::set<heddle::Kind> kinds;
  std::vector<float> sums;
  bool ranWide = false;
};

Result run(heddle::Engine engine, int leftOut, Staging staging) {
  Result result;
  const heddle::Report report = heddle::run({.engine = engine}, [&] {
    std::vector<half> values(512);
    for (int i = 0; i < 512; ++i) values[i] = static_cast<float>(i * 37 % 101 - 50) / 7;
    const heddle::Buffer<half> in(values);
    const heddle::Buffer<float> out(512, 0);
    pipeline<<<2, 256>>>(in.get(), out.get(), leftOut, staging);
    if (cudaDeviceSynchronize() == cudaSuccess) result.sums = out.read();
  });
  for (const heddle::Finding& finding : report.findings) result.kinds.insert(finding.kind);
  result.ranWide = !report.notices.empty() && report.notices.back().ends_with("ran wide.");
  return result;
}

TEST(Warpgroups, BothEnginesMissNoPrecaution) {
  for (const Staging staging : {kOneTile, kTwoTiles, kByCopies}) {
    for (int leftOut = 0; leftOut <= kAll; ++leftOut) {
      SCOPED_TRACE(testing::Message() << "staging " << staging << ", left out " << leftOut);
      const Result scalar = run(heddle::Engine::Scalar, leftOut, staging);
      const Result wide = run(heddle::Engine::AlwaysWide, leftOut, staging);
      // Each round's wait serves as the last, unless it lets a product go on.
      const bool isRight = leftOut == 0 || (leftOut == kLastWait && staging != kTwoTiles);
      EXPECT_EQ(scalar.kinds.empty(), isRight);
      EXPECT_EQ(wide.kinds, scalar.kinds);
      EXPECT_EQ(wide.ranWide, isRight);
      if (isRight) EXPECT_EQ(wide.sums, scalar.sums);
    }
  }
}

}  // namespace
