#include "instrument/propagation.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::lower {
namespace {

// Clang's code for bit-fields, SROA's for parts of a variable, and a library's packing only move bits about.
bool onlyMovesBits(const Instruction& instruction) {
  const StringRef name = instruction.getName();
  return name.starts_with("bf.") || name.contains("insert") || name.contains("extract") ||
         inLibrary(instruction.getDebugLoc());
}

class Propagation {
 public:
  Propagation(Instruction& instruction, ArrayRef<Mark> operands, Instruction& before)
      : instruction_(instruction), operands_(operands), builder_(&before) {}

  Mark result() {
    if (isa<BitCastInst, AddrSpaceCastInst, PtrToIntInst, IntToPtrInst, TruncInst, ZExtInst, SExtInst, FreezeInst>(
            instruction_))
      return converted();
    if (isa<SelectInst>(instruction_) && !value(0)->getType()->isVectorTy()) return selected();
    // A struct may have hundreds of members, so its origin is narrowed only when one is taken out.
    if (Value* bits = rearranged())
      return instruction_.getType()->isAggregateType() ? Mark{greatest(false), bits}
                                                       : narrowed(builder_, bits, greatest(false));
    if (Value* bits = bitwise()) {
      const bool computes = !onlyMovesBits(instruction_);
      Mark mark = narrowed(builder_, bits, greatest(computes));
      mark.isComputed = computes;
      return mark;
    }
    if (instruction_.getOpcode() == Instruction::Mul && instruction_.getType()->isIntegerTy()) return multiplied();
    return {greatest(true), nullptr, true};
  }

 private:
  Value* value(unsigned index) const { return instruction_.getOperand(index); }
  Value* bits(unsigned index) { return bitsOf(builder_, operands_[index], value(index)->getType()); }
  bool isSet(unsigned index) const { return operands_[index].origin == nullptr; }

  Value* computedOrigin(const Mark& mark) {
    return mark.origin == nullptr || mark.isComputed ? mark.origin : builder_.CreateAnd(mark.origin, ~kOnlyCopied);
  }

  Value* greatest(bool computes) {
    Value* origin = nullptr;
    for (const Mark& mark : operands_)
      origin = greaterOf(builder_, origin, computes ? computedOrigin(mark) : mark.origin);
    return origin;
  }

  Mark converted() {
    Mark mark = operands_[0];
    if (mark.bits == nullptr && !isa<ZExtInst>(instruction_)) return mark;
    llvm::Type* type = bitsTypeOf(builder_, instruction_.getType());
    if (isa<TruncInst, PtrToIntInst>(instruction_) && type != mark.bits->getType())
      return narrowed(builder_, builder_.CreateZExtOrTrunc(mark.bits, type), mark.origin);
    mark.bits = isa<BitCastInst, FreezeInst>(instruction_)
                    ? builder_.CreateBitCast(bits(0), type)
                    : builder_.CreateIntCast(bits(0), type, isa<SExtInst>(instruction_));
    return mark;
  }

  Mark selected() {
    Mark mark;
    if (!isSet(1) || !isSet(2)) {
      mark.origin = builder_.CreateSelect(value(0), originOf(builder_, operands_[1]), originOf(builder_, operands_[2]));
      if (operands_[1].bits != nullptr || operands_[2].bits != nullptr)
        mark.bits = builder_.CreateSelect(value(0), bits(1), bits(2));
    }
    if (isSet(0)) return mark;
    Value* condition = computedOrigin(operands_[0]);
    if (mark.origin == nullptr) return {condition, nullptr, true};
    Value* isSure = builder_.CreateIsNull(condition);
    if (mark.bits != nullptr)
      mark.bits = builder_.CreateSelect(isSure, mark.bits, bitsOf(builder_, {condition}, instruction_.getType()));
    mark.origin = builder_.CreateSelect(isSure, mark.origin, condition);
    return mark;
  }

  // The bits, if the instruction only takes or puts parts of a vector or a struct.
  Value* rearranged() {
    if (auto* part = dyn_cast<ExtractValueInst>(&instruction_))
      return builder_.CreateExtractValue(bits(0), part->getIndices());
    if (auto* part = dyn_cast<InsertValueInst>(&instruction_))
      return builder_.CreateInsertValue(bits(0), bits(1), part->getIndices());
    if (isa<ExtractElementInst>(instruction_) && isSet(1)) return builder_.CreateExtractElement(bits(0), value(1));
    if (isa<InsertElementInst>(instruction_) && isSet(2))
      return builder_.CreateInsertElement(bits(0), bits(1), value(2));
    if (isa<SelectInst>(instruction_) && isSet(0)) return builder_.CreateSelect(value(0), bits(1), bits(2));
    auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction_);
    if (shuffle == nullptr) return nullptr;
    return builder_.CreateShuffleVector(
        bits(0), bits(1), to_vector(map_range(shuffle->getShuffleMask(), [](int lane) { return std::max(lane, 0); })));
  }

  // The bits, if each of the result's depends on one of each operand's.
  Value* bitwise() {
    if (instruction_.isShift() && isSet(1))
      return builder_.CreateBinOp(cast<BinaryOperator>(instruction_).getOpcode(), bits(0), value(1));
    if (!instruction_.isBitwiseLogicOp()) return nullptr;
    Value* first = bits(0);
    Value* second = bits(1);
    if (instruction_.getOpcode() == Instruction::Xor) return builder_.CreateOr(first, second);
    // A bit that is set, and that decides the result by itself, hides the other.
    const auto letsThrough = [&](unsigned index, Value* own) {
      return builder_.CreateOr(
          instruction_.getOpcode() == Instruction::And ? value(index) : builder_.CreateNot(value(index)), own);
    };
    return builder_.CreateOr(builder_.CreateAnd(first, letsThrough(1, second)),
                             builder_.CreateAnd(second, letsThrough(0, first)));
  }

  Mark multiplied() {
    // This is how a memset's byte is spread over a word.
    if (const APInt* factor = nullptr; match(&instruction_, m_Mul(m_ZExt(m_Value()), m_APInt(factor))) &&
                                       factor->getBitWidth() > 8 && factor->getBitWidth() % 8 == 0 &&
                                       *factor == APInt::getSplat(factor->getBitWidth(), APInt(8, 1)))
      return {operands_[0].origin};
    // Zero times any integer is zero.
    Value* origin = greatest(true);
    for (unsigned side = 0; side < 2; ++side) {
      if (isSet(1 - side)) continue;
      Value* isZero = builder_.CreateIsNull(value(side));
      if (!isSet(side)) isZero = builder_.CreateAnd(isZero, builder_.CreateIsNull(operands_[side].origin));
      if (isZero != builder_.getFalse()) origin = builder_.CreateSelect(isZero, builder_.getInt32(0), origin);
    }
    return {origin, nullptr, true};
  }

  Instruction& instruction_;
  const ArrayRef<Mark> operands_;
  Builder builder_;
};

}  // namespace

Mark propagate(Instruction& instruction, ArrayRef<Mark> operands) {
  return Propagation(instruction, operands, instruction).result();
}

Mark propagateAside(Instruction& instruction, ArrayRef<Mark> operands) {
  Builder builder(&instruction);
  Value* any = builder.getInt32(0);
  for (const Mark& operand : operands) any = builder.CreateOr(originOf(builder, operand), any);
  Instruction* aside = rarely(builder.CreateIsNotNull(any), instruction);
  Mark mark = Propagation(instruction, operands, *aside).result();
  for (Value** part : {&mark.origin, &mark.bits}) {
    if (*part != nullptr) *part = eitherOf(Constant::getNullValue((*part)->getType()), *part, aside->getParent());
  }
  return mark;
}

}  // namespace heddle::lower
