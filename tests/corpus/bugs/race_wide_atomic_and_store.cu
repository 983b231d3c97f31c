// expect: data-race
// One thread sets half of a pair with a plain store, while another exchanges the whole pair.
#include "case.h"

struct alignas(16) Pair { long long low, high; };

__global__ void mix(Pair* pair) {
  if (threadIdx.x == 0) pair->high = 1;  // <- here
  FIX(__syncthreads();)
  if (threadIdx.x == 32) atomicExch(pair, Pair{2, 3});  // <- here
}

int main() {
  Pair* pair = filled<Pair>(1);
  mix<<<1, 64>>>(pair);
  return verdict(first(pair).high == 3);
}
