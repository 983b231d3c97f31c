// cuda_occupancy.h, for four cards. The output is that of a program that nvcc built; it needs no device.
#include <cuda_occupancy.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <initializer_list>

int main() {
  const int cards[][4] = {{7, 5, 1024, 64}, {8, 0, 2048, 164}, {8, 9, 1536, 100}, {9, 0, 2048, 228}};
  for (const auto& card : cards) {
    cudaDeviceProp properties{};
    properties.major = card[0], properties.minor = card[1], properties.maxThreadsPerMultiProcessor = card[2];
    properties.maxThreadsPerBlock = 1024, properties.warpSize = 32, properties.multiProcessorCount = 10;
    properties.regsPerBlock = properties.regsPerMultiprocessor = 65536;
    properties.reservedSharedMemPerBlock = card[0] > 7 ? 1024 : 0;
    properties.sharedMemPerBlock = 48 << 10, properties.sharedMemPerMultiprocessor = card[3] << 10;
    properties.sharedMemPerBlockOptin = (card[3] << 10) - properties.reservedSharedMemPerBlock;
    const cudaOccDeviceProp device(properties);
    const cudaOccDeviceState state;
    for (const int registers : {16, 72, 200}) {
      cudaFuncAttributes attributes{};
      attributes.maxThreadsPerBlock = 1000, attributes.numRegs = registers, attributes.sharedSizeBytes = 100;
      attributes.maxDynamicSharedSizeBytes = 40000;
      const cudaOccFuncAttributes kernel(attributes);
      for (const size_t dynamic : {0, 9000, 41000}) {
        int grid = 0, block = 0;
        cudaOccMaxPotentialOccupancyBlockSize(&grid, &block, &device, &kernel, &state, dynamic);
        std::printf("%d x %d:", grid, block);
        for (const int threads : {1, 96, 300, 1024, 1025}) {
          cudaOccResult result;
          cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, dynamic);
          std::printf(" %d/%u", result.activeBlocksPerMultiprocessor, result.limitingFactors);
        }
        std::printf("; ");
      }
      std::puts("");
    }
  }
}
