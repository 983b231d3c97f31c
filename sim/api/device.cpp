// Errors, and the device's properties and limits.
#include <cstring>

#include "api/api.h"

using namespace heddle;

namespace heddle {

cudaDeviceProp propertiesOf(const Device& device) {
  cudaDeviceProp properties{"heddle sm_90",          {"heddle"},      device.memorySize(),   {1024, 1024, 64},
                            {INT_MAX, 65535, 65535}, {131072, 65536}, {16384, 16384, 16384}, {32768, 2048},
                            {32768, 32768, 2048}};
#define HEDDLE_SET(field, attribute, number, value) properties.field = value;
  __HEDDLE_DEVICE_FACTS(HEDDLE_SET)
  __HEDDLE_DEVICE_SIZES(HEDDLE_SET)
  properties.multiProcessorCount = static_cast<int>(device.run().machine.multiprocessors);
  return properties;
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

template <class T, class Value>
cudaError_t answer(T* out, Value value, int device = 0) {
  return query([&](const Call&) { return device != 0 ? cudaErrorInvalidDevice : give(out, value); });
}

cudaError_t refuseWith(cudaError_t error) {
  return query([&](const Call&) { return error; });
}

}  // namespace

cudaError_t cudaPeekAtLastError() {
  const cudaError_t sticky = programsDevice().state().stickyError;
  return hostThread().lastError != cudaSuccess ? hostThread().lastError : sticky;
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
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return refuseWith(require(device == 0, cudaErrorInvalidDevice)); }
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) { return answer(can, 0, device | peer); }
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) { return refuseWith(cudaErrorInvalidDevice); }
cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) { return refuseWith(cudaErrorInvalidDevice); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return refuseWith(require(banks <= cudaSharedMemBankSizeEightByte));
}
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answer(properties, propertiesOf(programsDevice()), device);
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return answer(flags, programsDevice().state().flags | cudaDeviceMapHost);
}
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return answer(preference, programsDevice().state().cachePreference);
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api(
      [&](const Call& call) { return flags > 255 ? cudaErrorInvalidValue : give(&call.device.state().flags, flags); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&](const Call& call) { return give(&call.device.state().cachePreference, preference); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  give(least, 0);
  give(greatest, -5);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const cudaDeviceProp properties = propertiesOf(programsDevice());
#define HEDDLE_CASE(field, name, number, fixed) \
  case cudaDevAttr##name: return answer(value, properties.field, device);
  switch (attribute) {
    __HEDDLE_DEVICE_FACTS(HEDDLE_CASE)
    __HEDDLE_DEVICE_SIZES(HEDDLE_CASE)
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
    case cudaDevAttrMaxBlockDimZ:
      return answer(value, properties.maxThreadsDim[attribute - cudaDevAttrMaxBlockDimX], device);
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return answer(value, properties.maxGridSize[attribute - cudaDevAttrMaxGridDimX], device);
  }
  return refuseWith(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api([&](const Call& call) {
    if (limit >= call.device.state().limits.size()) return cudaErrorUnsupportedLimit;
    if (limit == cudaLimitStackSize && value > (512 << 10)) return cudaErrorInvalidValue;
    call.device.drain();
    return give(&call.device.state().limits[limit], value);
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api([&](const Call& call) {
    return limit < call.device.state().limits.size() ? give(value, call.device.state().limits[limit])
                                                     : cudaErrorUnsupportedLimit;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api([](const Call& call) {
    if (const cudaError_t error = call.mayDrain()) return error;
    call.device.drain();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceReset() {
  return query([](const Call& call) {
    call.device.drain();
    call.device.allocations().releaseAll();
    call.device.modules().resetVariables();
    call.device.state() = {};
    recover(call.device);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int* /*value*/, cudaDeviceP2PAttr /*attribute*/, int /*from*/, int /*to*/) {
  return refuseWith(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  if (device != 0 || text == nullptr || size <= 0)
    return refuseWith(device != 0 ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
  std::snprintf(text, size, "%s", "0000:00:00.0");
  return cudaSuccess;
}

#define HEDDLE_REFUSED(name) \
  cudaError_t cuda##name(...) { refuse("cannot simulate cuda" #name "(), which the program calls"); }
__HEDDLE_RUNTIME_REFUSED(HEDDLE_REFUSED)

cudaError_t cudaInitDevice(int device, unsigned /*deviceFlags*/, unsigned /*flags*/) { return cudaSetDevice(device); }
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }
