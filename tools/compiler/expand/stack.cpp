#include <llvm/IR/IntrinsicInst.h>

#include "expand/expand.h"

using namespace llvm;

namespace heddle::lower {

void expandAllocas(Function& function) {
  const auto allocate = [](Builder& builder, Value* size) {
    return call(builder, Hook::sim_alloca_, {call(builder, Hook::site_), size});
  };
  const auto release = [](Builder& builder, Value* first) {
    call(builder, Hook::sim_pop_locals_, bitsOf(builder, first));
  };
  bool any = false;
  for (Instruction* instruction : instructionsOf(function)) {
    Builder builder(instruction);
    if (!instruction->getDebugLoc()) builder.SetCurrentDebugLocation(startOf(function));
    const auto* variable = dyn_cast<AllocaInst>(instruction);
    const StringRef callee = calleeName(instruction);
    if (variable != nullptr && !variable->isStaticAlloca()) {
      Value* each = builder.getInt64(function.getDataLayout().getTypeAllocSize(variable->getAllocatedType()));
      Value* count = builder.CreateZExt(instruction->getOperand(0), builder.getInt64Ty());
      instruction->replaceAllUsesWith(allocate(builder, builder.CreateMul(count, each)));
    } else if (callee.starts_with("llvm.stacksave")) {
      instruction->replaceAllUsesWith(allocate(builder, builder.getInt64(0)));
    } else if (callee.starts_with("llvm.stackrestore")) {
      release(builder, instruction->getOperand(0));
    } else {
      continue;
    }
    instruction->eraseFromParent();
    any = true;
  }
  if (!any) return;
  Builder builder(firstStatement(function));
  builder.SetCurrentDebugLocation(startOf(function));
  Value* first = allocate(builder, builder.getInt64(0));
  for (ReturnInst* exit : instructionsOf<ReturnInst>(function)) {
    builder.SetInsertPoint(exit);
    release(builder, first);
  }
}

}  // namespace heddle::lower
