// Follows unset values through registers, in the manner of MemorySanitizer (Stepanov and Serebryany 2015).
//
// It departs from the paper in that a branch which only picks between values is no error, and in that an origin says
// whether its value has been computed with, which decides whether it may be stored to global memory.
#pragma once
#include "analysis/choices.h"
#include "instrument/parameters.h"

namespace heddle::lower {

// Its methods take the function's own instructions in order.
class UnsetFlow {
 public:
  // Before the function is changed.
  UnsetFlow(Body& body, UnsetParameters& parameters);

  Mark markOf(const llvm::Value* value) const { return marks_.lookup(value); }
  Mark markAt(const llvm::Use& use);
  void setMark(const llvm::Value* value, const Mark& mark) { marks_[value] = mark; }

  void receiveArguments();
  // Reports the operands that are unset and decide something.
  void checkOperands(llvm::Instruction& instruction);
  // Gives the instruction its mark, unless it is a load.
  void follow(llvm::Instruction& instruction);
  // A phi's twins get their operands last, because those may come later in the function.
  void completePhis();

 private:
  struct Join {
    llvm::AllocaInst* slot = nullptr;  // the origin of an unset choice that is on its way here
    llvm::Value* origin = nullptr;     // as it was loaded
    llvm::Instruction* start = nullptr;
  };

  bool isSource(llvm::Instruction& instruction) const;
  void findReached();
  void report(llvm::Value* origin, llvm::Instruction& at, Decision decision);
  void checkBranch(llvm::Instruction& branch);
  void checkAtomic(llvm::CallInst& atomic);
  void checkSums(llvm::Instruction& instruction, llvm::MutableArrayRef<Mark> operands);
  void followPhi(llvm::PHINode& phi);
  void followCall(llvm::CallInst& site);

  Body& body_;
  UnsetParameters& parameters_;
  const Choices choices_;
  llvm::SetVector<const llvm::Value*> reached_;  // all that may be unset
  llvm::DenseSet<const llvm::Value*> hot_;       // the arithmetic in a small function's loops
  llvm::MapVector<const llvm::BasicBlock*, Join> joins_;
  llvm::DenseMap<const llvm::Value*, Mark> marks_;
  std::vector<std::pair<llvm::PHINode*, Mark>> phis_;
};

}  // namespace heddle::lower
