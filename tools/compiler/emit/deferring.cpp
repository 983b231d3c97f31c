#include "emit/deferring.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "ir/hooks.h"

namespace heddle::lower {

using namespace llvm;

namespace {

// A smaller kernel is compiled in less time than it takes to start the compiler again.
constexpr unsigned kWorthDeferring = 1500;  // instructions

// Makes a stand-in for each global that the code names, but for what is built in.
class StandIns : public ValueMaterializer {
 public:
  explicit StandIns(llvm::Module& module) : module_(module) {}
  virtual ~StandIns() = default;

  Value* materialize(Value* value) override {
    const auto* function = dyn_cast<Function>(value);
    if (function != nullptr && function->isDeclaration() && isBuiltIn(function->getName()))
      return module_.getOrInsertFunction(function->getName(), function->getFunctionType(), function->getAttributes())
          .getCallee();
    auto* global = dyn_cast<GlobalValue>(value);
    if (global == nullptr) return nullptr;
    imports.push_back(global);
    return standIns_.emplace_back(new GlobalVariable(module_, llvm::Type::getInt8Ty(module_.getContext()), false,
                                                     GlobalValue::ExternalLinkage, nullptr, "", nullptr,
                                                     GlobalValue::NotThreadLocal, global->getAddressSpace()));
  }

  // Each use becomes a load from the table of imports.
  void resolve() {
    convertUsersOfConstantsToInstructions(SmallVector<Constant*>(standIns_.begin(), standIns_.end()));
    DenseMap<const Function*, Value*> tables;
    for (const auto [number, standIn] : enumerate(standIns_)) {
      DenseMap<const Instruction*, Value*> loads;
      for (Use& use : make_early_inc_range(standIn->uses())) {
        Instruction* user = placeBefore(use);
        Value*& table = tables[user->getFunction()];
        if (table == nullptr) {
          Builder atStart(&user->getFunction()->getEntryBlock().front());
          table = call(atStart, Hook::fast_imports_);
        }
        Value*& load = loads[user];
        if (load == nullptr) {
          Builder builder(user);
          load = builder.CreateLoad(standIn->getType(), builder.CreateConstGEP1_64(builder.getPtrTy(), table, number));
          cast<LoadInst>(load)->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module_.getContext(), {}));
        }
        use.set(load);
      }
      standIn->eraseFromParent();
    }
  }

  std::vector<Constant*> imports;

 private:
  llvm::Module& module_;
  std::vector<GlobalVariable*> standIns_;
};

}  // namespace

bool isWorthDeferring(const Unit& unit, const Function& kernel) {
  return !unit.failed && !unit.settings.debug && kernel.use_empty() && kernel.getInstructionCount() > kWorthDeferring;
}

Constant* defer(Unit& unit, Function& kernel, Function& entry) {
  llvm::Module module("", unit.module.getContext());
  module.setTargetTriple(unit.module.getTargetTriple());
  module.setDataLayout(unit.module.getDataLayout());
  module.setPICLevel(PICLevel::BigPIC);
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  module.addModuleFlag(llvm::Module::Max, "Dwarf Version", 4);
  StandIns standIns(module);
  ValueToValueMapTy copies;
  for (Function* function : {&kernel, &entry}) {
    Function* copy =
        Function::Create(function->getFunctionType(), GlobalValue::InternalLinkage, function->getName(), module);
    copies[function] = copy;
    for (auto [argument, own] : zip(function->args(), copy->args())) copies[&argument] = &own;
    SmallVector<ReturnInst*> unused;
    CloneFunctionInto(copy, function, copies, CloneFunctionChangeType::DifferentModule, unused, "", nullptr, nullptr,
                      &standIns);
  }
  auto* start = cast<Function>(copies[&entry]);
  start->setName(kDeferredEntry);
  start->setLinkage(GlobalValue::ExternalLinkage);
  standIns.resolve();
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  erase(unit.functions, &kernel);
  entry.eraseFromParent();
  kernel.deleteBody();
  Tables& tables = unit.tables;
  return tables.record({tables.text(bitcode), tables.list(standIns.imports), tables.number(64, xxh3_64bits(bitcode)),
                        tables.number(64, bitcode.size())});
}

}  // namespace heddle::lower
