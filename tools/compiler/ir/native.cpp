#include "ir/native.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace heddle::lower {
namespace {

TargetMachine& machine(StringRef processor = "") {
  static const std::unique_ptr<TargetMachine> instance = [&] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
    const auto triple = asTarget(Triple(sys::getProcessTriple()));
    std::string problem;
    // The results are the same on any processor. A newer one only makes them come sooner.
    const StringMap<bool> features = sys::getHostCPUFeatures();
    const bool modern = features.lookup("avx2") && features.lookup("fma") && features.lookup("bmi2");
    TargetOptions options;
    options.AllowFPOpFusion = FPOpFusion::Strict;
    options.UseInitArray = true;
    return std::unique_ptr<TargetMachine>(
        TargetRegistry::lookupTarget(triple, problem)
            ->createTargetMachine(triple, processor.empty() && modern ? "x86-64-v3" : processor, "", options,
                                  Reloc::PIC_));
  }();
  return *instance;
}

void makeNative(llvm::Module& module) {
  module.setTargetTriple(asTarget(machine().getTargetTriple()));
  module.setDataLayout(machine().createDataLayout());
  for (Function& function : module) {
    for (const char* attribute : {"target-cpu", "target-features", "tune-cpu", "frame-pointer"})
      function.removeFnAttr(attribute);
  }
}

// Newer versions of LLVM mark the function itself, and older ones list annotations.
void findKernels(Unit& unit) {
  for (Function& function : unit.module) {
    if (function.getCallingConv() != CallingConv::PTX_Kernel) continue;
    function.setCallingConv(CallingConv::C);
    for (User* user : function.users()) {
      if (auto* site = dyn_cast<CallBase>(user)) site->setCallingConv(CallingConv::C);
    }
    if (function.isDeclaration()) continue;
    KernelInfo& kernel = unit.kernels.emplace_back(KernelInfo{&function, function.getName().str()});
    kernel.maxThreads = function.getFnAttributeAsParsedInteger("nvvm.maxntid");
    kernel.clusters.mostBlocks = function.getFnAttributeAsParsedInteger("nvvm.maxclusterrank");
    kernel.clusters.needsShape = function.hasFnAttribute(kNeedsClusters) ? 1 : 0;
    for (const auto [axis, key] : enumerate(kBlockExtents))
      kernel.requiredBlock[axis] = function.getFnAttributeAsParsedInteger(key);
    for (const auto [axis, key] : enumerate(kClusterExtents))
      kernel.clusters.shape[axis] = function.getFnAttributeAsParsedInteger(key);
  }
  NamedMDNode* annotations = unit.module.getNamedMetadata("nvvm.annotations");
  if (annotations == nullptr) return;
  for (const MDNode* node : annotations->operands()) {
    auto* function = mdconst::dyn_extract_or_null<Function>(node->getOperand(0));
    // LLVM 20 does both, and lists a kernel with no key.
    if (function == nullptr || function->isDeclaration() || node->getNumOperands() < 3) continue;
    auto kernel = find_if(unit.kernels, [&](const KernelInfo& known) { return known.function == function; });
    if (kernel == unit.kernels.end())
      kernel = unit.kernels.insert(kernel, {function, function->getName().str(), 0, {}});
    const StringRef key = cast<MDString>(node->getOperand(1))->getString();
    if (key == "maxntidx" || key == "maxclusterrank") {
      (key == "maxntidx" ? kernel->maxThreads : kernel->clusters.mostBlocks) =
          mdconst::extract<ConstantInt>(node->getOperand(2))->getZExtValue();
    }
  }
  annotations->eraseFromParent();
}

// __cluster_dims__ is an annotation: a function, a text, a file, a line, and a struct of arguments.
void findClusters(Unit& unit) {
  GlobalVariable* annotations = unit.module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return;
  for (const Value* operand : annotations->getInitializer()->operands()) {
    const auto* entry = cast<Constant>(operand);
    const auto kernel =
        std::ranges::find(unit.kernels, entry->getOperand(0)->stripPointerCasts(), &KernelInfo::function);
    StringRef text;
    if (kernel == unit.kernels.end() || !getConstantStringInfo(entry->getOperand(1), text) || text != "heddle.clusters")
      continue;
    kernel->clusters.needsShape = 1;
    const auto* arguments = dyn_cast<GlobalVariable>(entry->getOperand(4)->stripPointerCasts());
    for (unsigned axis = 0; axis < 3 && arguments != nullptr; ++axis) {
      const auto* size = dyn_cast_or_null<ConstantInt>(arguments->getInitializer()->getAggregateElement(axis));
      kernel->clusters.shape[axis] = size != nullptr ? size->getZExtValue() : 1;
    }
  }
  annotations->eraseFromParent();
}

template <class Part>
void runPassesOn(Part& part, StringRef pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  PassManager<Part> passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(part, std::get<AnalysisManager<Part>&>(std::tie(functions, modules)));
}

}  // namespace

void chooseProcessor(StringRef name) { machine(name); }

void runPasses(llvm::Module& module, StringRef pipeline) { runPassesOn(module, pipeline); }
void runPasses(Function& function, StringRef pipeline) { runPassesOn(function, pipeline); }

void linkLibrary(Unit& unit, StringRef file) {
  SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library =
      parseIRFile(unit.settings.libraryDirectory + "/" + file.str(), problem, unit.module.getContext());
  if (!library) report_fatal_error("heddle's installation lacks " + file, false);
  makeNative(*library);
  if (NamedMDNode* flags = library->getModuleFlagsMetadata()) flags->eraseFromParent();
  Linker::linkModules(
      unit.module, std::move(library), Linker::LinkOnlyNeeded, [](llvm::Module& linked, const StringSet<>& names) {
        internalizeModule(linked, [&](const GlobalValue& value) { return !names.contains(value.getName()); });
      });
}

void retarget(Unit& unit) {
  llvm::Module& module = unit.module;
  findKernels(unit);
  findClusters(unit);
  unit.structs = module.getIdentifiedStructTypes();
  makeNative(module);
  module.setPICLevel(PICLevel::BigPIC);
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    function.setComdat(nullptr);
    function.removeFnAttr(Attribute::OptimizeNone);
    const bool kernel = unit.kernelOf(function) != nullptr;
    if (kernel) function.setName("__heddle_kernel." + function.getName());
    // A kernel stays external for now, so that nothing removes it.
    if (kernel || !unit.settings.relocatable || function.isDiscardableIfUnused())
      function.setLinkage(kernel ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage);
  }
  std::optional<json::Value> layouts;
  const auto isWritable = [&](const GlobalVariable& variable) {
    if (!layouts) layouts = expectedToStdOptional(json::parse(unit.settings.layouts)).value_or(json::Object());
    const json::Object* layout = layouts->getAsObject()->getObject(variable.getName());
    return layout != nullptr && layout->getBoolean("writable") == true;
  };
  for (GlobalVariable& variable : module.globals()) {
    variable.setComdat(nullptr);
    // Later clangs call a __constant__ variable constant, and a wrong store to it would then be dropped.
    if (variable.isConstant() && variable.getAddressSpace() == kConstantSpace &&
        (isWritable(variable) || (LLVM_VERSION_MAJOR >= 20 && variable.isExternallyInitialized())))
      variable.setConstant(false);
    // Clang renames a static variable once the host uses it, and leaves the earlier kernels with the old name.
    GlobalVariable* earlier = module.getNamedGlobal(variable.getName().split("__static__").first);
    if (earlier != nullptr && earlier != &variable) earlier->replaceAllUsesWith(&variable);
  }
  // This lists what the host uses of other modules, for a device linker.
  removeFromUsedLists(module, [](Constant* used) { return used->getName().starts_with("__clang_gpu_used_external"); });
  module.getComdatSymbolTable().clear();
}

void writeObject(Unit& unit, const std::string& path, bool optimise) {
  std::error_code problem;
  raw_fd_ostream file(path, problem, sys::fs::OF_None);
  if (problem) return unit.refuse(nullptr, "cannot write " + path + ": " + problem.message());
  if (!optimise) machine().setOptLevel(CodeGenOptLevel::None);
  legacy::PassManager generator;
  machine().addPassesToEmitFile(generator, file, nullptr, CodeGenFileType::ObjectFile);
  generator.run(unit.module);
}

}  // namespace heddle::lower
