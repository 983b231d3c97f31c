// Each thread writes its own slot and reads its mirror image's, which belongs to another warp. Without a barrier
// between the two, that warp may not have written yet.
//
// Beside it, many threads write one scalar. If the values differ, the result depends on who is last: an error. If they
// agree, any order gives the same result, so it is only a warning.
#include "scenario.h"

constexpr int kThreads = 128;

__global__ void reverse(int* data, bool fixed) {
  __shared__ int slots[kThreads];
  slots[threadIdx.x] = data[threadIdx.x];
  if (fixed) __syncthreads();
  data[threadIdx.x] = slots[kThreads - 1 - threadIdx.x];
}

__global__ void elect(int* data, bool agree) {
  __shared__ int winner;
  winner = agree ? 7 : threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = winner;
}

int main(int argc, char** argv) {
  const std::string variant = chooseVariant(argc, argv, {"broken", "fixed", "values-differ", "values-agree"});
  int* data = managed<int>(kThreads, [](int i) { return i; });
  if (variant == "broken" || variant == "fixed") {
    reverse<<<1, kThreads>>>(data, variant == "fixed");
    return verdict(data, kThreads, [](int i) { return kThreads - 1 - i; });
  }
  elect<<<1, kThreads>>>(data, variant == "values-agree");
  return verdict(data, kThreads, [](int) { return 7; });
}
