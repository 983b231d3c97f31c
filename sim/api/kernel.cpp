// What a program can ask of a kernel, and how many of its blocks fit.
#include "api/launching.h"

using namespace heddle;

namespace {

template <class Body>
cudaError_t withKernel(const void* stub, Body body) {
  return api([&](const Call& call) {
    const Kernel* kernel = call.device.modules().kernelFor(stub);
    return kernel != nullptr ? body(call.device, *kernel) : errorForUnknownKernel(stub);
  });
}

}  // namespace

std::size_t heddle::dynamicSharedLimit(const Device& device, const Kernel& kernel, std::uint32_t number) {
  if (const std::optional<std::size_t> set = device.execution().settingsOf(kernel, number).dynamicShared) return *set;
  const std::size_t usual = propertiesOf(device).sharedMemPerBlock;
  return usual - std::min(usual, device.modules().staticSharedSize(kernel));
}

int heddle::threadLimit(const Kernel& kernel) {
  return kernel.maxThreads != 0 ? std::min(1024, static_cast<int>(kernel.maxThreads)) : 1024;
}

// Registers are not modelled, so only threads and shared memory limit it.
std::size_t heddle::blocksPerMultiprocessor(const Device& device, const Kernel& kernel, std::size_t threads,
                                            std::size_t dynamicShared, std::uint32_t number) {
  const cudaDeviceProp limits = propertiesOf(device);
  if (threads == 0 || threads > static_cast<std::size_t>(threadLimit(kernel)) ||
      dynamicShared > dynamicSharedLimit(device, kernel, number))
    return 0;
  const std::size_t shared =
      (device.modules().staticSharedSize(kernel) + dynamicShared + limits.reservedSharedMemPerBlock + 127) / 128 * 128;
  return std::min<std::size_t>({static_cast<std::size_t>(limits.maxBlocksPerMultiProcessor),
                                limits.maxThreadsPerMultiProcessor / ((threads + 31) / 32 * 32),
                                limits.sharedMemPerMultiprocessor / std::max<std::size_t>(shared, 1)});
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return withKernel(kernel, [&](const Device& device, const Kernel& own) {
    const auto version = static_cast<int>(own.architecture);
    cudaFuncAttributes all{device.modules().staticSharedSize(own),
                           0,
                           0,
                           threadLimit(own),
                           32,
                           version,
                           version,
                           0,
                           static_cast<int>(dynamicSharedLimit(device, own)),
                           -1};
    describeClusters(device, own, all);
    return give(attributes, all);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return withKernel(kernel, [&](Device& device, const Kernel& own) {
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return require(value >= -1 && value <= 100);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
      return setClusterAttribute(device, own, attribute, value);
    if (value < 0 || value + device.modules().staticSharedSize(own) > propertiesOf(device).sharedMemPerBlockOptin)
      return cudaErrorInvalidValue;
    device.execution().devices[hostThread().device].kernelSettings[&own].dynamicShared = value;
    return cudaSuccess;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return withKernel(kernel,
                    [&](const Device&, const Kernel&) { return require(preference <= cudaFuncCachePreferEqual); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int blockSize,
                                                          size_t shared) {
  return withKernel(kernel, [&](const Device& device, const Kernel& own) {
    return blockSize > 0 ? give(blocks, blocksPerMultiprocessor(device, own, blockSize, shared))
                         : cudaErrorInvalidValue;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int blockSize,
                                                                   size_t shared, unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(flags <= cudaOccupancyDisableCachingOverride ? blocks : nullptr,
                                                       kernel, blockSize, shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* kernel, int blocks, int blockSize) {
  return withKernel(kernel, [&](const Device& device, const Kernel& own) {
    const auto fit = [&](std::size_t size) {
      return std::cmp_greater_equal(blocksPerMultiprocessor(device, own, blockSize, size), blocks);
    };
    if (blocks <= 0 || blockSize <= 0 || !fit(0)) return cudaErrorInvalidValue;
    std::size_t most = 0;
    for (std::size_t step = 1 << 17; step != 0; step /= 2) most += fit(most + step) ? step : 0;
    return give(shared, most);
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig banks) {
  return withKernel(kernel,
                    [&](const Device&, const Kernel&) { return require(banks <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return withKernel(kernel, [&](const Device&, const Kernel& own) { return give(name, own.symbol); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* size) {
  return withKernel(kernel, [&](const Device&, const Kernel& own) {
    if (index >= own.parameterCount) return cudaErrorInvalidValue;
    give(size, own.parameters[index].size);
    return give(offset, own.parameters[index].offsetOnGpu);
  });
}

// Each kind of handle for a kernel is its address in the host's code.
cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  return api([&](const Call& call) {
    return call.device.modules().kernelFor(kernel) != nullptr ? give(handle, const_cast<void*>(kernel))
                                                              : cudaErrorInvalidDeviceFunction;
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* kernel) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(handle), kernel);
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return api([&](const Call& call) {
    if (!call.hasDevice(device)) return cudaErrorInvalidDevice;
    const OnDevice own(device);
    return cudaFuncSetAttribute(kernel, attribute, value);
  });
}
