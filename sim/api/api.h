// What every function of the runtime API has in common: the baton, the last error, and where it was called from.
#pragma once
#include "base/refusal.h"
#include "base/script_stack.h"
#include "check/describe.h"
#include "devices/device.h"

namespace heddle {

// The device that the program's calls go to. It is made at the first call, and never destroyed.
Device& programsDevice();

// What the runtime keeps for each of the host's threads.
struct HostThread {
  cudaError_t lastError = cudaSuccess;
  bool defaultIsPerThread = false;
  cudaStreamCaptureMode captureMode = cudaStreamCaptureModeGlobal;
  std::uint32_t device = 0;
  std::vector<Address> contexts;  // the driver's handles; the last is current
  bool isInDriver = false;
  bool failureIsReported = false;           // that of its latest call
  std::map<std::uint32_t, Stream> streams;  // its own default one, by device
  std::vector<cudaLaunchConfig_t> configurations;
};
constexpr Address primaryContextOf(std::uint32_t device) { return 1 + device; }
// It is never destroyed, because its clocks may be released only by the baton's holder.
HostThread& hostThread();

inline Address currentContextHandle() {
  const HostThread& thread = hostThread();
  return thread.contexts.empty() ? primaryContextOf(thread.device) : thread.contexts.back();
}

inline Address contextOf(const Stream& stream) { return stream.context != 0 ? stream.context : currentContextHandle(); }

// Makes a device current for the runtime's functions, for as long as it lives.
class OnDevice {
 public:
  explicit OnDevice(std::uint32_t device) : before_(std::exchange(hostThread().device, device)) {}
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { hostThread().device = before_; }

 private:
  std::uint32_t before_;
};

// Lets the host go on after a hang or a fault, on one device or on all.
void recover(Device& device, std::optional<std::uint32_t> number = std::nullopt);

struct Call {
  Device& device;
  const void* frame;

  HostStack stack() const { return HostStack::from(frame); }
  // Null if the handle is not a stream's, and a finding too if it once was.
  Stream* stream(cudaStream_t handle) const;
  std::shared_ptr<Event> event(cudaEvent_t handle) const;
  cudaError_t enqueue(cudaStream_t handle, Work work) const;
  bool captures(cudaStream_t handle) const { return stream(handle) != nullptr && stream(handle)->captures(); }
  cudaError_t synchronise(cudaStream_t handle) const;
  // For the help of a race that it does not prevent.
  void noteWait(const char* call, Wait::Kind kind, const StreamPosition& position,
                const Stream* waiter = nullptr) const;
  // After work has been issued. Each operation that waits takes memory, so there is a limit.
  void limitBacklog() const;
  // Waits for all the work of a device.
  void drain(std::uint32_t number = hostThread().device) const;
  bool hasDevice(int number) const { return static_cast<std::uint32_t>(number) < device.run().machine.devices; }
  // For an exhaustive search: this call's order matters to those of other threads that use the same.
  void touch(const Stream& stream, Effect effect) const;
  void touch(cudaEvent_t event, Effect effect) const;
  // Each of these fails, and spoils the captures in its way, if one forbids the call: a use of this stream, a wait for
  // the whole device, or an effect that no graph could hold.
  cudaError_t mayUse(const Stream& stream) const;
  cudaError_t mayDrain() const;
  cudaError_t mayActAtOnce() const;
  // The same, for work that no graph can hold.
  cudaError_t mayNotBeCaptured(cudaStream_t handle) const {
    return captures(handle) ? stream(handle)->invalidate(cudaErrorStreamCaptureUnsupported) : cudaSuccess;
  }

  // Reports a finding at this call, and returns `error`.
  cudaError_t report(cudaError_t error, Kind kind, Finding finding, Severity severity = Severity::Error) const;
};

// Lets other threads go first. False, with a finding, inside a host function.
bool enter(const Call& call);

// The runtime makes a primary context current, where there is none.
void bindContext(const Call& call);

// For calls that a failed kernel does not affect.
template <class Body>
[[gnu::always_inline]] inline cudaError_t query(Body body) {
  const Call call{programsDevice(), __builtin_frame_address(0)};
  if (!Baton::isHeld()) noteScriptStack();
  const Baton baton(call.device.threads(), call.frame);
  const cudaError_t error = enter(call) ? body(call) : cudaErrorNotPermitted;
  if (error != cudaSuccess && error != cudaErrorNotReady) hostThread().lastError = error;
  return error;
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t api(Body body) {
  return query([&](const Call& call) {
    const cudaError_t& sticky = call.device.execution().devices[hostThread().device].stickyError;
    bindContext(call);
    const cudaError_t error = sticky != cudaSuccess ? sticky : body(call);
    return sticky != cudaSuccess ? sticky : error;
  });
}

template <class T, class Value>
cudaError_t give(T* out, Value value) {
  if (out == nullptr) return cudaErrorInvalidValue;
  *out = static_cast<T>(value);
  return cudaSuccess;
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withStream(cudaStream_t handle, Body body) {
  return api([&](const Call& call) {
    Stream* stream = call.stream(handle);
    return stream != nullptr ? body(call, *stream) : cudaErrorInvalidResourceHandle;
  });
}

inline cudaError_t require(bool holds, cudaError_t error = cudaErrorInvalidValue) {
  return holds ? cudaSuccess : error;
}

// For a call that can only fail, and must still leave its error as the last.
inline cudaError_t refuseWith(cudaError_t error) {
  return query([&](const Call&) { return error; });
}

// At most one of the ways to wait may be chosen.
inline bool isSchedule(unsigned flags) { return std::popcount(flags & cudaDeviceScheduleMask) <= 1; }

// These give the largest size in place of one that overflows, and nothing has room for that.
inline std::size_t sizeTimes(std::size_t a, std::size_t b) { return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a; }
inline std::size_t sizePlus(std::size_t a, std::size_t b) { return __builtin_add_overflow(a, b, &a) ? SIZE_MAX : a; }

// Whether these are where the parts of a batch begin.
inline bool dividesBatch(const std::size_t* firsts, std::size_t parts, std::size_t count) {
  return firsts != nullptr && parts != 0 && firsts[0] == 0 && firsts[parts - 1] < count &&
         std::adjacent_find(firsts, firsts + parts, std::greater_equal()) == firsts + parts;
}

Work hostWork(cudaHostNodeParams host);
cudaError_t fillElements(const Call& call, const cudaMemsetParams& fill, cudaStream_t stream);
cudaDeviceProp propertiesOf(const Device& device);
std::optional<int> attributeOf(const Device& device, int attribute);
// The first of these is forbidden during a capture.
cudaError_t allocate(const Call& call, void** pointer, std::size_t size, MemoryKind kind, unsigned flags = 0);
cudaError_t reserve(const Call& call, void** pointer, std::size_t size, Home home, unsigned flags = 0);
cudaError_t prefetchTo(const void* pointer, size_t size, cudaMemLocation to, unsigned flags,
                       cudaStream_t stream) asm("cudaMemPrefetchAsync");
cudaError_t adviseAt(const void* pointer, size_t size, cudaMemoryAdvise advice,
                     cudaMemLocation at) asm("cudaMemAdvise");
// Null, with a finding, unless the pointer is the start of memory that this call frees.
Allocation* freeable(const Call& call, void* pointer, const char* function, bool pinned);
// With --leaks, reports what is still allocated: all of it, or what a test's body has made.
void reportLeaks(Device& device, bool onlyScoped);
// The thread looks at its last error, which stands for all its rejected calls of the runtime.
void heedRejections();
// The host is ordered after this work, and after nothing else.
void runAtOnce(const Call& call, Work work);
// Frees memory from a pool, whose uses must all be over by now.
cudaError_t freePooled(const Call& call, void* pointer);

}  // namespace heddle
