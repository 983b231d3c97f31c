#include "ir/probed.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr const char* kProbeMark = "heddle.probe";

SmallVector<Probed, 1> operandsOf(Instruction& instruction) {
  constexpr unsigned kMostCases = 16;
  constexpr unsigned kWidestShift = 24;
  using enum ProbeKind;
  SmallVector<Probed, 1> all;
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto powerOfTwo = [&](unsigned exponent) {
    if (exponent != 0 && exponent <= kWidestShift)
      all.push_back({Division, operand(0), ConstantInt::get(instruction.getType(), 1U << exponent)});
  };
  const auto* constant = isa<BinaryOperator>(instruction) ? dyn_cast<ConstantInt>(operand(1)) : nullptr;
  if (isa<ICmpInst, MinMaxIntrinsic>(instruction)) {
    all.push_back({Difference, operand(0), operand(1)});
  } else if (instruction.isIntDivRem()) {
    all.push_back({Division, operand(0), operand(1)});
  } else if (auto* choice = dyn_cast<SwitchInst>(&instruction)) {
    for (auto& option : choice->cases()) {
      if (all.size() < kMostCases) all.push_back({Difference, operand(0), option.getCaseValue()});
    }
  } else if (auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
    if (llvm::Type* array = step->getSourceElementType();
        array->isArrayTy() && array->getArrayNumElements() > 1 && step->getNumIndices() == 2)
      all.push_back({Difference, operand(2), ConstantInt::get(operand(2)->getType(), array->getArrayNumElements())});
  } else if (constant != nullptr && instruction.getOpcode() == Instruction::And) {
    const APInt low = constant->isNegative() ? ~constant->getValue() : constant->getValue();
    if (low.isMask()) powerOfTwo(low.countr_one());
  } else if (constant != nullptr && instruction.isShift() && instruction.getOpcode() != Instruction::Shl) {
    powerOfTwo(constant->getLimitedValue(kWidestShift + 1));
  }
  return all;
}

}  // namespace

SmallVector<Probed, 1> probedBy(Instruction& instruction) {
  if (instruction.getType()->isVectorTy() ||
      (isa<BinaryOperator>(instruction) && !instruction.getType()->isIntegerTy(32) &&
       !instruction.getType()->isIntegerTy(64)))
    return {};
  SmallVector<Probed, 1> all = operandsOf(instruction);
  erase_if(all, [](const Probed& one) {
    return !(one.a->getType()->isIntegerTy(32) || one.a->getType()->isIntegerTy(64)) ||
           (isa<Constant>(one.a) && isa<Constant>(one.b)) || isa<PtrToIntInst>(one.a);
  });
  return all;
}

bool isWorthProbing(Instruction& instruction) {
  if (probedBy(instruction).empty()) return false;
  const DILocation* at = instruction.getDebugLoc();
  if (at == nullptr || !inLibrary(at)) return at != nullptr;
  const StringRef name = at->getScope()->getSubprogram()->getName().split('<').first;
  return (name == "min" || name == "max") && (at->getInlinedAt() == nullptr || !inLibrary(at->getInlinedAt()));
}

void markForProbe(Instruction& instruction) {
  instruction.setMetadata(kProbeMark, MDNode::get(instruction.getContext(), {}));
}

bool isForProbe(const Instruction& instruction) {
  return instruction.hasMetadataOtherThanDebugLoc() && instruction.hasMetadata(kProbeMark);
}

}  // namespace heddle::lower
