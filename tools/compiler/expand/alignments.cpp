// In `*(float4*)&tile[i]`, clang keeps the alignment of the array, and would copy four floats. nvcc trusts the type,
// and makes one access that faults unless it is aligned. Clang's notes for alias analysis say which type that was.
// Nothing else may read them, since kernels break the rules of aliasing all the time.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/JSON.h>

#include "expand/expand.h"
#include "ir/values.h"

namespace heddle::lower {

using namespace llvm;

namespace {

constexpr std::uint64_t kWidestAccess = 16;

// Null for an access of a member, whose place its struct decides.
const MDNode* typeOf(const Instruction& access) {
  const MDNode* tag = access.getMetadata(LLVMContext::MD_tbaa);
  return tag != nullptr && tag->getOperand(0) == tag->getOperand(1) ? cast<MDNode>(tag->getOperand(0)) : nullptr;
}

// A local variable mostly ends up in registers.
bool isOfLocal(const Value* pointer) { return isa<AllocaInst>(getUnderlyingObject(pointer)); }

void trustType(MemCpyInst& copy, const json::Object& layouts) {
  const MDNode* type = typeOf(copy);
  const auto* name = type != nullptr && type->getNumOperands() > 2 ? dyn_cast<MDString>(type->getOperand(2)) : nullptr;
  const json::Object* layout = name != nullptr ? layouts.getObject(name->getString()) : nullptr;
  if (layout == nullptr) return;
  const Align own(std::min<std::uint64_t>(layout->getInteger("alignment").value_or(1), kWidestAccess));
  const Align before = std::min(copy.getDestAlign().valueOrOne(), copy.getSourceAlign().valueOrOne());
  if (before >= own) return;
  LLVMContext& context = copy.getContext();
  copy.setMetadata(kUnitMark, MDNode::get(context, ConstantAsMetadata::get(Builder(context).getInt64(before.value()))));
  if (!isOfLocal(copy.getRawDest())) copy.setDestAlignment(std::max(own, copy.getDestAlign().valueOrOne()));
  if (!isOfLocal(copy.getRawSource())) copy.setSourceAlignment(std::max(own, copy.getSourceAlign().valueOrOne()));
}

// For a number that takes the place of several elements.
void trustSize(Instruction& access) {
  const DataLayout& layout = access.getDataLayout();
  const Value* pointer = getLoadStorePointerOperand(&access);
  const auto* element = dyn_cast<GEPOperator>(pointer);
  const std::uint64_t size = layout.getTypeStoreSize(getLoadStoreType(&access));
  if (typeOf(access) == nullptr || element == nullptr || isOfLocal(pointer) || !isPowerOf2_64(size) ||
      size > kWidestAccess || getLoadStoreAlignment(&access) >= size ||
      layout.getTypeAllocSize(element->getResultElementType()) >= size ||
      getLoadStoreAlignment(&access) < layout.getABITypeAlign(element->getResultElementType()))
    return;
  isa<LoadInst>(access) ? cast<LoadInst>(access).setAlignment(Align(size))
                        : cast<StoreInst>(access).setAlignment(Align(size));
}

}  // namespace

void restoreAlignments(Unit& unit) {
  const json::Value layouts = expectedToStdOptional(json::parse(unit.settings.layouts)).value_or(json::Object());
  for (Function& function : unit.module) {
    for (Instruction* access : instructionsOf(function)) {
      if (auto* copy = dyn_cast<MemCpyInst>(access)) trustType(*copy, *layouts.getAsObject());
      if (isa<LoadInst, StoreInst>(access)) trustSize(*access);
      access->setMetadata(LLVMContext::MD_tbaa, nullptr);
      access->setMetadata(LLVMContext::MD_tbaa_struct, nullptr);
    }
  }
}

}  // namespace heddle::lower
