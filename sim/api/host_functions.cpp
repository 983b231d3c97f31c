// Host functions in streams. Work runs when the host waits for it, and a host may wait by its own means for one of
// these to wake it.
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "abi/hooks.h"
#include "api/api.h"

void __heddle::__heddle_sim_host_waits(bool blocks) {
  // A thread that only reads a flag now and then is not waiting.
  constexpr unsigned kSpinning = 1 << 12;

  static std::atomic<bool> working;
  if (working || (!blocks && ++heddle::hostThread().polls % kSpinning != 0)) return;
  heddle::Device& device = heddle::programsDevice();
  if (const std::scoped_lock lock(device.mutex()); device.streams().isRunning()) return;
  // The caller may hold a lock that the function needs, so the work gets a thread of its own, as on a GPU. It has the
  // device before the caller goes on, so the order of work does not depend on the host's timing.
  std::promise<void> started;
  const std::future<void> hasDevice = started.get_future();
  std::thread([&device, started = std::move(started)]() mutable {
    const std::scoped_lock lock(device.mutex());
    working = true;
    started.set_value();
    device.streams().runAll();
    working = false;
  }).detach();
  hasDevice.wait();
}

heddle::Work heddle::hostWork(cudaHostNodeParams host) {
  return {"host function", {}, [=] { host.fn(host.userData); }, cudaGraphNodeTypeHost, host};
}

namespace {

[[gnu::always_inline]] inline cudaError_t enqueue(cudaStream_t stream, bool valid, const heddle::Work& work) {
  const cudaError_t error =
      heddle::api([&](const heddle::Call& call) { return valid ? call.enqueue(stream, work) : cudaErrorInvalidValue; });
  // The main thread may be waiting already.
  if (gettid() != getpid()) __heddle_sim_host_waits(true);
  return error;
}

}  // namespace

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return enqueue(stream, function != nullptr, heddle::hostWork({function, data}));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned /*flags*/) {
  const auto run = [=] { callback(stream, heddle::programsDevice().state().stickyError, data); };
  return enqueue(stream, callback != nullptr, {"host function", {}, run, cudaGraphNodeTypeHost});
}
