#include "base/late_code.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/cache.h"
#include "base/installation.h"
#include "base/programs.h"

namespace heddle {

LateCode compileLate(std::string_view bitcode, std::uint64_t digest, const std::string& form,
                     std::string_view processor, const char* entry) try {
  namespace fs = std::filesystem;
  // A program's last kernel can run after its libraries' destructors. To load what needs them would then start them
  // anew.
  const bool standsAlone = dlsym(dlopen(nullptr, RTLD_LAZY), "__heddle_windows") != nullptr;
  const CacheEntry kept(fmt::format("{} {} {} {}", form, digest, processor, standsAlone));
  const fs::path product = kept.obtain([&](const std::string& made) {
    const fs::path source = kept.folder() / "kernel.bc";
    replaceFile(source, bitcode);
    runAside({privateFile("heddle-lower"), source, "-o", made, "-heddle-library=" + privateFile("").string(), form,
              fmt::format("-heddle-processor={}", processor), fmt::format("-heddle-alone={}", standsAlone)},
             "/dev/null");
    fs::remove(source);
    return fs::exists(made) ? std::optional(Words()) : std::nullopt;
  });
  if (product.empty()) return {.trouble = "heddle-lower failed"};
  // An empty file records that there is no such form.
  if (fs::file_size(product) == 0) return {};
  void* library = dlopen(product.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {.trouble = dlerror()};
  return {dlsym(library, entry)};
} catch (const std::runtime_error& error) {
  return {.trouble = error.what()};
}

}  // namespace heddle
