// expect: clean
// The host never waits for the stream itself. A host function tells it, in three ways, that the result is there.
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "case.h"

__global__ void bump(int* value) { *value += 1; }

std::mutex mutex;
std::condition_variable changed;
bool done = false;
std::atomic<bool> flag{false};
std::promise<void> promise;

int main() {
  int* value;
  cudaStream_t stream;
  cudaMallocHost(&value, sizeof *value);
  cudaStreamCreate(&stream);
  *value = 0;
  const auto bumpThen = [&](cudaHostFn_t notify) {
    bump<<<1, 1, 0, stream>>>(value);
    cudaLaunchHostFunc(stream, notify, nullptr);
  };

  std::unique_lock<std::mutex> lock(mutex);
  bumpThen([](void*) { std::lock_guard<std::mutex> held(mutex); done = true; changed.notify_one(); });
  changed.wait(lock, [] { return done; });
  *value *= 10;

  bumpThen([](void*) { flag = true; });
  while (!flag) {}
  *value *= 10;

  std::thread other(bumpThen, [](void*) { promise.set_value(); });
  promise.get_future().wait();
  other.join();
  return verdict(*value == 111);
}
