#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

Value* watchField(Builder& builder, llvm::Type* type, std::size_t offset, bool isVolatile = false) {
  Constant* watch = builder.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "__heddle_host_watch", ArrayType::get(builder.getInt8Ty(), sizeof(HostWatch)));
  return builder.CreateLoad(type, builder.CreateConstGEP1_64(builder.getInt8Ty(), watch, offset), isVolatile);
}

void testInline(Builder& builder, Value* address) {
  Value* inWindow =
      builder.CreateICmpEQ(builder.CreateLShr(address, countr_zero(kDeviceWindow.begin)), builder.getInt64(1));
  Value* offset =
      builder.CreateSub(address, watchField(builder, builder.getInt64Ty(), offsetof(HostWatch, registeredBegin)));
  Value* isRegistered =
      builder.CreateICmpULT(offset, watchField(builder, builder.getInt64Ty(), offsetof(HostWatch, registeredSize)));
  builder.SetInsertPoint(rarely(builder.CreateOr(inWindow, isRegistered), *builder.GetInsertPoint()));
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

void guardOne(Instruction& access, Value* pointer, Value* size, bool writes, bool isCold) {
  const Value* object = getUnderlyingObject(pointer);
  // A variable can only be registered memory, and nobody registers a small one.
  constexpr std::uint64_t kLeastRegistered = 256;
  std::uint64_t objectSize = 0;
  const bool isSmallVariable = isa<AllocaInst, GlobalValue>(object) &&
                               getObjectSize(object, objectSize, access.getDataLayout(), nullptr) &&
                               objectSize < kLeastRegistered;
  if (isSmallVariable || pointer->getType()->getPointerAddressSpace() != 0) return;
  IRBuilder<> builder(&access);
  Value* address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  if (!isCold) testInline(builder, address);
  const unsigned flags =
      (writes ? kHostWrites : 0U) | (access.isVolatile() || access.isAtomic() ? kHostSynchronises : 0U);
  call(builder, Hook::sim_host_access_, {address, size, builder.getInt32(flags)})->addFnAttr(Attribute::NoMerge);
}

// The calls in which the C and C++ libraries wait for another thread.
bool blocks(const CallBase& call) {
  const StringRef name = call.getCalledOperand()->getName();
  return is_contained({"pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait", "pthread_barrier_wait",
                       "pthread_join", "sem_wait", "sem_timedwait", "sleep", "usleep", "nanosleep", "sched_yield"},
                      name) ||
         name.starts_with("_ZNSt18condition_variable4wait") || name.starts_with("_ZNSt6thread4join") ||
         name.contains("_M_futex_wait_until");
}

void announceWait(Instruction& wait) {
  IRBuilder<> builder(&wait);
  Value* waiting = watchField(builder, builder.getInt32Ty(), offsetof(HostWatch, functionsWaiting), true);
  builder.SetInsertPoint(rarely(builder.CreateIsNotNull(waiting), wait));
  call(builder, Hook::sim_host_waits_, builder.getInt1(!isa<LoadInst>(wait)));
}

}  // namespace

void guardAccesses(Function& function) {
  const auto sizeOf = [&](llvm::Type* type) {
    return ConstantInt::get(llvm::Type::getInt64Ty(type->getContext()),
                            function.getDataLayout().getTypeStoreSize(type));
  };
  const DenseSet<const Instruction*> cold = coldPartOf(function);
  const auto guard = [&](Instruction& access, Value* pointer, Value* size, bool writes) {
    guardOne(access, pointer, size, writes, cold.contains(&access));
  };
  for (Instruction* access : instructionsOf(function)) {
    const bool mayPoll = isa<LoadInst>(access) && (access->isVolatile() || access->isAtomic());
    if (mayPoll || (isa<CallBase>(access) && blocks(cast<CallBase>(*access)))) announceWait(*access);
    if (isa<LoadInst, StoreInst>(access)) {
      guard(*access, getLoadStorePointerOperand(access), sizeOf(getLoadStoreType(access)), isa<StoreInst>(access));
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(access)) {
      guard(*access, access->getOperand(0), sizeOf(access->getOperand(1)->getType()), false);
    } else if (auto* bulk = dyn_cast<MemIntrinsic>(access)) {
      if (auto* copy = dyn_cast<MemTransferInst>(bulk)) guard(*access, copy->getRawSource(), bulk->getLength(), false);
      guard(*access, bulk->getRawDest(), bulk->getLength(), true);
    } else if (auto* call = dyn_cast<CallInst>(access); call != nullptr && !call->isMustTailCall()) {
      call->setTailCall(false);  // a tail call would take the user's line off the stack
    }
  }
}

}  // namespace heddle::lower
