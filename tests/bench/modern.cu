// Eight workloads in the idioms of today's CUDA. modern_plain.cpp computes the same results with plain loops.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cub/device/device_radix_sort.cuh>

#include "modern.h"
#include "upload.h"

template <class T, class Work>
Result measure(const T* out, size_t count, Work work) {
  const double seconds = timed([&] { work(), cudaDeviceSynchronize(); });
  std::vector<T> values(count);
  cudaMemcpy(values.data(), out, count * sizeof(T), cudaMemcpyDeviceToHost);
  return {checksum(values), seconds};
}

// Halves, shuffles and expf: one warp to a row.
__global__ void softmax(__half* out, const __half* in) {
  const int row = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32;
  in += row * kColumns, out += row * kColumns;
  float most = -INFINITY, sum = 0;
  for (int i = lane; i < kColumns; i += 32) most = fmaxf(most, __half2float(in[i]));
  for (int step = 16; step > 0; step /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, step));
  for (int i = lane; i < kColumns; i += 32) sum += expf(__half2float(in[i]) - most);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  for (int i = lane; i < kColumns; i += 32) out[i] = __float2half(expf(__half2float(in[i]) - most) / sum);
}

// Tensor cores: four warps make a 32 by 32 tile.
__global__ void tensor(float* out, const __half* in) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __half a[32][32], b[32][32];
  const int warp = threadIdx.x / 32, y = warp / 2 * 16, x = warp % 2 * 16;
  fragment<accumulator, 16, 16, 16, float> sum;
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, row_major> right;
  fill_fragment(sum, 0);
  for (int k0 = 0; k0 < kSide; k0 += 32) {
    const int r = threadIdx.x / 4, c = threadIdx.x % 4 * 8;
    *(int4*)&a[r][c] = *(const int4*)&in[(blockIdx.y * 32 + r) * kSide + k0 + c];
    *(int4*)&b[r][c] = *(const int4*)&in[(k0 + r) * kSide + blockIdx.x * 32 + c];
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      load_matrix_sync(left, &a[y][k], 32);
      load_matrix_sync(right, &b[k][x], 32);
      mma_sync(sum, left, right, sum);
    }
    __syncthreads();
  }
  store_matrix_sync(out + (blockIdx.y * 32 + y) * kSide + blockIdx.x * 32 + x, sum, kSide, mem_row_major);
}

// Asynchronous copies into two stages, and a 4 by 4 tile in each thread's registers.
__global__ void pipeline(float* out, const float* in) {
  __shared__ __align__(16) float a[2][64][16], b[2][16][64];
  const int t = threadIdx.x, y = t / 16 * 4, x = t % 16 * 4;
  const auto fetch = [&](int stage, int k0) {
    __pipeline_memcpy_async(&a[stage][t / 4][t % 4 * 4], &in[(blockIdx.y * 64 + t / 4) * kSide + k0 + t % 4 * 4], 16);
    __pipeline_memcpy_async(&b[stage][t / 16][x], &in[(k0 + t / 16) * kSide + blockIdx.x * 64 + x], 16);
    __pipeline_commit();
  };
  float sum[4][4] = {};
  fetch(0, 0);
  for (int k0 = 0, stage = 0; k0 < kSide; k0 += 16, stage ^= 1) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (k0 + 16 < kSide) fetch(stage ^ 1, k0 + 16);
    for (int k = 0; k < 16; ++k) {
      const float4 right = *(const float4*)&b[stage][k][x];
      for (int i = 0; i < 4; ++i) {
        const float left = a[stage][y + i][k];
        sum[i][0] += left * right.x, sum[i][1] += left * right.y, sum[i][2] += left * right.z,
            sum[i][3] += left * right.w;
      }
    }
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) out[(blockIdx.y * 64 + y + i) * kSide + blockIdx.x * 64 + x + j] = sum[i][j];
}

// Bytes, in two dimensions.
__global__ void blur(unsigned char* out, const unsigned char* in) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  int sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      sum += in[min(max(y + dy, 0), kPixels - 1) * kPixels + min(max(x + dx, 0), kPixels - 1)];
  out[y * kPixels + x] = sum / 9;
}

// Scattered atomics and a work list: one level of a breadth-first search.
__global__ void visit(const int* edges, int* level, const int* front, int size, int* next, int* nextSize, int depth) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= size) return;
  for (int e = 0; e < kDegree; ++e) {
    const int node = edges[front[i] * kDegree + e];
    if (atomicCAS(&level[node], 0, depth) == 0) next[atomicAdd(nextSize, 1)] = node;
  }
}

// Arithmetic over a shared tile.
__global__ void nbody(float* out, const float4* bodies) {
  __shared__ float4 tile[256];
  const float4 me = bodies[blockIdx.x * 256 + threadIdx.x];
  float potential = 0;
  for (int first = 0; first < kBodies; first += 256) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 256; ++j) {
      const float4 other = tile[j];
      const float x = other.x - me.x, y = other.y - me.y, z = other.z - me.z;
      potential += other.w * rsqrtf(x * x + y * y + z * z + 1);
    }
    __syncthreads();
  }
  out[blockIdx.x * 256 + threadIdx.x] = potential;
}

__global__ void scale(int* data) { data[blockIdx.x * 256 + threadIdx.x] *= 3; }

Result runSoftmax() {
  __half *in = upload(noise<__half>(kRows * kColumns, 4)), *out = upload(std::vector<__half>(kRows * kColumns));
  return measure(out, kRows * kColumns, [&] { softmax<<<kRows / 8, 256>>>(out, in); });
}

Result runTensor() {
  __half* in = upload(noise<__half>(kSide * kSide, 4));
  float* out = upload(std::vector<float>(kSide * kSide));
  return measure(out, kSide * kSide, [&] { tensor<<<dim3(kSide / 32, kSide / 32), 128>>>(out, in); });
}

Result runPipeline() {
  float *in = upload(noise<float>(kSide * kSide, 4)), *out = upload(std::vector<float>(kSide * kSide));
  return measure(out, kSide * kSide, [&] { pipeline<<<dim3(kSide / 64, kSide / 64), 256>>>(out, in); });
}

Result runSort() {
  unsigned *in = upload(noise<unsigned>(kKeys, 1 << 24)), *out = upload(std::vector<unsigned>(kKeys));
  size_t bytes = 0;
  cub::DeviceRadixSort::SortKeys(nullptr, bytes, in, out, kKeys);
  char* scratch = upload(std::vector<char>(bytes));
  return measure(out, kKeys, [&] { cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, kKeys); });
}

Result runBlur() {
  auto *in = upload(noise<unsigned char>(kPixels * kPixels, 256)),
       *out = upload(std::vector<unsigned char>(kPixels * kPixels));
  return measure(out, kPixels * kPixels, [&] { blur<<<dim3(kPixels / 16, kPixels / 16), dim3(16, 16)>>>(out, in); });
}

Result runBfs() {
  std::vector<int> start(kNodes);
  int *front = upload(start), *next = upload(start), *nextSize = upload(std::vector<int>(1));
  start[0] = 1;
  int *edges = upload(noise<int>(kNodes * kDegree, kNodes)), *level = upload(start);
  return measure(level, kNodes, [&] {
    for (int size = 1, depth = 2; size > 0; ++depth, std::swap(front, next)) {
      cudaMemset(nextSize, 0, sizeof(int));
      visit<<<(size + 255) / 256, 256>>>(edges, level, front, size, next, nextSize, depth);
      cudaMemcpy(&size, nextSize, sizeof(int), cudaMemcpyDeviceToHost);
    }
  });
}

Result runNbody() {
  float *in = upload(noise<float>(kBodies * 4, 100)), *out = upload(std::vector<float>(kBodies));
  return measure(out, kBodies, [&] { nbody<<<kBodies / 256, 256>>>(out, (const float4*)in); });
}

// Copy in, compute and copy out, in four streams that nothing orders.
Result runStreams() {
  const std::vector<int> values = noise<int>(kChunks * kChunk, 100);
  int *host, *data = upload(values);
  cudaMallocHost(&host, values.size() * sizeof(int));
  std::memcpy(host, values.data(), values.size() * sizeof(int));
  cudaStream_t streams[4];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  return measure(data, values.size(), [&] {
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const int at = chunk * kChunk;
      cudaMemcpyAsync(data + at, host + at, kChunk * sizeof(int), cudaMemcpyHostToDevice, streams[chunk % 4]);
      scale<<<kChunk / 256, 256, 0, streams[chunk % 4]>>>(data + at);
      cudaMemcpyAsync(host + at, data + at, kChunk * sizeof(int), cudaMemcpyDeviceToHost, streams[chunk % 4]);
    }
  });
}

int main(int argc, char** argv) {
  return runNamed(argc > 1 ? argv[1] : "", {{"softmax", runSoftmax},
                                            {"tensor", runTensor},
                                            {"pipeline", runPipeline},
                                            {"sort", runSort},
                                            {"blur", runBlur},
                                            {"bfs", runBfs},
                                            {"nbody", runNbody},
                                            {"streams", runStreams}});
}
