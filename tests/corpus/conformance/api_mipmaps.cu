// Mipmapped textures by level and by gradient, and texels that are read as fractions.
#include "case.h"

__global__ void byLevel(cudaTextureObject_t texture, float* out) { out[threadIdx.x] = tex2DLod<float>(texture, 0.3f, 0.6f, threadIdx.x * 0.375f - 0.75f); }
__global__ void byGradient(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex2DGrad<float>(texture, 0.3f, 0.6f, make_float2((1 << threadIdx.x) / 16.0f, 0), make_float2(0, 0.01f));
}
__global__ void fractions(cudaTextureObject_t texture, float* out) { out[threadIdx.x] = rintf(100 * tex2D<float>(texture, threadIdx.x, 0)); }

int main() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMipmappedArray_t mipmap;
  cudaMallocMipmappedArray(&mipmap, &format, make_cudaExtent(8, 4, 0), 9);
  cudaArray_t array;
  for (unsigned level = 0; cudaGetMipmappedArrayLevel(&array, mipmap, level) == cudaSuccess; ++level) {
    cudaExtent extent;
    cudaArrayGetInfo(nullptr, &extent, nullptr, array);
    std::printf("level %u: %zu by %zu\n", level, extent.width, extent.height);
    std::vector<float> texels(32);
    std::iota(texels.begin(), texels.end(), 256.0f * level);
    cudaMemcpy2DToArray(array, 0, 0, texels.data(), 4 * extent.width, 4 * extent.width, extent.height, cudaMemcpyHostToDevice);
  }
  std::puts(cudaGetErrorName(cudaGetLastError()));

  float* out = filled<float>(12);
  cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
  resource.res.mipmap.mipmap = mipmap;
  cudaTextureObject_t texture;
  for (int form = 0; form < 4; ++form) {
    cudaTextureDesc description = {};
    description.normalizedCoords = description.disableTrilinearOptimization = 1;
    description.mipmapFilterMode = cudaTextureFilterMode(form % 2);
    description.minMipmapLevelClamp = form / 2, description.maxMipmapLevelClamp = 3 - form / 2, description.mipmapLevelBias = form / 2 * 0.25f;
    cudaCreateTextureObject(&texture, &resource, &description, nullptr);
    byLevel<<<1, 12>>>(texture, out);
    show("by level", out, 12);
    byGradient<<<1, 6>>>(texture, out);
    show("by gradient", out, 6);
  }
  resource = {};
  cudaGetTextureObjectResourceDesc(&resource, texture);
  std::printf("resource: %d %d\n", resource.resType, resource.res.mipmap.mipmap == mipmap);
  cudaFreeMipmappedArray(mipmap);

  const unsigned char bytes[] = {0, 10, 128, 255};
  for (int form = 0; form < 2; ++form) {
    const cudaChannelFormatDesc kind = form ? cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized8X1>() : cudaCreateChannelDesc<unsigned char>();
    cudaMallocArray(&array, &kind, 4, 1);
    cudaMemcpy2DToArray(array, 0, 0, bytes, 4, 4, 1, cudaMemcpyHostToDevice);
    resource = {cudaResourceTypeArray, {{array}}};
    cudaTextureDesc description = {};
    description.readMode = cudaReadModeNormalizedFloat, description.sRGB = !form;
    cudaCreateTextureObject(&texture, &resource, &description, nullptr);
    fractions<<<1, 4>>>(texture, out);
    show("per cent", out, 4);
  }
}
