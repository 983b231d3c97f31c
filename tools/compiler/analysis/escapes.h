// Sorts the local variables that SROA left in memory. A private one has every access in sight. Any other escapes.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

class Escapes {
 public:
  Escapes(Unit& unit, llvm::Function& function);

  const std::vector<llvm::AllocaInst*>& privates() const { return privates_; }
  const std::vector<llvm::AllocaInst*>& escaping() const { return escaping_; }
  // The private variable that a pointer is derived from, or null.
  llvm::AllocaInst* privateOf(const llvm::Value* pointer) const { return owners_.lookup(pointer); }
  // A kernel's parameters lie in the simulator's own buffer.
  bool isParameter(const llvm::Value* pointer) const;

 private:
  const KernelInfo* kernel_;
  std::vector<llvm::AllocaInst*> privates_;
  std::vector<llvm::AllocaInst*> escaping_;
  llvm::DenseMap<const llvm::Value*, llvm::AllocaInst*> owners_;
};

// Where the variable is declared, as far as the start of its lifetime tells.
llvm::DILocation* declarationOf(const llvm::AllocaInst& variable);
// The most bytes of the function's variables that are alive at once, counting the calls that were inlined into it.
std::uint64_t localSizeOf(llvm::Function& function);

}  // namespace heddle::lower
