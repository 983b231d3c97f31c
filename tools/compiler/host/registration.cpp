#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "ir/environment.h"
#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

void redirectRegistration(llvm::Module& module) {
  Function* constructor = module.getFunction("__cuda_module_ctor");
  Function* registration = module.getFunction("__cuda_register_globals");
  if (constructor == nullptr) return;
  constructor->dropAllReferences();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", constructor));
  if (registration != nullptr)
    builder.CreateCall(registration, module.getOrInsertGlobal(moduleSymbol(), builder.getInt8Ty()));
  builder.CreateRetVoid();
  appendToGlobalCtors(module, constructor, 102);  // before the program's own constructors, which may launch kernels
  if (Function* destructor = module.getFunction("__cuda_module_dtor")) destructor->eraseFromParent();
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    if (alias.getName().starts_with("__fatbinwrap")) alias.eraseFromParent();
  }
}

void redirectManaged(llvm::Module& module) {
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getSection() != kManagedSection) continue;
    convertUsersOfConstantsToInstructions({&variable});
    for (Use& use : make_early_inc_range(variable.uses())) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      if (user == nullptr || user->getFunction()->getName() == "__cuda_register_globals") continue;
      IRBuilder<> builder(placeBefore(use));
      CallInst* address = call(builder, Hook::sim_managed_address_, &variable);
      address->setDoesNotAccessMemory();

      use.set(address);
    }
  }
}

void markPerThreadCalls(llvm::Module& module) {
  if (module.getNamedGlobal("__heddle_per_thread_stream") == nullptr) return;
  IRBuilder<> builder(module.getContext());
  for (Function& function : module) {
    if (!function.isDeclaration() || !function.getName().starts_with("cu")) continue;
    for (User* user : to_vector(function.users())) {
      auto* site = dyn_cast<CallBase>(user);
      if (site == nullptr || site->getType()->isVoidTy()) continue;
      builder.SetInsertPoint(site);
      call(builder, Hook::sim_use_per_thread_stream_, builder.getTrue());
      builder.SetInsertPoint(site->getInsertionPointAfterDef().value_or(site->getIterator()));
      call(builder, Hook::sim_use_per_thread_stream_, builder.getFalse());
    }
  }
}

}  // namespace

void connectToRuntime(llvm::Module& module) {
  redirectRegistration(module);
  redirectManaged(module);
  markPerThreadCalls(module);
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    if (variable.getName().starts_with("__cuda_") && variable.use_empty()) variable.eraseFromParent();
  }
}

}  // namespace heddle::lower
