// Works out how many blocks fit a multiprocessor, from properties alone. It knows Volta and later, with the usual
// carve-out.
#pragma once
#include <cuda_runtime.h>

enum cudaOccError { CUDA_OCC_SUCCESS, CUDA_OCC_ERROR_INVALID_INPUT, CUDA_OCC_ERROR_UNKNOWN_DEVICE };
enum cudaOccCacheConfig { CACHE_PREFER_NONE, CACHE_PREFER_SHARED, CACHE_PREFER_L1, CACHE_PREFER_EQUAL };
enum cudaOccCarveoutConfig {
  SHAREDMEM_CARVEOUT_DEFAULT = -1,
  SHAREDMEM_CARVEOUT_MAX_L1 = 0,
  SHAREDMEM_CARVEOUT_HALF = 50,
  SHAREDMEM_CARVEOUT_MAX_SHARED = 100
};
enum cudaOccPartitionedGCConfig { PARTITIONED_GC_OFF, PARTITIONED_GC_ON, PARTITIONED_GC_ON_STRICT };
enum cudaOccFuncShmemConfig { FUNC_SHMEM_LIMIT_DEFAULT, FUNC_SHMEM_LIMIT_OPTIN };
enum cudaOccLimitingFactor {
  OCC_LIMIT_WARPS = 1,
  OCC_LIMIT_REGISTERS = 2,
  OCC_LIMIT_SHARED_MEMORY = 4,
  OCC_LIMIT_BLOCKS = 8,
  OCC_LIMIT_BARRIERS = 16
};

struct cudaOccDeviceProp {
  cudaOccDeviceProp() = default;
  template <class Properties>
  cudaOccDeviceProp(const Properties& device)  // NOLINT(google-explicit-constructor)
      : computeMajor(device.major),
        computeMinor(device.minor),
        maxThreadsPerBlock(device.maxThreadsPerBlock),
        maxThreadsPerMultiprocessor(device.maxThreadsPerMultiProcessor),
        regsPerBlock(device.regsPerBlock),
        regsPerMultiprocessor(device.regsPerMultiprocessor),
        warpSize(device.warpSize),
        sharedMemPerBlock(device.sharedMemPerBlock),
        sharedMemPerMultiprocessor(device.sharedMemPerMultiprocessor),
        numSms(device.multiProcessorCount),
        sharedMemPerBlockOptin(device.sharedMemPerBlockOptin),
        reservedSharedMemPerBlock(device.reservedSharedMemPerBlock) {}

  int computeMajor = 0;
  int computeMinor = 0;
  int maxThreadsPerBlock = 0;
  int maxThreadsPerMultiprocessor = 0;
  int regsPerBlock = 0;
  int regsPerMultiprocessor = 0;
  int warpSize = 0;
  size_t sharedMemPerBlock = 0;
  size_t sharedMemPerMultiprocessor = 0;
  int numSms = 0;
  size_t sharedMemPerBlockOptin = 0;
  size_t reservedSharedMemPerBlock = 0;
};

struct cudaOccFuncAttributes {
  cudaOccFuncAttributes() = default;
  template <class Attributes>
  cudaOccFuncAttributes(const Attributes& kernel)  // NOLINT(google-explicit-constructor)
      : maxThreadsPerBlock(kernel.maxThreadsPerBlock),
        numRegs(kernel.numRegs),
        sharedSizeBytes(kernel.sharedSizeBytes),
        shmemLimitConfig(FUNC_SHMEM_LIMIT_OPTIN),
        maxDynamicSharedSizeBytes(kernel.maxDynamicSharedSizeBytes),
        numBlockBarriers(1) {}

  int maxThreadsPerBlock = 0;
  int numRegs = 0;
  size_t sharedSizeBytes = 0;
  cudaOccPartitionedGCConfig partitionedGCConfig = PARTITIONED_GC_OFF;
  cudaOccFuncShmemConfig shmemLimitConfig = FUNC_SHMEM_LIMIT_DEFAULT;
  size_t maxDynamicSharedSizeBytes = 0;
  int numBlockBarriers = 0;
};

struct cudaOccDeviceState {
  cudaOccCacheConfig cacheConfig = CACHE_PREFER_NONE;
  int carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT;
};

struct cudaOccResult {
  int activeBlocksPerMultiprocessor;
  unsigned limitingFactors;
  int blockLimitRegs;
  int blockLimitSharedMem;
  int blockLimitWarps;
  int blockLimitBlocks;
  int blockLimitBarriers;
  int allocatedRegistersPerBlock;
  size_t allocatedSharedMemPerBlock;
  cudaOccPartitionedGCConfig partitionedGCConfig;
};

// Programs call these three too, though no manual has them.
inline int __occDivideRoundUp(int value, int unit) { return (value + unit - 1) / unit; }
inline int __occRoundUp(int value, int unit) { return __occDivideRoundUp(value, unit) * unit; }
inline cudaOccError cudaOccSMemAllocationGranularity(int* unit, const cudaOccDeviceProp* device) {
  *unit = device->computeMajor < 8 ? 256 : 128;
  return CUDA_OCC_SUCCESS;
}

inline cudaOccError cudaOccMaxActiveBlocksPerMultiprocessor(cudaOccResult* result, const cudaOccDeviceProp* device,
                                                            const cudaOccFuncAttributes* kernel,
                                                            const cudaOccDeviceState* state, int threads,
                                                            size_t dynamic) {
  if (!result || !device || !kernel || !state || threads <= 0 || device->warpSize <= 0)
    return CUDA_OCC_ERROR_INVALID_INPUT;
  const int architecture = 10 * device->computeMajor + device->computeMinor;
  if (architecture < 70 || architecture > 90) return CUDA_OCC_ERROR_UNKNOWN_DEVICE;
  if (state->cacheConfig > CACHE_PREFER_SHARED || (state->carveoutConfig >= 0 && state->carveoutConfig < 100))
    __heddle_sim_refuse_call("cudaOccMaxActiveBlocksPerMultiprocessor with a smaller carve-out");
  const int unlimited = __INT_MAX__;
  const int warps = __occDivideRoundUp(threads, device->warpSize);
  // Each quarter of a multiprocessor has its own registers.
  const int perWarp = __occRoundUp(kernel->numRegs * device->warpSize, 256);
  int unit = 0;
  cudaOccSMemAllocationGranularity(&unit, device);
  const size_t shared =
      (kernel->sharedSizeBytes + device->reservedSharedMemPerBlock + dynamic + unit - 1) / unit * unit;
  const bool optsIn = kernel->shmemLimitConfig == FUNC_SHMEM_LIMIT_OPTIN;
  const size_t mostShared =
      (optsIn ? device->sharedMemPerBlockOptin : device->sharedMemPerBlock) + device->reservedSharedMemPerBlock;

  *result = {};
  result->allocatedRegistersPerBlock = perWarp * warps;
  result->allocatedSharedMemPerBlock = shared;
  result->blockLimitWarps =
      threads > device->maxThreadsPerBlock ? 0 : device->maxThreadsPerMultiprocessor / device->warpSize / warps;
  result->blockLimitBlocks = architecture == 89                                               ? 24
                             : architecture == 75 || architecture == 86 || architecture == 87 ? 16
                                                                                              : 32;
  result->blockLimitRegs = perWarp * __occRoundUp(warps, 4) > device->regsPerBlock ? 0
                           : perWarp == 0                                          ? unlimited
                                          : device->regsPerMultiprocessor / 4 / perWarp * 4 / warps;
  result->blockLimitSharedMem = shared > mostShared || (optsIn && dynamic > kernel->maxDynamicSharedSizeBytes) ? 0
                                : shared == 0 ? unlimited
                                              : static_cast<int>(device->sharedMemPerMultiprocessor / shared);
  result->blockLimitBarriers =
      architecture == 90 && kernel->numBlockBarriers != 0 ? 64 / kernel->numBlockBarriers : unlimited;
  const int limits[] = {result->blockLimitWarps, result->blockLimitRegs, result->blockLimitSharedMem,
                        result->blockLimitBlocks, result->blockLimitBarriers};
  int& blocks = result->activeBlocksPerMultiprocessor = unlimited;
  for (const int limit : limits) blocks = limit < blocks ? limit : blocks;
  for (unsigned i = 0; i < 5; ++i) result->limitingFactors |= limits[i] == blocks ? 1U << i : 0;
  return CUDA_OCC_SUCCESS;
}

// The largest size of block with which a multiprocessor holds the most threads.
template <class SharedOfSize>
cudaOccError cudaOccMaxPotentialOccupancyBlockSizeVariableSMem(int* grid, int* block, const cudaOccDeviceProp* device,
                                                               const cudaOccFuncAttributes* kernel,
                                                               const cudaOccDeviceState* state, SharedOfSize sharedOf) {
  if (!grid || !block || !device || !kernel || device->warpSize <= 0) return CUDA_OCC_ERROR_INVALID_INPUT;
  *grid = *block = 0;
  int most = 0;
  int threads =
      kernel->maxThreadsPerBlock < device->maxThreadsPerBlock ? kernel->maxThreadsPerBlock : device->maxThreadsPerBlock;
  for (; threads > 0; threads = (threads - 1) / device->warpSize * device->warpSize) {
    cudaOccResult result{};
    if (const cudaOccError error =
            cudaOccMaxActiveBlocksPerMultiprocessor(&result, device, kernel, state, threads, sharedOf(threads)))
      return error;
    if (result.activeBlocksPerMultiprocessor * threads <= most) continue;
    most = result.activeBlocksPerMultiprocessor * threads;
    *grid = result.activeBlocksPerMultiprocessor * device->numSms;
    *block = threads;
  }
  return CUDA_OCC_SUCCESS;
}

inline cudaOccError cudaOccMaxPotentialOccupancyBlockSize(int* grid, int* block, const cudaOccDeviceProp* device,
                                                          const cudaOccFuncAttributes* kernel,
                                                          const cudaOccDeviceState* state, size_t dynamic = 0) {
  return cudaOccMaxPotentialOccupancyBlockSizeVariableSMem(grid, block, device, kernel, state,
                                                           [=](int) { return dynamic; });
}
