// A variable with no value would become `undef`, which LLVM may replace by anything. So each first gets bytes from the
// unset hook, which SROA carries to wherever they are used, and drops where they are not.
#include <llvm/IR/IntrinsicInst.h>

#include "expand/expand.h"

using namespace llvm;

namespace heddle::lower {
namespace {

void mark(Unit& unit, AllocaInst& variable, Instruction& before, DILocation* declaration) {
  Builder builder(&before);
  builder.SetCurrentDebugLocation(declaration);
  CallInst* byte = call(builder, Hook::unset_, builder.getInt32(unit.localNames.size()));
  byte->setDoesNotAccessMemory();
  byte->addFnAttr(Attribute::WillReturn);
  unit.localNames.push_back(sourceNameOf(variable, declaration));
  builder.CreateMemSet(&variable, byte, allocatedSize(variable), variable.getAlign());
}

}  // namespace

void markUnsetLocals(Unit& unit) {
  for (Function& function : unit.module) {
    // Libraries compute on unset elements of their registers on purpose, and discard the results.
    if (function.isDeclaration() || inLibrary(startOf(function))) continue;
    for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
      if (!variable->isStaticAlloca() || allocatedSize(*variable) == 0 || variable->getAllocatedType()->isIntegerTy(1))
        continue;
      bool hasScope = false;
      for (User* user : to_vector(variable->users())) {
        auto* start = dyn_cast<IntrinsicInst>(user);
        if (start == nullptr || start->getIntrinsicID() != Intrinsic::lifetime_start) continue;
        mark(unit, *variable, *start->getNextNode(),
             start->getDebugLoc() ? start->getDebugLoc().get() : startOf(function));
        hasScope = true;
      }
      // Clang's own variables have no name, or a dot in it.
      if (!hasScope && variable->hasName() && !variable->getName().contains('.'))
        mark(unit, *variable, *firstStatement(function), startOf(function));
    }
  }
}

}  // namespace heddle::lower
