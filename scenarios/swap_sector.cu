// Each block swaps a shared array with its sector of a global one.
//
// Every thread touches only its own elements, so with disjoint sectors no barrier is needed. If the sectors overlap,
// two blocks swap with the same element, and no __syncthreads() can save it, because a barrier orders only its own
// block.
#include "scenario.h"

constexpr int kSector = 128;

__global__ void swapSector(int* global, int stride) {
  __shared__ int local[kSector];
  int* sector = global + blockIdx.x * stride;
  for (int i = threadIdx.x; i < kSector; i += blockDim.x) {
    local[i] = -1 - static_cast<int>(blockIdx.x);
    const int kept = local[i];
    local[i] = sector[i];
    sector[i] = kept;
  }
}

int main() {
  int* global = managed<int>(2 * kSector, [](int i) { return i; });
  swapSector<<<2, 64>>>(global, kSector - 1);
  return verdict(global, 2 * kSector, [](int i) { return -1 - i / kSector; });
}
