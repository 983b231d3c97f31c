// expect: data-race
// A stage is released before its data has been used, so the next copy into it races with the reads.
#include <cooperative_groups.h>

#include <cuda/pipeline>

#include "case.h"

__global__ void sumMirrored(const int* in, int* out, int batches) {
  __shared__ alignas(16) int stages[2][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cooperative_groups::thread_block block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int used = 0, fetched = 0; used < batches; ++used) {
    for (; fetched < batches && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + 64 * fetched, sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    BUG(pipeline.consumer_release();)
    sum += stages[used % 2][63 - threadIdx.x];  // <- here
    FIX(pipeline.consumer_release();)
  }
  out[threadIdx.x] = sum;
}

int main() {
  int* out = filled(64);
  sumMirrored<<<1, 64>>>(ramp(256), out, 4);
  return verdict(each(out, 64, [](int i) { return 4 * (63 - i) + 384; }));
}
