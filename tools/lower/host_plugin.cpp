// heddle's pass over host code, which clang loads. It registers kernels with their module, gives __managed__ variables
// their one address, and guards each access with a test for the device's windows and the host's registered memory.
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "abi/hooks.h"
#include "lower/fingerprint.h"

using namespace llvm;

namespace {

void redirectRegistration(llvm::Module& module) {
  Function* constructor = module.getFunction("__cuda_module_ctor");
  Function* registration = module.getFunction("__cuda_register_globals");
  if (constructor == nullptr) return;
  constructor->dropAllReferences();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", constructor));
  if (registration != nullptr)
    builder.CreateCall(registration, module.getOrInsertGlobal(heddle::lower::moduleSymbol(), builder.getInt8Ty()));
  builder.CreateRetVoid();
  appendToGlobalCtors(module, constructor, 102);  // before the program's own constructors, which may launch kernels
  if (Function* destructor = module.getFunction("__cuda_module_dtor")) destructor->eraseFromParent();
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    if (alias.getName().starts_with("__fatbinwrap")) alias.eraseFromParent();
  }
}

void redirectManaged(llvm::Module& module) {
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getSection() != heddle::kManagedSection) continue;
    convertUsersOfConstantsToInstructions({&variable});
    for (Use& use : make_early_inc_range(variable.uses())) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      if (user == nullptr || user->getFunction()->getName() == "__cuda_register_globals") continue;
      auto* phi = dyn_cast<PHINode>(user);
      IRBuilder<> builder(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user);
      CallInst* address = builder.CreateCall(
          module.getOrInsertFunction("heddle_managed_address", variable.getType(), variable.getType()), &variable);
      address->setDoesNotAccessMemory();
      address->setDoesNotThrow();
      use.set(address);
    }
  }
}

void markPerThreadCalls(llvm::Module& module) {
  if (module.getNamedGlobal("__heddle_per_thread_stream") == nullptr) return;
  IRBuilder<> builder(module.getContext());
  const FunctionCallee hook =
      module.getOrInsertFunction("heddle_use_per_thread_stream", builder.getVoidTy(), builder.getInt32Ty());
  for (Function& function : module) {
    if (!function.isDeclaration() || !function.getName().starts_with("cuda")) continue;
    for (User* user : to_vector(function.users())) {
      auto* site = dyn_cast<CallBase>(user);
      if (site == nullptr || site->getType()->isVoidTy()) continue;
      builder.SetInsertPoint(site);
      builder.CreateCall(hook, builder.getInt32(1));
      builder.SetInsertPoint(site->getInsertionPointAfterDef().value_or(site->getIterator()));
      builder.CreateCall(hook, builder.getInt32(0));
    }
  }
}

void guard(Instruction& access, Value* pointer, Value* size, bool writes) {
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
  Value* inWindow =
      builder.CreateICmpEQ(builder.CreateLShr(address, countr_zero(heddle::kDeviceWindow)), builder.getInt64(1));
  Constant* range =
      access.getModule()->getOrInsertGlobal("heddle_registered_range", ArrayType::get(builder.getInt64Ty(), 2));
  const auto bound = [&](unsigned index) {
    return builder.CreateLoad(builder.getInt64Ty(), builder.CreateConstGEP1_64(builder.getInt64Ty(), range, index));
  };
  Value* offset = builder.CreateSub(address, bound(0));
  Value* watched = builder.CreateOr(inWindow, builder.CreateICmpULT(offset, bound(1)));
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(watched, &access, false, MDBuilder(access.getContext()).createUnlikelyBranchWeights()));
  builder.SetCurrentDebugLocation(access.getDebugLoc());
  const unsigned flags =
      (writes ? heddle::kHostWrites : 0U) | (access.isVolatile() || access.isAtomic() ? heddle::kHostSynchronises : 0U);
  const FunctionCallee hook = access.getModule()->getOrInsertFunction(
      "heddle_host_access", builder.getVoidTy(), builder.getInt64Ty(), builder.getInt64Ty(), builder.getInt32Ty());
  builder.CreateCall(hook, {address, builder.CreateZExt(size, builder.getInt64Ty()), builder.getInt32(flags)})
      ->addFnAttr(Attribute::NoMerge);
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
  llvm::Module& module = *wait.getModule();
  Value* waiting = builder.CreateLoad(
      builder.getInt32Ty(), module.getOrInsertGlobal("heddle_host_functions_waiting", builder.getInt32Ty()), true);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateIsNotNull(waiting), &wait, false));
  builder.CreateCall(module.getOrInsertFunction("heddle_host_waits", builder.getVoidTy(), builder.getInt32Ty()),
                     builder.getInt32(isa<LoadInst>(wait) ? 0 : 1));
}

void guardAccesses(Function& function) {
  const auto sizeOf = [&](llvm::Type* type) {
    return ConstantInt::get(llvm::Type::getInt64Ty(type->getContext()),
                            function.getDataLayout().getTypeStoreSize(type));
  };
  for (Instruction* access : to_vector(make_pointer_range(instructions(function)))) {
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

struct BeforeOptimising : PassInfoMixin<BeforeOptimising> {
  static PreservedAnalyses run(llvm::Module& module, ModuleAnalysisManager& /*analyses*/) {
    redirectRegistration(module);
    redirectManaged(module);
    markPerThreadCalls(module);
    for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
      if (variable.getName().starts_with("__cuda_") && variable.use_empty()) variable.eraseFromParent();
    }
    heddle::lower::addNote(module, heddle::lower::fingerprint(module));
    return PreservedAnalyses::none();
  }
};

struct AfterOptimising : PassInfoMixin<AfterOptimising> {
  static PreservedAnalyses run(llvm::Module& module, ModuleAnalysisManager& /*analyses*/) {
    for (Function* function : to_vector(make_pointer_range(module))) guardAccesses(*function);
    return PreservedAnalyses::none();
  }
};

}  // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "heddle", "1", [](PassBuilder& passes) {
            passes.registerPipelineStartEPCallback(
                [](ModulePassManager& manager, OptimizationLevel) { manager.addPass(BeforeOptimising()); });
            passes.registerOptimizerLastEPCallback(
                [](ModulePassManager& manager, OptimizationLevel) { manager.addPass(AfterOptimising()); });
          }};
}
