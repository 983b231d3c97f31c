// Local variables that SROA left in memory. A private one is checked in place. One that escapes is given to the
// simulator, and the program gets a pointer that names it, so that no pointer of the program's is into a native stack.
#pragma once
#include "instrument/derivation.h"

namespace heddle::lower {

class Locals {
 public:
  // Before any access is changed.
  Locals(Body& body, Derivation& derivation);

  // For private variables.
  Mark lower(llvm::LoadInst& load);
  void lower(llvm::StoreInst& store, const Mark& value);
  // For a memset that marks a variable as unset.
  void markUnset(llvm::MemSetInst& fill, llvm::Value* origin);
  // Last of all.
  void place();

 private:
  // What is kept beside a variable's bytes.
  struct Twin {
    llvm::AllocaInst* bits = nullptr;  // only of a private variable
    llvm::AllocaInst* origins = nullptr;
    std::uint64_t grain = 0;  // the bytes that share an origin
    bool uniform = true;      // every access is of one whole grain
  };
  struct Reach {
    Twin twin;
    llvm::Value* bits;
    llvm::Value* origins;
    unsigned grains;
  };

  Reach bound(Builder& builder, llvm::Instruction& access);
  void giveToSimulator(Builder& builder, llvm::AllocaInst& variable, llvm::Value*& first);

  Body& body_;
  Derivation& derivation_;
  std::map<const llvm::AllocaInst*, std::string> names_;  // of the private ones
  llvm::MapVector<llvm::AllocaInst*, Twin> twins_;
  llvm::DenseSet<const llvm::Instruction*> repeatedStarts_;  // of scopes, in loops
  llvm::AllocaInst* nowhere_;                                // where an access goes that is out of bounds
};

}  // namespace heddle::lower
