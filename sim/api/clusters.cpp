// Which clusters a launch may have.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/launching.h"

using namespace heddle;

namespace {

Dim requiredShape(const Device& device, const Kernel& kernel, std::uint32_t number = hostThread().device) {
  return device.execution().settingsOf(kernel, number).clusterShape.value_or(kernel.clusters.shape);
}

std::uint32_t mostBlocks(const Device& device, const Kernel& kernel, std::uint32_t number = hostThread().device) {
  return device.execution().settingsOf(kernel, number).allowsLargeClusters ? 16 : 8;
}

template <class Answer>
cudaError_t askOfLaunch(int* result, const void* stub, const cudaLaunchConfig_t* configuration, Answer answer) {
  return api([&](const Call& call) {
    if (configuration == nullptr) return cudaErrorInvalidValue;
    const auto& [grid, block, shared, stream, attributes, count] = *configuration;
    LaunchSpec launch{call.device.modules().kernelFor(stub), {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}};
    if (launch.kernel == nullptr) return cudaErrorInvalidDeviceFunction;
    launch.device = hostThread().device;
    takeClusters(launch, *configuration);
    if (const std::optional<LaunchFailure> failure = settleClusters(call.device, launch)) return failure->error;
    const std::size_t blocks = blocksPerMultiprocessor(call.device, *launch.kernel, volume(launch.block), shared) *
                               call.device.run().machine.multiprocessors;
    return give(result, blocks != 0 ? answer(call.device, launch, blocks) : 0);
  });
}

}  // namespace

void heddle::takeClusters(LaunchSpec& launch, const cudaLaunchConfig_t& configuration) {
  for (const cudaLaunchAttribute& attribute : std::span(configuration.attrs, configuration.numAttrs)) {
    const uint3& size = attribute.val.clusterDim;
    if (attribute.id != cudaLaunchAttributeClusterDimension || (size.x | size.y | size.z) == 0) continue;
    launch.cluster = {size.x, size.y, size.z};
    launch.clusterIsGiven = true;
  }
}

std::optional<LaunchFailure> heddle::settleClusters(const Device& device, LaunchSpec& launch) {
  const auto failure = [&](const std::string& why) {
    return LaunchFailure{cudaErrorInvalidClusterSize,
                         fmt::format("its clusters are ({}), and {}", fmt::join(launch.cluster, ", "), why)};
  };
  const ClusterRules& rules = launch.kernel->clusters;
  if (const Dim required = requiredShape(device, *launch.kernel, launch.device); required != Dim{}) {
    if (launch.clusterIsGiven && launch.cluster != required)
      return failure(fmt::format("the kernel requires ({})", fmt::join(required, ", ")));
    std::tie(launch.cluster, launch.clusterIsGiven) = std::tuple(required, true);
  }
  if (rules.needsShape != 0 && !launch.clusterIsGiven)
    return LaunchFailure{cudaErrorInvalidClusterSize, "the kernel needs cudaLaunchAttributeClusterDimension"};
  if (const Gpu& gpu = device.run().machine.gpu(); launch.clusterSize() > 1 && !gpu.architecture().hasClusters())
    return failure(fmt::format("the {} has no clusters", gpu.name));
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (launch.cluster[axis] == 0 || launch.grid[axis] % launch.cluster[axis] != 0)
      return failure(fmt::format("do not divide its grid of ({})", fmt::join(launch.grid, ", ")));
  }
  const std::uint32_t most =
      std::min(mostBlocks(device, *launch.kernel, launch.device), rules.mostBlocks != 0 ? rules.mostBlocks : 16);
  if (volume(launch.cluster) > most) return failure("this kernel's may have " + countOf(most, "block"));
  return std::nullopt;
}

void heddle::describeClusters(const Device& device, const Kernel& kernel, cudaFuncAttributes& attributes) {
  std::tie(attributes.requiredClusterWidth, attributes.requiredClusterHeight, attributes.requiredClusterDepth) =
      std::tuple_cat(requiredShape(device, kernel));
  attributes.clusterDimMustBeSet = static_cast<int>(kernel.clusters.needsShape);
  attributes.nonPortableClusterSizeAllowed = mostBlocks(device, kernel) > 8 ? 1 : 0;
}

cudaError_t heddle::setClusterAttribute(Device& device, const Kernel& kernel, cudaFuncAttribute attribute, int value) {
  KernelSettings& settings = device.execution().devices[hostThread().device].kernelSettings[&kernel];
  if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed)
    return give(&settings.allowsLargeClusters, value != 0);
  const unsigned axis = attribute - cudaFuncAttributeRequiredClusterWidth;
  if (axis >= 3) return require(attribute == cudaFuncAttributeClusterSchedulingPolicyPreference);
  if (value < 0 || kernel.clusters.shape != Dim{}) return require(std::cmp_equal(value, kernel.clusters.shape[axis]));
  Dim shape = settings.clusterShape.value_or(Dim{});
  shape[axis] = value;
  return give(&settings.clusterShape, shape);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* configuration) {
  return askOfLaunch(clusters, kernel, configuration, [](const Device&, const LaunchSpec& launch, std::size_t blocks) {
    return std::max<std::size_t>(1, blocks / launch.clusterSize());
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel,
                                                 const cudaLaunchConfig_t* configuration) {
  return askOfLaunch(size, kernel, configuration, [](const Device& device, const LaunchSpec& launch, std::size_t) {
    return mostBlocks(device, *launch.kernel);
  });
}
