// At each step every thread adds to a different slot, so the updates look as if they could never meet. That holds only
// while all warps are at the same step. A warp that lags meets another at one slot, and one of the two sums is lost.
// A histogram in global memory loses counts in the same way. atomicAdd fixes both.
#include "scenario.h"

constexpr int kSlots = 256;
constexpr int kBins = 4;

__global__ void accumulate(float* out, bool fixed) {
  __shared__ float results[kSlots];
  results[threadIdx.x] = 0;
  __syncthreads();
  for (int i = 0; i < kSlots; ++i) {
    if (fixed) {
      atomicAdd(&results[(i + threadIdx.x) % kSlots], 0.5F);
    } else {
      results[(i + threadIdx.x) % kSlots] += 0.5F;
    }
  }
  __syncthreads();
  out[threadIdx.x] = results[threadIdx.x];
}

__global__ void histogram(float (*bins)[kBins][kBins], bool fixed) {
  float& bin = bins[threadIdx.z % kBins][threadIdx.y % kBins][(threadIdx.x + blockIdx.x) % kBins];
  if (fixed) {
    atomicAdd(&bin, 1.0F);
  } else {
    bin += 1.0F;
  }
}

int main(int argc, char** argv) {
  const std::string variant = chooseVariant(argc, argv, {"broken", "fixed", "histogram-broken", "histogram-fixed"});
  float* out = managed<float>(kSlots, [](int) { return 0; });
  if (variant == "broken" || variant == "fixed") {
    accumulate<<<1, kSlots>>>(out, variant == "fixed");
    return verdict(out, kSlots, [](int) { return kSlots / 2; });
  }
  histogram<<<3, dim3(8, 8, 4)>>>(reinterpret_cast<float(*)[kBins][kBins]>(out), variant == "histogram-fixed");
  return verdict(out, kBins * kBins * kBins, [](int) { return 12; });
}
