// Where headers are looked for, and which of them are a library's.
#pragma once
#include "nvcc/flags.h"

namespace heddle {

// CCCL's include folder. Empty if there is none.
std::filesystem::path findCccl();
// Clang's flags for it. Throws BadInput.
Words searchPathOf(const Build& build);

// The values of a preprocessor's flag, whether they are joined to it or not.
Words valuesOf(const Words& flags, std::string_view flag);

}  // namespace heddle
