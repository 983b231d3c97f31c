// Kernel parameters that the host has not set.
//
// The host's variables start as kHostPoison. Giving every parameter unset bits would slow all that is computed from
// one. Instead its word is compared with the poison wherever it surely decides something, and no earlier place has done
// that. Only what goes on unchecked, into a choice, a call or memory, gets a mark there.
#pragma once
#include "instrument/body.h"

namespace heddle::lower {

class UnsetParameters {
 public:
  // Before the function is changed.
  explicit UnsetParameters(Body& body);

  void checkBefore(llvm::Instruction& instruction);
  auto markedUses() const { return llvm::make_first_range(marked_); }
  // It has no origin unless the use is one of those.
  Mark markAt(const llvm::Use& use);

 private:
  struct Check {
    llvm::Value* value;
    Decision decision;
  };
  void findChecks(llvm::Value& value);
  // Null if it has too few bytes to tell.
  llvm::Value* isPoison(Builder& builder, llvm::Value& value) const;
  llvm::Value* originOf(llvm::Value& value);

  Body& body_;
  llvm::DenseMap<const llvm::Instruction*, llvm::SmallVector<Check, 1>> checks_;
  llvm::MapVector<const llvm::Use*, llvm::SmallVector<llvm::Value*, 1>> marked_;  // with the parameters that lead there
  llvm::DenseMap<const llvm::Value*, llvm::Value*> origins_;
};

}  // namespace heddle::lower
