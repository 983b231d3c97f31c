// Back edges, the state that decides what each loop does next, and the loops that poll.
#pragma once
#include <llvm/Analysis/LoopInfo.h>

#include <set>

#include "analysis/escapes.h"

namespace heddle::lower {

struct LoopShape {
  llvm::BasicBlock* header;
  std::vector<llvm::BasicBlock*> latches;
  const llvm::Instruction* cited;  // its line is the loop's
  std::vector<llvm::PHINode*> state;
  bool hasHiddenState;
  bool polls;
};

class Loops {
 public:
  Loops(llvm::Function& function, const llvm::LoopInfo& loops, const Escapes& escapes);

  const std::vector<LoopShape>& shapes() const { return shapes_; }
  bool anyPolls() const { return !polled_.empty(); }
  // Whether a loop's exit depends on this read.
  bool isPolled(const llvm::Instruction& read) const { return polled_.contains(&read); }
  // Whether it is a plain read of one address, for whose change a loop with no barrier waits.
  bool isAwaited(const llvm::Instruction& read) const { return awaited_.contains(&read); }
  // Whether a pass of a polling loop that comes here has done something.
  bool isChange(const llvm::Instruction& instruction) const { return changes_.contains(&instruction); }

  // Whether it reads the clock in a wait that only chooses by that how long to sleep.
  bool isIdleClock(const llvm::Instruction& instruction) const { return idleClocks_.contains(&instruction); }

 private:
  LoopShape shapeOf(const llvm::Loop* loop, llvm::BasicBlock* header, llvm::BasicBlock* from);
  bool findPolling(const llvm::Loop& loop, bool stateless);

  const Escapes& escapes_;
  std::vector<LoopShape> shapes_;
  std::set<const llvm::Instruction*> polled_;
  std::set<const llvm::Instruction*> awaited_;
  std::set<const llvm::Instruction*> changes_;
  std::set<const llvm::Instruction*> idleClocks_;
};

}  // namespace heddle::lower
