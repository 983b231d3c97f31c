// Plain reads that an atomic then checks, so that a stale value does no harm. They count as atomic.
#pragma once
#include "expand/expand.h"

namespace heddle::lower {

bool isGuess(const llvm::Instruction& instruction);

}  // namespace heddle::lower
