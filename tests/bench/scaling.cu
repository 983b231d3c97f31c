// Work of three shapes, whose time and memory must grow in proportion. Usage: PROGRAM SHAPE SCALE
#include <heddle/heddle.h>

#include <chrono>
#include <string>

__global__ void bump(int* data) { data[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

__global__ void underLock(int* state) {
  while (atomicCAS(&state[0], 0, 1) != 0) {
  }
  __threadfence();
  state[1] += 1;
  __threadfence();
  atomicExch(&state[0], 0);
}

__global__ void throughCounter(int* data, int* counter) {
  data[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  if (atomicAdd(counter, 1) == gridDim.x * blockDim.x - 1) *counter = 0;
}

__global__ void reverse(int* data) {
  __shared__ int slots[128];
  slots[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = slots[127 - threadIdx.x];
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string shape = argv[1];
  const int scale = std::atoi(argv[2]);
  const size_t count = shape == "blocks" ? scale * 8192 * 256 : shape == "counter" ? scale * 256 * 256 : 256;
  int *data = nullptr, *counter = nullptr;
  cudaMalloc(&data, count * sizeof(int));
  cudaMalloc(&counter, sizeof(int));
  const auto start = std::chrono::steady_clock::now();
  cudaMemset(data, 0, count * sizeof(int));
  cudaMemset(counter, 0, sizeof(int));
  if (shape == "blocks") bump<<<count / 256, 256>>>(data);
  for (int i = 0; shape == "launches" && i < scale * 20000; ++i) bump<<<1, 32>>>(data);
  if (shape == "lock") underLock<<<scale * 256, 256>>>(data);
  if (shape == "counter") throughCounter<<<count / 256, 256>>>(data, counter);
  if (shape == "library") {
    heddle::explore({.schedules = static_cast<std::uint64_t>(scale)}, [] {
      const heddle::Buffer<int> values(128, 1);
      reverse<<<1, 128>>>(values.get());
      values.read();
    });
  }
  cudaDeviceSynchronize();
  std::printf("%s bytes %zu seconds %f\n", argv[1], count * sizeof(int),
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
