#include "analysis/positions.h"

#include <llvm/ADT/PostOrderIterator.h>

using namespace llvm;

namespace heddle::lower {

Positions::Positions(Function& function, const LoopInfo& loops) {
  const ReversePostOrderTraversal<Function*> traversal(&function);
  number(loops, nullptr, std::vector<BasicBlock*>(traversal.begin(), traversal.end()));
}

void Positions::number(const LoopInfo& loops, const Loop* loop, ArrayRef<BasicBlock*> blocks) {
  for (BasicBlock* block : blocks) {
    const Loop* own = loops.getLoopFor(block);
    if (own == loop) {
      for (Instruction& instruction : *block) {
        positions_[&instruction] = next_++;
        order_.push_back(&instruction);
      }
    } else if (own != nullptr && own->getHeader() == block && own->getParentLoop() == loop) {
      number(loops, own, blocks);
      positions_[block] = next_++;
    }
  }
}

}  // namespace heddle::lower
