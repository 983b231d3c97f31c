// expect: data-race
// wait_group N lets the newest N groups stay pending. With two groups in flight, 2 waits for nothing.
#include "case.h"

__global__ void addHalves(const int* in, int* out) {
  __shared__ int stages[2][32];
  for (int stage = 0; stage < 2; ++stage) {
    const unsigned to = __cvta_generic_to_shared(&stages[stage][threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" : : "r"(to), "l"(in + 32 * stage + threadIdx.x));
  }
  asm volatile("cp.async.wait_group %0;" : : "n"(BUG(2) FIX(1)) : "memory");
  __syncthreads();
  const int early = stages[0][31 - threadIdx.x];  // <- here
  asm volatile("cp.async.wait_all;" : : : "memory");
  out[threadIdx.x] = early + stages[1][threadIdx.x];
}

int main() {
  int* out = filled(32);
  addHalves<<<1, 32>>>(ramp(64), out);
  return verdict(each(out, 32, [](int) { return 63; }));
}
