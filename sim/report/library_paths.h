// Tells the headers that come with heddle, the compiler or the system from the user's own files.
#pragma once
#include <algorithm>
#include <array>
#include <string_view>

namespace heddle {

inline bool isLibraryPath(std::string_view path) {
  constexpr std::array kMarks{"<heddle>",  "/usr/include/", "/include/c++/", "/lib/clang/",
                              "/lib/gcc/", "/sysdeps/",     "/csu/"};
  return std::ranges::any_of(kMarks, [&](const char* mark) { return path.find(mark) != std::string_view::npos; });
}

}  // namespace heddle
