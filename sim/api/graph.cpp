// Graphs, by stream capture.
#include "api/api.h"

using namespace heddle;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return withStream(stream, [](const Call& call, Stream& own) {
    if (&own == &call.device.streams().legacy()) return cudaErrorStreamCaptureUnsupported;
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
    return give(graph, call.device.state().graphs.add<cudaGraph_t>(own.capture));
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
    const std::shared_ptr<Graph> captured = call.device.state().graphs.find(graph);
    if (!captured) return cudaErrorInvalidValue;
    const auto copy = std::make_shared<Graph>(*captured);
    // A chain of nodes shares a stream, and each fork starts another.
    std::vector<bool> continued(copy->nodes.size());
    for (Graph::Node& node : copy->nodes) {
      const bool continues = !node.after.empty() && !continued[node.after.front()];
      if (continues) continued[node.after.front()] = true;
      node.stream = continues ? copy->nodes[node.after.front()].stream : call.device.streams().newId();
    }
    return give(executable, call.device.state().graphs.add<cudaGraphExec_t>(copy));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return withStream(stream, [&](const Call& call, Stream& own) {
    const std::shared_ptr<Graph> graph = call.device.state().graphs.find(executable);
    if (!graph) return cudaErrorInvalidValue;
    if (own.captures()) return cudaErrorStreamCaptureUnsupported;
    call.device.streams().launch(*graph, own);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](const Call& call) { return require(call.device.state().graphs.remove(graph)); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(reinterpret_cast<cudaGraph_t>(executable));
}

// heddle forbids nothing during a capture, so the mode is only kept.
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  cudaStreamCaptureMode& own = hostThread().captureMode;
  return api(
      [&](const Call&) { return mode != nullptr ? give(mode, std::exchange(own, *mode)) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&](const Call& call) {
    const std::shared_ptr<Graph> own = call.device.state().graphs.find(graph);
    if (!own || count == nullptr) return cudaErrorInvalidValue;
    for (std::size_t i = 0; nodes != nullptr && i < *count; ++i)
      nodes[i] = pointerTo<CUgraphNode_st>(i < own->nodes.size() ? i + 1 : 0);
    return give(count, nodes != nullptr ? std::min(*count, own->nodes.size()) : own->nodes.size());
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return cudaGraphInstantiate(reinterpret_cast<cudaGraphExec_t*>(clone), graph, 0);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return api([&](const Call& call) {
    const std::shared_ptr<Graph> old = call.device.state().graphs.find(executable);
    const std::shared_ptr<Graph> newer = call.device.state().graphs.find(graph);
    if (!old || !newer) return cudaErrorInvalidValue;
    const bool alike = std::ranges::equal(old->nodes, newer->nodes, [](const Graph::Node& a, const Graph::Node& b) {
      return a.after == b.after && std::string_view(a.work.what) == b.work.what;
    });
    give(result,
         cudaGraphExecUpdateResultInfo{alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged});
    for (std::size_t i = 0; alike && i < old->nodes.size(); ++i) old->nodes[i].work = newer->nodes[i].work;
    return require(alike, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return withStream(stream, [&](const Call& call, Stream&) {
    return require(call.device.state().graphs.find(executable) != nullptr);
  });
}
