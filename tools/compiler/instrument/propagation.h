// What each instruction makes of the unset bits of its operands.
#pragma once
#include "instrument/body.h"

namespace heddle::lower {

// For an instruction with no effect, other than a phi. At least one of the operands' marks has an origin.
Mark propagate(llvm::Instruction& instruction, llvm::ArrayRef<Mark> operands);

// The same, behind a branch that skips the work while all operands are set: faster, but more code.
Mark propagateAside(llvm::Instruction& instruction, llvm::ArrayRef<Mark> operands);

}  // namespace heddle::lower
