// expect: clean
// build: -arch=sm_90a
// A finished wgmma's sums are put, half by half, into words that were unset, and stmatrix stores those.
#include <cuda_bf16.h>

#include "hopper.h"

__global__ void product(float* out) {
  __shared__ __align__(128) float b[64];
  __shared__ __align__(128) unsigned tile[4][128];
  if (threadIdx.x < 64) b[threadIdx.x] = 1;
  fenceProxy();
  __syncthreads();
  float sum[4];
  const unsigned one = __float_as_uint(1);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 0, 1, 1;"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
               : "r"(one), "l"(describe(b, 128, 256)));
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  waitProducts(sum);
  __nv_bfloat162 pairs[4];
  pairs[0] = __floats2bfloat162_rn(sum[0], sum[1]);
  pairs[1] = __floats2bfloat162_rn(sum[1], sum[2]);
  pairs[2] = __floats2bfloat162_rn(sum[2], sum[3]);
  pairs[3] = __floats2bfloat162_rn(sum[3], sum[0]);
  const unsigned* words = reinterpret_cast<unsigned*>(pairs);
  const unsigned row = __cvta_generic_to_shared(&tile[threadIdx.x / 32][threadIdx.x % 32 * 4]);
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0, %1, %2, %3};" ::"r"(words[0]), "r"(words[1]),
               "r"(words[2]), "r"(words[3]), "r"(row)
               : "memory");
  __syncthreads();
  for (int i = 0; i < 4; ++i) out[i * 128 + threadIdx.x] = 2 * __uint_as_float(tile[i][threadIdx.x] << 16);
}

int main() {
  float* out = filled<float>(512);
  product<<<1, 128>>>(out);
  return verdict(each(out, 512, [](int) { return 16; }));
}
