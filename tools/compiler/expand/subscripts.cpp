// Clang makes one GEP of each subscript of an array, with the array's type, and none of pointer arithmetic. It folds
// away the zero indices of a global, so those are found again from the variable's type.
#include <llvm/IR/ReplaceConstant.h>

#include "expand/expand.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// What an index is held to. After an index that is a literal 0, that is the enclosing array, which the index may span.
struct Extent {
  llvm::Type* array;
  bool isRow;
};

bool isLiteralZero(const Value* index) { return isa<Constant>(index) && cast<Constant>(index)->isNullValue(); }

bool isSubscript(const GetElementPtrInst& step) {
  return step.getSourceElementType()->isArrayTy() && step.getNumIndices() == 2 && isLiteralZero(step.getOperand(1));
}

// A last member of one element stands for as many as were allocated. Only padding may follow it.
std::optional<Extent> extentOfMember(const StructType& whole, unsigned index) {
  llvm::Type* array = whole.getElementType(index);
  const bool isLast = all_of(drop_begin(whole.elements(), index + 1), [](const llvm::Type* next) {
    return (next->isArrayTy() ? next->getArrayElementType() : next)->isIntegerTy(8);
  });
  return isLast && array->getArrayNumElements() <= 1 ? std::nullopt : std::optional(Extent{array, false});
}

// Goes down to the array at this offset, with the extent that each part has on the way. False if it is not there.
bool findInVariable(const DataLayout& layout, llvm::Type* part, std::uint64_t offset, llvm::Type* array,
                    std::optional<Extent>& extent) {
  // The variable's own bounds hold its outermost index.
  for (extent = std::nullopt; part != array || offset != 0;) {
    if (!part->isAggregateType() || offset >= layout.getTypeAllocSize(part)) return false;
    if (auto* whole = dyn_cast<StructType>(part)) {
      const unsigned index = layout.getStructLayout(whole)->getElementContainingOffset(offset);
      offset -= layout.getStructLayout(whole)->getElementOffset(index);
      part = whole->getElementType(index);
      extent = part->isArrayTy() ? extentOfMember(*whole, index) : std::nullopt;
    } else {
      part = part->getArrayElementType();
      if (offset >= layout.getTypeAllocSize(part)) extent = {part, true};
      offset %= layout.getTypeAllocSize(part);
    }
  }
  return true;
}

std::optional<Extent> extentOf(const DataLayout& layout, Value* pointer, llvm::Type* array) {
  APInt offset(64, 0);
  const Value* object = pointer->stripAndAccumulateConstantOffsets(layout, offset, true);
  llvm::Type* declared = isa<GlobalVariable>(object) ? cast<GlobalVariable>(object)->getValueType()
                         : isa<AllocaInst>(object)   ? cast<AllocaInst>(object)->getAllocatedType()
                                                     : nullptr;
  std::optional<Extent> extent;
  if (declared != nullptr && findInVariable(layout, declared, offset.getZExtValue(), array, extent)) return extent;
  auto* outer = dyn_cast<GetElementPtrInst>(pointer);
  // A union's member, or a reference. Of a variable that has been cast, nothing is known.
  if (outer == nullptr || outer->getResultElementType() != array || outer->getNumIndices() > 2)
    return declared == nullptr && array->getArrayNumElements() > 1 ? std::optional(Extent{array, false}) : std::nullopt;
  Value* index = outer->getOperand(outer->getNumIndices());
  if (outer->getNumIndices() == 2 && outer->getSourceElementType()->isStructTy())
    return extentOfMember(*cast<StructType>(outer->getSourceElementType()), cast<ConstantInt>(index)->getZExtValue());
  if (!isLiteralZero(index)) return Extent{array, true};
  return isSubscript(*outer) ? extentOf(layout, outer->getPointerOperand(), outer->getSourceElementType())
                             : std::nullopt;
}

void markIn(Function& function) {
  // A library answers for its own indices, but not for those that it is given.
  const bool takesIndex = function.getSubprogram() != nullptr && function.getSubprogram()->getName() == "operator[]";
  const DataLayout& layout = function.getDataLayout();
  for (GetElementPtrInst* step : instructionsOf<GetElementPtrInst>(function)) {
    if (!isSubscript(*step) || isLiteralZero(step->getOperand(2)) || !step->getOperand(2)->getType()->isIntegerTy(64) ||
        (inLibrary(step->getDebugLoc()) && !takesIndex))
      continue;
    const std::optional<Extent> extent = extentOf(layout, step->getPointerOperand(), step->getSourceElementType());
    const std::uint64_t stride = layout.getTypeAllocSize(step->getResultElementType());
    if (!extent || stride == 0 || layout.getTypeAllocSize(extent->array) == 0) continue;
    const std::uint64_t count = layout.getTypeAllocSize(extent->array) / stride;
    if (constantOperand<std::uint64_t>(*step, 2).value_or(count) < count) continue;
    Builder builder(step);
    CallInst* held =
        call(builder, Hook::subscript_, {step->getOperand(2), builder.getInt64(count), builder.getInt1(extent->isRow)});
    held->setDoesNotAccessMemory();
    held->addFnAttr(Attribute::WillReturn);
    step->setOperand(2, held);
  }
}

}  // namespace

void markSubscripts(Unit& unit) {
  for (GlobalVariable& variable : unit.module.globals()) {
    if (variable.getValueType()->isAggregateType() && !variable.isConstant())
      convertUsersOfConstantsToInstructions({&variable});
  }
  for (Function& function : unit.module) markIn(function);
}

void resolveSubscripts(Function& function, bool isLast) {
  for (CallInst* held : instructionsOf<CallInst>(function)) {
    if (hookOf(held) != Hook::subscript_) continue;
    const std::uint64_t count = constantOperand<std::uint64_t>(*held, 1).value_or(0);
    const bool isInRange = constantOperand<std::uint64_t>(*held, 0).value_or(count) < count;
    if (!isInRange && !isLast) continue;
    for (User* user : held->users()) {
      if (isInRange || !isa<GetElementPtrInst>(user)) continue;
      cast<Instruction>(user)->setMetadata(
          kSubscriptMark,
          MDNode::get(function.getContext(), {ConstantAsMetadata::get(cast<Constant>(held->getArgOperand(1))),
                                              ConstantAsMetadata::get(cast<Constant>(held->getArgOperand(2)))}));
    }
    held->replaceAllUsesWith(held->getArgOperand(0));
    held->eraseFromParent();
  }
}

}  // namespace heddle::lower
