// The values of wide code. One lane's value is taken apart into leaves, each an integer or a real number. A leaf stays
// as it is while all lanes agree on it, and is otherwise a vector with an element for each.
#pragma once
#include "widen/passes.h"

namespace heddle::lower {

using Leaves = llvm::SmallVector<llvm::Value*, 2>;

class LeafWriter {
 public:
  explicit LeafWriter(Builder& builder) : builder_(builder) {}

  // The types of a value's leaves, and where each lies in it.
  llvm::SmallVector<std::pair<llvm::Type*, std::uint64_t>> layoutOf(llvm::Type* type) const;
  Leaves of(llvm::Value* value);
  llvm::Value* only(llvm::Value* value) { return of(value).front(); }
  void define(const llvm::Value* value, Leaves leaves) { leaves_[value] = std::move(leaves); }
  static bool varies(const llvm::Value* leaf) { return leaf->getType()->isVectorTy(); }
  llvm::Value* spread(llvm::Value* leaf) { return varies(leaf) ? leaf : builder_.CreateVectorSplat(kWarpSize, leaf); }
  static llvm::Type* spread(llvm::Type* type) { return llvm::FixedVectorType::get(type, kWarpSize); }
  // A bit for each running lane in which the condition holds.
  llvm::Value* where(llvm::Value* condition);
  llvm::Value* among(llvm::Value* lanes) { return builder_.CreateBitCast(lanes, spread(builder_.getInt1Ty())); }
  // For an instruction that only computes.
  Leaves compute(llvm::Instruction& instruction);

  llvm::Value* lanes = nullptr;  // that are running; never 0
  bool failed = false;

 private:
  Leaves giveUp(llvm::Type* type);
  llvm::Value* binary(llvm::Instruction::BinaryOps opcode, llvm::Value* left, llvm::Value* right);
  llvm::Value* cast(llvm::Instruction::CastOps opcode, llvm::Value* leaf, llvm::Type* to);
  llvm::Value* integer(llvm::Value* leaf, unsigned width);
  llvm::Value* elementwise(llvm::Instruction& instruction, Leaves operands, llvm::Type* result);
  Leaves regroup(const Leaves& from, llvm::Type* to);
  Leaves rearrange(llvm::Instruction& instruction);
  llvm::Value* address(llvm::GetElementPtrInst& element);
  Leaves load(llvm::LoadInst& load);
  Leaves call(llvm::CallInst& site);
  llvm::Value* callForEachLane(llvm::CallInst& site, const Leaves& arguments);

  Builder& builder_;
  llvm::DenseMap<const llvm::Value*, Leaves> leaves_;
};

}  // namespace heddle::lower
