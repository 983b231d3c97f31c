#include "expand/twins.h"

#include <llvm/Transforms/Utils/Cloning.h>

#include "ir/native.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// LLVM's own pass for these would take out idle branches too, and one on an unset value is a finding.
void dropIdlePhis(Function& function) {
  const std::vector<PHINode*> phis = instructionsOf<PHINode>(function);
  SetVector<PHINode*> used;
  for (PHINode* phi : phis) {
    if (!all_of(phi->users(), IsaPred<PHINode>)) used.insert(phi);
  }
  for (unsigned i = 0; i < used.size(); ++i) {
    for (Value* source : used[i]->incoming_values()) {
      if (auto* phi = dyn_cast<PHINode>(source)) used.insert(phi);
    }
  }
  for (PHINode* phi : phis) {
    if (used.contains(phi)) continue;
    phi->replaceAllUsesWith(PoisonValue::get(phi->getType()));
    phi->eraseFromParent();
  }
}

// A view of an array is a struct, and the array escapes for as long as its address is put in one.
void promoteThroughViews(Function& function) {
  promoteLocals(function);
  bypassStructs(function);
  runPasses(function, "instsimplify,dce");
  dropIdlePhis(function);
}

}  // namespace

void makeTwin(KernelInfo& kernel, const Functions& pointedTo) {
  constexpr unsigned kDeepest = 4;
  const auto callsIn = [&](Function& function) {
    std::vector<CallInst*> calls = instructionsOf<CallInst>(function);
    erase_if(calls, [&](const CallInst* site) {
      return !pointedTo.contains(site->getCalledFunction()) || site->getCalledFunction()->isDeclaration();
    });
    return calls;
  };
  if (callsIn(*kernel.function).empty()) return;
  ValueToValueMapTy copies;
  Function& twin = *(kernel.twin = CloneFunction(kernel.function, copies));
  twin.setLinkage(GlobalValue::ExternalLinkage);
  for (unsigned depth = 0; depth < kDeepest && twin.getInstructionCount() < kLargestInlinedCaller; ++depth) {
    const std::vector<CallInst*> calls = callsIn(twin);
    if (calls.empty()) break;
    for (CallInst* site : calls) inlineCall(*site);
    promoteThroughViews(twin);
  }
  promoteThroughViews(twin);
}

}  // namespace heddle::lower
