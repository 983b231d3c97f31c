// The kinds of node. Each is made as capture makes it, so its arguments get the same checks.
#include "api/graphs.h"

using namespace heddle;

namespace {

// Gives a node's work to a stream.
using Issue = std::function<cudaError_t(const Call&, cudaStream_t)>;

// A call that does nothing leaves the work as it was.
cudaError_t record(const Call& call, const Issue& issue, Work& work) {
  const auto stream = std::make_shared<Stream>();
  stream->blocking = false;
  stream->graph = std::make_shared<Graph>(Graph{.capture = Graph::Capture{cudaStreamCaptureModeRelaxed}});
  auto* handle = call.device.state().streams.add<cudaStream_t>(stream);
  const cudaError_t error = issue(call, handle);
  call.device.state().streams.remove(handle);
  if (!stream->graph->nodes.empty()) work = stream->graph->nodes.begin()->second.work;
  return error;
}

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count,
                const Issue& issue) {
  return withGraph(graph, [&](const Call& call, Graph& own) {
    const std::optional<Nodes> earlier = nodesOf(own, after, count);
    if (!earlier || node == nullptr) return cudaErrorInvalidValue;
    Work work;
    if (const cudaError_t error = record(call, issue, work)) return error;
    return give(node, handleOf(own, own.add(work, *earlier)));
  });
}

cudaError_t change(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t node, const Issue& issue) {
  return withNode(executable, node, [&](const Call& call, Graph&, Graph::Node& own) {
    Work work;
    if (const cudaError_t error = record(call, issue, work)) return error;
    if (work.type != own.work.type || (executable && work.child && !instantiate(call.device, *work.child)))
      return cudaErrorInvalidValue;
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

cudaError_t launch(const cudaKernelNodeParams* kernel, cudaStream_t stream) {
  if (kernel == nullptr) return cudaErrorInvalidValue;
  if (kernel->extra != nullptr) refuse("cannot simulate a kernel node whose arguments are in `extra`");
  return cudaLaunchKernel(kernel->func, kernel->gridDim, kernel->blockDim, kernel->kernelParams, kernel->sharedMemBytes,
                          stream);
}

cudaError_t nest(const Call& call, cudaGraph_t child, cudaStream_t stream) {
  const std::shared_ptr<Graph> graph = call.device.state().graphs.find(child);
  return graph ? call.enqueue(stream, {.what = "child graph", .type = cudaGraphNodeTypeGraph, .child = graph->copy()})
               : cudaErrorInvalidValue;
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
HEDDLE_KIND(Host, , SetParams, host != nullptr ? call.enqueue(stream, hostWork(*host)) : cudaErrorInvalidValue,
            const cudaHostNodeParams* host)
HEDDLE_KIND(EventRecord, , SetEvent, cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal),
            cudaEvent_t event)
HEDDLE_KIND(EventWait, , SetEvent, cudaStreamWaitEvent(stream, event, cudaEventWaitExternal), cudaEvent_t event)
HEDDLE_NODE(ChildGraph, , nest(call, child, stream), cudaGraph_t child)
HEDDLE_NODE(MemFree, , cudaFreeAsync(pointer, stream), void* pointer)
HEDDLE_NODE(MemAlloc, ,
            wanted != nullptr ? cudaMallocAsync(&wanted->dptr, wanted->bytesize, stream) : cudaErrorInvalidValue,
            cudaMemAllocNodeParams* wanted)

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return add(node, graph, after, count, [](const Call&, cudaStream_t) { return cudaSuccess; });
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
    return own.work.child ? give(graph, publish(call.device, own.work.child)) : cudaErrorInvalidValue;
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

// A graph's allocations are ordinary ones, so there is no spare memory to return.
cudaError_t cudaDeviceGraphMemTrim(int device) { return cudaSetDevice(device); }
