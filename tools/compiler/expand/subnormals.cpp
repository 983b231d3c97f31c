#include <llvm/IR/IntrinsicInst.h>

#include "expand/expand.h"

using namespace llvm;

namespace heddle::lower {
namespace {

Value* flushed(Builder& builder, Value* value) {
  Value* isTiny = builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(Intrinsic::fabs, value),
                                        ConstantFP::get(value->getType(), 0x1p-126));
  return builder.CreateSelect(isTiny, builder.CreateCopySign(ConstantFP::getZero(value->getType()), value), value);
}

// Moves, and changes of sign, leave the bits alone.
bool computes(const Instruction& instruction) {
  if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return !is_contained({Intrinsic::fabs, Intrinsic::copysign}, intrinsic->getIntrinsicID());
  return isa<BinaryOperator, FCmpInst, FPExtInst, FPTruncInst>(instruction) ||
         calleeName(&instruction).starts_with("__nv_");
}

}  // namespace

void flushSubnormals(Function& function) {
  SmallPtrSet<Value*, 32> done;
  for (Instruction* instruction : instructionsOf(function)) {
    if (!computes(*instruction)) continue;
    Builder builder(instruction);
    for (Use& operand : instruction->operands()) {
      if (operand->getType()->isFloatTy() && !done.contains(operand)) operand.set(flushed(builder, operand));
    }
    if (!instruction->getType()->isFloatTy()) continue;
    const SmallVector<Use*> uses(make_pointer_range(instruction->uses()));
    builder.SetInsertPoint(instruction->getNextNode());
    builder.SetCurrentDebugLocation(instruction->getDebugLoc());
    // This is also where a NaN becomes the GPU's one NaN.
    Value* result = nanOr(builder, instruction, flushed(builder, instruction));
    for (Use* use : uses) use->set(result);
    done.insert(result);
  }
}

}  // namespace heddle::lower
