// allow: invalid-launch
// Which clusters a launch may have, and what a kernel then sees of them.
#include <cooperative_groups.h>

#include "case.h"
namespace cg = cooperative_groups;

__device__ void describe(unsigned* out) {
  const cg::cluster_group cluster = cg::this_cluster();
  const cg::grid_group grid = cg::this_grid();
  if (grid.thread_rank() != grid.size() - 1 - blockDim.x * (gridDim.x > 1) - 1) return;
  const auto digits = [](dim3 d) { return d.x * 10000 + d.y * 100 + d.z; };
  __shared__ int word;
  int* next = cluster.map_shared_rank(&word, cluster.num_blocks() - 1);
  for (unsigned long long fact : {0ULL + digits(cluster.dim_blocks()), 0ULL + digits(cluster.block_index()), 0ULL + digits(cluster.dim_threads()),
         0ULL + digits(cluster.thread_index()), 0ULL + cluster.block_rank(), 0ULL + cluster.thread_rank(), 0ULL + cluster.num_threads(),
         0ULL + digits(grid.dim_clusters()), 0ULL + digits(grid.cluster_index()), grid.num_clusters(), grid.cluster_rank(), 0ULL + __clusterDimIsSpecified(),
         0ULL + cluster.query_shared_rank(next), 0ULL + __isCtaShared(next), 0ULL + __isShared(next), 0ULL + __isClusterShared(next),
         0ULL + (__cvta_generic_to_shared(&word) >> 24), 0ULL + (__cvta_generic_to_shared(next) >> 24)})
    *out++ = fact;
}

__global__ void plain(unsigned* out) { describe(out); }
__global__ void other(unsigned* out) { describe(out); }
__global__ void __cluster_dims__(2, 2) square(unsigned* out) { describe(out); }
__global__ void __cluster_dims__() unsaid(unsigned* out) { describe(out); }
__global__ void __launch_bounds__(64, 1, 2) bounded(unsigned* out) { describe(out); }
template <int N>
__global__ void __launch_bounds__(64) __cluster_dims__(N / 2, 1, 1) computed(unsigned* out) { describe(out); }

struct Config : cudaLaunchConfig_t {
  cudaLaunchAttribute shape{};
  Config(dim3 grid, dim3 cluster, bool given = true) : cudaLaunchConfig_t{grid, 8, 0, nullptr, &shape, given} {
    shape.id = cudaLaunchAttributeClusterDimension;
    shape.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
};

void launch(const char* label, void (*kernel)(unsigned*), const Config& config) {
  unsigned* out = filled<unsigned>(18);
  const cudaError_t error = cudaLaunchKernelEx(&config, kernel, out);
  cudaGetLastError();
  error == cudaSuccess ? show(label, out, 18) : void(std::printf("%s: %s\n", label, cudaGetErrorName(error)));
}

void attributes(const char* label, void (*kernel)(unsigned*)) {
  cudaFuncAttributes a;
  cudaFuncGetAttributes(&a, kernel);
  int most = -1, clusters = -1;
  const Config none(16, 1, false), pairs(dim3(4, 4), 2);
  const cudaError_t first = cudaOccupancyMaxPotentialClusterSize(&most, kernel, &none), second = cudaOccupancyMaxActiveClusters(&clusters, kernel, &pairs);
  std::printf("%s: %d %d %d %d %d; most %d (%d); some fit %d (%d);", label, a.clusterDimMustBeSet, a.requiredClusterWidth, a.requiredClusterHeight,
              a.requiredClusterDepth, a.nonPortableClusterSizeAllowed, most, first, clusters > 0, second);
  std::printf(" with no shape %d\n", cudaOccupancyMaxActiveClusters(&clusters, kernel, &none));
  cudaGetLastError();
}

#define LAUNCH(kernel, ...) launch(#kernel " " #__VA_ARGS__, kernel, Config(__VA_ARGS__));
#define SET(kernel, name, value) std::printf(#kernel " " #name " " #value ": %d\n", cudaFuncSetAttribute(kernel, cudaFuncAttribute##name, value)), cudaGetLastError();

int main() {
  LAUNCH(plain, 4, 1, false) LAUNCH(plain, 4, 1) LAUNCH(plain, 6, 3) LAUNCH(plain, {4, 6, 2}, {2, 2, 2}) LAUNCH(plain, 5, 2) LAUNCH(plain, 4, {2, 2})
  LAUNCH(plain, 4, {0, 0, 0}) LAUNCH(plain, 4, {2, 0, 1}) LAUNCH(plain, 18, 9) LAUNCH(plain, 16, 16)
  LAUNCH(square, {4, 4}, 1, false) LAUNCH(square, {4, 4}, {2, 2}) LAUNCH(square, {4, 4}, 4) LAUNCH(square, {4, 4}, 1) LAUNCH(square, 4, 1, false)
  LAUNCH(unsaid, 4, 1, false) LAUNCH(unsaid, 4, 2) LAUNCH(bounded, 4, 2) LAUNCH(bounded, 4, 4) LAUNCH(bounded, 4, 1, false) LAUNCH(computed<8>, 8, 1, false)
  attributes("plain", plain), attributes("square", square), attributes("unsaid", unsaid), attributes("bounded", bounded);
  SET(plain, NonPortableClusterSizeAllowed, 1) LAUNCH(plain, 16, 16) LAUNCH(plain, 17, 17)
  SET(square, RequiredClusterWidth, 4) SET(square, RequiredClusterWidth, 2) SET(other, ClusterDimMustBeSet, 1) SET(other, RequiredClusterWidth, -1)
  SET(other, RequiredClusterWidth, 2) LAUNCH(other, 4, 1, false) SET(other, RequiredClusterHeight, 1) SET(other, RequiredClusterDepth, 1)
  LAUNCH(other, 4, 1, false) LAUNCH(other, 4, 4)
  attributes("plain", plain), attributes("other", other);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaGraphNode_t node;
  size_t count = 1;
  unsigned* out = filled<unsigned>(18);
  Config config(8, 4);
  cudaStreamCreate(&config.stream), stream = config.stream;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaLaunchKernelEx(&config, plain, out);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphGetNodes(graph, &node, &count);
  for (const char* label : {"captured", "changed"}) {
    cudaGraphInstantiate(&exec, graph);
    cudaGraphLaunch(exec, stream);
    show(label, out, 18);
    config.shape.val.clusterDim.x = 2;
    cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributeClusterDimension, &config.shape.val);
  }
}
