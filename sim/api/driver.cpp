// The driver's functions that have a twin in the runtime, whether they are linked or looked up. Any other is refused.
#include <cuda.h>

#include "api/api.h"
#include "base/refusal.h"

using namespace heddle;

namespace {

template <class Function>
void* entry(Function* function) {
  return reinterpret_cast<void*>(function);
}

// Each device has one context, and the current device's is current.
cudaError_t giveContext(CUcontext* context, int device) {
  return context != nullptr ? give(context, pointerTo<CUctx_st>(1 + device)) : cudaSuccess;
}

cudaError_t giveCurrentContext(CUcontext* context) {
  return giveContext(context, static_cast<int>(hostThread().device));
}

cudaError_t pushContext(CUcontext context) {
  hostThread().outerDevices.push_back(hostThread().device);
  return cudaSetDevice(static_cast<int>(addressOf(context)) - 1);
}

cudaError_t popContext(CUcontext* context) {
  giveCurrentContext(context);
  if (HostThread& own = hostThread(); !own.outerDevices.empty()) {
    own.device = own.outerDevices.back();
    own.outerDevices.pop_back();
  }
  return cudaSuccess;
}

cudaError_t giveContextOf(cudaStream_t stream, CUcontext* context) {
  int device = 0;
  const cudaError_t error = cudaStreamGetDevice(stream, &device);
  return error != cudaSuccess ? error : giveContext(context, device);
}

cudaError_t giveDevice(int* device, int index) {
  return query([&](const Call& call) { return call.hasDevice(index) ? give(device, index) : cudaErrorInvalidDevice; });
}

cudaError_t giveAttribute(int* value, int attribute, int device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
      attribute == CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED)
    return give(value, 0);
  return cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
}

template <class Element>
cudaError_t fillAsync(void* first, Element value, std::size_t count, cudaStream_t stream) {
  return api([&](const Call& call) {
    return fillElements(call, {.dst = first, .value = value, .elementSize = sizeof value, .width = count, .height = 1},
                        stream);
  });
}

void* driverFunction(std::string_view name) {
  // A twin takes the same arguments and returns the same codes.
  static const std::map<std::string_view, void*> functions{
      {"cuInit", entry(+[] { return cudaSuccess; })},
      {"cuDriverGetVersion", entry(cudaDriverGetVersion)},
      {"cuDeviceGetCount", entry(cudaGetDeviceCount)},
      {"cuDeviceGetAttribute", entry(giveAttribute)},
      {"cuGetErrorName",
       entry(+[](cudaError_t error, const char** name) { return give(name, cudaGetErrorName(error)); })},
      {"cuGetErrorString",
       entry(+[](cudaError_t error, const char** text) { return give(text, cudaGetErrorString(error)); })},
      {"cuDeviceGet", entry(giveDevice)},
      {"cuDevicePrimaryCtxRetain", entry(giveContext)},
      {"cuDevicePrimaryCtxRelease", entry(+[](int device) { return giveDevice(&device, device); })},
      {"cuCtxGetCurrent", entry(giveCurrentContext)},
      {"cuCtxGetDevice", entry(cudaGetDevice)},
      {"cuCtxPushCurrent", entry(pushContext)},
      {"cuCtxPopCurrent", entry(popContext)},
      {"cuMemsetD8Async", entry(fillAsync<std::uint8_t>)},
      {"cuMemsetD16Async", entry(fillAsync<std::uint16_t>)},
      {"cuMemsetD32Async", entry(fillAsync<std::uint32_t>)},
      {"cuStreamGetCtx", entry(giveContextOf)},
      {"cuStreamGetDevice", entry(cudaStreamGetDevice)},
      {"cuStreamGetId", entry(cudaStreamGetId)},
      {"cuStreamCreateWithPriority", entry(cudaStreamCreateWithPriority)},
      {"cuStreamDestroy", entry(cudaStreamDestroy)},
      {"cuStreamGetPriority", entry(cudaStreamGetPriority)},
      {"cuStreamQuery", entry(cudaStreamQuery)},
      {"cuStreamSynchronize", entry(cudaStreamSynchronize)},
      {"cuStreamWaitEvent", entry(cudaStreamWaitEvent)},
      {"cuEventCreate", entry(cudaEventCreateWithFlags)},
      {"cuEventDestroy", entry(cudaEventDestroy)},
      {"cuEventElapsedTime", entry(cudaEventElapsedTime)},
      {"cuEventQuery", entry(cudaEventQuery)},
      {"cuEventRecord", entry(cudaEventRecord)},
      {"cuEventSynchronize", entry(cudaEventSynchronize)},
      {"cuTensorMapEncodeIm2col", entry(cuTensorMapEncodeIm2col)},
      {"cuTensorMapEncodeTiled", entry(cuTensorMapEncodeTiled)},
      {"cuTensorMapReplaceAddress", entry(cuTensorMapReplaceAddress)}};
  const auto function = functions.find(name);
  if (function == functions.end())
    refuse("cannot simulate the driver API, whose " + std::string(name) + " the program uses");
  return function->second;
}

}  // namespace

// A twin takes at most four integers or pointers, which are passed on in their registers.
#define HEDDLE_FORWARD(name)                                                                   \
  CUresult forward##name(Address a, Address b, Address c, Address d) asm("cu" #name);          \
  CUresult forward##name(Address a, Address b, Address c, Address d) {                         \
    return reinterpret_cast<decltype(&forward##name)>(driverFunction("cu" #name))(a, b, c, d); \
  }
__HEDDLE_DRIVER_CALLS(HEDDLE_FORWARD)

extern "C" CUresult cuGetProcAddress_v2(const char* name, void** function, int /*version*/, cuuint64_t /*flags*/,
                                        CUdriverProcAddressQueryResult* result) {
  give(result, CU_GET_PROC_ADDRESS_SUCCESS);
  *function = driverFunction(name);
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* result) {
  give(result, cudaDriverEntryPointSuccess);
  return give(function,
              std::string_view(name) == "cuGetProcAddress" ? entry(cuGetProcAddress_v2) : driverFunction(name));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, result);
}
