// The copy of a kernel from which its wide code is made.
//
// Inlining shows where some pointers to functions lead, as it does for each instruction that CuTe wraps, and wide code
// needs those calls inlined too. But a call is a step, on which tokens depend, so the kernel itself keeps them.
#pragma once
#include "expand/expand.h"

namespace heddle::lower {

inline constexpr unsigned kLargestInlinedCaller = 50000;  // instructions

using Functions = llvm::SmallPtrSet<const llvm::Function*, 8>;

// Only if the kernel calls any of these by name.
void makeTwin(KernelInfo& kernel, const Functions& pointedTo);

}  // namespace heddle::lower
