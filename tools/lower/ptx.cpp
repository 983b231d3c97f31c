// Inline PTX. Assembly with no instruction in it is dropped, and any other is refused by name.
#include <llvm/IR/InlineAsm.h>

#include "lower/lowering.h"

using namespace llvm;

namespace heddle::lower {

void translatePtx(Unit& unit) {
  for (Function& function : unit.module) {
    for (CallInst* site : instructionsOf<CallInst>(function)) {
      const auto* assembly = dyn_cast<InlineAsm>(site->getCalledOperand());
      if (assembly == nullptr) continue;
      Builder builder(site);
      const StringRef first = StringRef(assembly->getAsmString()).ltrim("{ \t\n").take_until([](char letter) { return letter == ';' || isSpace(letter); });
      if (!first.empty() || !site->getType()->isVoidTy()) insertRefusal(builder, "the PTX instruction " + first);
      if (!site->getType()->isVoidTy()) site->replaceAllUsesWith(Constant::getNullValue(site->getType()));
      site->eraseFromParent();
    }
  }
}

}  // namespace heddle::lower
