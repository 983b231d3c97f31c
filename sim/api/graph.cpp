// Graphs as wholes: their shape, and their executable forms.
#include <fmt/format.h>

#include <fstream>

#include "api/graphs.h"

using namespace heddle;

cudaGraph_t heddle::publish(Device& device, const std::shared_ptr<Graph>& graph) {
  if (graph->handle == 0) graph->handle = device.state().graphs.add<Address>(graph);
  return pointerTo<CUgraph_st>(graph->handle);
}

std::optional<Nodes> heddle::nodesOf(const Graph& graph, const cudaGraphNode_t* handles, std::size_t count) {
  if (handles == nullptr && count != 0) return std::nullopt;
  Nodes nodes;
  for (cudaGraphNode_t node : std::span(handles, count)) {
    if (graphOf(node) != graph.handle || !graph.nodes.contains(idOf(node)) || !nodes.insert(idOf(node)).second)
      return std::nullopt;
  }
  return nodes;
}

bool heddle::instantiate(Device& device, Graph& graph) {
  const auto order = graph.sorted();
  if (!order) return false;
  graph.order = *order;
  // A chain of nodes shares a stream, and each fork starts another.
  Nodes continued;
  for (const NodeId id : graph.order) {
    Graph::Node& node = graph.nodes[id];
    const bool continues = !node.after.empty() && continued.insert(*node.after.begin()).second;
    node.stream = continues ? graph.nodes[*node.after.begin()].stream : device.streams().newId();
    if (!instantiate(device, node.work)) return false;
  }
  return true;
}

bool heddle::instantiate(Device& device, Work& work) {
  if (work.type == cudaGraphNodeTypeConditional) work.run = conditionalRun(device, work);
  return std::ranges::all_of(work.children, [&](const auto& child) { return instantiate(device, *child); });
}

namespace {

// With no room given, it only counts them.
cudaError_t giveNodes(const Graph& graph, const std::vector<NodeId>& ids, cudaGraphNode_t* nodes, std::size_t* count) {
  if (count == nullptr) return cudaErrorInvalidValue;
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i)
    nodes[i] = i < ids.size() ? handleOf(graph, ids[i]) : nullptr;
  return give(count, nodes != nullptr ? std::min(*count, ids.size()) : ids.size());
}

template <class Predicate>
std::vector<NodeId> nodesWhere(const Graph& graph, Predicate holds) {
  std::vector<NodeId> ids;
  for (const auto& [id, node] : graph.nodes) {
    if (holds(id, node)) ids.push_back(id);
  }
  return ids;
}

// Every edge is a full dependency, whose data is all zeros.
void clearEdges(cudaGraphEdgeData* edges, const std::size_t* count) {
  if (edges != nullptr && count != nullptr) std::fill_n(edges, *count, cudaGraphEdgeData{});
}

cudaError_t changeEdges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                        const cudaGraphEdgeData* edges, std::size_t count, bool adds) {
  return withGraph(handle, [&](const Call&, Graph& graph) {
    refuseSpecialEdges(edges, count);
    for (std::size_t i = 0; i < count; ++i) {
      if (from == nullptr || to == nullptr || !nodesOf(graph, std::array{from[i], to[i]}.data(), 2))
        return cudaErrorInvalidValue;
      Nodes& after = graph.nodes[idOf(to[i])].after;
      if (adds ? !after.insert(idOf(from[i])).second : after.erase(idOf(from[i])) == 0) return cudaErrorInvalidValue;
    }
    return cudaSuccess;
  });
}

// Nodes are paired in the order in which they were made.
cudaGraphExecUpdateResult compare(const Graph& old, const Graph& newer) {
  if (old.nodes.size() != newer.nodes.size()) return cudaGraphExecUpdateErrorTopologyChanged;
  std::map<NodeId, NodeId> twins;
  for (auto a = old.nodes.begin(), b = newer.nodes.begin(); a != old.nodes.end(); ++a, ++b) twins[a->first] = b->first;
  for (const auto& [id, node] : old.nodes) {
    const Graph::Node& twin = newer.nodes.at(twins[id]);
    if (!std::ranges::equal(node.after, twin.after, {}, [&](NodeId earlier) { return twins[earlier]; }))
      return cudaGraphExecUpdateErrorTopologyChanged;
    if (node.work.type != twin.work.type) return cudaGraphExecUpdateErrorNodeTypeChanged;
    if (node.work.children.size() != twin.work.children.size()) return cudaGraphExecUpdateErrorTopologyChanged;
    for (std::size_t i = 0; i < node.work.children.size(); ++i) {
      if (const auto result = compare(*node.work.children[i], *twin.work.children[i])) return result;
    }
  }
  return cudaGraphExecUpdateSuccess;
}

void update(Device& device, Graph& old, const Graph& newer) {
  old.conditions = newer.conditions;
  old.references = newer.references;
  auto twin = newer.nodes.begin();
  for (auto& [id, node] : old.nodes) {
    Work work = (twin++)->second.work;
    for (std::size_t i = 0; i < work.children.size(); ++i) update(device, *node.work.children[i], *work.children[i]);
    work.children = node.work.children;
    if (work.type == cudaGraphNodeTypeConditional) work.run = conditionalRun(device, work);
    node.work = work;
  }
}

}  // namespace

void heddle::refuseSpecialEdges(const cudaGraphEdgeData* edges, std::size_t count) {
  for (const cudaGraphEdgeData& edge : std::span(edges, edges != nullptr ? count : 0)) {
    if ((edge.from_port | edge.to_port | edge.type) != 0) refuse("cannot simulate a graph's programmatic dependencies");
  }
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api([&](const Call& call) {
    return flags == 0 ? give(graph, publish(call.device, std::make_shared<Graph>())) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return withGraph(graph, [&](const Call& call, Graph& own) { return give(clone, publish(call.device, own.copy())); });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t node, cudaGraph_t clone) {
  return withGraph(clone, [&](const Call&, const Graph& own) {
    return own.original == graphOf(node) && own.nodes.contains(idOf(node)) ? give(twin, handleOf(own, idOf(node)))
                                                                           : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](const Call& call) { return require(call.device.state().graphs.remove(graph)); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return withNode({}, node,
                  [&](const Call&, Graph& graph, Graph::Node&) { return graph.remove(idOf(node)), cudaSuccess; });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return withGraph(graph, [&](const Call&, const Graph& own) {
    return giveNodes(own, nodesWhere(own, [](NodeId, const auto&) { return true; }), nodes, count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return withGraph(graph, [&](const Call&, const Graph& own) {
    return giveNodes(own, nodesWhere(own, [](NodeId, const auto& node) { return node.after.empty(); }), nodes, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                              size_t* count) {
  return withGraph(graph, [&](const Call&, const Graph& own) {
    std::vector<NodeId> starts;
    std::vector<NodeId> ends;
    for (const auto& [id, node] : own.nodes) {
      starts.insert(starts.end(), node.after.begin(), node.after.end());
      ends.resize(starts.size(), id);
    }
    clearEdges(edges, count);
    std::size_t room = count != nullptr ? *count : 0;
    giveNodes(own, starts, from, &room);
    return giveNodes(own, ends, to, count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                         size_t* count) {
  return withNode({}, node, [&](const Call&, const Graph& graph, const Graph::Node& own) {
    clearEdges(edges, count);
    return giveNodes(graph, {own.after.begin(), own.after.end()}, nodes, count);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                           size_t* count) {
  return withNode({}, node, [&](const Call&, const Graph& graph, const Graph::Node&) {
    clearEdges(edges, count);
    const auto follows = [&](NodeId, const Graph::Node& other) { return other.after.contains(idOf(node)); };
    return giveNodes(graph, nodesWhere(graph, follows), nodes, count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* edges, size_t count) {
  return changeEdges(graph, from, to, edges, count, true);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* edges, size_t count) {
  return changeEdges(graph, from, to, edges, count, false);
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
  return withGraph(graph, [&](const Call&, const Graph& own) {
    if (path == nullptr) return cudaErrorInvalidValue;
    std::ofstream file(path);
    file << "digraph dot {\n";
    for (const auto& [id, node] : own.nodes) {
      file << fmt::format("  {} [label=\"{}\"];\n", id, node.work.what);
      for (const NodeId earlier : node.after) file << fmt::format("  {} -> {};\n", earlier, id);
    }
    return require((file << "}" << std::endl).good(), cudaErrorOperatingSystem);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return withGraph(graph, [&](const Call& call, const Graph& own) {
    const std::shared_ptr<Graph> copy = own.copy();
    copy->flags = flags;
    if (!instantiate(call.device, *copy)) return cudaErrorInvalidValue;
    return give(executable, call.device.state().executables.add<cudaGraphExec_t>(copy));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters == nullptr) return cudaGraphInstantiate(nullptr, graph);
  const cudaError_t error = cudaGraphInstantiate(executable, graph, parameters->flags);
  parameters->errNode_out = nullptr;
  parameters->result_out = error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateInvalidStructure;
  return error;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return withExecutable(executable, [&](const Call&, const Graph& own) { return give(flags, own.flags); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return withExecutable(executable, [&](const Call& call, Graph& graph) {
    Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    if (own->captures()) return own->invalidate(cudaErrorStreamCaptureUnsupported);
    if (const cudaError_t error = call.mayUse(*own)) return error;
    startConditions(call, graph, stream);
    call.touch(*own, Effect::Writes);
    call.device.streams().launch(graph, *own, call.device.threads().release());
    call.limitBacklog();
    if (!graph.references.empty()) call.enqueue(stream, {"end of a graph", {}, [held = graph.references] {}});
    return cudaSuccess;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return withExecutable(executable, [&](const Call& call, Graph&) {
    return require(call.stream(stream) != nullptr, cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return withExecutable(executable, [&](const Call& call, Graph& old) {
    const std::shared_ptr<Graph> newer = call.device.state().graphs.find(graph);
    if (!newer) return cudaErrorInvalidValue;
    const cudaGraphExecUpdateResult verdict = compare(old, *newer);
    give(result, cudaGraphExecUpdateResultInfo{verdict});
    if (verdict != cudaGraphExecUpdateSuccess) return cudaErrorGraphExecUpdateFailure;
    update(call.device, old, *newer);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](const Call& call) { return require(call.device.state().executables.remove(executable)); });
}
