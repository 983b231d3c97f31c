#include "driver/kernels.h"

#include <cstring>

#include "driver/contexts.h"

namespace heddle::driver {
namespace {

cudaLaunchConfig_t configurationFor(const CUlaunchConfig* given) {
  const CUlaunchConfig own = given != nullptr ? *given : CUlaunchConfig{};
  return {{own.gridDimX, own.gridDimY, own.gridDimZ},
          {own.blockDimX, own.blockDimY, own.blockDimZ},
          own.sharedMemBytes,
          own.hStream,
          as<cudaLaunchAttribute*>(own.attrs),
          own.numAttrs};
}

cudaError_t launchWith(const CUlaunchConfig* given, const void* kernel, void** each, void** extra) {
  Arguments arguments(kernel, each, extra);
  const cudaLaunchConfig_t configuration = configurationFor(given);
  return arguments.error != cudaSuccess
             ? arguments.error
             : cudaLaunchKernelExC(given != nullptr ? &configuration : nullptr, kernel, arguments.pointers());
}

#define HEDDLE_SHAPE unsigned gridX, unsigned gridY, unsigned gridZ, unsigned x, unsigned y, unsigned z, unsigned shared

cudaError_t launchKernel(const void* kernel, HEDDLE_SHAPE, cudaStream_t stream, void** each, void** extra) {
  const CUlaunchConfig configuration{gridX, gridY, gridZ, x, y, z, shared, stream};
  return launchWith(&configuration, kernel, each, extra);
}

cudaError_t giveKernelAttribute(int* value, unsigned attribute, const void* kernel) {
  cudaFuncAttributes all{};
  if (const cudaError_t error = cudaFuncGetAttributes(&all, kernel)) return error;
  const std::array<int, CU_FUNC_ATTRIBUTE_MAX> values{all.maxThreadsPerBlock,
                                                      static_cast<int>(all.sharedSizeBytes),
                                                      static_cast<int>(all.constSizeBytes),
                                                      static_cast<int>(all.localSizeBytes),
                                                      all.numRegs,
                                                      all.ptxVersion,
                                                      all.binaryVersion,
                                                      all.cacheModeCA,
                                                      all.maxDynamicSharedSizeBytes,
                                                      all.preferredShmemCarveout,
                                                      all.clusterDimMustBeSet,
                                                      all.requiredClusterWidth,
                                                      all.requiredClusterHeight,
                                                      all.requiredClusterDepth,
                                                      all.nonPortableClusterSizeAllowed,
                                                      all.clusterSchedulingPolicyPreference};
  return attribute < values.size() ? give(value, values[attribute]) : cudaErrorInvalidValue;
}

// The largest block among those that keep the most threads resident.
cudaError_t suggestShape(int* blocks, int* threads, const void* kernel, CUoccupancyB2DSize sharedFor,
                         std::size_t shared, int limit) {
  int most = 0;
  if (blocks == nullptr || threads == nullptr || limit < 0) return cudaErrorInvalidValue;
  if (const cudaError_t error = giveKernelAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel))
    return error;
  *blocks = *threads = 0;
  for (int size = limit != 0 ? std::min(limit, most) : most, resident = 0; size > 0; size = (size - 1) / 32 * 32) {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, size,
                                                  sharedFor != nullptr ? sharedFor(size) : shared);
    resident *= static_cast<int>(programsDevice().run().machine.multiprocessors);
    if (resident * size > *blocks * *threads) *blocks = resident, *threads = size;
  }
  return cudaSuccess;
}

// These look at where their answer goes, before they look at the kernel.
template <auto Twin>
struct Answering;

template <class Answer, class... Rest, cudaError_t (*Twin)(Answer*, Rest...)>
struct Answering<Twin> {
  static cudaError_t call(Answer* answer, Rest... rest) {
    return answer != nullptr ? Twin(answer, rest...) : cudaErrorInvalidValue;
  }
};

template <auto Twin>
cudaError_t askOfClusters(int* answer, const void* kernel, const CUlaunchConfig* given) {
  const cudaLaunchConfig_t configuration = configurationFor(given);
  return Twin(answer, kernel, given != nullptr ? &configuration : nullptr);
}

// The oldest way to launch sets these one call at a time.
struct Staged {
  dim3 block;
  unsigned shared = 0;
  std::vector<char> parameters;
};

template <class Body>
[[gnu::always_inline]] inline cudaError_t withStaged(const void* kernel, Body body) {
  return api([&](const Call& call) {
    auto& all = call.device.execution().part<std::map<const void*, Staged>>();
    return call.device.modules().kernelFor(kernel) != nullptr ? body(all[kernel]) : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t stage(const void* kernel, unsigned offset, const void* bytes, unsigned size) {
  return withStaged(kernel, [&](Staged& staged) {
    if (bytes == nullptr || std::uint64_t{offset} + size > 4096) return cudaErrorInvalidValue;
    staged.parameters.resize(std::max<std::size_t>(staged.parameters.size(), offset + size));
    return std::memcpy(staged.parameters.data() + offset, bytes, size), cudaSuccess;
  });
}

cudaError_t launchStaged(const void* kernel, unsigned width, unsigned height, cudaStream_t stream) {
  return withStaged(kernel, [&](Staged& staged) {
    std::size_t size = staged.parameters.size();
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, staged.parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                               &size};
    return launchKernel(kernel, width, height, 1, staged.block.x, staged.block.y, staged.block.z, staged.shared, stream,
                        nullptr, extra.data());
  });
}

}  // namespace

Arguments::Arguments(const void* kernel, void** each, void** extra) : each_(each) {
  char* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END && error == cudaSuccess; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<char*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<std::size_t*>(extra[1]);
    error = require(each == nullptr && addressOf(*extra) <= addressOf(CU_LAUNCH_PARAM_BUFFER_SIZE));
  }
  if (buffer == nullptr || error != cudaSuccess) return;
  error = api([&](const Call& call) {
    static std::array<char, 1 << 15> zeros{};
    const Kernel* own = call.device.modules().kernelFor(kernel);
    for (const Parameter& parameter :
         own != nullptr ? std::span(own->parameters, own->parameterCount) : std::span<const Parameter>()) {
      const bool fits = parameter.offsetOnGpu + parameter.size <= size;
      unpacked_.push_back(fits ? buffer + parameter.offsetOnGpu : zeros.data());
      if (fits) continue;
      call.report(cudaSuccess, Kind::InvalidLaunch,
                  {.message = "the launch's buffer of " + countOf(size, "byte") +
                              " is too short for the kernel's parameters, and a GPU runs it all the same",
                   .kernel = own->name});
    }
    return cudaSuccess;
  });
}

HEDDLE_DRIVER(LaunchKernel, kContext, launchKernel)
HEDDLE_DRIVER(LaunchKernelEx, kContext, launchWith)
HEDDLE_DRIVER(LaunchCooperativeKernel, kContext,
              [](const void* kernel, HEDDLE_SHAPE, cudaStream_t stream, void** each) {
                return cudaLaunchCooperativeKernel(kernel, {gridX, gridY, gridZ}, {x, y, z}, each, shared, stream);
              })

HEDDLE_DRIVER(FuncGetAttribute, kContext, Answering<giveKernelAttribute>::call)
HEDDLE_TWIN(FuncSetAttribute)
HEDDLE_TWIN(FuncSetCacheConfig)
HEDDLE_TWIN(FuncSetSharedMemConfig)
HEDDLE_DRIVER(FuncGetName, kContext, Answering<cudaFuncGetName>::call)
HEDDLE_DRIVER(FuncGetParamInfo, kContext, Answering<cudaFuncGetParamInfo>::call)
HEDDLE_DRIVER(FuncLoad, kContext,
              [](const void* kernel) { return cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferNone); })
HEDDLE_DRIVER(FuncIsLoaded, kContext, [](CUfunctionLoadingState* state, const void* kernel) {
  const cudaError_t error = give(state, CU_FUNCTION_LOADING_STATE_LOADED);
  return error != cudaSuccess ? error : kBodyOfFuncLoad(kernel);
})
HEDDLE_DRIVER(KernelGetFunction, kContext, cudaGetFuncBySymbol)
HEDDLE_DRIVER(KernelGetAttribute, kInit, [](int* value, unsigned attribute, const void* kernel, unsigned device) {
  if (device >= programsDevice().run().machine.devices) return cudaErrorInvalidDevice;
  const OnDevice own(device);
  return giveKernelAttribute(value, attribute, kernel);
})
HEDDLE_DRIVER(KernelSetAttribute, kInit, [](cudaFuncAttribute attribute, int value, cudaKernel_t kernel, int device) {
  return cudaKernelSetAttributeForDevice(kernel, attribute, value, device);
})
HEDDLE_DRIVER(KernelSetCacheConfig, kInit, cudaFuncSetCacheConfig)
HEDDLE_DRIVER(KernelGetName, kInit, Answering<cudaFuncGetName>::call)
HEDDLE_DRIVER(KernelGetParamInfo, kInit, Answering<cudaFuncGetParamInfo>::call)

HEDDLE_DRIVER(OccupancyMaxActiveBlocksPerMultiprocessor, kContext,
              Answering<cudaOccupancyMaxActiveBlocksPerMultiprocessor>::call)
HEDDLE_DRIVER(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags, kContext,
              Answering<cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags>::call)
HEDDLE_DRIVER(OccupancyAvailableDynamicSMemPerBlock, kContext,
              Answering<cudaOccupancyAvailableDynamicSMemPerBlock>::call)
HEDDLE_DRIVER(OccupancyMaxPotentialBlockSize, kContext, suggestShape)
HEDDLE_DRIVER(OccupancyMaxPotentialBlockSizeWithFlags, kContext, suggestShape)
HEDDLE_DRIVER(OccupancyMaxActiveClusters, kContext, askOfClusters<cudaOccupancyMaxActiveClusters>)
HEDDLE_DRIVER(OccupancyMaxPotentialClusterSize, kContext, askOfClusters<cudaOccupancyMaxPotentialClusterSize>)

HEDDLE_DRIVER(FuncSetBlockShape, kContext, [](const void* kernel, unsigned x, unsigned y, unsigned z) {
  return withStaged(kernel, [&](Staged& staged) { return give(&staged.block, dim3(x, y, z)); });
})
HEDDLE_DRIVER(FuncSetSharedSize, kContext, [](const void* kernel, unsigned size) {
  return withStaged(kernel, [&](Staged& staged) { return give(&staged.shared, size); });
})
HEDDLE_DRIVER(ParamSetSize, kContext, [](const void* kernel, unsigned size) {
  return withStaged(kernel, [&](Staged& staged) {
    return size <= 4096 ? (staged.parameters.resize(size), cudaSuccess) : cudaErrorInvalidValue;
  });
})
HEDDLE_DRIVER(ParamSetv, kContext, stage)
HEDDLE_DRIVER(ParamSeti, kContext, [](const void* kernel, int offset, unsigned value) {
  return stage(kernel, offset, &value, sizeof value);
})
HEDDLE_DRIVER(ParamSetf, kContext,
              [](const void* kernel, int offset, float value) { return stage(kernel, offset, &value, sizeof value); })
HEDDLE_DRIVER(LaunchGridAsync, kContext, launchStaged)
HEDDLE_DRIVER(LaunchGrid, kContext,
              [](const void* kernel, int width, int height) { return launchStaged(kernel, width, height, nullptr); })
HEDDLE_DRIVER(Launch, kContext, [](const void* kernel) { return launchStaged(kernel, 1, 1, nullptr); })

}  // namespace heddle::driver
