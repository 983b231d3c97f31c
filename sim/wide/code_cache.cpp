#include "wide/code_cache.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/cache.h"
#include "base/programs.h"
#include "base/refusal.h"
#include "wide/routines.h"

namespace heddle::wide {

Code codeFor(const WideSource& source, const WideVariant& variant) try {
  namespace fs = std::filesystem;
  const std::string shape =
      fmt::format("{},{:d},{}", fmt::join(variant.block, ","), variant.counts, variant.readsUnset);
  // A program's last kernel can run after its libraries' destructors. To load what needs them would then start them
  // anew.
  const bool standsAlone = dlsym(dlopen(nullptr, RTLD_LAZY), "__heddle_windows") != nullptr;
  const CacheEntry entry(fmt::format("wide {} {} {} {}", source.digest, shape, processor(), standsAlone));
  const fs::path product = entry.obtain([&](const std::string& made) {
    const fs::path bitcode = entry.folder() / "kernel.bc";
    replaceFile(bitcode, {source.bitcode, source.size});
    runAside({privateFile("heddle-lower"), bitcode, "-o", made, "-heddle-library=" + privateFile("").string(),
              "-heddle-widen=" + shape, fmt::format("-heddle-processor={}", processor()),
              fmt::format("-heddle-alone={}", standsAlone)},
             "/dev/null");
    fs::remove(bitcode);
    return fs::exists(made) ? std::optional(Words()) : std::nullopt;
  });
  if (product.empty()) return {.trouble = "heddle-lower failed"};
  // An empty file records that there is no wide form.
  if (fs::file_size(product) == 0) return {};
  void* library = dlopen(product.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {.trouble = dlerror()};
  return {reinterpret_cast<WideEntry*>(dlsym(library, kWideEntry))};
} catch (const std::runtime_error& error) {
  return {.trouble = error.what()};
}

}  // namespace heddle::wide
