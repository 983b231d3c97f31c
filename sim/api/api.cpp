#include "api/api.h"

#include "abi/hooks.h"
#include "engine/transfers.h"

// Defined by the program, if at all.
extern "C" [[gnu::weak]] char __heddle_per_thread_streams_everywhere;

namespace heddle {

Device& programsDevice() {
  static Device& device = *new Device;
  return device;
}

HostThread& hostThread() {
  thread_local HostThread& own = *new HostThread;
  return own;
}

void recover(Device& device) { device.state().stickyError = hostThread().lastError = cudaSuccess; }

Stream* Call::stream(cudaStream_t handle) const {
  HostThread& thread = hostThread();
  const bool perThread = thread.defaultIsPerThread || &__heddle_per_thread_streams_everywhere != nullptr;
  if (handle == cudaStreamLegacy || (handle == nullptr && !perThread)) return &device.streams().legacy();
  if (handle != nullptr && handle != cudaStreamPerThread) return device.state().streams.find(handle).get();
  if (thread.stream.id == 0) thread.stream.id = device.streams().newId();
  return &thread.stream;
}

cudaError_t Call::enqueue(cudaStream_t handle, Work work) const {
  Stream* target = stream(handle);
  if (target == nullptr) return cudaErrorInvalidResourceHandle;
  if (const cudaError_t error = mayUse(*target)) return error;
  const bool onHost = work.type == cudaGraphNodeTypeHost;
  work.issuedAt = stack();
  device.streams().enqueue(*target, std::move(work));
  // Code that heddle did not compile may use registered memory unseen, so work must not wait for an access.
  if (device.allocations().anyRegistered() && !onHost) device.streams().runAll();
  return cudaSuccess;
}

cudaError_t Call::synchronise(cudaStream_t handle) const {
  Stream* target = stream(handle);
  if (target == nullptr) return cudaErrorInvalidResourceHandle;
  if (target->captures()) return target->invalidate(cudaErrorStreamCaptureUnsupported);
  if (const cudaError_t error = mayUse(*target)) return error;
  device.streams().synchronise(device.streams().frontOf(*target));
  device.flushOutput();
  return cudaSuccess;
}

cudaError_t Call::report(cudaError_t error, Kind kind, Finding finding, Severity severity) const {
  const HostStack at = stack();
  finding.locations.push_back(locate(at, "called here"));
  device.run().log.add({kind, severity, {at.digest()}}, [&] { return finding; });
  return error;
}

}  // namespace heddle

void __heddle::__heddle_sim_use_per_thread_stream(bool use) { heddle::hostThread().defaultIsPerThread = use; }

void __heddle::__heddle_sim_refuse_call(const char* function) {
  heddle::refuse(std::string("cannot simulate ") + function + "(), which the program calls");
}

void __heddle::__heddle_sim_stress(unsigned stress) { heddle::programsDevice().setStress(stress); }

void __heddle::__heddle_sim_host_access(Address address, Bits size, unsigned flags) {
  const heddle::HostWatch& watch = __heddle_host_watch;
  if (!heddle::inWindow(address) && address - watch.registeredBegin >= watch.registeredSize) return;
  heddle::Device& device = heddle::programsDevice();
  const std::scoped_lock lock(device.mutex());
  heddle::Transfers(device).hostAccess(address, size, flags, __builtin_frame_address(0));
}
