// Loads, stores and atomics: each asks its hook where, and whether, to go ahead.
#pragma once
#include "instrument/derivation.h"

namespace heddle::lower {

class Accesses {
 public:
  // Before the function is changed.
  Accesses(Body& body, Derivation& derivation);

  Mark lower(llvm::LoadInst& load);
  void lower(llvm::StoreInst& store, const Mark& value);
  void lowerAtomic(llvm::CallInst& atomic);
  // The simulator makes a cp.async's accesses, so only where its pointers come from is checked here.
  void guardAsyncCopy(llvm::CallInst& copy);

 private:
  // The arguments that all three fast paths begin with.
  using Target = llvm::SmallVector<llvm::Value*, 8>;
  Target aim(Builder& builder, llvm::Instruction& access, llvm::Type* type, Site fields);
  std::uint16_t flagsOf(llvm::Instruction& access, bool shared);
  std::array<llvm::Value*, 3> boundsIn(Builder& builder, llvm::GlobalVariable& variable, llvm::Value* pointer,
                                       unsigned size);

  Body& body_;
  Derivation& derivation_;
  const std::set<const llvm::Instruction*> sealed_;
  std::set<const llvm::Instruction*> unusedResults_;
  std::set<const llvm::Instruction*> vectorParts_;
  std::set<const llvm::Instruction*> laterParts_;
  llvm::DenseMap<const llvm::Instruction*, Site> stores_;  // what their sites say of their values
  llvm::AllocaInst* route_;
  llvm::AllocaInst* unset_;  // where a read's hook leaves two Unsets
};

}  // namespace heddle::lower
