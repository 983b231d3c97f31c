#include "base/library_paths.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/installation.h"

namespace heddle {

bool isLibraryPath(std::string_view directory, std::string_view file) {
  static const auto& roots = *new std::vector<std::string>([] {
    std::vector<std::string> all{std::string(kLibraryRoot)};
    for (const auto root : std::views::split(std::string_view(HEDDLE_SYSTEM_INCLUDES), ':'))
      all.push_back(toolOfLlvm(std::string(root.begin(), root.end()).c_str()) + '/');
    return all;
  }());
  const std::string path = (std::filesystem::path(directory) / file).lexically_normal();
  return std::ranges::any_of(roots, [&](const std::string& root) { return path.starts_with(root); });
}

}  // namespace heddle
