// Streams and events.
#include <fmt/format.h>

#include <algorithm>

#include "api/api.h"

using namespace heddle;

namespace {

template <class Body>
[[gnu::always_inline]] inline cudaError_t withEvent(cudaEvent_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Event> event = call.event(handle);
    call.touch(handle, Effect::Reads);
    return event ? body(call, *event) : cudaErrorInvalidResourceHandle;
  });
}

// A node that records an event outside its graph, or waits for one.
cudaError_t addEventNode(const Call& call, cudaStream_t stream, cudaEvent_t handle, cudaGraphNodeType type) {
  if (!call.captures(stream)) return cudaErrorIllegalState;
  Work work{"event", {}, {}, type, handle, {}, call.device.execution().events.find(handle)};
  if (type == cudaGraphNodeTypeEventRecord) {
    work.run = [&device = call.device, event = work.event] {
      event->time = std::make_shared<std::optional<std::uint64_t>>(device.execution().nanoseconds += 1000);
    };
  }
  return call.enqueue(stream, work);
}

// The position is a copy, because other threads may run before the answer.
cudaError_t answerQuery(const Call& call, const StreamPosition position) {
  if (!call.device.agents().query(position, true)) {
    call.noteWait("query that answers \"not ready\"", Wait::Kind::None, position);
    return cudaErrorNotReady;
  }
  call.device.flushOutput();
  return cudaSuccess;
}

// What keeps the host from asking about an event, or waiting for it.
cudaError_t mayAsk(const Call& call, const Event& event) {
  if (event.isStale()) return cudaErrorInvalidValue;
  return event.captures() ? event.invalidate(cudaErrorCapturedEvent) : call.mayActAtOnce();
}

cudaError_t mayAsk(const Call& call, const Stream& stream) {
  if (stream.captures()) return stream.invalidate(cudaErrorStreamCaptureUnsupported);
  const cudaError_t error = call.mayUse(stream);
  return error != cudaSuccess ? error : call.mayActAtOnce();
}

bool isForStreams(cudaLaunchAttributeID attribute) {
  return attribute == cudaStreamAttributeAccessPolicyWindow || attribute == cudaStreamAttributeSynchronizationPolicy ||
         (attribute >= cudaStreamAttributePriority && attribute <= cudaStreamAttributeMemSyncDomain);
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&](const Call& call) {
    if (flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    Stream made{{},    call.device.streams().newId(), hostThread().device, flags == cudaStreamDefault,
                false, std::clamp(priority, -5, 0)};
    made.context = currentContextHandle();
    return give(stream, call.device.execution().streams.add<cudaStream_t>(std::make_shared<Stream>(made)));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](const Call& call) {
    return require(call.device.execution().streams.remove(stream), cudaErrorInvalidResourceHandle);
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
  return withStream(stream, [&](const Call&, const Stream& own) { return give(device, own.device); });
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
    if (contextOf(own) != contextOf(*source)) return cudaErrorInvalidValue;
    own.priority = source->priority;
    return give(&own.attributes, source->attributes);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return withStream(stream, [&](const Call& call, const Stream& own) {
    const cudaError_t error = mayAsk(call, own);
    return error != cudaSuccess ? error : call.synchronise(stream);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return withStream(stream, [](const Call& call, Stream& own) {
    if (const cudaError_t error = mayAsk(call, own)) return error;
    call.touch(own, Effect::Reads);
    return answerQuery(call, call.device.streams().workOf(own));
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return withEvent(event, [](const Call& call, const Event& own) {
    const cudaError_t error = mayAsk(call, own);
    return error != cudaSuccess ? error : answerQuery(call, own.position);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return withEvent(event, [&](const Call& call, const Event& awaited) {
    Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    if (flags > cudaEventWaitExternal) return cudaErrorInvalidValue;
    if (flags == cudaEventWaitExternal) return addEventNode(call, stream, event, cudaGraphNodeTypeWaitEvent);
    if (const cudaError_t error = call.mayUse(*own)) return error;
    if (awaited.isStale()) return own->captures() ? own->invalidate(cudaErrorInvalidValue) : cudaErrorInvalidValue;
    if (!awaited.captures()) {
      if (own->captures())
        return awaited.position.after.empty() ? cudaSuccess : own->invalidate(cudaErrorStreamCaptureIsolation);
      call.touch(*own, Effect::Writes);
      call.noteWait("cudaStreamWaitEvent()", Wait::Kind::Event, awaited.position, own);
      call.device.streams().waitFor(*own, awaited.position);
      return cudaSuccess;
    }
    if (own == &call.device.streams().legacy(own->device)) return awaited.invalidate(cudaErrorStreamCaptureImplicit);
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
    return give(event,
                call.device.execution().events.add<cudaEvent_t>(std::make_shared<Event>(Event{
                    {}, hostThread().device, (flags & cudaEventDisableTiming) == 0, nullptr, currentContextHandle()})));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](const Call& call) {
    return require(call.device.execution().events.remove(event), cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return withEvent(event, [&](const Call& call, Event& recorded) {
    const Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    if (own->device != recorded.device) {
      return call.report(
          cudaErrorInvalidResourceHandle, Kind::ApiMisuse,
          {.message = fmt::format(
               "an event of device {} cannot be recorded in a stream of device {}, so it will order nothing",
               recorded.device, own->device),
           .help = "create the event while the stream's device is current"});
    }
    if (contextOf(*own) != recorded.context) {
      return call.report(
          cudaErrorInvalidResourceHandle, Kind::ApiMisuse,
          {.message = "an event cannot be recorded in a stream of another context, so it will order nothing",
           .help = "create the event while the stream's context is current"});
    }
    if (const cudaError_t error = call.mayUse(*own)) return error;
    call.touch(event, Effect::Writes);
    if (!own->captures()) {
      recorded.time = std::make_shared<std::optional<std::uint64_t>>();
      call.enqueue(stream, {"event", {}, [&device = call.device, time = recorded.time] {
                              *time = device.execution().nanoseconds += 1000;
                            }});
    }
    static_cast<Marker&>(recorded) = own->captures() ? Marker(*own) : Marker{own->position};
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (flags > cudaEventRecordExternal) return refuseWith(cudaErrorInvalidValue);
  if (flags != cudaEventRecordExternal) return cudaEventRecord(event, stream);
  return withEvent(
      event, [&](const Call& call, Event&) { return addEventNode(call, stream, event, cudaGraphNodeTypeEventRecord); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return withEvent(event, [](const Call& call, const Event& awaited) {
    if (const cudaError_t error = mayAsk(call, awaited)) return error;
    call.noteWait("cudaEventSynchronize()", Wait::Kind::Event, awaited.position);
    call.device.agents().await(StreamPosition(awaited.position));
    call.device.flushOutput();
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return withEvent(start, [&](const Call& call, const Event& first) {
    const std::shared_ptr<Event> second = call.event(end);
    if (!second || !first.timed || !second->timed || first.context != second->context)
      return cudaErrorInvalidResourceHandle;
    if (first.isStale() || second->isStale()) return cudaErrorInvalidValue;
    call.touch(end, Effect::Reads);
    StreamPosition both = first.position;
    both.join(second->position);
    call.noteWait("cudaEventElapsedTime()", Wait::Kind::None, both);
    if (!call.device.agents().query(both, false)) return cudaErrorNotReady;
    if (!first.time || !second->time) return cudaErrorInvalidResourceHandle;
    return give(
        milliseconds,
        static_cast<double>(static_cast<std::int64_t>(second->time->value_or(0) - first.time->value_or(0))) / 1e6);
  });
}
