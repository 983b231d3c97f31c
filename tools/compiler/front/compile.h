// heddle cc: clang's two passes, heddle's own, and the link.
#pragma once
#include "nvcc/flags.h"

namespace heddle {

// False if a step failed, which has then printed why. Throws BadInput.
bool compile(const Build& build);

// Names the cause of a failed compilation, where clang's own messages do not. Otherwise it is empty.
std::string explain(const std::string& messages);

// Runs any compiler's link command. A vendor library's function that it misses is supplied, as a refusal.
bool linkWithStubs(Words command);

// Each takes a whole command for the host's compiler.
bool compileChecked(const Words& command);
bool linkChecked(Words command);
// Becomes a command that looks for nvcc by itself, and has it find heddle's.
[[noreturn]] void replaceWithToolkit(const Words& command);

}  // namespace heddle
