// build: -rdc=true -lcudadevrt
// Launches from device code: recursive, through a template, in streams, and one that fails.
// allow: invalid-launch
#include "case.h"

struct Span {
  int* first;
  short count;
};

namespace tree {
template <int Digit>
__global__ void append(Span span, char factor) {
  if (threadIdx.x < span.count) span.first[threadIdx.x] = span.first[threadIdx.x] * factor + Digit;
}
}  // namespace tree

__global__ void split(Span span) {
  tree::append<1><<<1, 8>>>(span, 10);
  if (span.count == 1) return;
  const short half = span.count / 2;
  split<<<1, 1>>>(Span{span.first, half});
  tree::append<2><<<1, 8, 0, cudaStreamTailLaunch>>>(Span{span.first + half, half}, 10);
}

__global__ void named(int* data) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  tree::append<3><<<1, 1, 0, stream>>>({data, 1}, 10);
  tree::append<4><<<1, 1, 0, stream>>>({data, 1}, 10);
  cudaStreamDestroy(stream);
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
  tree::append<5><<<1, 2000>>>({data, 1}, 10);
  const cudaError_t error = cudaGetLastError();
  printf("%s %d\n", cudaGetErrorName(error), cudaGetLastError());
}

int main() {
  int* data = filled(8);
  split<<<1, 1>>>({data, 8});
  named<<<1, 1>>>(data + 7);
  cudaDeviceSynchronize();
  show("data", data, 8);
}
