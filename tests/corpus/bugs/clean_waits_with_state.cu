// expect: clean
// A ticket lock with back-off, a partial warp's reduction, a block-wide wait and a wait for the host.
#include "case.h"

__global__ void ticketLock(int* state) {
  const int ticket = atomicAdd(&state[0], 1);
  for (unsigned pause = 8; *(volatile int*)&state[1] != ticket; pause = min(2 * pause, 256u)) __nanosleep(pause);
  __threadfence();
  state[2] += 1;
  __threadfence();
  *(volatile int*)&state[1] = ticket + 1;
}

__global__ void halfWarp(int* out) {
  int value = threadIdx.x;
  if (threadIdx.x >= 16) return;
  for (int step = 8; step > 0; step /= 2) value += __shfl_down_sync(0xffff, value, step);
  if (threadIdx.x == 0) *out = value;
}

__global__ void blockWaits(int* flag) {
  __shared__ int seen;
  if (blockIdx.x == 2) atomicExch(flag, 1);
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = atomicAdd(flag, 0);
    __syncthreads();
  } while (seen == 0);
}

__global__ void waitForHost(volatile int* flag) {
  while (*flag == 0) {}
}

int main() {
  int *state = filled(3), *sum = filled(1), *mapped;
  ticketLock<<<3, 40>>>(state);
  halfWarp<<<1, 32>>>(sum);
  blockWaits<<<3, 64>>>(filled(1));
  cudaMallocHost(&mapped, sizeof(int));
  *mapped = 0;
  waitForHost<<<1, 1>>>(mapped);
  *(volatile int*)mapped = 1;
  return verdict(download(state, 3)[2] == 120 && first(sum) == 120);
}
