// Translates the body of a PTX function. What cannot be simulated becomes a refusal, statement by statement.
#pragma once
#include "image/lines.h"
#include "ptx/names.h"

namespace heddle::ptx {

// Throws Invalid.
void translateBody(llvm::Function& function, const Routine& routine, const Symbols& symbols, Lines& lines,
                   const Target& target);

}  // namespace heddle::ptx
