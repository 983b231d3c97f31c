#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "expand/twins.h"
#include "ir/native.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// SROA is quadratic in the variables of one function, so they must not pile up in the callers.
constexpr unsigned kMostVariablesPassedOn = 100;

// Callees come first, so each is flat by the time it is inlined. Returns those that are not recursive, and that may yet
// be called through a pointer.
Functions inlineAll(llvm::Module& module) {
  std::vector<Function*> order;
  Functions recursive;
  Functions pointedTo;
  CallGraph graph(module);
  for (Function& function : module) graph.getExternalCallingNode()->addCalledFunction(nullptr, graph[&function]);
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    for (const CallGraphNode* node : *component) {
      if (node->getFunction() == nullptr) continue;
      order.push_back(node->getFunction());
      if (component.hasCycle()) recursive.insert(node->getFunction());
      if (!component.hasCycle() && node->getFunction()->hasAddressTaken()) pointedTo.insert(node->getFunction());
    }
  }
  for (Function* function : order) {
    unsigned size = 0;
    for (CallInst* site : instructionsOf<CallInst>(*function)) {
      Function* callee = site->getCalledFunction();
      if (callee == nullptr || callee->isDeclaration() || recursive.contains(callee)) continue;
      const unsigned own = callee->getInstructionCount();
      if (size + own > kLargestInlinedCaller && own > 500 && !callee->hasFnAttribute(Attribute::AlwaysInline)) continue;
      size += own;
      inlineCall(*site);
    }
    if (instructionsOf<AllocaInst>(*function).size() > kMostVariablesPassedOn) promoteLocals(*function);
  }
  return pointedTo;
}

// The simulator finds a kernel by its symbol, which holds in another module too.
void nameNestedKernels(Unit& unit) {
  for (Function& function : unit.module) {
    for (CallInst* site : instructionsOf<CallInst>(function)) {
      if (hookOf(site) != Hook::sim_launch_) continue;
      const auto* kernel = cast<Function>(site->getArgOperand(1)->stripPointerCasts());
      const KernelInfo* own = unit.kernelOf(*kernel);
      unit.nestedLaunches.emplace_back(site, own != nullptr ? own->symbol : kernel->getName().str());
      site->setArgOperand(1, unit.tables.null());
    }
  }
}

}  // namespace

void inlineCall(CallInst& site) {
  InlineFunctionInfo info;
  InlineFunction(site, info, false, nullptr, true);
}

void flatten(Unit& unit) {
  llvm::Module& module = unit.module;

  const auto tidy = [&] {
    runPasses(module, "globaldce");
    promoteLocals(module);
    runPasses(module, "function(instsimplify),globaldce");
  };
  promoteLocals(module);
  const Functions pointedTo = inlineAll(module);
  tidy();
  for (KernelInfo& kernel : unit.kernels) {
    if (!unit.settings.debug) makeTwin(kernel, pointedTo);
  }
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    removeUnreachableBlocks(function);
    if (GlobalVariable* carry = module.getNamedGlobal(kCarryFlag)) {
      Value* own = Builder(&function.getEntryBlock().front()).CreateAlloca(carry->getValueType());
      carry->replaceUsesWithIf(
          own, [&](const Use& use) { return cast<Instruction>(use.getUser())->getFunction() == &function; });
    }
    // Expanding a copy may split the entry block, and the variables must stay in it.
    for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
      Instruction* first = &function.getEntryBlock().front();
      if (variable->isStaticAlloca() && variable != first)
        variable->moveBefore(*first->getParent(), first->getIterator());
    }
    expandAllocas(function);
    expandCopies(function);
    for (Instruction* instruction : instructionsOf(function)) {
      if (isa<AssumeInst, NoAliasScopeDeclInst>(instruction)) instruction->eraseFromParent();
    }
  }
  for (const StringRef helper : kBulkHelpers) module.getFunction(helper)->setLinkage(GlobalValue::InternalLinkage);
  tidy();
  nameNestedKernels(unit);
  removeFromUsedLists(module, [](Constant*) { return true; });
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    if (variable.getName().starts_with("llvm.")) {
      variable.eraseFromParent();
    } else {
      convertUsersOfConstantsToInstructions({&variable});
      unit.variables.push_back(&variable);
    }
  }
  for (Function& function : module) {
    if (!function.isIntrinsic() && function.hasAddressTaken()) unit.addressTaken.push_back(&function);
    if (function.isDeclaration()) continue;
    removeUnreachableBlocks(function);
    resolveSubscripts(function, true);
    unit.functions.push_back(&function);
  }
}

}  // namespace heddle::lower
