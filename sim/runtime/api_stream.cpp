// Streams, events, host functions, and graphs by capture.
#include <algorithm>

#include "report/refusal.h"
#include "runtime/api.h"

using namespace heddle;

Stream* Call::stream(cudaStream_t handle) const {
  thread_local Stream& own = *new Stream;  // never destroyed: its clock may be released only under the device's lock
  if (handle == cudaStreamLegacy || (handle == nullptr && !device.perThreadStreams)) return &device.streams.legacy;
  if (handle != nullptr && handle != cudaStreamPerThread) return device.state.streams.find(handle).get();
  if (own.id == 0) own.id = device.streams.newId();
  return &own;
}

cudaError_t Call::enqueue(cudaStream_t handle, const char* what, std::function<void()> run) const {
  Stream* target = stream(handle);
  if (target == nullptr) return cudaErrorInvalidResourceHandle;
  device.streams.enqueue(*target, {what, stack(), std::move(run)});
  // The host's accesses to registered memory cannot be seen, so work must not wait for one.
  if (device.allocations.anyRegistered()) device.streams.runAll();
  return cudaSuccess;
}

cudaError_t Call::synchronise(cudaStream_t handle) const {
  Stream* target = stream(handle);
  if (target == nullptr) return cudaErrorInvalidResourceHandle;
  if (target->captures()) {
    target->capture->invalid = true;
    return cudaErrorStreamCaptureUnsupported;
  }
  device.streams.synchronise(device.streams.frontOf(*target));
  device.flushOutput();
  return cudaSuccess;
}

namespace {

template <class Body>
[[gnu::always_inline]] inline cudaError_t withStream(cudaStream_t handle, Body body) {
  return api([&](const Call& call) {
    Stream* stream = call.stream(handle);
    return stream != nullptr ? body(call, *stream) : cudaErrorInvalidResourceHandle;
  });
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withEvent(cudaEvent_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Event> event = call.device.state.events.find(handle);
    return event ? body(call, *event) : cudaErrorInvalidResourceHandle;
  });
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&](const Call& call) {
    if (flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    const Stream made{{}, call.device.streams.newId(), flags == cudaStreamDefault, false, std::clamp(priority, -5, 0)};
    return give(stream, call.device.state.streams.add<cudaStream_t>(std::make_shared<Stream>(made)));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](const Call& call) {
    return require(call.device.state.streams.remove(stream), cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return withStream(stream, [&](const Call&, const Stream& own) {
    return give(flags, own.blocking ? cudaStreamDefault : cudaStreamNonBlocking);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return withStream(stream, [&](const Call&, const Stream& own) { return give(priority, own.priority); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](const Call& call) { return call.synchronise(stream); });
}

// Work takes no wall-clock time here, so by the time the host asks, it is done.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return withEvent(event, [&](const Call& call, const Event& awaited) {
    Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    if (!awaited.captures()) {
      call.device.streams.waitFor(*own, awaited.after);
      return cudaSuccess;
    }
    if (std::exchange(own->capture, awaited.capture) != awaited.capture) own->nodes.clear();
    own->nodes.insert(own->nodes.end(), awaited.nodes.begin(), awaited.nodes.end());
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&](const Call& call) {
    return function != nullptr ? call.enqueue(stream, "host function", [=] { function(data); }) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned /*flags*/) {
  return api([&](const Call& call) {
    if (callback == nullptr) return cudaErrorInvalidValue;
    return call.enqueue(stream, "callback",
                        [=, &device = call.device] { callback(stream, device.state.stickyError, data); });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](const Call& call) {
    return give(event, call.device.state.events.add<cudaEvent_t>(
                           std::make_shared<Event>(Event{{}, (flags & cudaEventDisableTiming) == 0, nullptr})));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](const Call& call) {
    return require(call.device.state.events.remove(event), cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return withEvent(event, [&](const Call& call, Event& recorded) {
    const Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    if (!own->captures()) {
      recorded.time = std::make_shared<std::optional<std::uint64_t>>();
      call.enqueue(stream, "event",
                   [&device = call.device, time = recorded.time] { *time = device.state.nanoseconds += 1000; });
    }
    static_cast<Marker&>(recorded) = *own;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned /*flags*/) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return withEvent(event, [](const Call& call, const Event& awaited) {
    call.device.streams.synchronise(awaited.after);
    call.device.flushOutput();
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return withEvent(start, [&](const Call& call, const Event& first) {
    const std::shared_ptr<Event> second = call.device.state.events.find(end);
    if (!second || !first.timed || !second->timed || !first.time || !second->time)
      return cudaErrorInvalidResourceHandle;
    call.device.streams.synchronise(first.after);
    call.device.streams.synchronise(second->after);
    return give(
        milliseconds,
        static_cast<double>(static_cast<std::int64_t>(second->time->value_or(0) - first.time->value_or(0))) / 1e6);
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return withStream(stream, [](const Call& call, Stream& own) {
    if (&own == &call.device.streams.legacy) return cudaErrorStreamCaptureUnsupported;
    if (own.captures()) return cudaErrorIllegalState;
    own.capture = std::make_shared<Graph>(Graph{.capturing = true});
    own.nodes.clear();
    own.beganCapture = true;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return withStream(stream, [&](const Call& call, Stream& own) {
    if (!own.captures() || !std::exchange(own.beganCapture, false)) return cudaErrorIllegalState;
    own.capture->capturing = false;
    give(graph, nullptr);
    if (own.capture->invalid) return cudaErrorStreamCaptureInvalidated;
    std::ranges::sort(own.nodes);
    if (!std::ranges::includes(own.nodes, own.capture->ends())) return cudaErrorStreamCaptureUnjoined;
    return give(graph, call.device.state.graphs.add<cudaGraph_t>(own.capture));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return withStream(stream, [&](const Call&, const Stream& own) {
    return give(status, !own.captures()        ? cudaStreamCaptureStatusNone
                        : own.capture->invalid ? cudaStreamCaptureStatusInvalidated
                                               : cudaStreamCaptureStatusActive);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return api([&](const Call& call) {
    const std::shared_ptr<Graph> captured = call.device.state.graphs.find(graph);
    if (!captured) return cudaErrorInvalidValue;
    const auto copy = std::make_shared<Graph>(*captured);
    // A chain of nodes shares a stream, and each fork starts another.
    std::vector<bool> continued(copy->nodes.size());
    for (Graph::Node& node : copy->nodes) {
      const bool continues = !node.after.empty() && !continued[node.after.front()];
      if (continues) continued[node.after.front()] = true;
      node.stream = continues ? copy->nodes[node.after.front()].stream : call.device.streams.newId();
    }
    return give(executable, call.device.state.graphs.add<cudaGraphExec_t>(copy));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return withStream(stream, [&](const Call& call, Stream& own) {
    const std::shared_ptr<Graph> graph = call.device.state.graphs.find(executable);
    if (!graph) return cudaErrorInvalidValue;
    if (own.captures()) return cudaErrorStreamCaptureUnsupported;
    call.device.streams.launch(*graph, own);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](const Call& call) { return require(call.device.state.graphs.remove(graph)); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(reinterpret_cast<cudaGraph_t>(executable));
}
