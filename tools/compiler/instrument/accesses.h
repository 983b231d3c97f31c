// Loads, stores and atomics: each asks its hook where, and whether, to go ahead.
#pragma once
#include "instrument/body.h"

namespace heddle::lower {

class Accesses {
 public:
  // Before the function is changed.
  explicit Accesses(Body& body);

  Mark lower(llvm::LoadInst& load);
  void lower(llvm::StoreInst& store, const Mark& value);
  void lowerAtomic(llvm::CallInst& atomic);

 private:
  // The arguments that all three fast paths begin with.
  using Target = llvm::SmallVector<llvm::Value*, 8>;
  Target aim(Builder& builder, llvm::Instruction& access, llvm::Type* type, Site fields);
  std::uint16_t flagsOf(llvm::Instruction& access, bool shared);
  std::array<llvm::Value*, 3> boundsIn(Builder& builder, llvm::GlobalVariable& variable, llvm::Value* pointer,
                                       unsigned size);

  Body& body_;
  const std::set<const llvm::Instruction*> sealed_;
  std::set<const llvm::Instruction*> unusedResults_;
  std::set<const llvm::Instruction*> vectorParts_;
  std::set<const llvm::Instruction*> laterParts_;
  llvm::AllocaInst* route_;
  llvm::AllocaInst* unset_;  // where a read's hook leaves two Unsets
};

}  // namespace heddle::lower
