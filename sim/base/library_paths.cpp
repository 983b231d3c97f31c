#include "base/library_paths.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace heddle {

bool isLibraryPath(std::string_view directory, std::string_view file) {
  const std::string path = (std::filesystem::path(directory) / file).lexically_normal();
  const auto holdsIt = [&](const auto& root) { return path.starts_with(std::string(root.begin(), root.end()) + '/'); };
  return path.starts_with(kLibraryRoot) ||
         std::ranges::any_of(std::views::split(std::string_view(HEDDLE_SYSTEM_INCLUDES), ':'), holdsIt);
}

}  // namespace heddle
