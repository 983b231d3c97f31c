// Graphs and their nodes.
#include <cstring>

#include "driver/copies.h"
#include "driver/kernels.h"

namespace heddle::driver {
namespace {

// Each of these calls `use` with the runtime's form of a node's parameters.
template <class Use>
cudaError_t withTwin(const CUDA_KERNEL_NODE_PARAMS* given, Use use) {
  if (given == nullptr) return cudaErrorInvalidValue;
  void* kernel = given->func != nullptr ? static_cast<void*>(given->func) : given->kern;
  Arguments arguments(kernel, given->kernelParams, given->extra);
  const cudaKernelNodeParams twin{kernel,
                                  {given->gridDimX, given->gridDimY, given->gridDimZ},
                                  {given->blockDimX, given->blockDimY, given->blockDimZ},
                                  given->sharedMemBytes,
                                  arguments.pointers()};
  return arguments.error != cudaSuccess ? arguments.error : use(&twin);
}

template <class Use>
cudaError_t withTwin(const CUDA_MEMCPY3D* given, Use use) {
  const cudaMemcpy3DParms twin = twinOf(given);
  return use(&twin);
}

// The other kinds have the runtime's layouts, and what a node gives back is left in place.
template <class Use>
cudaError_t withTwin(CUgraphNodeParams* given, Use use) {
  const auto holding = [&](const auto* part) {
    cudaGraphNodeParams twin{as<cudaGraphNodeType>(given->type)};
    std::memcpy(given->type == CU_GRAPH_NODE_TYPE_KERNEL ? static_cast<void*>(&twin.kernel) : &twin.memcpy.copyParams,
                part, sizeof *part);
    return use(&twin);
  };
  if (given != nullptr && given->type == CU_GRAPH_NODE_TYPE_KERNEL) return withTwin(&given->kernel, holding);
  if (given != nullptr && given->type == CU_GRAPH_NODE_TYPE_MEMCPY) return withTwin(&given->memcpy.copyParams, holding);
  return use(as<cudaGraphNodeParams*>(given));
}

cudaError_t addNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                    const cudaGraphEdgeData* edges, std::size_t count, CUgraphNodeParams* given) {
  return withTwin(given, [&](auto* twin) { return cudaGraphAddNode(node, graph, after, edges, count, twin); });
}

}  // namespace

HEDDLE_ANYWHERE(GraphCreate)
HEDDLE_ANYWHERE(GraphClone)
HEDDLE_ANYWHERE(GraphDestroy)
HEDDLE_ANYWHERE(GraphDestroyNode)
HEDDLE_ANYWHERE(GraphNodeFindInClone)
HEDDLE_ANYWHERE(GraphNodeGetType)
HEDDLE_ANYWHERE(GraphGetNodes)
HEDDLE_ANYWHERE(GraphGetRootNodes)
HEDDLE_ANYWHERE(GraphDebugDotPrint)
HEDDLE_TWIN(GraphInstantiateWithFlags)
HEDDLE_TWIN(GraphInstantiateWithParams)
HEDDLE_ANYWHERE(GraphExecGetFlags)
HEDDLE_ANYWHERE(GraphUpload)
HEDDLE_ANYWHERE(GraphLaunch)
HEDDLE_ANYWHERE(GraphExecDestroy)
HEDDLE_ANYWHERE(GraphNodeSetEnabled)
HEDDLE_ANYWHERE(GraphNodeGetEnabled)
HEDDLE_ANYWHERE(DeviceGraphMemTrim)
HEDDLE_ANYWHERE(DeviceGetGraphMemAttribute)
HEDDLE_ANYWHERE(DeviceSetGraphMemAttribute)
HEDDLE_ANYWHERE(UserObjectCreate)
HEDDLE_ANYWHERE(UserObjectRetain)
HEDDLE_ANYWHERE(UserObjectRelease)
HEDDLE_ANYWHERE(GraphRetainUserObject)
HEDDLE_ANYWHERE(GraphReleaseUserObject)
HEDDLE_DRIVER(GraphInstantiate, kContext,
              [](cudaGraphExec_t* executable, cudaGraph_t graph) { return cudaGraphInstantiate(executable, graph, 0); })
HEDDLE_DRIVER(GraphExecUpdate_v2, kInit, cudaGraphExecUpdate)
HEDDLE_DRIVER(GraphConditionalHandleCreate, kInit,
              [](cudaGraphConditionalHandle* handle, cudaGraph_t graph, CUcontext, unsigned start, unsigned flags) {
                return cudaGraphConditionalHandleCreate(handle, graph, start, flags);
              })

#define HEDDLE_EDGES(name, Count, parameters, ...) \
  HEDDLE_DRIVER(name##_v2, kInit, cuda##name)      \
  HEDDLE_DRIVER(name, kInit,                       \
                [](__HEDDLE_LIST parameters, Count count) { return cuda##name(__VA_ARGS__, nullptr, count); })
HEDDLE_EDGES(GraphGetEdges, std::size_t*, (cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to), graph, from,
             to)
HEDDLE_EDGES(GraphNodeGetDependencies, std::size_t*, (cudaGraphNode_t node, cudaGraphNode_t* nodes), node, nodes)
HEDDLE_EDGES(GraphNodeGetDependentNodes, std::size_t*, (cudaGraphNode_t node, cudaGraphNode_t* nodes), node, nodes)
HEDDLE_EDGES(GraphAddDependencies, std::size_t, (cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to), graph,
             from, to)
HEDDLE_EDGES(GraphRemoveDependencies, std::size_t, (cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to),
             graph, from, to)

#define HEDDLE_SETTERS(kind, Given)                                                                                   \
  HEDDLE_DRIVER(Graph##kind##NodeSetParams, kInit, [](cudaGraphNode_t node, Given given) {                            \
    return withTwin(given, [&](auto* twin) { return cudaGraph##kind##NodeSetParams(node, twin); });                   \
  })                                                                                                                  \
  HEDDLE_DRIVER(GraphExec##kind##NodeSetParams, kInit,                                                                \
                [](cudaGraphExec_t executable, cudaGraphNode_t node, Given given) {                                   \
                  return withTwin(                                                                                    \
                      given, [&](auto* twin) { return cudaGraphExec##kind##NodeSetParams(executable, node, twin); }); \
                })
#define HEDDLE_TRANSLATED(kind, Given)                                                                                 \
  HEDDLE_SETTERS(kind, Given)                                                                                          \
  HEDDLE_DRIVER(                                                                                                       \
      GraphAdd##kind##Node, kInit,                                                                                     \
      [](cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count, Given given) {     \
        return withTwin(given, [&](auto* twin) { return cudaGraphAdd##kind##Node(node, graph, after, count, twin); }); \
      })
#define HEDDLE_ALIKE(kind, part)              \
  HEDDLE_ANYWHERE(GraphAdd##kind##Node)       \
  HEDDLE_ANYWHERE(Graph##kind##NodeGet##part) \
  HEDDLE_ANYWHERE(Graph##kind##NodeSet##part) \
  HEDDLE_ANYWHERE(GraphExec##kind##NodeSet##part)

HEDDLE_TRANSLATED(Kernel, const CUDA_KERNEL_NODE_PARAMS*)
HEDDLE_TRANSLATED(Memcpy, const CUDA_MEMCPY3D*)
HEDDLE_SETTERS(, CUgraphNodeParams*)
HEDDLE_ALIKE(Memset, Params)
HEDDLE_ALIKE(Host, Params)
HEDDLE_ALIKE(EventRecord, Event)
HEDDLE_ALIKE(EventWait, Event)
HEDDLE_ANYWHERE(GraphKernelNodeCopyAttributes)
HEDDLE_ANYWHERE(GraphKernelNodeGetAttribute)
HEDDLE_ANYWHERE(GraphKernelNodeSetAttribute)
HEDDLE_ANYWHERE(GraphAddChildGraphNode)
HEDDLE_ANYWHERE(GraphExecChildGraphNodeSetParams)
HEDDLE_ANYWHERE(GraphChildGraphNodeGetGraph)
HEDDLE_ANYWHERE(GraphAddEmptyNode)
HEDDLE_ANYWHERE(GraphAddMemAllocNode)
HEDDLE_ANYWHERE(GraphAddMemFreeNode)
HEDDLE_ANYWHERE(GraphMemAllocNodeGetParams)
HEDDLE_ANYWHERE(GraphMemFreeNodeGetParams)
HEDDLE_DRIVER(GraphAddNode_v2, kInit, addNode)
HEDDLE_DRIVER(GraphAddNode, kInit,
              [](cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count,
                 CUgraphNodeParams* given) { return addNode(node, graph, after, nullptr, count, given); })
HEDDLE_DRIVER(GraphKernelNodeGetParams, kInit, [](cudaGraphNode_t node, CUDA_KERNEL_NODE_PARAMS* wanted) {
  cudaKernelNodeParams twin{};
  if (const cudaError_t error = cudaGraphKernelNodeGetParams(node, &twin)) return error;
  const auto& [kernel, grid, block, shared, each, extra] = twin;
  const CUDA_KERNEL_NODE_PARAMS own{
      as<CUfunction>(kernel), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, each};
  // Before CUDA 12, the struct ended there.
  if (wanted != nullptr) std::memcpy(wanted, &own, offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
  return require(wanted != nullptr);
})
HEDDLE_DRIVER(GraphMemcpyNodeGetParams, kInit, [](cudaGraphNode_t node, CUDA_MEMCPY3D* wanted) {
  cudaMemcpy3DParms twin{};
  const cudaError_t error = cudaGraphMemcpyNodeGetParams(node, &twin);
  return error != cudaSuccess ? error : give(wanted, twinOf(twin));
})

}  // namespace heddle::driver
