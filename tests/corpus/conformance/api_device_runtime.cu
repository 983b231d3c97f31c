// build: -rdc=true
// Copies, fills, events and questions in device code, and atomics of 16 bytes.
#include "case.h"

__global__ void twice(int* words) { words[threadIdx.x] *= 2; }

__global__ void parent(int* words, int* answers) {
  cudaStream_t one, other;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  twice<<<1, 4, 0, one>>>(words);
  cudaEventRecord(event, one);
  cudaStreamWaitEvent(other, event, 0);
  cudaMemcpyAsync(words + 4, words, 16, cudaMemcpyDeviceToDevice, other);
  cudaMemsetAsync(words + 1, 0, 8, other);
  cudaEventDestroy(event);
  cudaDeviceGetAttribute(&answers[0], cudaDevAttrMaxGridDimY, 0);
  cudaRuntimeGetVersion(&answers[1]);
}

struct alignas(16) Pair { long long count, total; };

__global__ void accumulate(Pair* pair, Pair* last) {
  Pair seen{0, 0}, expected;
  do {
    expected = seen;
    seen = atomicCAS(pair, expected, Pair{expected.count + 1, expected.total + threadIdx.x});
  } while (seen.count != expected.count || seen.total != expected.total);
  const Pair old = atomicExch(last, Pair{threadIdx.x, -(long long)threadIdx.x});
  if (old.count != -old.total) __trap();
}

int main() {
  int *words = ramp(8), *answers = filled(2);
  parent<<<1, 1>>>(words, answers);
  show("words", words, 8);
  show("answers", answers, 2);
  Pair* pairs = filled<Pair>(2);
  accumulate<<<2, 40>>>(pairs, pairs + 1);
  std::printf("%lld %lld\n", first(pairs).count, first(pairs).total);
}
