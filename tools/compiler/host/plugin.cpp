// The plugin by which clang runs heddle's passes over host code.
#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include "base/command.h"
#include "passes.h"

using namespace llvm;
using namespace heddle::lower;

namespace {

struct BeforeOptimising : PassInfoMixin<BeforeOptimising> {
  static PreservedAnalyses run(llvm::Module& module, ModuleAnalysisManager& /*analyses*/) {
    connectToRuntime(module);
    noteDigest(module);
    if (const char* recipe = std::getenv(heddle::kRecipeVariable)) module.appendModuleInlineAsm(recipe);
    poisonParameters(module);
    for (Function& function : module) {
      announceIgnored(function);
      // This keeps the optimiser from making loads that the source does not.
      if (!function.isDeclaration() && !function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
        function.addFnAttr(Attribute::SanitizeHWAddress);
    }
    return PreservedAnalyses::none();
  }
};

struct WhileOptimising : PassInfoMixin<WhileOptimising> {
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager& /*analyses*/) {
    letProductsWrap(function);
    return foldLogarithms(function) ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();
  }
};

struct AfterOptimising : PassInfoMixin<AfterOptimising> {
  static PreservedAnalyses run(llvm::Module& module, ModuleAnalysisManager& /*analyses*/) {
    std::vector<HostProbes> probes;
    for (Function* function : to_vector(make_pointer_range(module))) {
      if (function->isDeclaration() || function->hasFnAttribute(Attribute::Naked)) continue;
      probes.emplace_back(*function);
      function->removeFnAttr(Attribute::SanitizeHWAddress);
      announceLocals(*function);
      guardAccesses(*function);
    }
    for (const HostProbes& own : probes) own.insert();
    announceGlobals(module);
    return PreservedAnalyses::none();
  }
};

}  // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "heddle", "1", [](PassBuilder& passes) {
            passes.registerPipelineStartEPCallback(
                [](ModulePassManager& manager, OptimizationLevel) { manager.addPass(BeforeOptimising()); });
            passes.registerPeepholeEPCallback(
                [](FunctionPassManager& manager, OptimizationLevel) { manager.addPass(WhileOptimising()); });
            passes.registerOptimizerLastEPCallback(
                [](ModulePassManager& manager, auto...) { manager.addPass(AfterOptimising()); });
          }};
}
