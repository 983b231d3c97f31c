// What each instruction may depend on, through its operands, through memory, and through the branches that lead to it:
// which of the function's accesses, and whether which thread it is.
#pragma once
#include "analysis/escapes.h"
#include "analysis/positions.h"

namespace heddle::lower {

bool leadsToTrap(const llvm::BasicBlock* block);

class Influence {
 public:
  Influence(llvm::Function& function, const Positions& positions, const Escapes& escapes, bool isKernel);

  // An access's bit in the sets below. Several may share one.
  std::uint8_t bitOf(const llvm::Instruction& access) const { return bits_.lookup(&access); }
  // The accesses that decide whether it runs, and with which address or operands.
  std::uint64_t sourcesOf(const llvm::Instruction& instruction) const { return decided_.lookup(&instruction); }
  // Those, and the ones that decide what it stores, itself among them.
  std::uint64_t sourcesOfValue(const llvm::Instruction& access) const { return values_.lookup(&access) & ~kVaries; }
  // A branch on which a barrier already depends is taken to be uniform.
  bool isUniform(const llvm::BasicBlock& block) const { return (controlOf(block) & kVaries) == 0; }

 private:
  static constexpr unsigned kAccessBits = 63;
  static constexpr std::uint64_t kVaries = std::uint64_t{1} << kAccessBits;

  void findDeciders(llvm::Function& function);
  void trust(const llvm::BasicBlock& block);
  std::uint64_t decisionOf(const llvm::BasicBlock& block) const;
  std::uint64_t controlOf(const llvm::BasicBlock& block) const;
  // True if anything has grown.
  bool visit(llvm::Instruction& instruction, std::uint64_t control);

  const Escapes& escapes_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::SmallVector<const llvm::BasicBlock*, 2>> deciders_;
  llvm::DenseSet<const llvm::BasicBlock*> trusted_;
  llvm::DenseMap<const llvm::Value*, std::uint64_t> values_;
  llvm::DenseMap<const llvm::Value*, std::uint64_t> stored_;  // by object
  llvm::DenseMap<const llvm::Value*, std::uint64_t> decided_;
  llvm::DenseMap<const llvm::Value*, std::uint8_t> bits_;
};

}  // namespace heddle::lower
