// A choice is a branch that only picks between values, as `a < b ? a : b` does. An unset condition decides nothing
// there yet, and makes the values that it picks unset.
#pragma once
#include "analysis/escapes.h"

namespace heddle::lower {

// For each choice, the block in which its paths join.
using Choices = llvm::DenseMap<const llvm::Instruction*, llvm::BasicBlock*>;
Choices findChoices(llvm::Function& function, const Escapes& escapes);

// Whether a call does nothing but compute its result.
bool onlyComputes(const llvm::Instruction& site);

}  // namespace heddle::lower
