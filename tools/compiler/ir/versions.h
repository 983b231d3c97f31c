// What differs between the versions of LLVM that heddle builds with.
#pragma once
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Triple.h>

namespace heddle::lower {

// In the form that the interfaces to targets take.
inline auto asTarget(const llvm::Triple& triple) {
#if LLVM_VERSION_MAJOR >= 21
  return triple;
#else
  return triple.str();
#endif
}

#if LLVM_VERSION_MAJOR >= 20
using ScaledIndices = llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4>;
inline bool staysScalar(llvm::Intrinsic::ID intrinsic, unsigned operand) {
  return llvm::isVectorIntrinsicWithScalarOpAtArg(intrinsic, operand, nullptr);
}
inline llvm::BasicBlock::iterator debugPosition(llvm::Instruction* before) { return before->getIterator(); }
#else
using ScaledIndices = llvm::MapVector<llvm::Value*, llvm::APInt>;
inline bool staysScalar(llvm::Intrinsic::ID intrinsic, unsigned operand) {
  return llvm::isVectorIntrinsicWithScalarOpAtArg(intrinsic, operand);
}
inline llvm::Instruction* debugPosition(llvm::Instruction* before) { return before; }
#endif

}  // namespace heddle::lower
