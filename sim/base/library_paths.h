// Tells the headers that come with heddle, the compiler or the system from the user's own files.
#pragma once
#include <string_view>

namespace heddle {

// `heddle cc` records its own headers and CCCL's under this root, wherever they are installed.
inline constexpr std::string_view kLibraryRoot = "/<heddle>/";

// Whether the file lies under that root, or in one of the compiler's own include directories.
bool isLibraryPath(std::string_view directory, std::string_view file);

}  // namespace heddle
