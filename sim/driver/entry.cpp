#include "driver/entry.h"

#include "driver/contexts.h"

namespace heddle::driver {

Entry::Entry(Needs needs) {
  if (needs == kNothing) return;
  Device& device = programsDevice();
  const Baton baton(device.threads(), __builtin_frame_address(0));
  if (!device.isInitialised) {
    lacks = cudaErrorInitializationError;
  } else if (needs == kContext && currentContext() == nullptr) {
    lacks = thread_.contexts.empty() ? cudaErrorDeviceUninitialized : cudaErrorContextIsDestroyed;
  }
}

Entry::~Entry() {
  thread_.lastError = lastError_;
  thread_.isInDriver = wasInDriver_;
}

CUresult resultFor(cudaError_t error) {
  switch (error) {
    case cudaErrorInvalidDeviceFunction: return CUDA_ERROR_INVALID_HANDLE;
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidDevicePointer:
    case cudaErrorInvalidChannelDescriptor:
    case cudaErrorInvalidMemcpyDirection:
    case cudaErrorInvalidFilterSetting:
    case cudaErrorInvalidNormSetting: return CUDA_ERROR_INVALID_VALUE;
    default: return static_cast<CUresult>(error);
  }
}

namespace {

const char* nameOf(int result) {
#define HEDDLE_NAME(name, number) {number, "CUDA_ERROR_" #name},
  static const auto& names = *new std::map<int, const char*>{__HEDDLE_DRIVER_ERRORS(HEDDLE_NAME){0, "CUDA_SUCCESS"}};
  const auto known = names.find(result);
  return known != names.end() ? known->second : nullptr;
}

cudaError_t giveText(const char** out, const char* text) {
  return give(out, text), require(out != nullptr && text != nullptr);
}

}  // namespace

HEDDLE_DRIVER(GetErrorName, kNothing, [](int result, const char** name) { return giveText(name, nameOf(result)); })
HEDDLE_DRIVER(GetErrorString, kNothing, [](int result, const char** text) {
  return giveText(text, nameOf(result) != nullptr ? cudaGetErrorString(static_cast<cudaError_t>(result)) : nullptr);
})

}  // namespace heddle::driver
