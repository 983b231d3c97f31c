// Where heddle's own files are. The build tree has the layout of an installed one.
#pragma once
#include <filesystem>

namespace heddle {

// It holds bin/, include/ and lib/.
const std::filesystem::path& installation();
// What only heddle itself runs or reads.
inline std::filesystem::path privateFile(const char* name) { return installation() / "lib/heddle" / name; }
// Such as clang. It is of the version that heddle was built with.
std::string toolOfLlvm(const char* name);

}  // namespace heddle
