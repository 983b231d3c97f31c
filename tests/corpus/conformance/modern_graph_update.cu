// A captured graph with a fork in it, updated in place, cloned, and fed from a memory pool.
#include "case.h"

__global__ void add(int* to, int amount) { to[threadIdx.x] += amount; }

cudaGraph_t capture(cudaStream_t main, int* data, int amount, bool forks) {
  cudaStream_t side;
  cudaEvent_t event;
  cudaStreamCreate(&side), cudaEventCreate(&event);
  cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal);
  add<<<1, 4, 0, main>>>(data, amount);
  if (forks) {
    cudaEventRecord(event, main), cudaStreamWaitEvent(side, event);
    add<<<1, 2, 0, side>>>(data, 100);
    add<<<1, 2, 0, main>>>(data + 2, 1000);
    cudaEventRecord(event, side), cudaStreamWaitEvent(main, event);
  }
  cudaGraph_t graph;
  cudaStreamEndCapture(main, &graph);
  return graph;
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned, properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool;
  int* data;
  cudaMemPoolCreate(&pool, &properties);
  cudaMallocFromPoolAsync(&data, 16, pool, stream);
  cudaMemsetAsync(data, 0, 16, stream);

  cudaGraph_t clone;
  cudaGraphExec_t executable;
  size_t nodes = 0;
  cudaGraphClone(&clone, capture(stream, data, 1, true));
  cudaGraphGetNodes(clone, nullptr, &nodes);
  cudaGraphInstantiate(&executable, clone, 0);
  cudaGraphUpload(executable, stream);
  cudaGraphLaunch(executable, stream);
  for (const bool forks : {true, false}) {
    cudaGraphExecUpdateResultInfo result;
    const cudaError_t error = cudaGraphExecUpdate(executable, capture(stream, data, 10, forks), &result);
    std::printf("%zu nodes: %s, %d\n", nodes, cudaGetErrorString(error), int(result.result));
    cudaGraphLaunch(executable, stream);
    show("data", data, 4);
  }
  std::printf("%d\n", cudaFreeAsync(data, stream) | cudaStreamSynchronize(stream) | cudaMemPoolDestroy(pool));
}
