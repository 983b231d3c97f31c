// expect: uninitialized-read
// build: -arch=sm_90a
// Half of B is left as it was.
#include "hopper.h"

__global__ void product(float* out) {
  __shared__ __align__(128) half a[1024], b[128];
  float sum[4] = {};
  for (int i = threadIdx.x; i < 1024; i += 128) a[i] = __int2half_rn(1);
  if (threadIdx.x < BUG(64) FIX(128)) b[threadIdx.x] = __int2half_rn(1);
  fenceProxy();
  __syncthreads();
  multiply(sum, describe(a, 128, 256), describe(b, 128, 256));  // <- here
  waitProducts(sum);
  out[threadIdx.x] = sum[0];  // <- here
}

int main() {
  float* out = filled<float>(128);
  product<<<1, 128>>>(out);
  return verdict(each(out, 128, [](int) { return 16; }));
}
