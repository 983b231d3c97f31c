// The executable form of a graph: how it is made, launched and updated.
#include "api/graphs.h"

using namespace heddle;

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

constexpr unsigned long long kInstanceFlags = 15;

bool isCooperative(const Work& work) {
  const auto* kernel = std::get_if<KernelParameters>(&work.parameters);
  return kernel != nullptr && kernel->attributes.at(cudaLaunchAttributeCooperative).cooperative != 0;
}

// What no update may change: the shape of a copy or a fill of several rows, and the direction that a copy names.
std::vector<std::size_t> fixedPartOf(const Work& work) {
  if (const auto* fill = std::get_if<cudaMemsetParams>(&work.parameters); fill != nullptr && fill->height > 1)
    return {fill->width, fill->height, fill->pitch, fill->elementSize};
  const auto* copy = std::get_if<cudaMemcpy3DParms>(&work.parameters);
  if (copy == nullptr) return {};
  const auto [width, height, depth] = copy->extent;
  return {copy->kind, height * depth > 1 ? width : 0, height, depth};
}

// Nodes are paired in the order in which they were made.
cudaGraphExecUpdateResult compareGraphs(const Graph& old, const Graph& newer) {
  if (old.nodes.size() != newer.nodes.size()) return cudaGraphExecUpdateErrorTopologyChanged;
  std::map<NodeId, NodeId> twins;
  for (auto a = old.nodes.begin(), b = newer.nodes.begin(); a != old.nodes.end(); ++a, ++b) twins[a->first] = b->first;
  for (const auto& [id, node] : old.nodes) {
    const Graph::Node& twin = newer.nodes.at(twins[id]);
    if (!std::ranges::equal(node.after, twin.after, {}, [&](NodeId earlier) { return twins[earlier]; }))
      return cudaGraphExecUpdateErrorTopologyChanged;
    if (const auto result = compare(node.work, twin.work)) return result;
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

// Each condition has its node, and a body holds only what the device can do alone.
bool hasValidConditions(Device& device, const Graph& graph) {
  const auto isUsed = [&](auto handle) { return !device.execution().conditions.find(handle)->bodies.empty(); };
  return std::ranges::all_of(graph.conditions, isUsed) && std::ranges::all_of(graph.nodes, [&](const auto& entry) {
           const Work& work = entry.second.work;
           return std::ranges::all_of(work.children, [&](const std::shared_ptr<Graph>& child) {
             return hasValidConditions(device, *child) &&
                    (work.type != cudaGraphNodeTypeConditional ||
                     !(child->hasMemoryNodes || child->has(cudaGraphNodeTypeHost) ||
                       child->has(cudaGraphNodeTypeEventRecord) || child->has(cudaGraphNodeTypeWaitEvent)));
           });
         });
}

// Goes through what a launch allocates and frees. False if it would do either twice.
bool followMemory(const Graph& graph, bool freesOnLaunch, std::set<std::shared_ptr<GraphMemory>>& live) {
  return std::ranges::all_of(graph.order, [&](NodeId id) {
    const Work& work = graph.nodes.at(id).work;
    if (work.type == cudaGraphNodeTypeGraph) return followMemory(*work.children[0], freesOnLaunch, live);
    if (work.type == cudaGraphNodeTypeMemAlloc) return live.insert(work.memory).second || freesOnLaunch;
    return work.type != cudaGraphNodeTypeMemFree || live.erase(work.memory) != 0;
  });
}

bool hasItsOneInstance(Device& device, const Graph& graph) {
  return graph.isUnique() &&
         device.execution().executables.any([&](const Graph& other) { return other.original == graph.handle; });
}

cudaError_t makeExecutable(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags,
                           unsigned long long known) {
  constexpr unsigned kAtOdds = cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagDeviceLaunch;
  return withGraph(graph, [&](const Call& call, const Graph& own) {
    if (executable == nullptr || (flags & ~known) != 0 || (flags & kAtOdds) == kAtOdds) return cudaErrorInvalidValue;
    if (const cudaError_t error = call.mayActAtOnce()) return error;
    if (hasItsOneInstance(call.device, own)) return cudaErrorNotSupported;
    const std::shared_ptr<Graph> copy = own.copy();
    copy->flags = flags;
    if (!hasValidConditions(call.device, own) || !instantiate(call.device, *copy)) return cudaErrorInvalidValue;
    return give(executable, call.device.execution().executables.add<cudaGraphExec_t>(copy));
  });
}

}  // namespace

cudaGraphExecUpdateResult heddle::compare(const Work& old, const Work& newer) {
  if (old.type != newer.type) return cudaGraphExecUpdateErrorNodeTypeChanged;
  if (old.children.size() != newer.children.size()) return cudaGraphExecUpdateErrorTopologyChanged;
  for (std::size_t i = 0; i < old.children.size(); ++i) {
    if (const auto result = compareGraphs(*old.children[i], *newer.children[i])) return result;
  }
  if (isCooperative(old) != isCooperative(newer)) return cudaGraphExecUpdateErrorAttributesChanged;
  return fixedPartOf(old) == fixedPartOf(newer) ? cudaGraphExecUpdateSuccess
                                                : cudaGraphExecUpdateErrorParametersChanged;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return makeExecutable(executable, graph, flags, kInstanceFlags & ~cudaGraphInstantiateFlagUpload);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters == nullptr) return cudaGraphInstantiate(nullptr, graph);
  const cudaError_t error = makeExecutable(executable, graph, parameters->flags, kInstanceFlags);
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
    if (graph.hasMemoryNodes) {
      auto live = call.device.execution().liveGraphMemory;
      if (!followMemory(graph, (graph.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0, live))
        return cudaErrorInvalidValue;
      call.device.execution().liveGraphMemory = std::move(live);
    }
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
    return call.stream(stream) != nullptr ? call.mayNotBeCaptured(stream) : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return withExecutable(executable, [&](const Call& call, Graph& old) {
    const std::shared_ptr<Graph> newer = call.device.execution().graphs.find(graph);
    if (!newer) return cudaErrorInvalidValue;
    if (newer->handle != old.original && hasItsOneInstance(call.device, *newer)) {
      give(result, cudaGraphExecUpdateResultInfo{cudaGraphExecUpdateError});
      return cudaErrorNotSupported;
    }
    const cudaGraphExecUpdateResult verdict = compareGraphs(old, *newer);
    give(result, cudaGraphExecUpdateResultInfo{verdict});
    if (verdict != cudaGraphExecUpdateSuccess) return cudaErrorGraphExecUpdateFailure;
    update(call.device, old, *newer);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](const Call& call) { return require(call.device.execution().executables.remove(executable)); });
}
