// Streams and events.
#include <algorithm>

#include "api/api.h"

using namespace heddle;

namespace {

template <class Body>
[[gnu::always_inline]] inline cudaError_t withEvent(cudaEvent_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Event> event = call.device.state().events.find(handle);
    return event ? body(call, *event) : cudaErrorInvalidResourceHandle;
  });
}

// A node that records an event outside its graph, or waits for one.
cudaError_t addEventNode(const Call& call, cudaStream_t stream, cudaEvent_t handle, cudaGraphNodeType type) {
  if (!call.captures(stream)) return cudaErrorIllegalState;
  Work work{"event", {}, {}, type, handle, {}, call.device.state().events.find(handle)};
  if (type == cudaGraphNodeTypeEventRecord) {
    work.run = [&device = call.device, event = work.event] {
      event->time = std::make_shared<std::optional<std::uint64_t>>(device.state().nanoseconds += 1000);
    };
  }
  return call.enqueue(stream, work);
}

bool isForStreams(cudaLaunchAttributeID attribute) {
  return attribute == cudaStreamAttributeAccessPolicyWindow || attribute == cudaStreamAttributeSynchronizationPolicy ||
         (attribute >= cudaStreamAttributePriority && attribute <= cudaStreamAttributeMemSyncDomain);
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&](const Call& call) {
    if (flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    const Stream made{
        {}, call.device.streams().newId(), flags == cudaStreamDefault, false, std::clamp(priority, -5, 0)};
    return give(stream, call.device.state().streams.add<cudaStream_t>(std::make_shared<Stream>(made)));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](const Call& call) {
    return require(call.device.state().streams.remove(stream), cudaErrorInvalidResourceHandle);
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

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return withStream(stream, [&](const Call&, const Stream& own) { return give(id, own.id + 1); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return withStream(stream, [&](const Call&, const Stream&) { return give(device, 0); });
}

// A stream's attributes tune the cache and the priority, and change no result.
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
  return withStream(stream, [&](const Call&, Stream& own) {
    if (value == nullptr || !isForStreams(attribute)) return cudaErrorInvalidValue;
    if (attribute == cudaStreamAttributePriority) own.priority = std::clamp(value->priority, -5, 0);
    return give(&own.attributes[attribute], *value);
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue* value) {
  return withStream(stream, [&](const Call&, Stream& own) {
    if (!isForStreams(attribute)) return cudaErrorInvalidValue;
    own.attributes[cudaStreamAttributePriority].priority = own.priority;
    own.attributes.try_emplace(cudaStreamAttributeSynchronizationPolicy,
                               cudaStreamAttrValue{.syncPolicy = cudaSyncPolicyAuto});
    return give(value, own.attributes[attribute]);
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return withStream(to, [&](const Call& call, Stream& own) {
    const Stream* source = call.stream(from);
    if (source == nullptr) return cudaErrorInvalidResourceHandle;
    own.priority = source->priority;
    return give(&own.attributes, source->attributes);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](const Call& call) { return call.synchronise(stream); });
}

// Work takes no wall-clock time here, so by the time the host asks, it is done.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return withEvent(event, [&](const Call& call, const Event& awaited) {
    Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    if (flags == cudaEventWaitExternal) return addEventNode(call, stream, event, cudaGraphNodeTypeWaitEvent);
    if (const cudaError_t error = call.mayUse(*own)) return error;
    if (!awaited.captures()) {
      if (own->captures())
        return awaited.front.after.empty() ? cudaSuccess : own->invalidate(cudaErrorStreamCaptureIsolation);
      call.device.streams().waitFor(*own, awaited.front);
      return cudaSuccess;
    }
    if (own == &call.device.streams().legacy()) return awaited.invalidate(cudaErrorStreamCaptureImplicit);
    if (own->captures() && own->graph != awaited.graph)
      return own->invalidate(awaited.invalidate(cudaErrorStreamCaptureMerge));
    if (std::exchange(own->graph, awaited.graph) != awaited.graph) own->nodes.clear();
    own->nodes.insert(awaited.nodes.begin(), awaited.nodes.end());
    own->graph->capture->hasBlockingStream |= own->blocking;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](const Call& call) {
    if (flags > 7 || (flags & (cudaEventInterprocess | cudaEventDisableTiming)) == cudaEventInterprocess)
      return cudaErrorInvalidValue;
    return give(event, call.device.state().events.add<cudaEvent_t>(
                           std::make_shared<Event>(Event{{}, (flags & cudaEventDisableTiming) == 0, nullptr})));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](const Call& call) {
    return require(call.device.state().events.remove(event), cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return withEvent(event, [&](const Call& call, Event& recorded) {
    const Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    if (const cudaError_t error = call.mayUse(*own)) return error;
    if (!own->captures()) {
      recorded.time = std::make_shared<std::optional<std::uint64_t>>();
      call.enqueue(stream, {"event", {}, [&device = call.device, time = recorded.time] {
                              *time = device.state().nanoseconds += 1000;
                            }});
    }
    static_cast<Marker&>(recorded) = *own;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (flags != cudaEventRecordExternal) return cudaEventRecord(event, stream);
  return withEvent(
      event, [&](const Call& call, Event&) { return addEventNode(call, stream, event, cudaGraphNodeTypeEventRecord); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return withEvent(event, [](const Call& call, const Event& awaited) {
    if (awaited.captures()) return awaited.invalidate(cudaErrorCapturedEvent);
    call.device.streams().synchronise(awaited.front);
    call.device.flushOutput();
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return withEvent(start, [&](const Call& call, const Event& first) {
    const std::shared_ptr<Event> second = call.device.state().events.find(end);
    if (!second || !first.timed || !second->timed) return cudaErrorInvalidResourceHandle;
    call.device.streams().synchronise(first.front);
    call.device.streams().synchronise(second->front);
    if (!first.time || !second->time) return cudaErrorInvalidResourceHandle;
    return give(
        milliseconds,
        static_cast<double>(static_cast<std::int64_t>(second->time->value_or(0) - first.time->value_or(0))) / 1e6);
  });
}
