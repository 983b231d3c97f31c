
#include <llvm/IR/IntrinsicInst.h>

#include "expand/expand.h"
#include "ir/hooks.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// PTX's registers pass a value through other types, which keep its bits.
Value* beforeMoves(Value* value) {
  while (isa<BitCastInst, ZExtInst>(value) ||
         (isa<TruncInst>(value) && hookOf(cast<User>(value)->getOperand(0)) == Hook::product_))
    value = cast<User>(value)->getOperand(0);
  return value;
}

// What the hook `term` stands for. Without a product to fuse, the first factor is a, and the second is one.
Value* termOf(Builder& builder, const CallInst& term, bool fuses) {
  Value* a = term.getArgOperand(1);
  Value* b = term.getArgOperand(2);
  Value* sign = term.getArgOperand(4);
  const auto productIn = [&](Value* value) {
    const auto* product = dyn_cast<CallInst>(beforeMoves(value));
    return fuses && product != nullptr && hookOf(product) == Hook::product_ &&
                   product->getArgOperand(3) == term.getArgOperand(5)
               ? product
               : nullptr;
  };
  const unsigned which = constantOperand<unsigned>(term, 0).value_or(0);
  if (const CallInst* first = productIn(a); first != nullptr || productIn(b) == nullptr)
    return which == 2         ? builder.CreateXor(b, sign)
           : first != nullptr ? first->getArgOperand(1 + which)
           : which == 0       ? a
                              : term.getArgOperand(3);
  const CallInst* second = productIn(b);
  return which == 2 ? a : which == 0 ? builder.CreateXor(second->getArgOperand(1), sign) : second->getArgOperand(2);
}

void fuseNarrow(Function& function, bool fuses) {
  for (const Hook hook : {Hook::term_, Hook::product_}) {
    for (CallInst* site : instructionsOf<CallInst>(function)) {
      if (hookOf(site) != hook) continue;
      Builder builder(site);
      site->replaceAllUsesWith(hook == Hook::term_ ? termOf(builder, *site, fuses) : site->getArgOperand(0));
      site->eraseFromParent();
    }
  }
}

// The library's own arithmetic, as in __fmul_rn, is a call and so is never fused.
BinaryOperator* asProduct(Value* value) {
  auto* product = dyn_cast<BinaryOperator>(beforeMoves(value));
  return product != nullptr && product->getOpcode() == Instruction::FMul && product->getType() == value->getType()
             ? product
             : nullptr;
}

Value* fuse(Builder& builder, Instruction& sum) {
  const unsigned side = asProduct(sum.getOperand(0)) != nullptr ? 0 : 1;
  const BinaryOperator* product = asProduct(sum.getOperand(side));
  if (product == nullptr) return nullptr;
  Value* factor = product->getOperand(0);
  Value* addend = sum.getOperand(1 - side);
  if (sum.getOpcode() == Instruction::FSub)
    (side == 0 ? addend : factor) = builder.CreateFNeg(side == 0 ? addend : factor);
  return builder.CreateIntrinsic(Intrinsic::fma, sum.getType(), {factor, product->getOperand(1), addend});
}

// A narrow result is the 32-bit one, cut down.
Value* saturate(Builder& builder, Instruction& conversion) {
  Value* real = conversion.getOperand(0);
  const unsigned width = std::max(32U, conversion.getType()->getScalarSizeInBits());
  llvm::Type* type = conversion.getType()->getWithNewBitWidth(width);
  Value* whole = builder.CreateIntrinsic(isa<FPToSIInst>(conversion) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                         {type, real->getType()}, real);
  if (width == 64 || real->getType()->isDoubleTy())
    whole = builder.CreateSelect(builder.CreateFCmpUNO(real, real), ConstantInt::get(type, APInt::getSignMask(width)),
                                 whole);
  return builder.CreateTrunc(whole, conversion.getType());
}

Value* clampShift(Builder& builder, BinaryOperator& shift) {
  Value* amount = shift.getOperand(1);
  Value* last = ConstantInt::get(shift.getType(), shift.getType()->getScalarSizeInBits() - 1);
  Value* within = builder.CreateICmpULE(amount, last);
  if (isa<Constant>(within) && cast<Constant>(within)->isAllOnesValue()) return nullptr;
  Value* shifted =
      builder.CreateBinOp(shift.getOpcode(), shift.getOperand(0), builder.CreateSelect(within, amount, last));
  return shift.getOpcode() == Instruction::AShr
             ? shifted
             : builder.CreateSelect(within, shifted, Constant::getNullValue(shift.getType()));
}

void expand(Instruction& instruction, bool fuses) {
  Builder builder(&instruction);
  instruction.dropPoisonGeneratingFlags();
  instruction.dropUBImplyingAttrsAndUnknownMetadata(
      instruction.getContext().getMDKindID(isa<GetElementPtrInst>(instruction) ? kSubscriptMark : kGridConstantMark));
  if (isa<FPMathOperator>(instruction)) instruction.copyFastMathFlags(FastMathFlags());
  // What was never written is zero, so that a run does not depend on what a register held.
  for (Use& operand : instruction.operands()) {
    if (isa<UndefValue>(operand.get())) operand.set(Constant::getNullValue(operand->getType()));
  }
  const unsigned opcode = instruction.getOpcode();
  Value* replacement = nullptr;
  if ((opcode == Instruction::FAdd || opcode == Instruction::FSub) && fuses) {
    replacement = fuse(builder, instruction);
  } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
    replacement = saturate(builder, instruction);
  } else if (instruction.isShift()) {
    replacement = clampShift(builder, cast<BinaryOperator>(instruction));
  } else if (instruction.isIntDivRem() && !instruction.getType()->isVectorTy()) {
    Value* dividend = instruction.getOperand(0);
    Value* divisor = instruction.getOperand(1);
    if (const auto* known = dyn_cast<ConstantInt>(divisor);
        known != nullptr && !known->isZero() && !known->isMinusOne())
      return;
    llvm::Type* type = divisor->getType();
    Value* byZero = builder.CreateIsNull(divisor);
    Value* traps = byZero;
    if (opcode == Instruction::SDiv || opcode == Instruction::SRem) {
      Value* least = ConstantInt::get(type, APInt::getSignedMinValue(type->getIntegerBitWidth()));
      traps =
          builder.CreateOr(traps, builder.CreateAnd(builder.CreateICmpEQ(dividend, least),
                                                    builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
    }
    Value* result = builder.CreateBinOp(cast<BinaryOperator>(instruction).getOpcode(), dividend,
                                        builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
    builder.SetInsertPoint(rarely(byZero, instruction));
    auto* unset = cast<Instruction>(
        builder.CreateSExtOrTrunc(call(builder, Hook::sim_division_by_zero_, call(builder, Hook::site_)), type));
    replacement = eitherOf(result, unset, unset->getParent());
  }
  if (replacement == nullptr) return;
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

}  // namespace

void expandArithmetic(Unit& unit) {
  for (Function* function : unit.functions) {
    fuseNarrow(*function, unit.settings.fuse);
    for (Instruction* instruction : instructionsOf(*function)) expand(*instruction, unit.settings.fuse);
    if (unit.settings.flush) flushSubnormals(*function);
  }
}

}  // namespace heddle::lower
