// PTX's fetches from texture objects.
#include "case.h"

__global__ void fetch(cudaTextureObject_t line, cudaTextureObject_t plane, float* out) {
  float4 texel;
  asm("tex.1d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5}];"
      : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w)
      : "l"(line), "r"(2 * threadIdx.x));
  out[threadIdx.x] = texel.x;
  asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
      : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w)
      : "l"(plane), "f"(0.75f * threadIdx.x), "f"(1.25f));
  out[4 + threadIdx.x] = texel.x;
}

int main() {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  cudaTextureDesc reading{};
  cudaTextureObject_t line, plane;
  float *data = ramp<float>(16), *out = filled<float>(8);
  resource.res.linear = {data, cudaCreateChannelDesc<float>(), 16 * sizeof(float)};
  cudaCreateTextureObject(&line, &resource, &reading, nullptr);
  resource = {cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&resource.res.array.array, &format, 4, 4);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, data, 16, 16, 4, cudaMemcpyDeviceToDevice);
  reading.filterMode = cudaFilterModeLinear;
  reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeClamp;
  cudaCreateTextureObject(&plane, &resource, &reading, nullptr);
  fetch<<<1, 4>>>(line, plane, out);
  show("texels", out, 8);
}
