// From version 3.1, CCCL looks a few functions up in the driver for what the runtime also does. Any other is refused.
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

void* driverFunction(std::string_view name) {
  // Each of these takes the same arguments and returns the same codes as its twin.
  static const std::map<std::string_view, void*> functions{
      {"cuInit", entry(+[] { return cudaSuccess; })},
      {"cuDriverGetVersion", entry(cudaDriverGetVersion)},
      {"cuDeviceGetCount", entry(cudaGetDeviceCount)},
      {"cuDeviceGetAttribute", entry(cudaDeviceGetAttribute)},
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
    refuse("cannot simulate the driver API, whose " + std::string(name) + " the program looks up");
  return function->second;
}

}  // namespace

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
