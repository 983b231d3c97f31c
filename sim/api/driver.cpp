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

// There is one context, and it is always current.
cudaError_t giveContext(CUcontext* context) {
  return context != nullptr ? give(context, pointerTo<CUctx_st>(1)) : cudaSuccess;
}

cudaError_t giveAttribute(int* value, int attribute, int device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
      attribute == CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED)
    return give(value, 0);
  return cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
}

void* driverFunction(std::string_view name) {
  // Each of these takes the same arguments and returns the same codes as its twin.
  static const std::map<std::string_view, void*> functions{
      {"cuInit", entry(+[] { return cudaSuccess; })},
      {"cuDriverGetVersion", entry(cudaDriverGetVersion)},
      {"cuDeviceGetCount", entry(cudaGetDeviceCount)},
      {"cuDeviceGetAttribute", entry(giveAttribute)},
      {"cuGetErrorName",
       entry(+[](cudaError_t error, const char** name) { return give(name, cudaGetErrorName(error)); })},
      {"cuGetErrorString",
       entry(+[](cudaError_t error, const char** text) { return give(text, cudaGetErrorString(error)); })},
      {"cuDeviceGet",
       entry(+[](int* device, int index) { return index == 0 ? give(device, 0) : cudaErrorInvalidDevice; })},
      {"cuDevicePrimaryCtxRetain", entry(giveContext)},
      {"cuDevicePrimaryCtxRelease", entry(cudaSetDevice)},
      {"cuCtxGetCurrent", entry(giveContext)},
      {"cuCtxGetDevice", entry(cudaGetDevice)},
      {"cuCtxPushCurrent", entry(+[] { return cudaSuccess; })},
      {"cuCtxPopCurrent", entry(giveContext)},
      {"cuStreamGetCtx", entry(+[](cudaStream_t, CUcontext* context) { return giveContext(context); })},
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
      {"cuEventSynchronize", entry(cudaEventSynchronize)}};
  const auto function = functions.find(name);
  if (function == functions.end())
    refuse("cannot simulate the driver API, whose " + std::string(name) + " the program uses");
  return function->second;
}

}  // namespace

// A twin takes at most three integers or pointers, which are passed on in their registers.
#define HEDDLE_FORWARD(name)                                                                \
  CUresult forward##name(Address a, Address b, Address c) asm("cu" #name);                  \
  CUresult forward##name(Address a, Address b, Address c) {                                 \
    return reinterpret_cast<decltype(&forward##name)>(driverFunction("cu" #name))(a, b, c); \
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
