#include "front/search_path.h"

#include <fmt/format.h>

#include "base/library_paths.h"
#include "base/refusal.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// The flags that record these folders' files as a library's.
Words asLibrary(const fs::path& root, std::initializer_list<const char*> folders) {
  Words flags;
  for (const char* folder : folders)
    flags.push_back(fmt::format("-fdebug-prefix-map={}={}{}", (root / folder).string(), kLibraryRoot, folder));
  return flags;
}

// CCCL and PyTorch are libraries wherever they lie, and nothing beside them is.
Words asLibraryIfKnown(const fs::path& root) {
  Words flags;
  std::error_code ignored;
  if (exists(root / "cub/cub.cuh", ignored)) flags += asLibrary(root, {"cub/"});
  if (exists(root / "thrust/version.h", ignored)) flags += asLibrary(root, {"thrust/"});
  if (exists(root / "cuda/std/version", ignored)) flags += asLibrary(root, {"cuda/", "nv/"});
  if (exists(root / "ATen/cuda/CUDAContext.h", ignored))
    flags += asLibrary(root, {"ATen/", "c10/", "torch/", "pybind11/"});
  return flags;
}

bool isToolkits(const fs::path& folder) {
  std::error_code ignored;
  return exists(folder / "cuda_runtime.h", ignored) && exists(folder / "crt/host_config.h", ignored);
}

}  // namespace

fs::path findCccl() {
  std::vector<fs::path> roots{installation(), "/usr/local", "/usr"};
  if (const char* environment = std::getenv("CONDA_PREFIX")) roots.emplace_back(environment);
  if (const fs::path nvcc = findProgram("nvcc"); !nvcc.empty())
    roots.push_back(fs::canonical(nvcc).parent_path().parent_path());
  roots.emplace_back("/usr/local/cuda");
  const char* chosen = std::getenv("HEDDLE_CCCL");
  if (chosen != nullptr && *chosen != 0) roots = {chosen};
  for (const fs::path& root : roots) {
    for (const char* below : {"include/cccl", "include", "."}) {
      if (exists(root / below / "cub/cub.cuh")) return canonical(root / below);
    }
  }
  if (chosen != nullptr && *chosen != 0)
    throw BadInput(fmt::format("HEDDLE_CCCL is '{}', which has no cub/cub.cuh in it or in its include folder", chosen));
  return {};
}

Words valuesOf(const Words& flags, std::string_view flag) {
  Words values;
  for (auto word = flags.begin(); word != flags.end(); ++word) {
    if (*word == flag && word + 1 != flags.end()) {
      values.push_back(*++word);
    } else if (word->starts_with(flag)) {
      values.push_back(word->substr(flag.size()));
    }
  }
  return values;
}

// The user's folders come first. But a toolkit's comes last, where it still gives the headers that heddle lacks.
Words searchPathOf(const Build& build) {
  const fs::path own = installation() / "include";
  const fs::path cuda = own / "heddle-cuda";
  Words flags = Words{"-isystem", cuda.string(), "-idirafter", own.string()} + asLibrary(cuda, {""}) +
                asLibrary(own, {"heddle/"});
  for (const std::string& folder : build.includes) flags += {isToolkits(folder) ? "-idirafter" : "-I", folder};
  for (const std::string& folder : build.includes + valuesOf(build.preprocessor, "-isystem"))
    flags += asLibraryIfKnown(folder);
  flags += build.preprocessor;
  if (const fs::path cccl = findCccl(); !cccl.empty())
    flags += Words{"-isystem", cccl.string()} + asLibraryIfKnown(cccl);
  return flags;
}

}  // namespace heddle
