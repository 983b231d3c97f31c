#include "base/installation.h"

#include <dlfcn.h>

namespace heddle {

namespace fs = std::filesystem;

const fs::path& installation() {
  // This code is in the command, in libheddle and in the compiler's parts, which lie at different depths.
  static const auto& root = *new fs::path([] {
    Dl_info object{};
    dladdr(reinterpret_cast<void*>(&installation), &object);
    const bool isLibrary = fs::path(object.dli_fname).filename().string().find(".so") != std::string::npos;
    const fs::path folder = fs::canonical(isLibrary ? object.dli_fname : "/proc/self/exe").parent_path();
    return (folder.filename() == "heddle" ? folder.parent_path() : folder).parent_path();
  }());
  return root;
}

// A package that brings its own LLVM names it by a relative path.
std::string toolOfLlvm(const char* name) { return (installation() / HEDDLE_LLVM_TOOLS / name).lexically_normal(); }

}  // namespace heddle
