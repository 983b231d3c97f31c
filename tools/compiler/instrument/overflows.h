// Finds the offsets that overflow 32 bits on their way into an address.
//
// An offset is a tree of sums and products, which ends at whatever else makes a value: a mask, a shift to the right, a
// remainder, a load. The tree is worked out again in 64 bits, with its leaves taken as signed and as unsigned, and has
// overflowed only if neither gives the program's result. So a wrap that cancels is none. That is costly, and is done
// only if some term is so large that the sum could overflow.
#pragma once
#include <llvm/ADT/SetVector.h>

#include "instrument/body.h"

namespace heddle::lower {

class Overflows {
 public:
  // Before the function is changed.
  explicit Overflows(Body& body);

  // The number of the overflow that has gone into a pointer, or into an integer of 64 bits. It is 0 if none has, and
  // null if none can.
  llvm::Value* numberIn(llvm::Value* value);
  // Where such an offset is made wider on its way into the pointer, if it may grow with the grid, a loop or the data.
  llvm::SmallVector<llvm::CastInst*> growingOffsetsIn(llvm::Value* pointer) const;

 private:
  using Exact = llvm::DenseMap<const llvm::Value*, llvm::Value*>;

  bool isNode(const llvm::Value* value) const;
  // With its leaves.
  llvm::SmallSetVector<llvm::Value*, 8> treeOf(llvm::Value* offset) const;
  bool mayOverflow(llvm::Value* offset) const;
  bool carriesOverflow(llvm::Value* value) const;
  llvm::Value* check(llvm::CastInst& extension);
  llvm::Value* isLarge(Builder& builder, llvm::Value* value, std::uint64_t bound);
  llvm::Value* exact(Builder& builder, llvm::Value* value, bool isSigned, Exact& known);

  Body& body_;
  llvm::DenseMap<const llvm::PHINode*, llvm::Value*> firstOfCounter_;  // of each loop counter that a test bounds
  llvm::DenseSet<const llvm::Value*> phis_;                            // those that are nodes
  llvm::DenseSet<const llvm::Value*> choices_;  // of those, the ones that need no twin of 64 bits
  llvm::DenseMap<const llvm::Value*, llvm::Value*> numbers_;
  Exact twins_;
};

}  // namespace heddle::lower
