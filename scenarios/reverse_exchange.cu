// Each thread writes its own slot and reads its mirror image's, which belongs to another warp. Without a barrier
// between the two, that warp may not have written yet.
#include "scenario.h"

constexpr int kThreads = 128;

__global__ void reverse(int* data) {
  __shared__ int slots[kThreads];
  slots[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = slots[kThreads - 1 - threadIdx.x];
}

int main() {
  int* data = managed<int>(kThreads, [](int i) { return i; });
  reverse<<<1, kThreads>>>(data);
  return verdict(data, kThreads, [](int i) { return kThreads - 1 - i; });
}
