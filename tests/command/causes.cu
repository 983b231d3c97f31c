// Small bugs, for tests of what the report says of each. Usage: PROGRAM NAME. The tests find lines by their comments.
#include <cuda_bf16.h>
#include <cuda_pipeline.h>

#include <functional>
#include <map>
#include <string>

__device__ int flag;
__device__ int payload[64];

__global__ void twoBarriers(int* out) {
  __shared__ int tile[64];
  __shared__ int other[64];
  const unsigned me = threadIdx.x;
  tile[me] = 1;
  const int first = tile[63 - me];  // first read
  other[me] = first + tile[me ^ 32];
  out[me] = other[63 - me];  // second read
}

__global__ void skipped(int* out, bool syncs) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  if (syncs) __syncthreads();  // skipped barrier
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void masked(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = 1;
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);  // halves
  out[threadIdx.x] = tile[31 - threadIdx.x];
}

__global__ void inBranch(int* out) {
  __shared__ int tile[64];
  if (threadIdx.x < 48) {
    tile[threadIdx.x] = 1;
    out[threadIdx.x] = tile[47 - threadIdx.x];
  }
}

__global__ void twoBranches(int* out) {
  if (threadIdx.x < 32) {
    payload[threadIdx.x] = 1;
  } else {
    out[threadIdx.x] = payload[threadIdx.x - 32];
  }
}

enum Fence { None, Narrow, Late, Right };

template <Fence Release, Fence Acquire>
__global__ void handOver(int* out) {
  if (blockIdx.x == 0) {
    payload[0] = 1;
    if (Release == Narrow) __threadfence_block();  // narrow release
    if (Release == Right) __threadfence();
    atomicExch(&flag, 1);                  // sets
    if (Release == Late) __threadfence();  // late release
    return;
  }
  while (atomicAdd(&flag, 0) == 0) {
  }
  if (Acquire == Right) __threadfence();
  *out = payload[0];  // takes
}

__global__ void leaderSignals(int* out) {
  if (blockIdx.x == 0) {
    payload[threadIdx.x] = 1;
    __threadfence();
    if (threadIdx.x == 0) atomicExch(&flag, 1);  // leader
  } else {
    while (atomicAdd(&flag, 0) == 0) {
    }
    __threadfence();
    out[threadIdx.x] = payload[threadIdx.x];
  }
}

__global__ void plainFlag() {
  if (threadIdx.x == 32) flag = 1;
  for (int tries = 0; threadIdx.x == 0 && tries < 100 && flag == 0; ++tries) {
  }
}

__global__ void waitsAfterBarrier(int* out) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &payload[threadIdx.x], sizeof(int));
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);  // late wait
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void badIndex(int* out) {
  __shared__ int index;
  if (threadIdx.x == 0) index = 1000;
  __syncthreads();
  if (threadIdx.x == 63) index = 0;
  out[index + threadIdx.x] = 1;  // follows
  payload[threadIdx.x + 1] = 1;  // stands alone
}

struct Body {
  float mass;
  struct {
    unsigned id;
    __nv_bfloat16 weights[4];
  } inner;
};
struct Scene {
  int count;
  Body* bodies;
};

__global__ void fields(Scene scene, bool halves) {
  if (halves) {
    scene.bodies[2].inner.weights[3] = __float2bfloat16(1.5F + static_cast<float>(threadIdx.x));
  } else {
    scene.bodies[1].inner.id = 4000000000U + threadIdx.x;
  }
}

__global__ void fill(int* data) { data[threadIdx.x] = 1; }
__global__ void add(int* data) { ++data[threadIdx.x]; }

enum Wait { OtherStream, EarlyEvent, Nothing };

void inStreams(int* data, Wait wait) {
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  cudaEvent_t event = nullptr;
  cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&event);
  cudaEventRecord(event, first);
  fill<<<1, 32, 0, first>>>(data);
  if (wait == OtherStream) cudaStreamSynchronize(second);      // other stream
  if (wait == EarlyEvent) cudaStreamWaitEvent(second, event);  // early event
  add<<<1, 32, 0, second>>>(data);
  add<<<1, 32, 0, second>>>(data);
}

int main(int count, char** arguments) {
  int* out = nullptr;
  cudaMalloc(&out, 256);
  cudaMemset(out, 0, 256);
  const Scene scene{4, reinterpret_cast<Body*>(out)};
  const std::map<std::string, std::function<void()>> cases{
      {"two-barriers", [&] { twoBarriers<<<1, 64>>>(out); }},
      {"skipped", [&] { skipped<<<1, 64>>>(out, false); }},
      {"masked", [&] { masked<<<1, 32>>>(out); }},
      {"in-branch", [&] { inBranch<<<1, 64>>>(out); }},
      {"two-branches", [&] { twoBranches<<<1, 64>>>(out); }},
      {"no-fences", [&] { handOver<None, None><<<2, 1>>>(out); }},
      {"narrow", [&] { handOver<Narrow, Right><<<2, 1>>>(out); }},
      {"late", [&] { handOver<Late, Right><<<2, 1>>>(out); }},
      {"unacquired", [&] { handOver<Right, None><<<2, 1>>>(out); }},
      {"leader", [&] { leaderSignals<<<2, 64>>>(out); }},
      {"plain-flag", [&] { plainFlag<<<1, 64>>>(); }},
      {"late-wait", [&] { waitsAfterBarrier<<<1, 64>>>(out); }},
      {"bad-index", [&] { badIndex<<<1, 64>>>(out); }},
      {"unsigned", [&] { fields<<<dim3(1, 1), dim3(1, 1), 16>>>(scene, true), fields<<<1, 2>>>(scene, false); }},
      {"bf16", [&] { fields<<<dim3(1, 2), 2, 16>>>(scene, true); }},  // shaped
      {"other-stream", [&] { inStreams(out, OtherStream); }},
      {"early-event", [&] { inStreams(out, EarlyEvent); }},
      {"no-wait", [&] { inStreams(out, Nothing); }}};
  if (count != 2) return 2;
  cases.at(arguments[1])();
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
