// Finds the accesses after which a thread orders nothing until its block's next barrier.
//
// Such an access can only ever be ordered by that barrier. So in a kernel with fences or __syncwarp(), two threads'
// sealed reads stand for all the reads of their epoch, as any two do in a kernel without.
#pragma once
#include <set>

#include "ir/hooks.h"

namespace heddle::lower {

std::set<const llvm::Instruction*> findSealed(llvm::Function& function, bool isKernel);

}  // namespace heddle::lower
