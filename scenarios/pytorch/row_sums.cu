// A PyTorch extension that sums the rows of a matrix. Without -DFIXED it lacks a barrier, as much older code does
// that relies on a warp's lanes to keep in step.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

namespace {

constexpr int kThreads = 32;

__global__ void sumRows(const float* matrix, float* sums, int columns) {
  __shared__ float partial[kThreads];
  float own = 0;
  for (int column = threadIdx.x; column < columns; column += kThreads) own += matrix[blockIdx.x * columns + column];
  partial[threadIdx.x] = own;
  __syncthreads();
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
#ifdef FIXED
    __syncwarp();
#endif
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

at::Tensor rowSums(const at::Tensor& matrix) {
  TORCH_CHECK(matrix.is_cuda() && matrix.is_contiguous(), "the matrix must be contiguous, and on the GPU");
  const c10::cuda::CUDAGuard guard(matrix.device());
  at::Tensor sums = at::empty({matrix.size(0)}, matrix.options());
  sumRows<<<matrix.size(0), kThreads, 0, c10::cuda::getCurrentCUDAStream()>>>(matrix.data_ptr<float>(),
                                                                              sums.data_ptr<float>(), matrix.size(1));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return sums;
}

}  // namespace

TORCH_LIBRARY(scenario, library) { library.def("row_sums(Tensor matrix) -> Tensor", rowSums); }
