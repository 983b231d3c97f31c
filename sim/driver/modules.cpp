#include "driver/modules.h"

#include "base/programs.h"
#include "driver/contexts.h"
#include "driver/loading.h"

namespace heddle::driver {
namespace {

struct Loaded {
  Module& module;
  std::string library;

  std::span<const Kernel> kernels() const { return {module.kernels, module.kernelCount}; }
};

Handles<Loaded>& loaded() {
  static auto& all = *new Handles<Loaded>;
  return all;
}

std::map<const void*, CUmodule>& modulesOfKernels() {
  static auto& all = *new std::map<const void*, CUmodule>;
  return all;
}

// A library belongs to no context.
template <bool IsLibrary>
cudaError_t loadImage(CUmodule* handle, std::string_view image, const JitOptions& options) {
  return api([&](const Call& call) {
    if (handle == nullptr) return cudaErrorInvalidValue;
    const auto [library, errors] = compile(call.device, image);
    options.report(errors);
    if (library.empty())
      return image.find(".version") != std::string::npos ? cudaErrorInvalidPtx : cudaErrorInvalidKernelImage;
    const auto own = std::make_shared<Loaded>(Loaded{load(call.device, library), library});
    *handle = loaded().add<CUmodule>(own);
    for (const Kernel& kernel : own->kernels()) {
      call.device.modules().bindKernel(kernel, &kernel);
      modulesOfKernels()[&kernel] = *handle;
    }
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
  return withModule(handle, [&](const Call& call, const Loaded&) { return unload(call, handle); });
}

cudaError_t giveKernel(const void** handle, CUmodule module, const char* name) {
  return withModule(module, [&](const Call&, const Loaded& own) {
    if (name == nullptr) return cudaErrorInvalidValue;
    const auto kernel = std::ranges::find(own.kernels(), std::string_view(name), &Kernel::symbol);
    return kernel != own.kernels().end() ? give(handle, &*kernel) : cudaErrorSymbolNotFound;
  });
}

cudaError_t giveKernelCount(unsigned* count, CUmodule module) {
  return withModule(module, [&](const Call&, const Loaded& own) { return give(count, own.kernels().size()); });
}

cudaError_t giveKernels(const void** handles, unsigned count, CUmodule module) {
  return withModule(module, [&](const Call&, const Loaded& own) {
    for (std::size_t i = 0; handles != nullptr && i < std::min<std::size_t>(count, own.kernels().size()); ++i)
      handles[i] = &own.kernels()[i];
    return require(handles != nullptr);
  });
}

cudaError_t giveVariable(Address* address, std::size_t* size, CUmodule module, const char* name) {
  return withModule(module, [&](const Call&, const Loaded& own) {
    if (name == nullptr || (address == nullptr && size == nullptr)) return cudaErrorInvalidValue;
    const Variable* variable = variableNamed(own.module, name);
    if (variable == nullptr) return cudaErrorSymbolNotFound;
    return give(address, variable->address), give(size, variable->size), cudaSuccess;
  });
}

cudaError_t giveOwner(CUmodule* module, const void* kernel) {
  return query([&](const Call&) {
    const auto known = modulesOfKernels().find(kernel);
    return known != modulesOfKernels().end() ? give(module, known->second) : cudaErrorInvalidResourceHandle;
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
    call.device.modules().unbindKernel(&kernel);
    call.device.state().dynamicSharedLimits.erase(&kernel);
    modulesOfKernels().erase(&kernel);
  }
  retire(own->module, own->library);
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
