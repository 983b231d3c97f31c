// Stream capture, and what it forbids.
#include "api/graphs.h"

using namespace heddle;

namespace {

template <class Predicate>
cudaError_t invalidateIf(Device& device, cudaError_t error, Predicate conflicts) {
  cudaError_t result = cudaSuccess;
  for (const std::shared_ptr<Graph>& graph : device.execution().captures) {
    if (!conflicts(*graph->capture)) continue;
    graph->capture->invalid = true;
    result = error;
  }
  return result;
}

cudaStreamCaptureStatus statusOf(const Stream& stream) {
  return !stream.captures()               ? cudaStreamCaptureStatusNone
         : stream.graph->capture->invalid ? cudaStreamCaptureStatusInvalidated
                                          : cudaStreamCaptureStatusActive;
}

// The legacy stream would wait for a blocking stream that is being captured.
bool isEntangled(const Call& call, const Stream& stream) {
  return &stream == &call.device.streams().legacy(stream.device) &&
         std::ranges::any_of(call.device.execution().captures,
                             [](const auto& graph) { return graph->capture->hasBlockingStream; });
}

cudaError_t begin(const Call& call, Stream& own, const std::shared_ptr<Graph>& graph, Nodes after,
                  cudaStreamCaptureMode mode) {
  if (mode > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
  if (isEntangled(call, own)) return call.mayUse(own);
  if (&own == &call.device.streams().legacy(own.device)) return cudaErrorStreamCaptureUnsupported;
  if (own.captures() || graph->capture) return cudaErrorIllegalState;
  publish(call.device, graph);
  graph->capture = {mode, std::this_thread::get_id(), own.blocking};
  own.graph = graph;
  own.nodes = std::move(after);
  own.beganCapture = true;
  call.device.execution().captures.push_back(graph);
  return cudaSuccess;
}

}  // namespace

cudaError_t Call::mayUse(const Stream& stream) const {
  if (statusOf(stream) == cudaStreamCaptureStatusInvalidated) return cudaErrorStreamCaptureInvalidated;
  if (!isEntangled(*this, stream)) return cudaSuccess;
  return invalidateIf(device, cudaErrorStreamCaptureImplicit,
                      [](const auto& capture) { return capture.hasBlockingStream; });
}

cudaError_t Call::mayDrain() const {
  return invalidateIf(device, cudaErrorStreamCaptureUnsupported, [](const auto&) { return true; });
}

cudaError_t Call::mayActAtOnce() const {
  const cudaStreamCaptureMode own = hostThread().captureMode;
  return invalidateIf(device, cudaErrorStreamCaptureUnsupported, [&](const Graph::Capture& capture) {
    if (own == cudaStreamCaptureModeRelaxed || capture.mode == cudaStreamCaptureModeRelaxed) return false;
    return capture.thread == std::this_thread::get_id() ||
           (own == cudaStreamCaptureModeGlobal && capture.mode == cudaStreamCaptureModeGlobal);
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return withStream(
      stream, [&](const Call& call, Stream& own) { return begin(call, own, std::make_shared<Graph>(), {}, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* edges, size_t count, cudaStreamCaptureMode mode) {
  refuseSpecialEdges(edges, count);
  return withStream(stream, [&](const Call& call, Stream& own) {
    const std::shared_ptr<Graph> target = call.device.execution().graphs.find(graph);
    std::optional<Nodes> nodes = target ? nodesOf(*target, after, count) : std::nullopt;
    if (!nodes) return cudaErrorInvalidValue;
    const Nodes earlier = target->ends();
    const cudaError_t error = begin(call, own, target, *nodes, mode);
    if (error == cudaSuccess) target->capture->endsBefore = earlier;
    return error;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return withStream(stream, [&](const Call& call, Stream& own) {
    if (isEntangled(call, own)) return call.mayUse(own);
    if (!own.captures()) return cudaErrorIllegalState;
    const Graph::Capture capture = *own.graph->capture;
    if (!own.beganCapture) return own.invalidate(cudaErrorStreamCaptureUnmatched);
    const bool isForeign = capture.mode != cudaStreamCaptureModeRelaxed && capture.thread != std::this_thread::get_id();
    own.beganCapture = false;
    own.graph->capture.reset();
    std::erase(call.device.execution().captures, own.graph);
    own.nodes.insert(capture.endsBefore.begin(), capture.endsBefore.end());
    const std::shared_ptr<Graph> made = std::exchange(own.graph, nullptr);
    const cudaError_t error =
        isForeign         ? cudaErrorStreamCaptureWrongThread
        : capture.invalid ? cudaErrorStreamCaptureInvalidated
                          : require(std::ranges::includes(own.nodes, made->ends()), cudaErrorStreamCaptureUnjoined);
    if (error != cudaSuccess) call.device.execution().graphs.remove(made->handle);
    give(graph, error == cudaSuccess ? publish(call.device, made) : nullptr);
    return error;
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return withStream(stream, [&](const Call& call, Stream& own) {
    if (isEntangled(call, own)) return cudaErrorStreamCaptureImplicit;
    if (statusOf(own) == cudaStreamCaptureStatusActive) {
      own.shownNodes.clear();
      for (const NodeId node : own.nodes) own.shownNodes.push_back(handleOf(*own.graph, node));
      own.shownEdges.resize(own.nodes.size());
      give(id, own.graph->handle);
      give(graph, publish(call.device, own.graph));
      give(after, own.shownNodes.data());
      give(edges, own.shownEdges.data());
      give(count, own.nodes.size());
    }
    return give(status, statusOf(own));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after,
                                                const cudaGraphEdgeData* edges, size_t count, unsigned flags) {
  refuseSpecialEdges(edges, count);
  return withStream(stream, [&](const Call&, Stream& own) {
    if (!own.captures()) return cudaErrorIllegalState;
    std::optional<Nodes> nodes = nodesOf(*own.graph, after, count);
    if (!nodes || flags > cudaStreamSetCaptureDependencies) return cudaErrorInvalidValue;
    if (flags == cudaStreamSetCaptureDependencies) {
      own.graph->capture->endsBefore.merge(own.nodes);
      own.nodes.clear();
    }
    own.nodes.merge(*nodes);
    return cudaSuccess;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  cudaStreamCaptureMode& own = hostThread().captureMode;
  return api(
      [&](const Call&) { return mode != nullptr ? give(mode, std::exchange(own, *mode)) : cudaErrorInvalidValue; });
}
