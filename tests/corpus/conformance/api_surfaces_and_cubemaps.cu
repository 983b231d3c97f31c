// Surfaces at and past their edges, and a cubemap in each direction.
#include "case.h"

__global__ void paint(cudaSurfaceObject_t surface) {
  surf2DLayeredwrite(float(100 * blockIdx.x + 10 * threadIdx.y + threadIdx.x), surface, threadIdx.x * 4, threadIdx.y, blockIdx.x);
}

__global__ void edges(cudaSurfaceObject_t surface, float* out) {
  surf2DLayeredwrite(-1.0f, surface, 16, 0, 1, cudaBoundaryModeZero);
  out[0] = surf2DLayeredread<float>(surface, 12, 1, 1);
  out[1] = surf2DLayeredread<float>(surface, 40, 2, 2, cudaBoundaryModeClamp);
  out[2] = surf2DLayeredread<float>(surface, -4, 9, 3, cudaBoundaryModeClamp);
  surf2DLayeredread(&out[3], surface, 16, 0, 1, cudaBoundaryModeZero);
  out[4] = surf2DLayeredread<float2>(surface, 8, 3, 5).y;
}

__global__ void look(cudaTextureObject_t cube, float* out) {
  const float way = threadIdx.x % 2 == 0 ? 2 : -2;
  const int axis = threadIdx.x / 2;
  out[threadIdx.x] = texCubemap<float>(cube, axis == 0 ? way : 0.3f, axis == 1 ? way : -1.2f, axis == 2 ? way : 1.4f);
}

int main() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t layers, faces;
  cudaMalloc3DArray(&layers, &format, {4, 4, 6}, cudaArrayLayered | cudaArraySurfaceLoadStore);
  cudaMalloc3DArray(&faces, &format, {4, 4, 6}, cudaArrayCubemap);
  cudaResourceDesc resource{};
  resource.res.array.array = layers;
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &resource);
  float* out = filled<float>(6);
  paint<<<6, dim3(4, 4)>>>(surface);
  edges<<<1, 1>>>(surface, out);
  show("surface", out, 5);
  cudaMemcpy3DParms copy{};
  copy.srcArray = layers, copy.dstArray = faces, copy.extent = {4, 4, 6}, copy.kind = cudaMemcpyDeviceToDevice;
  cudaMemcpy3D(&copy);
  resource.res.array.array = faces;
  cudaTextureDesc description{};
  description.normalizedCoords = 1;
  cudaTextureObject_t cube;
  cudaCreateTextureObject(&cube, &resource, &description, nullptr);
  look<<<1, 6>>>(cube, out);
  show("cubemap", out, 6);
  std::puts(cudaGetErrorName(cudaDestroySurfaceObject(surface)));
}
