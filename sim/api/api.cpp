#include "api/api.h"

#include "abi/hooks.h"

// Defined by the program, if at all.
extern "C" [[gnu::weak]] char __heddle_per_thread_streams_everywhere;

namespace heddle {

namespace {

enum class Topic : std::uint8_t { Device, Stream, Event };
void reportDestroyed(const Call& call, const std::string& what) {
  call.report(cudaErrorInvalidResourceHandle, Kind::ApiMisuse,
              {.message = "use of " + what + " that has been destroyed, or whose context has",
               .help = "with a GPU's driver, this reads freed memory"});
}

constexpr std::uint64_t topicOf(Topic topic, std::uint64_t number) { return 4 * number + static_cast<unsigned>(topic); }

}  // namespace

Device& programsDevice() {
  static Device& device = *new Device;
  return device;
}

HostThread& hostThread() {
  thread_local HostThread& own = *new HostThread;
  return own;
}

void recover(Device& device, std::optional<std::uint32_t> number) {
  for (std::uint32_t each = 0; each < kMostDevices; ++each) {
    if (number.value_or(each) == each) device.execution().devices[each].stickyError = cudaSuccess;
  }
  hostThread().lastError = cudaSuccess;
}

Stream* Call::stream(cudaStream_t handle) const {
  HostThread& thread = hostThread();
  const bool perThread = thread.defaultIsPerThread || &__heddle_per_thread_streams_everywhere != nullptr;
  if (handle == cudaStreamLegacy || (handle == nullptr && !perThread)) return &device.streams().legacy(thread.device);
  if (handle != nullptr && handle != cudaStreamPerThread) {
    if (device.execution().streams.wasRemoved(handle)) reportDestroyed(*this, "a stream");
    return device.execution().streams.find(handle).get();
  }
  Stream& own = thread.streams[thread.device];
  if (own.id == 0) own.id = device.streams().newId();
  own.device = thread.device;
  return &own;
}

std::shared_ptr<Event> Call::event(cudaEvent_t handle) const {
  if (device.execution().events.wasRemoved(handle)) reportDestroyed(*this, "an event");
  return device.execution().events.find(handle);
}

void runAtOnce(const Call& call, Work work) {
  Stream own{{}, call.device.streams().newId(), hostThread().device, false};
  work.issuedAt = call.stack();
  call.device.streams().enqueue(own, std::move(work), call.device.threads().release());
  call.device.agents().await(own.position);
}

void bindContext(const Call& call) {
  HostThread& thread = hostThread();
  call.device.modules().select(thread.device);
  if (thread.isInDriver) return;
  if (thread.contexts.empty()) thread.contexts.push_back(primaryContextOf(thread.device));
  if (thread.contexts.back() == primaryContextOf(thread.device))
    call.device.execution().devicesOfRuntime |= 1U << thread.device;
}

bool enter(const Call& call) {
  hostThread().failureIsReported = false;
  call.device.memory().endIdling();
  call.device.isInitialised = call.device.isInitialised || !hostThread().isInDriver;
  if (call.device.threads().current().function == nullptr) return call.device.agents().enterCall(), true;
  call.report(cudaErrorNotPermitted, Kind::ApiMisuse,
              {.message = "a host function calls CUDA, which may fail or hang",
               .help = "let the function wake another thread, and make the call there"});
  return false;
}

void Call::touch(const Stream& stream, Effect effect) const {
  Agents& agents = device.agents();
  const Stream& legacy = device.streams().legacy(stream.device);
  // What goes into different streams commutes, but not with a wait for them all.
  if (effect == Effect::Writes) agents.touch(topicOf(Topic::Device, stream.device), Effect::Commutes);
  if (&stream == &legacy) return agents.touch(topicOf(Topic::Stream, stream.id), Effect::Writes);
  agents.touch(topicOf(Topic::Stream, stream.id), effect);
  if (stream.blocking && effect == Effect::Writes) agents.touch(topicOf(Topic::Stream, legacy.id), Effect::Reads);
}

void Call::touch(cudaEvent_t event, Effect effect) const {
  device.agents().touch(topicOf(Topic::Event, addressOf(event)), effect);
}

cudaError_t Call::enqueue(cudaStream_t handle, Work work) const {
  Stream* target = stream(handle);
  if (target == nullptr) return cudaErrorInvalidResourceHandle;
  if (const cudaError_t error = mayUse(*target)) return error;
  const bool onHost = work.type == cudaGraphNodeTypeHost;
  work.issuedAt = stack();
  touch(*target, Effect::Writes);
  Streams& streams = device.streams();
  streams.enqueue(*target, std::move(work), device.threads().release());
  limitBacklog();
  // Code that heddle did not compile may use registered memory unseen, so work must not wait for an access.
  if (device.allocations().anyRegistered() && !onHost) device.agents().tryThrough(streams.everything());
  return cudaSuccess;
}

cudaError_t Call::synchronise(cudaStream_t handle) const {
  Stream* target = stream(handle);
  if (target == nullptr) return cudaErrorInvalidResourceHandle;
  if (target->captures()) return target->invalidate(cudaErrorStreamCaptureUnsupported);
  if (const cudaError_t error = mayUse(*target)) return error;
  touch(*target, Effect::Reads);
  const StreamPosition work = device.streams().workOf(*target);
  noteWait("wait of the host's", Wait::Kind::Stream, work);
  device.agents().await(work);
  device.flushOutput();
  return cudaSuccess;
}

void Call::noteWait(const char* call, Wait::Kind kind, const StreamPosition& position, const Stream* waiter) const {
  device.operations().noteWait({call, kind, stack(), device.streams().issued(), position.after,
                                waiter != nullptr ? std::optional(waiter->id) : std::nullopt});
}

void Call::limitBacklog() const {
  const std::optional<StreamPosition> backlog = device.streams().takeBacklog();
  if (!backlog) return;
  device.run().log.notice(
      "A stream held 131072 operations that the host had not waited for. The older half then counted as waited for, so "
      "a "
      "race with those may have been missed.");
  device.agents().await(*backlog);
}

void Call::drain(std::uint32_t number) const {
  device.agents().touch(topicOf(Topic::Device, number), Effect::Reads);
  device.drain(number);
}

cudaError_t Call::report(cudaError_t error, Kind kind, Finding finding, Severity severity) const {
  const HostStack at = stack();
  hostThread().failureIsReported = error != cudaSuccess;
  finding.locations.push_back(locate(at, "called here"));
  device.run().log.add({kind, severity, {at.digest()}}, [&] { return finding; });
  return error;
}

}  // namespace heddle

void __heddle::__heddle_sim_use_per_thread_stream(bool use) { heddle::hostThread().defaultIsPerThread = use; }

void __heddle::__heddle_sim_refuse_call(const char* function) { heddle::refuseCall(function); }

void __heddle::__heddle_sim_stress(unsigned stress) { heddle::programsDevice().setStress(stress); }
