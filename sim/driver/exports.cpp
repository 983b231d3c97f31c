// The names under which a program finds the driver's functions, whether it links them or looks them up.
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>

#include "driver/entry.h"

namespace heddle::driver {
namespace {

using Finder = void*(bool isPerThread);

template <const char* const& Name>
CUresult refusal() {
  refuseCall(Name);
}

#define HEDDLE_REFUSAL(name)                        \
  constexpr const char* kNameOf##name = "cu" #name; \
  void* find##name(bool /*isPerThread*/) { return reinterpret_cast<void*>(refusal<kNameOf##name>); }
__HEDDLE_DRIVER_REFUSED(HEDDLE_REFUSAL)

template <auto Function>
void* findPlain(bool /*isPerThread*/) {
  return reinterpret_cast<void*>(Function);
}

// The program or the library that has called heddle. It may have no frame pointers.
std::string callingFile() {
  std::array<void*, 16> frames{};
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&callingFile), &own);
  for (const void* frame : std::span(frames.data(), backtrace(frames.data(), frames.size()))) {
    if (Dl_info other{}; dladdr(frame, &other) != 0 && other.dli_fbase != own.dli_fbase)
      return std::filesystem::path(other.dli_fname).filename();
  }
  return "the program";
}

Finder* finderOf(const std::string& name, int version) {
#define HEDDLE_ROW(name, ...) {"cu" #name, find##name},
  static const auto& finders = *new std::map<std::string, Finder*>{
      __HEDDLE_DRIVER_CALLS(HEDDLE_ROW, HEDDLE_ROW) __HEDDLE_DRIVER_REFUSED(HEDDLE_ROW)  //
      {"cuTensorMapEncodeTiled", findPlain<cuTensorMapEncodeTiled>},
      {"cuTensorMapEncodeIm2col", findPlain<cuTensorMapEncodeIm2col>},
      {"cuTensorMapReplaceAddress", findPlain<cuTensorMapReplaceAddress>}};
  const auto known = finders.find(name);
  Finder* finder = known != finders.end() ? known->second : nullptr;
#define HEDDLE_SINCE(base, since, row) \
  if (name == "cu" #base && version >= (since)) finder = find##row;
  __HEDDLE_DRIVER_VERSIONS(HEDDLE_SINCE)
  return finder;
}

// As on a GPU, a name that is unknown is no error here.
cudaError_t lookUp(const char* name, void** function, int version, cuuint64_t flags,
                   CUdriverProcAddressQueryResult* status) {
  if (name == nullptr || function == nullptr || version > CUDART_VERSION + 999 ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
    return cudaErrorInvalidValue;
  Finder* finder = finderOf(name, version);
  give(status, finder != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return give(function, finder != nullptr ? finder(flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) : nullptr);
}

}  // namespace

HEDDLE_DRIVER(GetProcAddress_v2, kNothing, lookUp)
HEDDLE_DRIVER(GetProcAddress, kNothing, [](const char* name, void** function, int version, cuuint64_t flags) {
  const cudaError_t error = lookUp(name, function, version, flags, nullptr);
  return error != cudaSuccess ? error : require(*function != nullptr, cudaErrorSymbolNotFound);
})
HEDDLE_DRIVER(GetExportTable, kNothing, []() -> cudaError_t {
  refuse(fmt::format(
      "{} is a library of NVIDIA's or has its runtime inside, and uses undocumented parts of the driver "
      "(cuGetExportTable). If it is your own, build it with `heddle cc`, or with CUDA 13's `nvcc -cudart shared`",
      callingFile()));
})

// The loader asks a resolver where each name leads. The forms for a per-thread default stream have two suffixes.
using Resolved = void (*)();
#define HEDDLE_NAMED(name, symbol, resolver) [[gnu::ifunc("resolve_" #resolver #name)]] void as##symbol() asm(#symbol);
#define HEDDLE_FORMS(name, suffix)                       \
  HEDDLE_NAMED(name, cu##name##suffix, plain)            \
  HEDDLE_NAMED(name, cu##name##suffix##_ptds, perThread) \
  HEDDLE_NAMED(name, cu##name##suffix##_ptsz, perThread)
#define HEDDLE_EXPORT(name, ...)                                                                         \
  extern "C" Resolved resolve_plain##name() { return reinterpret_cast<Resolved>(find##name(false)); }    \
  extern "C" Resolved resolve_perThread##name() { return reinterpret_cast<Resolved>(find##name(true)); } \
  HEDDLE_FORMS(name, )
#define HEDDLE_EXPORT_TWICE(name, ...) HEDDLE_EXPORT(name) HEDDLE_FORMS(name, _v2)
__HEDDLE_DRIVER_CALLS(HEDDLE_EXPORT, HEDDLE_EXPORT_TWICE)
__HEDDLE_DRIVER_REFUSED(HEDDLE_EXPORT_TWICE)
HEDDLE_NAMED(TexRefSetAddress2D, cuTexRefSetAddress2D_v3, plain)

}  // namespace heddle::driver

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* result) {
  using namespace heddle;
  if (flags == cudaEnableDefault && hostThread().defaultIsPerThread) flags = cudaEnablePerThreadDefaultStream;
  return query([&](const Call&) { return driver::pass(driver::lookUp, name, function, version, flags, result); });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, result);
}
