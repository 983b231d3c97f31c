// expect: data-race
// The barrier orders the threads, but it waits for their copies only if they are handed to it.
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline.h>

#include "case.h"

__global__ void mirror(const int* in, int* out) {
  __shared__ int tile[64];
  __shared__ __mbarrier_t barrier;
  if (threadIdx.x == 0) __mbarrier_init(&barrier, blockDim.x);
  __syncthreads();
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));
  FIX(__pipeline_arrive_on(&barrier);)
  const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_try_wait(&barrier, token, 100)) {}
  out[threadIdx.x] = tile[63 - threadIdx.x];  // <- here
}

int main() {
  int* out = filled(64);
  mirror<<<1, 64>>>(ramp(64), out);
  return verdict(each(out, 64, [](int i) { return 63 - i; }));
}
