// If, while and switch nodes, nodes made from the one structure, kernel nodes' attributes, and user objects.
#include "case.h"

__global__ void choose(cudaGraphConditionalHandle handle, const int* value) { cudaGraphSetConditional(handle, *value); }
__global__ void add(int* total, int amount) { *total += amount; }
__global__ void countDown(cudaGraphConditionalHandle handle, int* left) { cudaGraphSetConditional(handle, --*left > 0); }

cudaStream_t stream;

template <class Body>
void captureInto(cudaGraph_t graph, Body body) {
  cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed);
  body();
  cudaStreamEndCapture(stream, nullptr);
}

void branch(cudaGraphConditionalNodeType type, unsigned bodies) {
  int *value = filled(1), *total = filled(1);
  cudaGraph_t graph;
  cudaGraphConditionalHandle handle;
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandleCreate(&handle, graph);
  void* arguments[] = {&handle, &value};
  cudaGraphNodeParams kernel = {cudaGraphNodeTypeKernel}, test = {cudaGraphNodeTypeConditional};
  kernel.kernel.func = (void*)choose, kernel.kernel.gridDim = kernel.kernel.blockDim = 1, kernel.kernel.kernelParams = arguments;
  test.conditional = {handle, type, bodies};
  cudaGraphNode_t first, second;
  cudaGraphAddNode(&first, graph, nullptr, nullptr, 0, &kernel);
  std::printf("add: %s\n", cudaGetErrorName(cudaGraphAddNode(&second, graph, &first, nullptr, 1, &test)));
  for (unsigned i = 0; i < bodies; ++i) captureInto(test.conditional.phGraph_out[i], [&] { add<<<1, 1, 0, stream>>>(total, 1 << 4 * i); });
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  for (int chosen : {0, 1, 2, 7}) {
    cudaMemcpy(value, &chosen, 4, cudaMemcpyHostToDevice);
    cudaGraphLaunch(executable, stream);
    std::printf("type %d, value %d: %x\n", type, chosen, ::first(total));
  }
}

void loop() {
  int *left = filled(1, 5), *total = filled(1);
  cudaGraph_t graph;
  cudaGraphConditionalHandle handle;
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault);
  cudaGraphNodeParams test = {cudaGraphNodeTypeConditional};
  test.conditional = {handle, cudaGraphCondTypeWhile, 1};
  cudaGraphNode_t node;
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &test);
  captureInto(test.conditional.phGraph_out[0], [&] {
    add<<<1, 1, 0, stream>>>(total, 10);
    countDown<<<1, 1, 0, stream>>>(handle, left);
  });
  cudaGraphExec_t executable;
  cudaGraphInstantiateParams parameters = {};
  cudaGraphInstantiateWithParams(&executable, graph, &parameters);
  for (int launch = 0; launch < 2; ++launch) {
    cudaGraphLaunch(executable, stream);
    std::printf("while: %d, result %d\n", first(total), parameters.result_out);
  }
}

volatile bool destroyed = false;

void own() {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  int* total = filled(1);
  captureInto(graph, [&] { add<<<1, 1, 0, stream>>>(total, 1); });
  cudaGraphNode_t node;
  size_t count = 1;
  cudaGraphGetNodes(graph, &node, &count);
  cudaKernelNodeAttrValue value = {};
  value.cooperative = 1;
  cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributeCooperative, &value);
  value = {};
  cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributeCooperative, &value);
  std::printf("cooperative: %d\n", value.cooperative);

  cudaUserObject_t object;
  std::printf("no flag: %s\n", cudaGetErrorName(cudaUserObjectCreate(&object, nullptr, [](void*) {}, 1, 0)));
  cudaUserObjectCreate(&object, total, [](void*) { destroyed = true; }, 1, cudaUserObjectNoDestructorSync);
  cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(executable, stream);
  std::printf("ran: %d, destroyed: %d\n", first(total), destroyed);
  cudaGraphExecDestroy(executable);
  for (int i = 0; i < 1000000 && !destroyed; ++i) cudaMemset(total, 0, 4);
  std::printf("destroyed: %d\n", destroyed);
}

int main() {
  cudaStreamCreate(&stream);
  branch(cudaGraphCondTypeIf, 1);
  branch(cudaGraphCondTypeIf, 2);
  branch(cudaGraphCondTypeSwitch, 3);
  loop();
  own();
}
