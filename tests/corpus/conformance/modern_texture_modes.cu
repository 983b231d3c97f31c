// Every address mode with both filters, in one to three dimensions, with gathers, layers and narrow formats.
#include <cuda_fp16.h>

#include "case.h"

enum Shape { Line, Plane, Volume, Layers, Gathered };

__global__ void fetch(cudaTextureObject_t texture, Shape shape, float scale, float* out) {
  const float x = (threadIdx.x * 0.375f - 3.125f) * scale, y = (threadIdx.x % 7 * 0.75f - 1) * scale, z = threadIdx.x % 5 * scale;
  float4 four{};
  if (shape == Gathered) four = tex2Dgather<float4>(texture, x, y);
  out[threadIdx.x] = shape == Line ? tex1D<float>(texture, x) : shape == Plane ? tex2D<float>(texture, x, y)
                   : shape == Volume ? tex3D<float>(texture, x, y, z) : shape == Layers ? tex2DLayered<float>(texture, x, y, threadIdx.x % 4)
                   : four.x + 2 * four.y + 4 * four.z + 8 * four.w;
}

template <class T>
void sample(const char* name, Shape shape, cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  std::vector<T> texels;
  for (int i = 0; i < 64; ++i) texels.push_back(T(float(i * 37 % 64)));
  const size_t height = shape == Line ? 0 : 4, depth = shape == Volume || shape == Layers ? 4 : 0;
  cudaArray_t array;
  cudaMalloc3DArray(&array, &format, {4, height, depth}, shape == Layers ? cudaArrayLayered : shape == Gathered ? cudaArrayTextureGather : 0);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), 4 * sizeof(T), 4, 4);
  copy.dstArray = array, copy.extent = {4, height ? height : 1, depth ? depth : 1}, copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  cudaExtent extent;
  cudaArrayGetInfo(&format, &extent, nullptr, array);
  std::printf("%s %zux%zux%zu:", name, extent.width, extent.height, extent.depth);
  for (int modes = 0; modes < 16; ++modes) {
    cudaResourceDesc resource{};
    resource.res.array.array = array;
    cudaTextureDesc how{};
    for (auto& axis : how.addressMode) axis = cudaTextureAddressMode(modes % 4);
    how.filterMode = cudaTextureFilterMode(modes / 4 % 2), how.normalizedCoords = modes / 8;
    how.readMode = format.f == cudaChannelFormatKindFloat ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &how, nullptr);
    float* out = filled<float>(32);
    fetch<<<1, 32>>>(texture, shape, how.normalizedCoords ? 0.25f : 1, out);
    double sum = 0, weight = 0;
    for (float value : download(out, 32)) sum += value * ++weight;
    std::printf(" %.3g", sum);
    cudaDestroyTextureObject(texture);
  }
  std::puts("");
}

int main() {
  sample<float>("line", Line);
  sample<float>("plane", Plane);
  sample<float>("volume", Volume);
  sample<float>("layers", Layers);
  sample<float>("gathered", Gathered);
  sample<unsigned char>("bytes", Plane);
  sample<half>("halves", Plane, cudaCreateChannelDescHalf());
}
