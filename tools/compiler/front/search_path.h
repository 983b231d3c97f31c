// Where headers are looked for, and which of them are a library's.
#pragma once
#include "nvcc/flags.h"

namespace heddle {

// Clang's flags for it. Throws BadInput.
Words searchPathOf(const Build& build);

// The values of a preprocessor's flag, whether they are joined to it or not.
Words valuesOf(const Words& flags, std::string_view flag);

}  // namespace heddle
