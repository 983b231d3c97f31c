// expect: clean
// CUB's device-wide kernels, on a size that leaves partial tiles, and a pipeline.
#include <cooperative_groups.h>

#include <cub/cub.cuh>
#include <cuda/pipeline>

#include "case.h"

__global__ void staged(const int* in, int* out) {
  __shared__ int tile[64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state;
  auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  pipeline.producer_acquire();
  cuda::memcpy_async(block, tile, in, sizeof tile, pipeline);
  pipeline.producer_commit();
  pipeline.consumer_wait();
  out[threadIdx.x] = tile[63 - threadIdx.x];
  pipeline.consumer_release();
}

struct Odd {
  __device__ bool operator()(int i) const { return i % 2; }
};
struct Greater {
  __device__ bool operator()(int a, int b) const { return a > b; }
};

int main() {
  const int n = 9001;
  int *in = ramp(n), *out = filled(n), *count = filled(1), *mirrored = filled(64);
  void* scratch;
  size_t size = 1 << 20;
  cudaMalloc(&scratch, size);
  staged<<<1, 64>>>(in, mirrored);
  cub::DeviceSelect::If(scratch, size, in, out, count, n, Odd());
  cub::DeviceMergeSort::SortKeys(scratch, size, out, n / 2, Greater());
  return verdict(first(count) == n / 2 && each(out, n / 2, [=](int i) { return n - 2 - 2 * i; }) &&
                 each(mirrored, 64, [](int i) { return 63 - i; }));
}
