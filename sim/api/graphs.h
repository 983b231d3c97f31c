// What capture, the building of graphs and their launch have in common.
#pragma once
#include "api/api.h"

namespace heddle {

// A node's handle is its graph's, and then its own number.
inline cudaGraphNode_t handleOf(const Graph& graph, NodeId id) {
  return pointerTo<CUgraphNode_st>(graph.handle << 32 | id);
}
inline NodeId idOf(cudaGraphNode_t node) { return static_cast<NodeId>(addressOf(node)); }
inline Address graphOf(cudaGraphNode_t node) { return addressOf(node) >> 32; }

// Gives the graph a handle, if it has none.
cudaGraph_t publish(Device& device, const std::shared_ptr<Graph>& graph);
// There are none if one is named twice, or is not this graph's.
std::optional<Nodes> nodesOf(const Graph& graph, const cudaGraphNode_t* handles, std::size_t count);
void refuseSpecialEdges(const cudaGraphEdgeData* edges, std::size_t count);
// Gives its nodes their order and their streams. False if they form a cycle.
bool instantiate(Device& device, Graph& graph);
bool instantiate(Device& device, Work& work);

// Whether an executable graph's node can take the other's place.
cudaGraphExecUpdateResult compare(const Work& old, const Work& newer);

// Gives a stream a conditional node with empty bodies.
cudaError_t issueConditional(const Call& call, cudaConditionalNodeParams& parameters, cudaStream_t stream);
// What such a node does, once its bodies are instantiated.
std::function<void()> conditionalRun(Device& device, const Work& work);
// Has the stream give the graph's conditions their first values.
void startConditions(const Call& call, const Graph& graph, cudaStream_t stream);

template <class Body>
[[gnu::always_inline]] inline cudaError_t withGraph(cudaGraph_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Graph> graph = call.device.execution().graphs.find(handle);
    return graph ? body(call, *graph) : cudaErrorInvalidValue;
  });
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withExecutable(cudaGraphExec_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Graph> graph = call.device.execution().executables.find(handle);
    return graph ? body(call, *graph) : cudaErrorInvalidValue;
  });
}

// With an executable graph, it is the node's twin in that.
template <class Body>
[[gnu::always_inline]] inline cudaError_t withNode(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t handle,
                                                   Body body) {
  return api([&](const Call& call) {
    const Execution& execution = call.device.execution();
    const std::shared_ptr<Graph> graph =
        executable ? execution.executables.find(*executable) : execution.graphs.find(graphOf(handle));
    if (!graph || !graph->nodes.contains(idOf(handle)) || (executable && graph->original != graphOf(handle)))
      return cudaErrorInvalidValue;
    return body(call, *graph, graph->nodes[idOf(handle)]);
  });
}

}  // namespace heddle
