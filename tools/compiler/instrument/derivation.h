// Holds an access to where its pointer came from: each index to its own array, the offset to 32 bits that have not
// overflowed, and the address to the object that the base points into.
#pragma once
#include "analysis/bases.h"
#include "instrument/overflows.h"

namespace heddle::lower {

class Derivation {
 public:
  // Before the function is changed.
  explicit Derivation(Body& body);

  // Fills in what the site says of its base.
  void describe(llvm::Value* pointer, Site& fields) const;
  // These add their checks before the access, and report at its site. The first two return whether it is refused, and
  // the last its address, or kRefused.
  llvm::Value* checkIndices(llvm::Instruction& access, llvm::Value* pointer,
                            llvm::function_ref<llvm::Constant*()> site);
  llvm::Value* checkOffset(llvm::Instruction& access, llvm::Value* pointer, llvm::Constant* site,
                           llvm::Value* isMade = nullptr);
  llvm::Value* checkBase(llvm::Instruction& access, llvm::Value* pointer, llvm::Value* address, llvm::Constant* site);

 private:
  bool needsCheck(const Bases& bases) const;
  llvm::Value* baseOf(Builder& builder, llvm::Value* pointer);

  Body& body_;
  Overflows overflows_{body_};
  llvm::DenseMap<const llvm::Instruction*, const llvm::BasicBlock*> blocks_;  // as they were
  // One check serves all the accesses of a block.
  llvm::DenseMap<std::pair<const llvm::BasicBlock*, const llvm::Value*>, llvm::Value*> checked_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> bases_;  // of phis and selects
};

}  // namespace heddle::lower
