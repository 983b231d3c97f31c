// Graphs as wholes, and their shape.
#include <fmt/format.h>

#include <fstream>

#include "api/graphs.h"

using namespace heddle;

cudaGraph_t heddle::publish(Device& device, const std::shared_ptr<Graph>& graph) {
  if (graph->handle == 0) graph->handle = device.execution().graphs.add<Address>(graph);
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

// Every edge is a full dependency, whose data is all zeros. False if that is asked for without the nodes.
bool clearEdges(cudaGraphEdgeData* edges, const cudaGraphNode_t* nodes, const std::size_t* count) {
  if (edges != nullptr && count != nullptr) std::fill_n(edges, *count, cudaGraphEdgeData{});
  return edges == nullptr || nodes != nullptr;
}

cudaError_t changeEdges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                        const cudaGraphEdgeData* edges, std::size_t count, bool adds) {
  return withGraph(handle, [&](const Call&, Graph& graph) {
    refuseSpecialEdges(edges, count);
    if (!adds && graph.hasMemoryNodes) return cudaErrorNotSupported;
    for (std::size_t i = 0; i < count; ++i) {
      if (from == nullptr || to == nullptr || !nodesOf(graph, std::array{from[i], to[i]}.data(), 2))
        return cudaErrorInvalidValue;
      Nodes& after = graph.nodes[idOf(to[i])].after;
      if (adds ? !after.insert(idOf(from[i])).second : after.erase(idOf(from[i])) == 0) return cudaErrorInvalidValue;
    }
    return cudaSuccess;
  });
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
  return withGraph(graph, [&](const Call& call, Graph& own) {
    return own.isUnique() ? cudaErrorNotSupported : give(clone, publish(call.device, own.copy()));
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t node, cudaGraph_t clone) {
  return withGraph(clone, [&](const Call&, const Graph& own) {
    return own.original == graphOf(node) && own.nodes.contains(idOf(node)) ? give(twin, handleOf(own, idOf(node)))
                                                                           : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return withGraph(graph, [&](const Call& call, const Graph& own) {
    return own.capture ? cudaErrorIllegalState : require(!own.isChild && call.device.execution().graphs.remove(graph));
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return withNode({}, node, [&](const Call&, Graph& graph, Graph::Node&) {
    return graph.hasMemoryNodes ? cudaErrorNotSupported : (graph.remove(idOf(node)), cudaSuccess);
  });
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
    if (!clearEdges(edges, from, count)) return cudaErrorInvalidValue;
    std::size_t room = count != nullptr ? *count : 0;
    giveNodes(own, starts, from, &room);
    return giveNodes(own, ends, to, count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                         size_t* count) {
  return withNode({}, node, [&](const Call&, const Graph& graph, const Graph::Node& own) {
    if (!clearEdges(edges, nodes, count)) return cudaErrorInvalidValue;
    return giveNodes(graph, {own.after.begin(), own.after.end()}, nodes, count);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                           size_t* count) {
  return withNode({}, node, [&](const Call&, const Graph& graph, const Graph::Node&) {
    if (!clearEdges(edges, nodes, count)) return cudaErrorInvalidValue;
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
