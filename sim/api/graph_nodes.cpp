// The kinds of node. Each is made as capture makes it, so its arguments get the same checks.
#include "api/graphs.h"

using namespace heddle;

namespace {

// Gives a node's work to a stream.
using Issue = std::function<cudaError_t(const Call&, cudaStream_t)>;

// A call that does nothing leaves the work as it was.
cudaError_t record(const Call& call, const Issue& issue, Work& work, Graph* graph = nullptr) {
  const auto stream = std::make_shared<Stream>();
  stream->blocking = false;
  stream->graph = std::make_shared<Graph>(Graph{.capture = Graph::Capture{cudaStreamCaptureModeRelaxed}});
  stream->device = hostThread().device;
  stream->nodeFor = graph != nullptr ? graph : stream->graph.get();
  auto* handle = call.device.execution().streams.add<cudaStream_t>(stream);
  const cudaError_t error = issue(call, handle);
  call.device.execution().streams.remove(handle);
  if (!stream->graph->nodes.empty()) work = stream->graph->nodes.begin()->second.work;
  return error;
}

cudaError_t launch(const cudaKernelNodeParams* kernel, cudaStream_t stream, const LaunchAttributes& attributes = {}) {
  if (kernel == nullptr) return cudaErrorInvalidValue;
  if (kernel->extra != nullptr) refuse("cannot simulate a kernel node whose arguments are in `extra`");
  std::vector<cudaLaunchAttribute> list;
  for (const auto& [id, value] : attributes) list.push_back({.id = id, .val = value});
  const cudaLaunchConfig_t configuration{kernel->gridDim, kernel->blockDim, kernel->sharedMemBytes,
                                         stream,          list.data(),      static_cast<unsigned>(list.size())};
  return cudaLaunchKernelExC(&configuration, kernel->func, kernel->kernelParams);
}

cudaError_t relaunch(const Call& call, const KernelParameters& kernel, Work& work) {
  return record(
      call, [&](const Call&, cudaStream_t stream) { return launch(&kernel, stream, kernel.attributes); }, work);
}

template <class Body>
cudaError_t withKernelNode(cudaGraphNode_t node, Body body) {
  return withNode({}, node, [&](const Call& call, Graph&, Graph::Node& own) {
    const auto* kernel = std::get_if<KernelParameters>(&own.work.parameters);
    return kernel != nullptr ? body(call, KernelParameters(*kernel), own.work) : cudaErrorInvalidValue;
  });
}

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count,
                const Issue& issue) {
  return withGraph(graph, [&](const Call& call, Graph& own) {
    const std::optional<Nodes> earlier = nodesOf(own, after, count);
    if (!earlier || node == nullptr) return cudaErrorInvalidValue;
    Work work;
    if (const cudaError_t error = record(call, issue, work, &own)) return error;
    return give(node, handleOf(own, own.add(work, *earlier)));
  });
}

cudaError_t change(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t node, const Issue& issue) {
  return withNode(executable, node, [&](const Call& call, Graph&, Graph::Node& own) {
    Work work;
    if (const cudaError_t error = record(call, issue, work)) return error;
    if (work.type != own.work.type || (executable && !instantiate(call.device, work))) return cudaErrorInvalidValue;
    if (executable && work.type != cudaGraphNodeTypeKernel && compare(own.work, work) != cudaGraphExecUpdateSuccess)
      return work.children.empty() ? cudaErrorInvalidValue : cudaErrorGraphExecUpdateFailure;
    const auto* old = std::get_if<KernelParameters>(&own.work.parameters);
    if (auto* kernel = std::get_if<KernelParameters>(&work.parameters); kernel != nullptr && old != nullptr) {
      kernel->attributes = old->attributes;
      return relaunch(call, KernelParameters(*kernel), own.work);
    }
    return give(&own.work, work);
  });
}

template <class Kept, class Out>
cudaError_t get(cudaGraphNode_t node, cudaGraphNodeType type, Out* out) {
  return withNode({}, node, [&](const Call&, Graph&, const Graph::Node& own) {
    if (own.work.type != type) return cudaErrorInvalidValue;
    const Kept* kept = std::get_if<Kept>(&own.work.parameters);
    return kept != nullptr ? give(out, *kept) : cudaErrorInvalidDeviceFunction;
  });
}

cudaError_t nest(const Call& call, cudaGraph_t child, cudaStream_t stream, bool moves = false) {
  const std::shared_ptr<Graph> graph = call.device.execution().graphs.find(child);
  if (!graph) return cudaErrorInvalidValue;
  if (moves ? graph->has(cudaGraphNodeTypeConditional) : graph->isUnique()) return cudaErrorNotSupported;
  const std::shared_ptr<Graph> own = moves ? graph : graph->copy();
  own->isChild = true;
  call.stream(stream)->builds()->hasMemoryNodes |= own->hasMemoryNodes;
  return call.enqueue(stream, {.what = "child graph", .type = cudaGraphNodeTypeGraph, .children = {own}});
}

cudaError_t callHost(const Call& call, const cudaHostNodeParams* host, cudaStream_t stream) {
  return host != nullptr && host->fn != nullptr ? call.enqueue(stream, hostWork(*host)) : cudaErrorInvalidValue;
}

template <class Parameters>
cudaError_t allocateAs(Parameters* wanted, cudaStream_t stream) {
  const bool isValid = wanted != nullptr && wanted->bytesize != 0 &&
                       wanted->poolProps.allocType == cudaMemAllocationTypePinned &&
                       wanted->poolProps.location.type == cudaMemLocationTypeDevice;
  return isValid ? cudaMallocAsync(&wanted->dptr, wanted->bytesize, stream) : cudaErrorInvalidValue;
}

// The one structure holds a twin of each kind's own.
template <class Own, class Twin>
Own* twinOf(Twin& twin) {
  static_assert(sizeof(Own) == sizeof(Twin));
  return reinterpret_cast<Own*>(&twin);
}

cudaError_t issueAny(const Call& call, cudaGraphNodeParams* node, cudaStream_t stream) {
  if (node == nullptr) return cudaErrorInvalidValue;
  switch (node->type) {
    case cudaGraphNodeTypeKernel: return launch(twinOf<cudaKernelNodeParams>(node->kernel), stream);
    case cudaGraphNodeTypeMemcpy: return cudaMemcpy3DAsync(&node->memcpy.copyParams, stream);
    case cudaGraphNodeTypeMemset: return fillElements(call, *twinOf<cudaMemsetParams>(node->memset), stream);
    case cudaGraphNodeTypeHost: return callHost(call, twinOf<cudaHostNodeParams>(node->host), stream);
    case cudaGraphNodeTypeGraph:
      return nest(call, node->graph.graph, stream, node->graph.ownership == cudaGraphChildGraphOwnershipMove);
    case cudaGraphNodeTypeEmpty: return cudaSuccess;
    case cudaGraphNodeTypeWaitEvent: return cudaStreamWaitEvent(stream, node->eventWait.event, cudaEventWaitExternal);
    case cudaGraphNodeTypeEventRecord:
      return cudaEventRecordWithFlags(node->eventRecord.event, stream, cudaEventRecordExternal);
    case cudaGraphNodeTypeMemAlloc: return allocateAs(&node->alloc, stream);
    case cudaGraphNodeTypeMemFree: return cudaFreeAsync(node->free.dptr, stream);
    case cudaGraphNodeTypeConditional: return issueConditional(call, node->conditional, stream);
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait: refuse("cannot simulate a graph node for external semaphores");
    default: return cudaErrorInvalidValue;
  }
}

bool canBeDisabled(const Graph::Node& node) { return node.work.type <= cudaGraphNodeTypeMemset; }

}  // namespace

// A kind's node can be added, changed, and changed in an executable graph.
#define HEDDLE_NODE(Kind, Form, issue, ...)                                                                          \
  cudaError_t cudaGraphAdd##Kind##Node##Form(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, \
                                             size_t count, __VA_ARGS__) {                                            \
    return add(node, graph, after, count, HEDDLE_ISSUE(issue));                                                      \
  }
#define HEDDLE_CHANGES(Name, issue, ...)                                                                           \
  cudaError_t cudaGraph##Name(cudaGraphNode_t node, __VA_ARGS__) { return change({}, node, HEDDLE_ISSUE(issue)); } \
  cudaError_t cudaGraphExec##Name(cudaGraphExec_t executable, cudaGraphNode_t node, __VA_ARGS__) {                 \
    return change(executable, node, HEDDLE_ISSUE(issue));                                                          \
  }
#define HEDDLE_ISSUE(issue) [&]([[maybe_unused]] const Call& call, cudaStream_t stream) { return issue; }
#define HEDDLE_KIND(Kind, Form, Setter, issue, ...) \
  HEDDLE_NODE(Kind, Form, issue, __VA_ARGS__)       \
  HEDDLE_CHANGES(Kind##Node##Setter##Form, issue, __VA_ARGS__)

HEDDLE_KIND(Kernel, , SetParams, launch(kernel, stream), const cudaKernelNodeParams* kernel)
HEDDLE_KIND(Memcpy, , SetParams, cudaMemcpy3DAsync(copy, stream), const cudaMemcpy3DParms* copy)
HEDDLE_KIND(Memcpy, 1D, SetParams, cudaMemcpyAsync(to, from, size, kind, stream), void* to, const void* from,
            size_t size, cudaMemcpyKind kind)
HEDDLE_KIND(Memcpy, ToSymbol, SetParams, cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, stream),
            const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind)
HEDDLE_KIND(Memcpy, FromSymbol, SetParams, cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, stream), void* to,
            const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind)
HEDDLE_KIND(Memset, , SetParams, fill != nullptr ? fillElements(call, *fill, stream) : cudaErrorInvalidValue,
            const cudaMemsetParams* fill)
HEDDLE_KIND(Host, , SetParams, callHost(call, host, stream), const cudaHostNodeParams* host)
HEDDLE_KIND(EventRecord, , SetEvent, cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal),
            cudaEvent_t event)
HEDDLE_KIND(EventWait, , SetEvent, cudaStreamWaitEvent(stream, event, cudaEventWaitExternal), cudaEvent_t event)
HEDDLE_NODE(ChildGraph, , nest(call, child, stream), cudaGraph_t child)
HEDDLE_NODE(MemFree, , cudaFreeAsync(pointer, stream), void* pointer)
HEDDLE_NODE(MemAlloc, , allocateAs(wanted, stream), cudaMemAllocNodeParams* wanted)

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return add(node, graph, after, count, [](const Call&, cudaStream_t) { return cudaSuccess; });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* edges, size_t count, cudaGraphNodeParams* parameters) {
  refuseSpecialEdges(edges, count);
  return add(node, graph, after, count, HEDDLE_ISSUE(issueAny(call, parameters, stream)));
}
HEDDLE_CHANGES(NodeSetParams, issueAny(call, parameters, stream), cudaGraphNodeParams* parameters)

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID attribute,
                                            cudaLaunchAttributeValue* value) {
  return withKernelNode(
      node, [&](const Call&, KernelParameters kernel, Work&) { return give(value, kernel.attributes[attribute]); });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID attribute,
                                            const cudaLaunchAttributeValue* value) {
  return withKernelNode(node, [&](const Call& call, KernelParameters kernel, Work& work) {
    if (value == nullptr) return cudaErrorInvalidValue;
    kernel.attributes[attribute] = *value;
    return relaunch(call, kernel, work);
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return withKernelNode(from, [&](const Call&, const KernelParameters& source, Work&) {
    return withKernelNode(to, [&](const Call& call, KernelParameters kernel, Work& work) {
      kernel.attributes = source.attributes;
      return relaunch(call, kernel, work);
    });
  });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child) {
  return change(executable, node, HEDDLE_ISSUE(nest(call, child, stream)));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* kernel) {
  return get<KernelParameters>(node, cudaGraphNodeTypeKernel, kernel);
}
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* copy) {
  return get<cudaMemcpy3DParms>(node, cudaGraphNodeTypeMemcpy, copy);
}
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* fill) {
  return get<cudaMemsetParams>(node, cudaGraphNodeTypeMemset, fill);
}
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* host) {
  return get<cudaHostNodeParams>(node, cudaGraphNodeTypeHost, host);
}
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get<cudaEvent_t>(node, cudaGraphNodeTypeEventRecord, event);
}
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get<cudaEvent_t>(node, cudaGraphNodeTypeWaitEvent, event);
}
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* allocation) {
  return get<cudaMemAllocNodeParams>(node, cudaGraphNodeTypeMemAlloc, allocation);
}
cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return get<void*>(node, cudaGraphNodeTypeMemFree, static_cast<void**>(pointer));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return withNode({}, node, [&](const Call& call, Graph&, const Graph::Node& own) {
    return own.work.type == cudaGraphNodeTypeGraph ? give(graph, publish(call.device, own.work.children[0]))
                                                   : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return withNode({}, node, [&](const Call&, Graph&, const Graph::Node& own) { return give(type, own.work.type); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return withNode(executable, node, [&](const Call&, Graph&, Graph::Node& own) {
    return canBeDisabled(own) ? give(&own.enabled, enabled != 0) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return withNode(executable, node, [&](const Call&, Graph&, const Graph::Node& own) {
    return canBeDisabled(own) ? give(enabled, own.enabled) : cudaErrorInvalidValue;
  });
}
