#include "driver/modules.h"

#include "abi/image.h"
#include "base/programs.h"
#include "driver/contexts.h"
#include "driver/loading.h"

namespace heddle::driver {
namespace {

// It is unloaded when the last state that holds it goes.
struct Loaded {
  Loaded(Device& device, std::string path) : device(device), library(std::move(path)), module(load(device, library)) {
    for (const Kernel& kernel : kernels()) device.modules().bindKernel(kernel, &kernel);
  }
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() {
    for (const Kernel& kernel : kernels()) device.modules().unbindKernel(&kernel);
    retire(module, library);
  }

  std::span<const Kernel> kernels() const { return {module.kernels, module.kernelCount}; }

  Device& device;
  const std::string library;
  Module& module;
};

Handles<Loaded>& loaded() { return programsDevice().execution().part<Handles<Loaded>>(); }

// A library belongs to no context.
template <bool IsLibrary>
cudaError_t loadImage(CUmodule* handle, std::string_view image, const JitOptions& options) {
  return api([&](const Call& call) {
    if (handle == nullptr) return cudaErrorInvalidValue;
    const auto [library, errors] = compile(call.device, image);
    options.report(errors);
    if (errors.find(kUnknownVersion) != std::string::npos) return cudaErrorUnsupportedPtxVersion;
    if (library.empty())
      return image.find(".version") != std::string::npos ? cudaErrorInvalidPtx : cudaErrorInvalidKernelImage;
    const auto own = std::make_shared<Loaded>(call.device, library);
    *handle = loaded().add<CUmodule>(own);
    for (const Kernel& kernel : own->kernels())
      call.device.execution().loadedKernels[&kernel] = {addressOf(*handle), IsLibrary ? 0 : currentContextHandle()};
    if (!IsLibrary) currentContext()->modules.insert(*handle);
    return cudaSuccess;
  });
}

template <bool IsLibrary>
cudaError_t loadData(CUmodule* handle, const void* image, const JitOptions& options) {
  return image != nullptr ? loadImage<IsLibrary>(handle, imageAt(image), options) : cudaErrorInvalidValue;
}

template <bool IsLibrary>
cudaError_t loadFile(CUmodule* handle, const char* path, const JitOptions& options) {
  const std::optional<std::string> image = contentsOfFile(path);
  return image             ? loadImage<IsLibrary>(handle, *image, options)
         : path != nullptr ? cudaErrorFileNotFound
                           : cudaErrorInvalidValue;
}

cudaError_t loadLibrary(CUmodule* handle, const void* image, CUjit_option* names, void** values, unsigned count) {
  return loadData<true>(handle, image, {count, names, values});
}

cudaError_t loadLibraryFile(CUmodule* handle, const char* path, CUjit_option* names, void** values, unsigned count) {
  return loadFile<true>(handle, path, {count, names, values});
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withModule(CUmodule handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Loaded> own = loaded().find(handle);
    return own ? body(call, *own) : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t unloadNow(CUmodule handle) {
  return withModule(handle, [&](const Call& call, const Loaded&) { return call.drain(), unload(call, handle); });
}

cudaError_t giveKernel(const void** handle, CUmodule module, const char* name) {
  return withModule(module, [&](const Call&, const Loaded& own) {
    if (name == nullptr) return cudaErrorInvalidValue;
    const auto kernel = std::ranges::find(own.kernels(), std::string_view(name), &Kernel::symbol);
    return kernel != own.kernels().end() ? give(handle, &*kernel) : cudaErrorSymbolNotFound;
  });
}

cudaError_t giveKernelCount(unsigned* count, CUmodule module) {
  if (count == nullptr) return refuseWith(cudaErrorInvalidValue);
  return withModule(module, [&](const Call&, const Loaded& own) { return give(count, own.kernels().size()); });
}

cudaError_t giveKernels(const void** handles, unsigned count, CUmodule module) {
  if (handles == nullptr) return refuseWith(cudaErrorInvalidValue);
  return withModule(module, [&](const Call&, const Loaded& own) {
    for (std::size_t i = 0; i < std::min<std::size_t>(count, own.kernels().size()); ++i) handles[i] = &own.kernels()[i];
    return cudaSuccess;
  });
}

cudaError_t giveVariable(Address* address, std::size_t* size, CUmodule module, const char* name) {
  return withModule(module, [&](const Call&, const Loaded& own) {
    if (name == nullptr || (address == nullptr && size == nullptr)) return cudaErrorInvalidValue;
    const Variable* variable = variableNamed(own.module, name);
    if (variable == nullptr)
      return std::ranges::count(own.kernels(), std::string_view(name), &Kernel::symbol) != 0 ? cudaErrorInvalidValue
                                                                                             : cudaErrorSymbolNotFound;
    return give(address, variable->address), give(size, variable->size), cudaSuccess;
  });
}

cudaError_t giveOwner(Address* module, const Kernel* kernel) {
  return query([&](const Call& call) {
    const auto& all = call.device.execution().loadedKernels;
    if (module == nullptr) return cudaErrorInvalidValue;
    return all.contains(kernel) ? give(module, all.at(kernel).module) : cudaErrorInvalidResourceHandle;
  });
}

}  // namespace

void JitOptions::report(const std::string& errors) const {
  const auto valueOf = [&](int name) {
    const auto* found = std::find(names, names + count, name);
    return found != names + count ? values + (found - names) : nullptr;
  };
  for (const int log : {CU_JIT_INFO_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER}) {
    void** buffer = valueOf(log);
    void** size = valueOf(log + 1);
    const unsigned room = size != nullptr ? addressOf(*size) : 0;
    if (buffer == nullptr || *buffer == nullptr || room == 0) continue;
    std::snprintf(static_cast<char*>(*buffer), room, "%s", log == CU_JIT_ERROR_LOG_BUFFER ? errors.c_str() : "");
    *size = pointerTo(std::strlen(static_cast<char*>(*buffer)));
  }
  if (void** time = valueOf(CU_JIT_WALL_TIME)) *time = nullptr;
}

cudaError_t unload(const Call& call, CUmodule handle) {
  const std::shared_ptr<Loaded> own = loaded().find(handle);
  if (!own) return cudaErrorInvalidResourceHandle;
  for (const Kernel& kernel : own->kernels()) {
    for (DeviceState& device : call.device.execution().devices) device.kernelSettings.erase(&kernel);
    call.device.execution().loadedKernels.erase(&kernel);
  }
  return require(loaded().remove(handle));
}

std::optional<std::string> contentsOfFile(const char* path) try {
  return path != nullptr ? std::optional(readFile(path)) : std::nullopt;
} catch (const BadInput&) {
  return std::nullopt;
}

HEDDLE_DRIVER(ModuleLoad, kContext,
              [](CUmodule* handle, const char* path) { return loadFile<false>(handle, path, {}); })
HEDDLE_DRIVER(ModuleLoadData, kContext,
              [](CUmodule* handle, const void* image) { return loadData<false>(handle, image, {}); })
HEDDLE_DRIVER(ModuleLoadFatBinary, kContext, kBodyOfModuleLoadData)
HEDDLE_DRIVER(ModuleLoadDataEx, kContext,
              [](CUmodule* handle, const void* image, unsigned count, CUjit_option* names, void** values) {
                return loadData<false>(handle, image, {count, names, values});
              })
HEDDLE_DRIVER(ModuleUnload, kContext, unloadNow)
HEDDLE_DRIVER(ModuleGetLoadingMode, kInit,
              [](CUmoduleLoadingMode* mode) { return give(mode, CU_MODULE_EAGER_LOADING); })
HEDDLE_DRIVER(ModuleGetFunction, kContext, giveKernel)
HEDDLE_DRIVER(ModuleGetFunctionCount, kContext, giveKernelCount)
HEDDLE_DRIVER(ModuleEnumerateFunctions, kContext, giveKernels)
HEDDLE_DRIVER(ModuleGetGlobal, kContext, giveVariable)
HEDDLE_DRIVER(FuncGetModule, kInit, giveOwner)

HEDDLE_DRIVER(LibraryLoadData, kInit, loadLibrary)
HEDDLE_DRIVER(LibraryLoadFromFile, kInit, loadLibraryFile)
HEDDLE_DRIVER(LibraryUnload, kInit, unloadNow)
HEDDLE_DRIVER(LibraryGetModule, kContext, [](CUmodule* module, CUmodule library) {
  return withModule(library, [&](const Call&, const Loaded&) { return give(module, library); });
})
HEDDLE_DRIVER(LibraryGetKernel, kInit, giveKernel)
HEDDLE_DRIVER(LibraryGetKernelCount, kInit, giveKernelCount)
HEDDLE_DRIVER(LibraryEnumerateKernels, kInit, giveKernels)
HEDDLE_DRIVER(LibraryGetGlobal, kContext, giveVariable)
HEDDLE_DRIVER(LibraryGetManaged, kInit, giveVariable)
HEDDLE_DRIVER(KernelGetLibrary, kInit, giveOwner)

}  // namespace heddle::driver

// The runtime's twins.
using namespace heddle::driver;

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, __HEDDLE_LOAD_OPTIONS) {
  return pass(loadLibrary, library, image, options, values, count);
}
cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, __HEDDLE_LOAD_OPTIONS) {
  return pass(loadLibraryFile, library, path, options, values, count);
}
cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return pass(unloadNow, library); }
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return pass(giveKernel, kernel, library, name);
}
cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return pass(giveKernelCount, count, library);
}
cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned count, cudaLibrary_t library) {
  return pass(giveKernels, kernels, count, library);
}
cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return pass(giveVariable, pointer, size, library, name);
}
cudaError_t cudaLibraryGetManaged(void** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return pass(giveVariable, pointer, size, library, name);
}
