// heddle cc: clang's two passes, heddle's own, and the link.
#pragma once
#include "heddle/nvcc_flags.h"

namespace heddle {

// False if a step failed, which has then printed why. Throws BadInput.
bool compile(const Build& build);
bool isSource(const std::string& path);

// Clang rejects a __shared__ object whose constructor is not empty, which nvcc leaves unconstructed. Given clang's
// messages, this returns the flags that substitute copies of those files with such objects in raw storage, or none.
Words excuseSharedConstructors(const std::string& messages, Scratch& scratch);

}  // namespace heddle
