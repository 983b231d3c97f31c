// expect: data-race
// Two nodes in the body of a loop add to one word, and nothing orders them.
#include "case.h"

__global__ void add(int* total) { *total += 1; }  // <- here
__global__ void stop(cudaGraphConditionalHandle handle) { cudaGraphSetConditional(handle, 0); }

int main() {
  int* total = filled(1);
  cudaGraph_t graph;
  cudaGraphConditionalHandle handle;
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault);
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  loop.conditional = {handle, cudaGraphCondTypeWhile, 1};
  cudaGraphNode_t node, one, other;
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop);
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  void* arguments[] = {&total, &handle};
  const cudaKernelNodeParams adds{(void*)add, 1, 1, 0, arguments}, stops{(void*)stop, 1, 1, 0, arguments + 1};
  cudaGraphAddKernelNode(&one, body, nullptr, 0, &adds);
  cudaGraphAddKernelNode(&other, body, &one, BUG(0) FIX(1), &adds);
  cudaGraphAddKernelNode(&node, body, &other, 1, &stops);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, 0);
  return verdict(first(total) == 2);
}
