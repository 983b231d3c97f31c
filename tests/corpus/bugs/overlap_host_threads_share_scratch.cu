// expect: data-race
// Each host thread waits for its own stream, but nothing orders one thread's kernel with the other's.
#include <mutex>
#include <thread>

#include "case.h"

__device__ int scratch;
std::mutex guard;

__global__ void relay(int value, int* out) {
  scratch = value;  // <- here
  *out = value;
}

void work(int value, int* out, cudaStream_t stream) {
  FIX(std::lock_guard<std::mutex> lock(guard);)
  relay<<<1, 1, 0, stream>>>(value, out);
  cudaStreamSynchronize(stream);
}

int main() {
  int* out = filled(2);
  cudaStream_t streams[2];
  for (auto& stream : streams) cudaStreamCreate(&stream);
  std::thread one(work, 1, out, streams[0]), two(work, 2, out + 1, streams[1]);
  one.join();
  two.join();
  return verdict(each(out, 2, [](int i) { return i + 1; }));
}
