// heddle cc: clang's two passes, heddle's own, and the link.
#pragma once
#include "front/recipe.h"
#include "nvcc/flags.h"

namespace heddle {

// False if a step failed, which has then printed why. Throws BadInput.
bool compile(const Build& build);

// The flags by which clang reads these texts in place of their files.
Words standInsFor(const std::map<std::string, std::string>& texts, Scratch& scratch);

// Runs any compiler's link command. A vendor library's function that it misses is supplied, as a refusal.
// The recipe goes into what it makes.
bool linkWithStubs(Words command, const Recipe& recipe);

// Each takes a whole command for the host's compiler.
bool compileChecked(const Words& command);
bool linkChecked(Words command);
// Becomes a command that looks for nvcc by itself, and has it find heddle's.
[[noreturn]] void replaceWithToolkit(const Words& command);

}  // namespace heddle
