// Errors, and the device's properties and limits.
#include <fmt/format.h>

#include <cstring>

#include "api/api.h"

using namespace heddle;

namespace heddle {

cudaDeviceProp propertiesOf(const Device& device) {
  const Machine& machine = device.run().machine;
  const Gpu& gpu = machine.gpu();
  const Architecture& architecture = gpu.architecture();
  cudaDeviceProp properties{.uuid = {"heddle"}, .totalGlobalMem = device.memorySize()};
#define HEDDLE_SET(field, attribute, number, value) properties.field = value;
  __HEDDLE_DEVICE_FIELDS(HEDDLE_SET)
  fmt::format_to(properties.name, "heddle sm_{}", architecture.number);
  properties.multiProcessorCount = static_cast<int>(machine.multiprocessors);
  properties.major = static_cast<int>(architecture.number / 10);
  properties.minor = static_cast<int>(architecture.number % 10);
  properties.sharedMemPerBlockOptin = architecture.sharedPerBlock();
  properties.reservedSharedMemPerBlock = architecture.reservedShared();
  properties.sharedMemPerMultiprocessor = properties.sharedMemPerBlockOptin + properties.reservedSharedMemPerBlock;
  properties.maxThreadsPerMultiProcessor = architecture.threadsPerMultiprocessor;
  properties.maxBlocksPerMultiProcessor = architecture.blocksPerMultiprocessor;
  properties.singleToDoublePrecisionPerfRatio = architecture.singleToDouble;
  properties.clusterLaunch = architecture.hasClusters() ? 1 : 0;
  properties.l2CacheSize = gpu.l2Kibibytes * 1024;
  properties.memoryBusWidth = gpu.busBits;
  properties.memoryClockRate = gpu.memoryKilohertz;
  return properties;
}

std::optional<int> attributeOf(const Device& device, int attribute) {
  const cudaDeviceProp properties = propertiesOf(device);
#define HEDDLE_FIELD(field, name, number, value) {number, static_cast<int>(properties.field)},
#define HEDDLE_OTHER(name, number, value) {number, value},
  const std::pair<int, int> values[]{__HEDDLE_DEVICE_FIELDS(HEDDLE_FIELD) __HEDDLE_DEVICE_ATTRIBUTES(HEDDLE_OTHER)};
  const auto* value = std::ranges::find(values, attribute, &std::pair<int, int>::first);
  return value != std::end(values) ? std::optional(value->second) : std::nullopt;
}

}  // namespace heddle

namespace {

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* description;
};

ErrorText textOf(cudaError_t error) {
#define HEDDLE_TEXT(name, number, text) ErrorText{name, #name, text},
  for (const ErrorText& entry : { __HEDDLE_ERRORS(HEDDLE_TEXT) }) {
    if (entry.error == error) return entry;
  }
  return {error, "unrecognized error code", "unrecognized error code"};
}

template <class Body>
cudaError_t withLimit(cudaLimit limit, Body body) {
  return api([&](const Call& call) {
    Limits& limits = call.device.execution().limits[currentContextHandle()];
    if (limit == cudaLimitDevRuntimeSyncDepth) return cudaErrorUnsupportedLimit;
    return limit < limits.values.size() ? body(call, limits.values[limit], limits.featuresUsed) : cudaErrorInvalidValue;
  });
}

template <class T, class Value>
cudaError_t answer(T* out, Value value, int device = 0) {
  return query([&](const Call& call) { return call.hasDevice(device) ? give(out, value) : cudaErrorInvalidDevice; });
}

}  // namespace

cudaError_t cudaPeekAtLastError() {
  if (hostThread().lastError != cudaSuccess) heedRejections();
  return hostThread().lastError;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  hostThread().lastError = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) { return textOf(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return textOf(error).description; }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, programsDevice().run().machine.devices); }
cudaError_t cudaGetDevice(int* device) { return answer(device, hostThread().device); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return answer(wanted != nullptr ? device : nullptr, 0);
}
cudaError_t cudaSetDevice(int device) {
  return query([&](const Call& call) {
    if (!call.hasDevice(device)) return cudaErrorInvalidDevice;
    HostThread& thread = hostThread();
    if (!thread.contexts.empty()) thread.contexts.pop_back();
    thread.contexts.push_back(primaryContextOf(thread.device = device));
    call.device.execution().devicesOfRuntime |= 1U << device;
    return cudaSuccess;
  });
}
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return refuseWith(require(banks <= cudaSharedMemBankSizeEightByte));
}
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  cudaDeviceProp own = propertiesOf(programsDevice());
  own.pciBusID = device;
  own.uuid.bytes[sizeof own.uuid - 1] = static_cast<char>(device);
  return answer(properties, own, device);
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return answer(flags, programsDevice().execution().devices[hostThread().device].flags | cudaDeviceMapHost);
}
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return answer(preference, programsDevice().execution().devices[hostThread().device].cachePreference);
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api([&](const Call& call) {
    return flags > 255 || !isSchedule(flags) ? cudaErrorInvalidValue
                                             : give(&call.device.execution().devices[hostThread().device].flags, flags);
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&](const Call& call) {
    return give(preference <= cudaFuncCachePreferEqual
                    ? &call.device.execution().devices[hostThread().device].cachePreference
                    : nullptr,
                preference);
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  give(least, 0);
  give(greatest, -5);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const std::optional<int> known = attribute == cudaDevAttrPciBusId ? device : attributeOf(programsDevice(), attribute);
  return known ? answer(value, *known, device) : refuseWith(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return withLimit(limit, [&](const Call& call, std::size_t& own, std::uint32_t used) {
    if (const cudaError_t error = call.mayActAtOnce()) return error;
    if ((limit == cudaLimitStackSize && value > kMostLocalMemory) ||
        (limit == cudaLimitMaxL2FetchGranularity && value > 128) ||
        (limit == cudaLimitMallocHeapSize && (used & kUsesHeap) != 0) ||
        (limit == cudaLimitPrintfFifoSize && (used & kPrints) != 0))
      return cudaErrorInvalidValue;
    const bool waits = limit == cudaLimitStackSize && value != own;
    own = value;
    waits ? call.drain() : void(call.device.agents().tryThrough(call.device.streams().everything()));
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return withLimit(limit, [&](const Call&, std::size_t own, std::uint32_t) { return give(value, own); });
}

cudaError_t cudaDeviceSynchronize() {
  return api([](const Call& call) {
    if (const cudaError_t error = call.mayDrain()) return error;
    call.drain();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceReset() {
  return query([](const Call& call) {
    const std::uint32_t own = hostThread().device;
    call.drain();
    call.device.allocations().releaseAll(own);
    call.device.modules().resetVariables(own);
    Execution& execution = call.device.execution();
    if (call.device.run().machine.devices == 1)
      execution = {.loadedKernels = std::move(execution.loadedKernels), .parts = std::move(execution.parts)};
    execution.limits.erase(primaryContextOf(own));
    execution.devices[own] = {};
    for (DeviceState& other : execution.devices) other.peers &= ~(1U << own);
    execution.streams.removeIf([&](const Stream& stream) { return stream.device == own; });
    execution.events.removeIf([&](const Event& event) { return event.device == own; });
    recover(call.device, own);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return query([&](const Call& call) {
    if (!call.hasDevice(device)) return cudaErrorInvalidDevice;
    return require(text != nullptr && size > 0 && std::snprintf(text, size, "0000:%02X:00.0", device) > 0);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  if (text == nullptr) return refuseWith(cudaErrorInvalidValue);
  // The domain may be left out.
  const char* bus = std::ranges::count(std::string_view(text), ':') == 2 ? std::strchr(text, ':') + 1 : text;
  char* rest = nullptr;
  const auto number = static_cast<int>(std::min(std::strtoul(bus, &rest, 16), 256UL));
  return answer(device, number, std::strspn(rest, "0:.") == std::strlen(rest) ? number : -1);
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  if (static_cast<std::uint32_t>(count) > programsDevice().run().machine.devices || (count != 0 && devices == nullptr))
    return refuseWith(cudaErrorInvalidValue);
  return cudaSetDevice(count != 0 ? devices[0] : 0);
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return answer(banks, cudaSharedMemBankSizeFourByte);
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* format, int device) {
  return answer(format != nullptr ? width : nullptr, propertiesOf(programsDevice()).maxTexture1DLinear, device);
}

#define HEDDLE_REFUSED(name, parameters) \
  cudaError_t cuda##name parameters { refuseCall("cuda" #name); }
__HEDDLE_RUNTIME_REFUSED(HEDDLE_REFUSED)

cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags) {
  return query([&](const Call& call) {
    return call.hasDevice(device) ? require((flags & cudaInitDeviceFlagsAreValid) == 0 || isSchedule(deviceFlags))
                                  : cudaErrorInvalidDevice;
  });
}
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }
