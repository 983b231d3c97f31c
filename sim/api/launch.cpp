// Registering kernels and launching them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "abi/hooks.h"
#include "api/launching.h"

using namespace heddle;

namespace {

std::string whyInvalid(const Device& device, const LaunchSpec& launch, std::size_t shared) {
  const cudaDeviceProp limits = propertiesOf(device);
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto outside = [&](std::uint32_t size, int most) {
      return size == 0 || size > static_cast<std::uint32_t>(most);
    };
    if (outside(launch.grid[axis], limits.maxGridSize[axis]))
      return fmt::format("gridDim.{} is {}, and must be from 1 to {}", "xyz"[axis], launch.grid[axis],
                         limits.maxGridSize[axis]);
    if (outside(launch.block[axis], limits.maxThreadsDim[axis]))
      return fmt::format("blockDim.{} is {}, and must be from 1 to {}", "xyz"[axis], launch.block[axis],
                         limits.maxThreadsDim[axis]);
  }
  if (static_cast<int>(volume(launch.block)) > threadLimit(*launch.kernel))
    return fmt::format("a block has {} threads, and this kernel allows {}", volume(launch.block),
                       threadLimit(*launch.kernel));
  if (const Dim& required = launch.kernel->requiredBlock; required != Dim{} && launch.block != required)
    return fmt::format("its blocks are ({}), and the kernel's .reqntid requires ({})", fmt::join(launch.block, ", "),
                       fmt::join(required, ", "));
  const std::size_t most = dynamicSharedLimit(device, *launch.kernel, launch.device);
  if (const std::size_t all = sizePlus(shared, device.modules().staticSharedSize(*launch.kernel));
      all > limits.sharedMemPerBlockOptin)
    return fmt::format("it needs {} bytes of shared memory, and a block of the {} can have {}", all,
                       device.run().machine.gpu().name, limits.sharedMemPerBlockOptin);
  if (shared > most)
    return fmt::format("it asks for {} bytes of dynamic shared memory, and this kernel allows {}", shared, most);
  return {};
}

// The program may choose its launches by the device's properties, so heddle cannot tell that this one fails there.
void warnOfOtherArchitectures(const Call& call, const LaunchSpec& launch) {
  const Kernel& kernel = *launch.kernel;
  const auto warn = [&](unsigned number, const std::string& why) {
    call.report(cudaSuccess, Kind::InvalidLaunch,
                {.message = fmt::format("the launch would fail on sm_{}, which the build names: {}", number, why),
                 .kernel = kernel.name,
                 .help = "choose the launch by the device's properties, and try that with --gpu"},
                Severity::Warning);
  };
  const Architecture* smallest = architectureNumbered(kernel.smallestArchitecture);
  const std::size_t shared = launch.dynamicSharedSize + call.device.modules().staticSharedSize(kernel);
  if (smallest != nullptr && std::cmp_greater(shared, smallest->sharedPerBlock()))
    warn(smallest->number, fmt::format("it needs {} bytes of shared memory, and a block there can have {}", shared,
                                       smallest->sharedPerBlock()));
  if (const Architecture* oldest = architectureNumbered(kernel.oldestArchitecture);
      oldest != nullptr && !oldest->hasClusters() && launch.clusterSize() > 1)
    warn(oldest->number, "it has clusters");
  if (const Gpu& gpu = call.device.run().machine.gpu(); kernel.architecture > gpu.architectureNumber)
    call.device.run().log.notice(
        fmt::format("A kernel ran as it was compiled for sm_{}, which is newer than the {}. Build with -arch=sm_{} to "
                    "check the code that such a card runs.",
                    kernel.architecture, gpu.name, gpu.architectureNumber));
}

// With calls, there is room for what the limit allows on a GPU, whose frames are several times smaller.
std::size_t stackSizeFor(Device& device, const LaunchSpec& launch) {
  const std::size_t calls =
      (launch.features & kCalls) != 0
          ? launch.largestFrame +
                std::max<std::size_t>(192 << 10,
                                      16 * device.execution().limits[launch.context].values[cudaLimitStackSize])
          : 0;
  return (kStackReserve + launch.kernel->frameSize + calls + 8191) / 4096 * 4096;
}

KernelParameters describe(const void* stub, const cudaLaunchConfig_t& configuration, const LaunchSpec& launch) {
  KernelParameters kept{
      {const_cast<void*>(stub), configuration.gridDim, configuration.blockDim, launch.dynamicSharedSize},
      std::make_shared<std::vector<unsigned char>>(launch.parameters),
      std::make_shared<std::vector<void*>>()};
  for (const Parameter& parameter : std::span(launch.kernel->parameters, launch.kernel->parameterCount))
    kept.pointers->push_back(kept.bytes->data() + parameter.offset);
  kept.kernelParams = kept.pointers->data();
  for (const cudaLaunchAttribute& attribute : std::span(configuration.attrs, configuration.numAttrs))
    kept.attributes[attribute.id] = attribute.val;
  kept.attributes[cudaLaunchAttributeCooperative].cooperative = launch.cooperative ? 1 : 0;
  return kept;
}

// The driver launches in its stream's context, and the runtime on the current device.
std::optional<LaunchFailure> place(const Call& call, cudaStream_t handle, LaunchSpec& launch) {
  Execution& execution = call.device.execution();
  const auto failure = [](std::string why) { return LaunchFailure{cudaErrorInvalidResourceHandle, std::move(why)}; };
  const Stream* stream = execution.streams.wasRemoved(handle) ? nullptr : call.stream(handle);
  if (stream == nullptr) return failure("its stream was never created, or has been destroyed");
  launch.device = stream->device;
  launch.context = contextOf(*stream);
  launch.peers = execution.devices[launch.device].peers;
  if (!hostThread().isInDriver && stream->device != hostThread().device)
    return failure(
        fmt::format("its stream is device {}'s, and the current device is {}", stream->device, hostThread().device));
  const auto loaded = execution.loadedKernels.find(launch.kernel);
  if (loaded != execution.loadedKernels.end() && loaded->second.context != 0 &&
      loaded->second.context != launch.context && stream->nodeFor == nullptr)
    return failure("its module was loaded in another context than its stream's");
  return std::nullopt;
}

cudaError_t launchKernel(const Call& call, const void* stub, const cudaLaunchConfig_t& configuration, void** arguments,
                         bool cooperative) {
  Device& device = call.device;
  const auto& [grid, block, shared, stream, attributes, attributeCount] = configuration;
  LaunchSpec launch{
      device.modules().kernelFor(stub), {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, 0, cooperative};
  takeClusters(launch, configuration);
  std::optional<LaunchFailure> failure = place(call, stream, launch);
  if (!failure) failure = prepare(device, launch, shared);
  if (failure && launch.kernel == nullptr) failure->error = errorForUnknownKernel(stub);
  if (!failure && arguments == nullptr && !launch.parameters.empty())
    failure = {cudaErrorInvalidValue, "its arguments are a null pointer"};
  if (failure) return call.report(failure->error, Kind::InvalidLaunch, failure->describe(launch.kernel));
  warnOfOtherArchitectures(call, launch);

  const std::span parameters(launch.kernel->parameters, launch.kernel->parameterCount);
  for (std::size_t i = 0; i < parameters.size(); ++i)
    std::memcpy(launch.parameters.data() + parameters[i].offset, arguments[i], parameters[i].size);
  Work work{"launch", {}, [&device, launch] { executeFamily(device, launch); }, cudaGraphNodeTypeKernel};
  work.isDependent = std::ranges::any_of(std::span(attributes, attributeCount), [](const cudaLaunchAttribute& one) {
    return one.id == cudaLaunchAttributeProgrammaticStreamSerialization &&
           one.val.programmaticStreamSerializationAllowed != 0;
  });
  if (call.captures(stream)) work.parameters = describe(stub, configuration, launch);
  return call.enqueue(stream, std::move(work));
}

}  // namespace

std::optional<LaunchFailure> heddle::prepare(Device& device, LaunchSpec& launch, std::size_t shared) {
  if (launch.kernel == nullptr)
    return LaunchFailure{cudaErrorInvalidDeviceFunction,
                         "the function is not a kernel that heddle cc compiled, or its module has been unloaded"};
  const Gpu& gpu = device.run().machine.gpu();
  if (launch.kernel->oldestArchitecture > gpu.architectureNumber)
    return LaunchFailure{cudaErrorNoKernelImageForDevice,
                         fmt::format("its build names nothing older than sm_{}, and the {} is an sm_{}",
                                     launch.kernel->oldestArchitecture, gpu.name, gpu.architectureNumber)};
  if (const std::string why = whyInvalid(device, launch, shared); !why.empty())
    return LaunchFailure{cudaErrorInvalidValue, why};
  if (std::optional<LaunchFailure> failure = settleClusters(device, launch)) return failure;
  if (volume(launch.grid) > (1 << 27))
    refuse(fmt::format("{} is launched with {} blocks, and heddle can simulate at most 2^27", launch.kernel->name,
                       volume(launch.grid)));
  if (launch.kernel->localSize > kMostLocalMemory)
    refuse(fmt::format("{} needs {} bytes of local memory for each thread, and a GPU allows at most 512 KiB",
                       launch.kernel->name, launch.kernel->localSize));
  launch.residency = std::max<std::size_t>(1, blocksPerMultiprocessor(device, *launch.kernel, volume(launch.block),
                                                                      shared, launch.device)) *
                     device.run().machine.multiprocessors;
  // However small the device is, it holds one cluster.
  launch.residency = std::max(1U, launch.residency / launch.clusterSize()) * launch.clusterSize();
  if (launch.cooperative && volume(launch.grid) > launch.residency) {
    return LaunchFailure{
        cudaErrorCooperativeLaunchTooLarge,
        fmt::format("it is cooperative and has {} blocks, but the device holds {}; --sms makes it larger",
                    volume(launch.grid), launch.residency)};
  }
  launch.features = device.modules().featuresOf(*launch.kernel) | (launch.clusterSize() > 1 ? kOrdersAnything : 0U);
  if (launch.has(kHasLibraryCopies) && device.run().machine.rules().librariesCopyInBulk)
    launch.features |= kUsesBulkCopies;
  device.execution().limits[launch.context].featuresUsed |= launch.kernel->features;
  launch.largestFrame = device.modules().largestFrame();
  launch.stackSize = stackSizeFor(device, launch);
  launch.dynamicSharedSize = static_cast<std::uint32_t>(shared);
  const std::span parameters(launch.kernel->parameters, launch.kernel->parameterCount);
  launch.parameters.resize(parameters.empty() ? 0 : parameters.back().offset + parameters.back().size);
  return std::nullopt;
}

void __heddle::__heddle_sim_register_module(Module* module) { programsDevice().modules().add(*module); }

void* __heddle::__heddle_sim_managed_address(const void* hostShadow) {
  const Variable* variable = programsDevice().modules().variableFor(hostShadow);
  if (variable == nullptr) heddle::refuse("a __managed__ variable was used before the program had registered it");
  return pointerTo(variable->address);
}

extern "C" {
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  hostThread().configurations.push_back({grid, block, shared, stream, nullptr, 0});
  return 0;
}

unsigned __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  std::vector<cudaLaunchConfig_t>& configurations = hostThread().configurations;
  if (configurations.empty()) refuse("a kernel was called through a pointer, without <<<...>>>");
  const cudaLaunchConfig_t& last = configurations.back();
  std::tie(*grid, *block, *shared, *stream) = std::tie(last.gridDim, last.blockDim, last.dynamicSmemBytes, last.stream);
  configurations.pop_back();
  return 0;
}
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  return api([&](const Call& call) {
    return launchKernel(call, kernel, {grid, block, shared, stream, nullptr, 0}, arguments, false);
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                                        cudaStream_t stream) {
  return api([&](const Call& call) {
    return launchKernel(call, kernel, {grid, block, shared, stream, nullptr, 0}, arguments, true);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* kernel, void** arguments) {
  return api([&](const Call& call) {
    if (configuration == nullptr) return cudaErrorInvalidValue;
    bool cooperative = false;
    for (const cudaLaunchAttribute& attribute : std::span(configuration->attrs, configuration->numAttrs)) {
      if (attribute.id > cudaLaunchAttributeNvlinkUtilCentricScheduling) return cudaErrorInvalidValue;
      if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
          attribute.id == cudaLaunchAttributeLaunchCompletionEvent)
        refuse("cannot simulate an event that is recorded while its kernel runs, which a launch asks for");
      if (attribute.id == cudaLaunchAttributeCooperative) cooperative = attribute.val.cooperative != 0;
    }
    return launchKernel(call, kernel, *configuration, arguments, cooperative);
  });
}
