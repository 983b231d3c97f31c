#include "analysis/bases.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace heddle::lower {
namespace {

bool isOffset(const Value* term) {
  const unsigned opcode = Operator::getOpcode(term);
  return isa<ConstantInt, SExtInst, ZExtInst>(term) || opcode == Instruction::Mul || opcode == Instruction::Shl;
}

bool comesFromPointer(const Value* offset, unsigned depth) {
  if (isa<PtrToIntOperator>(offset)) return true;
  return depth != 0 && isa<BinaryOperator, CastInst, SelectInst, PHINode>(offset) &&
         any_of(cast<User>(offset)->operands(),
                [&](const Value* operand) { return comesFromPointer(operand, depth - 1); });
}

}  // namespace

SmallVector<Value*, 2> stepBack(Value* pointer) {
  auto* step = dyn_cast<Instruction>(pointer);
  if (step == nullptr) return {};
  if (isa<GetElementPtrInst, AddrSpaceCastInst, PtrToIntInst, FreezeInst>(step) ||
      (isa<IntToPtrInst>(step) && step->getOperand(0)->getType()->isIntegerTy(64)) ||
      (step->getOpcode() == Instruction::And && isa<ConstantInt>(step->getOperand(1)) &&
       cast<ConstantInt>(step->getOperand(1))->isNegative()))
    return {step->getOperand(0)};
  if (isa<SelectInst>(step)) return {step->getOperand(1), step->getOperand(2)};
  if (isa<PHINode>(step)) return SmallVector<Value*, 2>(step->operand_values());
  if (step->getOpcode() != Instruction::Add || isOffset(step->getOperand(0)) == isOffset(step->getOperand(1)))
    return {};
  return {step->getOperand(isOffset(step->getOperand(0)) ? 1 : 0)};
}

Bases::Bases(Value* pointer) {
  constexpr unsigned kDeepest = 5;
  SmallSetVector<Value*, 8> seen;
  seen.insert(pointer);
  for (unsigned i = 0; i < seen.size(); ++i) {
    Value* own = seen[i];
    const SmallVector<Value*, 2> before = stepBack(own);
    if (before.empty() && !isa<ConstantData>(own)) all.push_back(own);
    seen.insert(before.begin(), before.end());
    if (before.empty() || !isa<GetElementPtrInst, BinaryOperator>(own)) continue;
    hasOffset = true;
    for (const Value* operand : cast<User>(own)->operand_values()) {
      if (operand == before.front() || isa<Constant>(operand)) continue;
      hasIndex = true;
      mayCross = mayCross || comesFromPointer(operand, kDeepest);
    }
  }
}

std::optional<ParameterPart> parameterPartOf(const Value* value, const Escapes& escapes, bool isKernel) {
  if (const auto* argument = dyn_cast<Argument>(value))
    return isKernel && !escapes.isParameter(argument) ? std::optional(ParameterPart{argument->getArgNo(), 0})
                                                      : std::nullopt;
  const auto* load = dyn_cast<LoadInst>(value);
  if (load == nullptr || !escapes.isParameter(load->getPointerOperand())) return std::nullopt;
  std::int64_t offset = 0;
  const auto* whole =
      dyn_cast<Argument>(GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout()));
  return whole != nullptr && offset >= 0
             ? std::optional(ParameterPart{whole->getArgNo(), static_cast<std::uint64_t>(offset)})
             : std::nullopt;
}

}  // namespace heddle::lower
