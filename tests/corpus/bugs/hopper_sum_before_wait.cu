// expect: data-race
// build: -arch=sm_90a
// The sum is scaled while its wgmma may still be running. The wait comes before the store, which is too late.
#include "hopper.h"

__global__ void product(float* out) {
  __shared__ __align__(128) half a[1024], b[128];
  float sum[4] = {};
  for (int i = threadIdx.x; i < 1024; i += 128) a[i] = b[threadIdx.x] = __int2half_rn(1);
  fenceProxy();
  __syncthreads();
  multiply(sum, describe(a, 128, 256), describe(b, 128, 256));
  FIX(waitProducts(sum);)
  const float scaled = sum[0] * 2;  // <- here
  waitProducts(sum);
  out[threadIdx.x] = scaled;
}

int main() {
  float* out = filled<float>(128);
  product<<<1, 128>>>(out);
  return verdict(each(out, 128, [](int) { return 32; }));
}
