// Code that runs a warp as one. `heddle cc` only keeps an excerpt of each kernel; the rest happens when one turns hot.
#pragma once
#include "abi/wide.h"
#include "ir/unit.h"

namespace heddle::lower {

// The kernel's WideSource, or null under -G. It is instrumented, its variables have been moved, and its parameters lie
// here.
llvm::Constant* excerpt(Unit& unit, const KernelInfo& kernel, llvm::ArrayRef<std::uint64_t> offsets);

// Turns an excerpt into wide code. False if it has no wide form. With `last`, it stops after
// that pass: lanes, simplify or vectorise.
bool widen(Unit& unit, const WideVariant& variant, llvm::StringRef last);

}  // namespace heddle::lower
