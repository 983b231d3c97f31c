// A template library holds hundreds of kernels, of which a test launches a few, and most of those run wide. So a large
// kernel is left as bitcode, and is optimised only when its threads first run one at a time.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

bool isWorthDeferring(const Unit& unit, const llvm::Function& kernel);
// Moves both functions out of the module, and returns their DeferredCode.
llvm::Constant* defer(Unit& unit, llvm::Function& kernel, llvm::Function& entry);

}  // namespace heddle::lower
