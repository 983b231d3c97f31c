// expect: data-race
// Each group of eight lanes waits only for itself, and then all read the first group's sum. Kokkos's reduction does so.
// On an H200 the other groups read 8, and 2 or 1 when lane 0 is delayed.
#include "case.h"

__global__ void sum(int* out) {
  __shared__ int values[32];
  const unsigned lane = threadIdx.x;
  values[lane] = 1;
  __syncwarp();
  for (unsigned delta = 1; delta < 8; delta *= 2) {
    if (lane % (2 * delta) == 0) values[lane] += values[lane + delta];  // <- here
    __syncwarp(0xffu << lane / 8 * 8);
  }
  FIX(__syncwarp();)
  out[lane] = values[0];  // <- here
}

int main() {
  int* out = filled(32);
  sum<<<1, 32>>>(out);
  return verdict(each(out, 32, [](int) { return 8; }));
}
