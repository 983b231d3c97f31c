// Start-up, and what a program can ask of a device.
#include "driver/entry.h"

namespace heddle::driver {
namespace {

template <class Body>
cudaError_t withProperties(int device, Body body) {
  cudaDeviceProp properties{};
  const cudaError_t error = cudaGetDeviceProperties(&properties, device);
  return error != cudaSuccess ? error : body(properties);
}

// The runtime has no name for some, and reserves the numbers of others.
cudaError_t giveAttribute(int* value, int attribute, int device) {
  return withProperties(device, [&](const cudaDeviceProp&) {
    if (attribute <= 0 || attribute >= CU_DEVICE_ATTRIBUTE_MAX) return cudaErrorInvalidValue;
    const bool isOwn = attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
                       attribute == CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED;
    const bool isTwin =
        !isOwn && cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device) == cudaSuccess;
    return isTwin ? cudaSuccess : give(value, isOwn);
  });
}

}  // namespace

HEDDLE_DRIVER(Init, kNothing, [](unsigned flags) {
  return query(
      [&](const Call& call) { return flags == 0 ? give(&call.device.isInitialised, true) : cudaErrorInvalidValue; });
})
HEDDLE_DRIVER(DriverGetVersion, kNothing, cudaDriverGetVersion)
HEDDLE_TWIN(ProfilerStart)
HEDDLE_TWIN(ProfilerStop)
HEDDLE_DRIVER(DeviceGetCount, kInit, cudaGetDeviceCount)
HEDDLE_DRIVER(DeviceGetAttribute, kInit, giveAttribute)
HEDDLE_DRIVER(DeviceGet, kInit, [](int* device, int number) {
  return withProperties(number, [&](const cudaDeviceProp&) { return give(device, number); });
})
HEDDLE_DRIVER(DeviceGetName, kInit, [](char* name, int size, int device) {
  return withProperties(device, [&](const cudaDeviceProp& own) {
    return require(name != nullptr && size > 0 && std::snprintf(name, size, "%s", own.name) > 0);
  });
})
HEDDLE_DRIVER(DeviceGetUuid, kInit, [](CUuuid* uuid, int device) {
  return withProperties(device, [&](const cudaDeviceProp& own) { return give(uuid, own.uuid); });
})
HEDDLE_DRIVER(DeviceTotalMem, kInit, [](std::size_t* size, int device) {
  return withProperties(device, [&](const cudaDeviceProp& own) { return give(size, own.totalGlobalMem); });
})
HEDDLE_DRIVER(DeviceComputeCapability, kInit, [](int* major, int* minor, int device) {
  return withProperties(device,
                        [&](const cudaDeviceProp& own) { return give(major, own.major), give(minor, own.minor); });
})
HEDDLE_DRIVER(DeviceGetPCIBusId, kInit, cudaDeviceGetPCIBusId)
HEDDLE_DRIVER(DeviceGetByPCIBusId, kInit, cudaDeviceGetByPCIBusId)
HEDDLE_DRIVER(DeviceCanAccessPeer, kInit, cudaDeviceCanAccessPeer)
HEDDLE_DRIVER(DeviceGetP2PAttribute, kInit, cudaDeviceGetP2PAttribute)

}  // namespace heddle::driver
