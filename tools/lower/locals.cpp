// Local variables that SROA left in memory. One whose every access is in sight is checked in place. Any other moves to
// the device's local area, so that no pointer of the program's ever points into a native stack.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "lower/instrumenter.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// Every pointer derived from the variable, or nothing if one of them escapes or may point elsewhere.
std::vector<Value*> derivedPointers(AllocaInst& variable) {
  SetVector<Value*> pointers;
  pointers.insert(&variable);
  for (unsigned i = 0; i < pointers.size(); ++i) {
    for (const Use& use : pointers[i]->uses()) {
      User* user = use.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user)) {
        pointers.insert(user);
      } else if (!isa<LoadInst, ICmpInst>(user) &&
                 !((isa<StoreInst>(user) || calleeName(user) == "vprintf") && use.getOperandNo() == 1)) {
        return {};
      }
    }
  }
  for (Value* pointer : pointers) {
    const auto foreign = [&](const Use& operand) {
      return operand->getType()->isPointerTy() && !pointers.contains(operand.get());
    };
    if (isa<PHINode, SelectInst>(pointer) && any_of(cast<User>(pointer)->operands(), foreign)) return {};
  }
  return {pointers.begin(), pointers.end()};
}

// Libraries compute on unset elements of their registers on purpose, and discard the results.
bool isOnlyTheUsers(ArrayRef<Value*> pointers) {
  return none_of(pointers, [](Value* pointer) {
    return any_of(pointer->users(), [](User* user) {
      return cast<Instruction>(user)->getDebugLoc() && inLibrary(cast<Instruction>(user)->getDebugLoc());
    });
  });
}

}  // namespace

// A kernel's parameters lie in the simulator's own buffer.
bool Instrumenter::isNative(const Value* pointer) const {
  const auto* argument = dyn_cast<Argument>(getUnderlyingObject(pointer, 0));
  return argument != nullptr && any_of(unit_.kernels, [&](const KernelInfo& kernel) {
           return kernel.function == &function_ && kernel.byValue[argument->getArgNo()] != nullptr;
         });
}

void Instrumenter::classifyLocals() {
  for (AllocaInst* variable : instructionsOf<AllocaInst>(function_)) {
    if (!variable->isStaticAlloca()) {
      unit_.refuse(variable, "heddle cannot simulate alloca");
      continue;
    }
    const std::vector<Value*> pointers = derivedPointers(*variable);
    if (pointers.empty()) {
      escaping_.emplace_back(variable, isOnlyTheUsers({variable}));
      continue;
    }
    Private local{variable, nullptr,
                  layout_.getTypeAllocSize(variable->getAllocatedType()) *
                      cast<ConstantInt>(variable->getArraySize())->getZExtValue()};
    if (isOnlyTheUsers(pointers) &&
        none_of(variable->users(), [](User* user) { return calleeName(user) == "vprintf"; })) {
      local.unset = cast<AllocaInst>(variable->clone());
      local.unset->insertBefore(variable);
    }
    for (Value* pointer : pointers) privates_[pointer] = local;
    privateList_.push_back(local);
  }
}

// Bounds the access, and moves its unset bits. Returns those of a load.
Value* Instrumenter::accessPrivate(Instruction& access, Value* unset) {
  Use& address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
  const Private local = privates_.lookup(address.get());
  llvm::Type* type = getLoadStoreType(&access);
  const std::uint64_t size = layout_.getTypeStoreSize(type);
  Builder builder(&access);
  APInt fixed(64, 0);
  const bool isFixed = address->stripAndAccumulateConstantOffsets(layout_, fixed, true) == local.storage;
  Value* offset =
      isFixed ? builder.getInt(fixed) : builder.CreateSub(bitsOf(builder, address), bitsOf(builder, local.storage));
  Value* outside = builder.CreateICmpUGE(offset, builder.getInt64(local.size >= size ? local.size - size + 1 : 0));
  const auto within = [&](AllocaInst* base) {
    return builder.CreateSelect(outside, nowhere_, builder.CreateGEP(builder.getInt8Ty(), base, offset));
  };
  if (outside != builder.getFalse()) {
    Builder report(rarely(outside, access));
    call(report, "heddle_local_out_of_bounds", report.getVoidTy(),
         {siteAt(access, {.size = static_cast<std::uint8_t>(size),
                          .action = isa<StoreInst>(access) ? Action::Write : Action::Read}),
          offset, report.getInt64(local.size)});
    report.CreateStore(report.getIntN(128, 0), nowhere_);
    builder.SetInsertPoint(&access);
    address.set(within(local.storage));
  }
  const Align alignment = std::min(getLoadStoreAlignment(&access), Align(4));
  isa<LoadInst>(access) ? cast<LoadInst>(access).setAlignment(alignment)
                        : cast<StoreInst>(access).setAlignment(alignment);
  if (local.unset == nullptr) return nullptr;
  Value* none = bitsOf(builder, Constant::getNullValue(type));
  Value* bits =
      outside != builder.getFalse() ? within(local.unset) : builder.CreateGEP(builder.getInt8Ty(), local.unset, offset);
  if (isa<LoadInst>(access)) return builder.CreateAlignedLoad(none->getType(), bits, alignment);
  builder.CreateAlignedStore(unset != nullptr ? unset : none, bits, alignment);
  return nullptr;
}

void Instrumenter::placeLocals() {
  BasicBlock& entry = function_.getEntryBlock();
  for (AllocaInst* variable : instructionsOf<AllocaInst>(function_)) {
    if (isa<Constant>(variable->getArraySize())) variable->moveBefore(&entry.front());
  }
  Builder builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  if (DISubprogram* scope = function_.getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(function_.getContext(), scope->getLine(), 0, scope));
  for (const Private& local : privateList_) {
    builder.CreateMemSet(local.storage, builder.getInt8(0), local.size, local.storage->getAlign());
    if (local.unset != nullptr)
      builder.CreateMemSet(local.unset, builder.getInt8(255), local.size, local.unset->getAlign());
  }
  Value* first = nullptr;
  for (const auto& [variable, startsUnset] : escaping_) {
    variable->setDebugLoc(builder.getCurrentDebugLocation());
    const std::uint64_t size = layout_.getTypeAllocSize(variable->getAllocatedType()) *
                               cast<ConstantInt>(variable->getArraySize())->getZExtValue();
    Value* address = call(builder, "heddle_push_local", builder.getInt64Ty(),
                          {siteAt(*variable), builder.getInt64(size), builder.getInt64(variable->getAlign().value()),
                           builder.getInt32(startsUnset ? 1 : 0)});
    if (first == nullptr) first = address;
    variable->replaceAllUsesWith(builder.CreateIntToPtr(address, variable->getType()));
    variable->eraseFromParent();
  }
  for (ReturnInst* exit : first != nullptr ? instructionsOf<ReturnInst>(function_) : std::vector<ReturnInst*>{}) {
    builder.SetInsertPoint(exit);
    call(builder, "heddle_pop_locals", builder.getVoidTy(), first);
  }
}

}  // namespace heddle::lower
