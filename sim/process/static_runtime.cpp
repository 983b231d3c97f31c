// A library with NVIDIA's static runtime in it calls that directly, and that needs parts of the driver which have no
// manual. Where the library still has its symbols, each such function is made to jump to heddle's of the same name.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <cstring>

#include "abi/address_space.h"
#include "base/refusal.h"
#include "report/host_lines.h"

namespace heddle {
namespace {

// CUDA 13 gave these other parameters. An older runtime keeps its own, and is refused if one is called.
constexpr std::array<std::string_view, 14> kChanged{"cudaChooseDevice",
                                                    "cudaGetDeviceProperties",
                                                    "cudaGraphAddDependencies",
                                                    "cudaGraphAddNode",
                                                    "cudaGraphGetEdges",
                                                    "cudaGraphNodeGetDependencies",
                                                    "cudaGraphNodeGetDependentNodes",
                                                    "cudaGraphRemoveDependencies",
                                                    "cudaMemAdvise",
                                                    "cudaMemPrefetchAsync",
                                                    "cudaMemcpy3DBatchAsync",
                                                    "cudaMemcpyBatchAsync",
                                                    "cudaStreamGetCaptureInfo",
                                                    "cudaStreamUpdateCaptureDependencies"};

// Code that goes to the address behind it.
struct Jump {
#ifdef __x86_64__
  std::array<std::uint8_t, 8> code{0xff, 0x25, 2};  // jmp *2(%rip)
#else
  std::array<std::uint32_t, 2> code{0x58000050, 0xd61f0200};  // ldr x16, #8; br x16
#endif
  const void* target = nullptr;
};

void redirect(Range code, bool isOlder) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&redirect), &own);
  void* library = dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  for (Address at = code.begin; at < code.begin + code.size;) {
    const HostSymbol symbol = hostSymbolAt(at);
    at = std::max(at + sizeof(std::uint32_t), symbol.begin + symbol.size);
    if (!symbol.name.starts_with("cuda") || symbol.size < sizeof(Jump) ||
        (isOlder && std::ranges::count(kChanged, symbol.name) != 0))
      continue;
    const Jump jump{.target = dlsym(library, std::string(symbol.name).c_str())};
    if (jump.target != nullptr) std::memcpy(pointerTo(symbol.begin), &jump, sizeof jump);
  }
}

}  // namespace
}  // namespace heddle

using namespace heddle;

// The library has been loaded from that path, and its runtime has not yet been called.
extern "C" void heddle_replace_static_runtime(const char* path, int version) {
  std::pair asked(std::string_view(path), Range{});
  const auto findCode = [](dl_phdr_info* object, std::size_t, void* own) {
    auto& [name, code] = *static_cast<decltype(asked)*>(own);
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (name == object->dlpi_name && segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        code = {object->dlpi_addr + segment.p_vaddr, segment.p_memsz};
    }
    return 0;
  };
  dl_iterate_phdr(findCode, &asked);
  const Range code = asked.second;
  auto* pages = reinterpret_cast<char*>(pointerTo(code.begin / systemPage() * systemPage()));
  const std::size_t size = code.begin % systemPage() + code.size;
  if (version < 12000 || code.size == 0 || mprotect(pages, size, PROT_READ | PROT_WRITE) != 0)
    refuse(std::string("cannot stand in for the CUDA runtime inside ") + path + ", which must be of CUDA 12 or 13");
  redirect(code, version < 13000);
  mprotect(pages, size, PROT_READ | PROT_EXEC);
  __builtin___clear_cache(pages, pages + size);
}
