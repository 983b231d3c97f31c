// Numbers a function's instructions in an order in which each loop is contiguous, with its back edge last.
#pragma once
#include <llvm/Analysis/LoopInfo.h>

namespace heddle::lower {

class Positions {
 public:
  Positions(llvm::Function& function, const llvm::LoopInfo& loops);

  // The function's own instructions, definitions before uses.
  const std::vector<llvm::Instruction*>& order() const { return order_; }
  // Of an instruction, or of a loop by its header. It is 0 for anything made since.
  std::uint32_t of(const llvm::Value* value) const { return positions_.lookup(value); }

 private:
  void number(const llvm::LoopInfo& loops, const llvm::Loop* loop, llvm::ArrayRef<llvm::BasicBlock*> blocks);

  llvm::DenseMap<const llvm::Value*, std::uint32_t> positions_;
  std::vector<llvm::Instruction*> order_;
  std::uint32_t next_ = 1;
};

}  // namespace heddle::lower
