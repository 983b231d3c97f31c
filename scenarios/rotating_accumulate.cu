// At each step every thread adds to a different slot, so the updates look as if they could never meet. That holds only
// while all warps are at the same step. A warp that lags meets another at one slot, and one of the two sums is lost.
#include "scenario.h"

constexpr int kSlots = 256;

__global__ void accumulate(float* out) {
  __shared__ float results[kSlots];
  results[threadIdx.x] = 0;
  __syncthreads();
  for (int i = 0; i < kSlots; ++i) {
    results[(i + threadIdx.x) % kSlots] += 0.5F;
  }
  __syncthreads();
  out[threadIdx.x] = results[threadIdx.x];
}

int main() {
  float* out = managed<float>(kSlots, [](int) { return 0; });
  accumulate<<<1, kSlots>>>(out);
  return verdict(out, kSlots, [](int) { return kSlots / 2; });
}
