
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "abi/image.h"
#include "emit/deferring.h"
#include "emit/emit.h"
#include "emit/layouts.h"
#include "ir/environment.h"
#include "widen/widen.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// A GPU's limits for one kernel.
constexpr std::uint64_t kMostParameterBytes = 32764;
constexpr std::uint64_t kMostStaticSharedBytes = 48 << 10;
constexpr std::uint64_t kMostLoadedSharedBytes = 227 << 10;  // the driver is less strict than nvcc

void exceeds(Unit& unit, const KernelInfo& kernel, StringRef what, std::uint64_t size, std::uint64_t most) {
  unit.refuse(nullptr, demangle(kernel.symbol) + " has " + Twine(size) + " bytes of " + what + ", and a GPU allows " +
                           Twine(most));
}

Storage storageOf(const GlobalVariable& variable) {
  if (variable.getAddressSpace() == kSharedSpace)
    return variable.isDeclaration() ? Storage::DynamicShared : Storage::Shared;
  if (variable.getSection() == kManagedSection) return Storage::Managed;
  return variable.isConstant() && !variable.isExternallyInitialized() ? Storage::ReadOnly
         : variable.getAddressSpace() == kConstantSpace               ? Storage::Constant
                                                                      : Storage::Global;
}

std::string plainName(const GlobalVariable& variable) {
  const std::string name = lower::plainName(variable.getName());
  return name.substr(name.rfind("::") == std::string::npos || name.ends_with('>') ? 0 : name.rfind("::") + 2);
}

// Returns the value without its pointers to variables, which go to `relocations`.
Constant* withoutPointers(Unit& unit, Constant* value, std::uint64_t offset, std::vector<Constant*>& relocations) {
  const DataLayout& layout = unit.module.getDataLayout();
  Tables& tables = unit.tables;
  if (isa<ConstantStruct, ConstantArray>(value)) {
    std::vector<Constant*> parts;
    for (unsigned i = 0; i < value->getNumOperands(); ++i) {
      const std::uint64_t at =
          layout.getIndexedOffsetInType(value->getType(), {tables.number(32, 0), tables.number(32, i)});
      parts.push_back(withoutPointers(unit, value->getAggregateElement(i), offset + at, relocations));
    }
    return isa<ConstantStruct>(value) ? ConstantStruct::get(cast<StructType>(value->getType()), parts)
                                      : ConstantArray::get(cast<ArrayType>(value->getType()), parts);
  }
  APInt addend(64, 0);
  auto* target = value->getType()->isPointerTy()
                     ? dyn_cast<GlobalVariable>(value->stripAndAccumulateConstantOffsets(layout, addend, true))
                     : nullptr;
  if (target == nullptr) return value;
  append_range(relocations, std::array<Constant*, 3>{tables.number(64, offset), tables.descriptor(*target),
                                                     tables.number(64, addend.getZExtValue())});
  return Constant::getNullValue(value->getType());
}

void describeVariable(Unit& unit, GlobalVariable& variable, Layouts& layouts) {
  Tables& tables = unit.tables;
  const DataLayout& layout = unit.module.getDataLayout();
  const Storage storage = storageOf(variable);
  if (variable.isDeclaration() && storage != Storage::DynamicShared) {
    if (!unit.settings.relocatable && !variable.use_empty())
      unit.refuse(nullptr, "the device variable " + plainName(variable) +
                               " is not defined in this file; if it is in another, compile with -rdc=true");
    return;
  }
  std::vector<Constant*> relocations;
  Constant* image = tables.null();
  if (storage < Storage::Shared && !variable.getInitializer()->isNullValue() &&
      !isa<UndefValue>(variable.getInitializer())) {
    image = tables.record(withoutPointers(unit, variable.getInitializer(), 0, relocations));
  }
  std::vector<Constant*> strides;
  for (llvm::Type* type = variable.getValueType(); type->isArrayTy(); type = type->getArrayElementType())
    strides.push_back(tables.number(64, layout.getTypeAllocSize(type->getArrayElementType())));
  strides.push_back(tables.number(64, 0));
  const auto firstUse = unit.firstUses.find(&variable);
  GlobalVariable* descriptor = tables.descriptor(variable);
  descriptor->setInitializer(ConstantStruct::getAnon(
      {tables.number(64, 0), tables.number(64, layout.getTypeAllocSize(variable.getValueType())),
       tables.text(variable.getName()), tables.text(plainName(variable)), image, tables.record(relocations),
       tables.record(strides), firstUse != unit.firstUses.end() ? tables.frame(firstUse->second) : tables.null(),
       tables.number(32, relocations.size() / 3), tables.number(32, layout.getPreferredAlign(&variable).value()),
       tables.number(32, static_cast<unsigned>(storage)), layouts.ofVariable(variable.getName())}));
  const bool exported = unit.settings.relocatable && !variable.hasLocalLinkage() && storage != Storage::DynamicShared;
  descriptor->setLinkage(!exported                       ? GlobalValue::InternalLinkage
                         : variable.hasExternalLinkage() ? GlobalValue::ExternalLinkage
                                                         : GlobalValue::WeakAnyLinkage);
}

// Each use of a variable becomes its address on the device.
void relocateUses(Unit& unit, GlobalVariable& variable, std::map<const Function*, SetVector<Constant*>>& sharedOf) {
  convertUsersOfConstantsToInstructions({&variable});
  for (Use& use : make_early_inc_range(variable.uses())) {
    auto* user = dyn_cast<Instruction>(use.getUser());
    if (user == nullptr || use.get() != &variable) continue;
    Builder builder(placeBefore(use));
    LoadInst* known = builder.CreateLoad(builder.getInt64Ty(), unit.tables.descriptor(variable));
    known->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
    Value* address = known;
    if (variable.getAddressSpace() == kSharedSpace) {
      address = builder.CreateAdd(call(builder, Hook::fast_shared_base_), address);
      sharedOf[user->getFunction()].insert(unit.tables.descriptor(variable));
    }
    use.set(builder.CreateIntToPtr(address, variable.getType()));
  }
}

std::uint64_t frameSize(Function& function) {
  std::uint64_t size = 256 + std::uint64_t{16} * function.getInstructionCount();  // room for spills
  for (const AllocaInst* local : instructionsOf<AllocaInst>(function))
    size += function.getDataLayout().getTypeAllocSize(local->getAllocatedType()) + 16;
  return size;
}

struct Summary {
  std::uint32_t features = 0;
  std::uint64_t localSize = 0;
  std::vector<Constant*> shared;
};

Summary summarise(Unit& unit, SetVector<Function*> reached, std::map<const Function*, SetVector<Constant*>>& sharedOf) {
  Summary summary;
  SetVector<Constant*> shared;
  for (unsigned i = 0; i < reached.size(); ++i) {
    summary.features |= unit.facts[reached[i]].features;
    summary.localSize = std::max(summary.localSize, unit.facts[reached[i]].localSize);
    shared.set_union(sharedOf[reached[i]]);
    for (CallInst* site : instructionsOf<CallInst>(*reached[i])) {
      if (Function* callee = site->getCalledFunction()) reached.insert(callee);
    }
  }
  summary.shared.assign(shared.begin(), shared.end());
  return summary;
}

// The entry runs one thread after another, for as long as they are fresh.
Function* makeEntry(Unit& unit, const KernelInfo& kernel, std::vector<Constant*>& parameters,
                    std::vector<std::uint64_t>& offsets) {
  LLVMContext& context = unit.module.getContext();
  Function* entry = Function::Create(FunctionType::get(llvm::Type::getVoidTy(context), false),
                                     GlobalValue::InternalLinkage, "__heddle_entry." + kernel.symbol, unit.module);
  entry->addFnAttr(Attribute::NullPointerIsValid);
  entry->setDoesNotThrow();
  Builder builder(BasicBlock::Create(context, "", entry));
  BasicBlock* loop = BasicBlock::Create(context, "", entry);
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  Value* buffer = call(builder, Hook::fast_start_);
  std::vector<Value*> arguments;
  std::uint64_t offset = 0;
  std::uint64_t total = 0;
  for (const Argument& argument : kernel.function->args()) {
    llvm::Type* byValue = kernel.byValue[argument.getArgNo()];
    llvm::Type* type = byValue != nullptr ? byValue : argument.getType();
    const std::uint64_t size = unit.module.getDataLayout().getTypeAllocSize(type);
    total = alignTo(total, kernel.alignments[argument.getArgNo()]);
    append_range(parameters, std::array{unit.tables.number(32, offset), unit.tables.number(32, size),
                                        unit.tables.number(32, total)});
    offsets.push_back(offset);
    Value* address = builder.CreateConstGEP1_64(builder.getInt8Ty(), buffer, offset);
    arguments.push_back(byValue != nullptr ? address
                                           : builder.CreateAlignedLoad(argument.getType(), address, Align(1)));
    offset = alignTo(offset + size, 16);
    total += size;
  }
  if (total > kMostParameterBytes) exceeds(unit, kernel, "parameters", total, kMostParameterBytes);
  builder.CreateCall(kernel.function, arguments);
  call(builder, Hook::fast_exit_);
  builder.CreateBr(loop);
  kernel.function->setLinkage(GlobalValue::InternalLinkage);
  if (!unit.settings.debug) kernel.function->addFnAttr(Attribute::AlwaysInline);
  return entry;
}

}  // namespace

void publish(Unit& unit) {
  Tables& tables = unit.tables;
  std::map<const Function*, SetVector<Constant*>> sharedOf;
  std::vector<Constant*> variables;
  Layouts layouts(unit);
  tables.closeFiles();
  for (GlobalVariable* variable : unit.variables) {
    describeVariable(unit, *variable, layouts);
    relocateUses(unit, *variable, sharedOf);
    if (!variable->isDeclaration() && variable->getAddressSpace() != kSharedSpace)
      variables.push_back(tables.descriptor(*variable));
  }
  for (GlobalVariable* variable : unit.variables) {
    variable->replaceAllUsesWith(Constant::getNullValue(variable->getType()));
    variable->eraseFromParent();
  }

  for (const auto& [site, symbol] : unit.nestedLaunches) {
    if (site != nullptr) cast<CallInst>(site)->setArgOperand(1, tables.text(symbol));
  }

  SetVector<Function*> open(unit.addressTaken.begin(), unit.addressTaken.end());
  std::uint64_t largestFrame = 0;
  for (Function* function : unit.functions) {
    if (unit.kernelOf(*function) != nullptr) continue;
    largestFrame = std::max(largestFrame, frameSize(*function));
    function->addFnAttr(Attribute::NoInline);  // or its frame would not be the size that was counted
    if (!function->hasLocalLinkage()) open.insert(function);
  }
  std::vector<Constant*> kernels;
  for (KernelInfo& kernel : unit.kernels) {
    SetVector<Function*> root;
    root.insert(kernel.function);
    const Summary summary = summarise(unit, root, sharedOf);
    std::uint64_t sharedSize = 0;
    for (const Constant* descriptor : summary.shared) {
      const auto* known = cast<GlobalVariable>(descriptor);
      if (known->hasInitializer())
        sharedSize += cast<ConstantInt>(known->getInitializer()->getOperand(1))->getZExtValue();
    }
    const std::uint64_t most = unit.settings.isLoaded ? kMostLoadedSharedBytes : kMostStaticSharedBytes;
    if (sharedSize > most) exceeds(unit, kernel, "static shared memory", sharedSize, most);
    std::vector<Constant*> parameters;
    std::vector<std::uint64_t> offsets;
    Constant* outline = unit.facts[kernel.function].outline;
    const bool isDeferred = isWorthDeferring(unit, *kernel.function);
    Function* entry = makeEntry(unit, kernel, parameters, offsets);
    auto clusters = std::bit_cast<std::array<std::uint32_t, 5>>(kernel.clusters);
    std::vector<Constant*> fields{tables.text(kernel.symbol),
                                  tables.text(plainName(kernel.symbol)),
                                  isDeferred ? tables.null() : entry,
                                  tables.record(parameters),
                                  tables.list(summary.shared),
                                  tables.number(64, frameSize(*kernel.function)),
                                  tables.number(64, summary.localSize),
                                  tables.number(32, parameters.size() / 3),
                                  tables.number(32, summary.features | (unit.settings.isTriton ? kOfTriton : 0U)),
                                  tables.number(32, kernel.maxThreads),
                                  tables.number(32, unit.settings.architecture),
                                  ConstantDataArray::get(unit.module.getContext(), clusters),
                                  excerpt(unit, kernel, offsets),
                                  layouts.ofParameters(kernel.symbol, offsets),
                                  tables.frame(startOf(*kernel.function)),
                                  ConstantDataArray::get(unit.module.getContext(), kernel.requiredBlock),
                                  tables.number(32, unit.settings.oldestArchitecture),
                                  tables.number(32, unit.settings.smallestArchitecture)};
    fields.push_back(isDeferred ? defer(unit, *kernel.function, *entry) : tables.null());
    fields.push_back(outline);
    kernels.push_back(ConstantStruct::getAnon(fields));
    if (kernel.twin == nullptr) continue;
    erase(unit.functions, kernel.twin);
    unit.facts.erase(kernel.twin);
    std::exchange(kernel.twin, nullptr)->eraseFromParent();
  }

  const Summary reachable = summarise(unit, open, sharedOf);
  GlobalVariable* table = tables.record(
      {tables.number(32, kAbiVersion), tables.number(32, reachable.features), tables.number(32, kernels.size()),
       tables.number(32, tables.numberedSites().size()), tables.number(64, largestFrame), tables.record(kernels),
       tables.list(tables.numberedSites()), tables.list(variables), tables.list(reachable.shared),
       tables.list({unit.addressTaken.begin(), unit.addressTaken.end()}), describePaddings(unit),
       tables.list(unit.outlines), tables.number(32, unit.settings.debug ? 1 : 0)},
      false);
  table->setName(unit.settings.isLoaded ? kLoadedModule : moduleSymbol());
  table->setLinkage(GlobalValue::ExternalLinkage);
  if (!unit.settings.isLoaded) table->setVisibility(GlobalValue::HiddenVisibility);

  // The host has functions of the same names.
  for (Function& function : unit.module) {
    if (!isBuiltIn(function.getName())) function.setName("__heddle_device." + function.getName());
    if (!function.hasLocalLinkage()) function.setDSOLocal(false);
  }
  if (unit.settings.isLoaded) return;
  Function* constructor = Function::Create(FunctionType::get(llvm::Type::getVoidTy(unit.module.getContext()), false),
                                           GlobalValue::InternalLinkage, "__heddle_constructor", unit.module);
  Builder builder(BasicBlock::Create(unit.module.getContext(), "", constructor));
  call(builder, Hook::sim_register_module_, table);
  builder.CreateRetVoid();
  appendToGlobalCtors(unit.module, constructor, 101);
}

}  // namespace heddle::lower
