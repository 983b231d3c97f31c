#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "passes.h"
#include "watch.h"

using namespace llvm;

namespace heddle::lower {
namespace {

void testInline(Builder& builder, Value* address, bool synchronises) {
  Value* inWindow = isInWindow(builder, address);
  Value* offset =
      builder.CreateSub(address, watchField(builder, builder.getInt64Ty(), offsetof(HostWatch, registeredBegin)));
  Value* isRegistered =
      builder.CreateICmpULT(offset, watchField(builder, builder.getInt64Ty(), offsetof(HostWatch, registeredSize)));
  Value* matters = builder.CreateOr(inWindow, isRegistered);
  if (synchronises) matters = builder.CreateOr(matters, hasCompany(builder));
  builder.SetInsertPoint(rarely(matters, *builder.GetInsertPoint()));
}

// A branch at each access makes a very large function slow to compile. Outside its loops, the hook does the test.
DenseSet<const Instruction*> coldPartOf(Function& function) {
  DenseSet<const Instruction*> cold;
  if (function.getInstructionCount() < 3000) return cold;
  const LoopInfo loops{DominatorTree(function)};
  for (const Instruction* instruction : instructionsOf(function)) {
    if (loops.getLoopFor(instruction->getParent()) == nullptr) cold.insert(instruction);
  }
  return cold;
}

// A variable can only be registered memory, and a small one mostly cannot be that either.
class SmallVariables {
 public:
  explicit SmallVariables(const llvm::Module& module)
      : layout_(module.getDataLayout()),
        registers_(module.getFunction("cudaHostRegister") != nullptr ||
                   module.getFunction("cuMemHostRegister") != nullptr) {}

  bool needNoGuard(const Value* pointer) {
    constexpr std::uint64_t kLarge = 256;
    const Value* object = getUnderlyingObject(pointer);
    if (!isa<AllocaInst, GlobalValue>(object)) return false;
    const auto [entry, isNew] = known_.try_emplace(object);
    if (std::uint64_t size = 0; isNew)
      entry->second = getObjectSize(object, size, layout_, nullptr) && size < kLarge && !mayBeRegistered(*object);
    return entry->second;
  }

 private:
  bool mayBeRegistered(const Value& object) const {
    const auto* global = dyn_cast<GlobalVariable>(&object);
    if (registers_) return !isa<AllocaInst>(object) || isReachable(cast<AllocaInst>(object));
    if (global != nullptr && (global->isConstant() || !global->hasLocalLinkage())) return !global->isConstant();
    SmallSetVector<const Value*, 8> pointers;
    pointers.insert(&object);
    for (unsigned i = 0; i < pointers.size(); ++i) {
      for (const Use& use : pointers[i]->uses()) {
        if (isa<GEPOperator, PHINode, SelectInst>(use.getUser())) pointers.insert(use.getUser());
        if (handsOn(use, object)) return true;
      }
    }
    return false;
  }

  // To code of the user's that this file may not have.
  static bool handsOn(const Use& use, const Value& object) {
    if (const auto* store = dyn_cast<StoreInst>(use.getUser()))
      return use.getOperandNo() == 0 && getUnderlyingObject(store->getPointerOperand()) != &object &&
             !inLibrary(store->getDebugLoc());
    const auto* site = dyn_cast<CallBase>(use.getUser());
    if (site == nullptr || isa<IntrinsicInst>(site) || !site->isArgOperand(&use) ||
        site->doesNotCapture(site->getArgOperandNo(&use)))
      return false;
    const StringRef name = site->getCalledFunction() != nullptr ? site->getCalledFunction()->getName() : "";
    return none_of(std::array{"_ZSt", "_ZNS", "_ZNKS", "cu", "__"},
                   [&](StringRef library) { return name.starts_with(library); });
  }

  const DataLayout& layout_;
  const bool registers_;
  DenseMap<const Value*, bool> known_;
};

// The guard goes before `at`.
void guardOne(Instruction& access, Instruction& at, Value* pointer, Value* size, Value* flags, bool isCold,
              SmallVariables& small) {
  const bool synchronises = access.isVolatile() || access.isAtomic();
  if ((!synchronises && small.needNoGuard(pointer)) || pointer->getType()->getPointerAddressSpace() != 0) return;
  IRBuilder<> builder(&at);
  builder.SetCurrentDebugLocation(access.getDebugLoc());
  Value* address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  if (!isCold) testInline(builder, address, synchronises);
  builder.SetCurrentDebugLocation(access.getDebugLoc());
  call(builder, Hook::sim_host_access_, {address, size, flags})->addFnAttr(Attribute::NoMerge);
}

// A pointer may be moved before its buffer, so that a kernel can index it from 1, or by a row of a larger domain.
void guardStepBack(GetElementPtrInst& step) {
  using namespace PatternMatch;
  if (step.getNumIndices() != 1 || !step.getType()->isPointerTy() || step.getAddressSpace() != 0 ||
      inLibrary(step.getDebugLoc()) ||
      !match(step.getOperand(1), m_CombineOr(m_Negative(), m_SExtOrSelf(m_Neg(m_Value())))) ||
      all_of(step.users(), [&](const User* user) { return getLoadStorePointerOperand(user) == &step; }))
    return;
  Builder builder(step.getNextNode());
  Value* from = bitsOf(builder, step.getPointerOperand());
  builder.SetInsertPoint(rarely(isInWindow(builder, from), *builder.GetInsertPoint()));
  call(builder, Hook::sim_host_steps_back_, {from, bitsOf(builder, &step)});
}

void guardLibraryCall(CallBase& site, bool isCold, SmallVariables& small) {
  for (const auto& [pointer, size, flags, before] : accessesOf(site)) {
    guardOne(site, *before, pointer, size, ConstantInt::get(llvm::Type::getInt32Ty(site.getContext()), flags), isCold,
             small);
    if ((flags & kHostUses) == 0) continue;
    Builder builder(before);
    call(builder, Hook::sim_host_poison_, {bitsOf(builder, pointer), size, builder.getInt32(flags)});
  }
}

void guardFence(Instruction& fence, Value* flags) {
  IRBuilder<> builder(&fence);
  builder.SetInsertPoint(rarely(hasCompany(builder), fence));
  call(builder, Hook::sim_host_access_, {builder.getInt64(0), builder.getInt64(0), flags});
}

void leaveHint(Instruction& call, std::size_t offset, Value* hint) {
  IRBuilder<> builder(&call);
  builder.CreateStore(hint, watchPlace(builder, offset), true);
}

}  // namespace

void guardAccesses(Function& function) {
  const auto sizeOf = [&](llvm::Type* type) {
    return ConstantInt::get(llvm::Type::getInt64Ty(type->getContext()),
                            function.getDataLayout().getTypeStoreSize(type));
  };
  const DenseSet<const Instruction*> unguarded = copyLoopsWithoutGuards(function);
  const DenseSet<const Instruction*> cold = coldPartOf(function);
  SmallVariables small(*function.getParent());
  PoisonChecks poison(function, unguarded);
  const DenseMap<const Instruction*, Value*> synchronising = describeSynchronising(function);
  const auto guard = [&](Instruction& access, Value* pointer, Value* size, unsigned plain) {
    Value* flags = synchronising.lookup(&access);
    guardOne(access, access, pointer, size,
             flags != nullptr ? flags : ConstantInt::get(llvm::Type::getInt32Ty(access.getContext()), plain),
             cold.contains(&access), small);
  };
  for (Instruction* access : instructionsOf(function)) {
    if (unguarded.contains(access)) continue;
    if (isa<CallBase>(access) && synchronising.contains(access))
      leaveHint(*access, offsetof(HostWatch, nextCall), synchronising.lookup(access));
    if (readsClock(*access))
      leaveHint(*access, offsetof(HostWatch, readClock),
                ConstantInt::get(llvm::Type::getInt32Ty(access->getContext()), 1));
    if (isa<LoadInst, StoreInst>(access)) {
      guard(*access, getLoadStorePointerOperand(access), sizeOf(getLoadStoreType(access)),
            isa<StoreInst>(access) ? kHostWrites : kHostReads);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(access)) {
      guard(*access, access->getOperand(0), sizeOf(access->getOperand(1)->getType()), kHostWrites);
    } else if (isa<FenceInst>(access)) {
      guardFence(*access, synchronising.lookup(access));
    } else if (auto* bulk = dyn_cast<MemIntrinsic>(access)) {
      if (auto* copy = dyn_cast<MemTransferInst>(bulk))
        guard(*access, copy->getRawSource(), bulk->getLength(), kHostReads);
      guard(*access, bulk->getRawDest(), bulk->getLength(), kHostWrites);
    } else if (auto* step = dyn_cast<GetElementPtrInst>(access)) {
      guardStepBack(*step);
    } else if (auto* site = dyn_cast<CallBase>(access); site != nullptr && !site->isMustTailCall()) {
      // A tail call would take the user's line off the stack.
      if (auto* plain = dyn_cast<CallInst>(site)) plain->setTailCall(false);
      guardLibraryCall(*site, cold.contains(site), small);
    }
  }
  poison.insert(cold);
}

}  // namespace heddle::lower
