// Graphs that are edited, nested, updated and queried, and the mistakes of capture.
#include "case.h"

#define SAY(...) std::printf("%d %s\n", __LINE__, cudaGetErrorName(__VA_ARGS__)), cudaGetLastError()

__global__ void append(int* digits, int digit) { *digits = *digits * 10 + digit; }

int* digits;

cudaGraphNode_t appending(cudaGraph_t graph, int digit) {
  void* arguments[] = {&digits, &digit};
  const cudaKernelNodeParams launch{(void*)append, 1, 1, 0, arguments};
  cudaGraphNode_t node;
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
  return node;
}

void run(cudaGraphExec_t ready) {
  cudaMemset(digits, 0, 4);
  cudaGraphLaunch(ready, 0);
  show("digits", digits, 1);
}

void editing() {
  cudaGraph_t graph, child, clone;
  cudaGraphExec_t ready, other;
  cudaGraphCreate(&graph, 0), cudaGraphCreate(&child, 0);
  cudaGraphNode_t first = appending(graph, 1), second = appending(graph, 2), nested, twin;
  appending(child, 3);
  cudaGraphAddChildGraphNode(&nested, graph, &first, 1, child);
  SAY(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
  SAY(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
  SAY(cudaGraphRemoveDependencies(graph, &first, &second, nullptr, 1));
  SAY(cudaGraphInstantiate(&ready, graph));
  run(ready);
  SAY(cudaGraphNodeSetEnabled(ready, first, 0));
  SAY(cudaGraphNodeSetEnabled(ready, nested, 0));
  run(ready);
  cudaGraphClone(&clone, graph), cudaGraphNodeFindInClone(&twin, second, clone);
  cudaKernelNodeParams launch;
  cudaGraphKernelNodeGetParams(twin, &launch);
  int digit = *(int*)launch.kernelParams[1] + 5;
  void* arguments[] = {&digits, &digit};
  launch.kernelParams = arguments;
  cudaGraphKernelNodeSetParams(twin, &launch);
  cudaGraphExecUpdateResultInfo result;
  SAY(cudaGraphExecUpdate(ready, clone, &result));
  run(ready);
  cudaGraphDestroyNode(twin);
  SAY(cudaGraphExecUpdate(ready, clone, &result));
  size_t roots, edges;
  cudaGraphNodeType type;
  cudaGraphGetRootNodes(graph, nullptr, &roots), cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges);
  cudaGraphNodeGetType(nested, &type);
  std::printf("%d %zu %zu %d\n", result.result, roots, edges, type);
  cudaGraphAddDependencies(graph, &nested, &second, nullptr, 1);
  SAY(cudaGraphInstantiate(&other, graph));
}

void capturing() {
  cudaStream_t a, b;
  cudaEvent_t inside, outside;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking), cudaStreamCreate(&b), cudaEventCreate(&inside), cudaEventCreate(&outside);
  int* more;
  cudaStreamBeginCapture(a, cudaStreamCaptureModeRelaxed);
  SAY(cudaMalloc(&more, 4));
  SAY(cudaMemset(more, 0, 4));
  cudaMallocAsync(&more, 4, a), cudaMemsetAsync(more, 0, 4, a);
  append<<<1, 1, 0, a>>>(more, 4);
  cudaMemcpyAsync(digits, more, 4, cudaMemcpyDeviceToDevice, a), cudaFreeAsync(more, a);
  SAY(cudaEventRecordWithFlags(outside, a, cudaEventRecordExternal));
  SAY(cudaStreamEndCapture(a, &graph));
  size_t nodes;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  std::printf("%zu nodes\n", nodes);
  cudaGraphInstantiate(&ready, graph);
  run(ready), run(ready);

  cudaEventRecord(outside, b);
  cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
  SAY(cudaStreamWaitEvent(a, outside));
  SAY(cudaMemsetAsync(digits, 0, 4, a));
  SAY(cudaStreamEndCapture(a, &graph));
  cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
  cudaEventRecord(inside, a);
  SAY(cudaEventSynchronize(inside));
  SAY(cudaStreamEndCapture(a, &graph));
  cudaStreamBeginCapture(a, cudaStreamCaptureModeThreadLocal);
  cudaEventRecord(inside, a), cudaStreamWaitEvent(b, inside);
  SAY(cudaStreamEndCapture(b, &graph));
  SAY(cudaStreamEndCapture(a, &graph));
  cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
  SAY(cudaGraphLaunch(ready, a));
  SAY(cudaStreamEndCapture(a, &graph));
}

int main() {
  digits = filled(1);
  editing();
  capturing();
}
