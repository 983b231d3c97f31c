// Finds the text in a module's image: PTX, or what heddle cc gives in its place.
#pragma once
#include <string>
#include <vector>

namespace heddle::ptx {

// One text for each module that was linked into it. Throws Invalid or Unsupported.
std::vector<std::string> textsOf(std::string_view image);

}  // namespace heddle::ptx
