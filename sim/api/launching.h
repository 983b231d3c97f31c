// What launches from the host and from device code have in common.
#pragma once
#include "api/api.h"

namespace heddle {

struct LaunchFailure {
  cudaError_t error;
  std::string why;

  Finding describe(const Kernel* kernel) const {
    return {.message = "the launch fails, and nothing runs: " + why, .kernel = kernel != nullptr ? kernel->name : ""};
  }
};

// The error for a handle that is no kernel's.
inline cudaError_t errorForUnknownKernel(const void* handle) {
  return handle == nullptr ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle;
}
int threadLimit(const Kernel& kernel);
std::size_t dynamicSharedLimit(const Device& device, const Kernel& kernel, std::uint32_t number = hostThread().device);
std::size_t blocksPerMultiprocessor(const Device& device, const Kernel& kernel, std::size_t threads,
                                    std::size_t dynamicShared, std::uint32_t number = hostThread().device);

// Takes the shape of a launch's clusters from its attributes. `settleClusters` then weighs it against the kernel's own.
void takeClusters(LaunchSpec& launch, const cudaLaunchConfig_t& configuration);
std::optional<LaunchFailure> settleClusters(const Device& device, LaunchSpec& launch);
void describeClusters(const Device& device, const Kernel& kernel, cudaFuncAttributes& attributes);
cudaError_t setClusterAttribute(Device& device, const Kernel& kernel, cudaFuncAttribute attribute, int value);

// Checks the kernel and the shape, and fills in what follows from them. The parameters get their size.
std::optional<LaunchFailure> prepare(Device& device, LaunchSpec& launch, std::size_t sharedSize);

// Runs the launch as the running operation, and then all that it launches.
void executeFamily(Device& device, const LaunchSpec& launch);

}  // namespace heddle
