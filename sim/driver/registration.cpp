// What the host code of a compiled file calls to register its kernels and variables. Under heddle cc, the handle is the
// module's table. Under nvcc, it stands for a fatbin, whose PTX is compiled when the program first uses it.
#include "driver/loading.h"

using namespace heddle;

namespace {

struct Fatbin {
  const void* wrapper;
  Module* module = nullptr;
  std::vector<std::pair<void**, const char*>> managed;  // where the host keeps each one's address
};

std::map<const void*, std::unique_ptr<Fatbin>>& fatbins() {
  static auto& all = *new std::map<const void*, std::unique_ptr<Fatbin>>;
  return all;
}

const Module& moduleOf(Fatbin& fatbin) {
  if (fatbin.module != nullptr) return *fatbin.module;
  const auto [library, errors] = driver::compile(programsDevice(), driver::imageAt(fatbin.wrapper));
  if (library.empty()) refuse("cannot compile the program's own PTX: " + errors.substr(0, errors.find('\n')));
  return *(fatbin.module = &driver::load(programsDevice(), library));
}

template <class Bind>
void bindTo(const void* handle, const void* onHost, Bind bind) {
  const auto fatbin = fatbins().find(handle);
  if (fatbin == fatbins().end()) return bind(*static_cast<const Module*>(handle));
  programsDevice().modules().bindLater(onHost, [bind, &own = *fatbin->second] { bind(moduleOf(own)); });
}

}  // namespace

extern "C" {

void __cudaRegisterFunction(const void* handle, const void* stub, const char* symbol) {
  bindTo(handle, stub, [=](const Module& module) {
    for (const Kernel& kernel : std::span(module.kernels, module.kernelCount)) {
      if (std::string_view(kernel.symbol) == symbol) programsDevice().modules().bindKernel(kernel, stub);
    }
  });
}

void __cudaRegisterVar(const void* handle, const void* shadow, const char* /*address*/, const char* symbol) {
  bindTo(handle, shadow, [=](const Module& module) {
    if (const Variable* variable = variableNamed(module, symbol))
      programsDevice().modules().bindVariable(*variable, shadow);
  });
}

void* __cudaRegisterFatBinary(const void* wrapper) {
  auto made = std::make_unique<Fatbin>(Fatbin{wrapper});
  void* handle = made.get();
  return fatbins()[handle] = std::move(made), handle;
}
void __cudaRegisterFatBinaryEnd(Fatbin* /*fatbin*/) {}
void __cudaUnregisterFatBinary(Fatbin* /*fatbin*/) {}

void __cudaRegisterManagedVar(Fatbin* fatbin, void** place, const char* /*address*/, const char* symbol) {
  fatbin->managed.emplace_back(place, symbol);
}

// The host is about to use a managed variable.
char __cudaInitModule(Fatbin* fatbin) {
  query([&](const Call&) {
    for (const auto& [place, symbol] : fatbin->managed) {
      if (const Variable* variable = variableNamed(moduleOf(*fatbin), symbol)) *place = pointerTo(variable->address);
    }
    return cudaSuccess;
  });
  return 1;
}

cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* stub) { return cudaGetKernel(handle, stub); }
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
}
