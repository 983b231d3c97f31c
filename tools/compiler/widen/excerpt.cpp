#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "widen/passes.h"
#include "widen/widen.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr unsigned kLargestExcerpt = 60000;  // instructions

// What is surely reached, if it is there at all. Rarer things are left until they are.
bool hasWideForm(Function& function, std::uint32_t features) {
  constexpr std::array kScalarOnly{Hook::sim_push_local_,  Hook::sim_alloca_,       Hook::sim_texture_,
                                   Hook::sim_surface_,     Hook::sim_async_attach_, Hook::sim_library_copy_,
                                   Hook::sim_mailbox_put_, Hook::sim_grid_barrier_};
  return (features & (kCalls | kUsesClusters | kUsesAsyncProxy | kUsesWarpgroups)) == 0 &&
         function.getInstructionCount() <= kLargestExcerpt &&
         none_of(instructionsOf<CallInst>(function),
                 [&](CallInst* site) { return is_contained(kScalarOnly, hookOf(site)); });
}

// A short loop may be unrolled, and then costs as much to compile as to run.
std::uint32_t passesOf(Function& function) {
  constexpr double kUnknownTrips = 16;
  constexpr unsigned kShort = 32;
  Nesting loops(function);
  double run = 0;
  double compiled = 0;
  for (const BasicBlock& block : function) {
    auto runs = static_cast<double>(block.size());
    double copies = runs;
    for (const Loop* loop = loops.info.getLoopFor(&block); loop != nullptr; loop = loop->getParentLoop()) {
      const unsigned trips = loops.evolution.getSmallConstantTripCount(loop);
      runs *= trips != 0 ? trips : kUnknownTrips;
      if (trips != 0 && trips <= kShort) copies *= trips;
    }
    run += runs;
    compiled += copies;
  }
  return static_cast<std::uint32_t>(std::clamp(run / compiled, 1.0, 4096.0));
}

// Stands in for the globals that the kernel names.
class Imports : public ValueMaterializer {
 public:
  explicit Imports(llvm::Module& module) : module_(module) {}
  virtual ~Imports() = default;

  Value* materialize(Value* value) override {
    if (const auto* function = dyn_cast<Function>(value))
      return module_.getOrInsertFunction(function->getName(), function->getFunctionType(), function->getAttributes())
          .getCallee();
    auto* global = dyn_cast<GlobalVariable>(value);
    if (global == nullptr) return nullptr;
    const StringRef prefix = global->getName().starts_with("__heddle_variable.") ? kVariablePrefix : kSitePrefix;
    list.push_back(global);
    return module_.getOrInsertGlobal((prefix + Twine(list.size() - 1)).str(), global->getValueType());
  }

  std::vector<Constant*> list;

 private:
  llvm::Module& module_;
};

// Puts an AccessShape in place of each access's route.
class Shapes {
 public:
  void describe(CallInst& access) {
    enum Field : std::uint8_t { kFrame = 1, kVariable = 3, kSize = 5, kAlignment, kAction, kFlags };
    constexpr std::array kAccesses{Hook::fast_read_, Hook::fast_write_, Hook::fast_atomic_};
    if (!is_contained(kAccesses, hookOf(&access))) return;
    const Constant* site = cast<GlobalVariable>(access.getArgOperand(0))->getInitializer();
    const auto field = [&](unsigned index) {
      return static_cast<std::uint8_t>(cast<ConstantInt>(site->getAggregateElement(index))->getZExtValue());
    };
    const auto isAsBefore = [&](unsigned index) {
      return site->getAggregateElement(index) == last_->getAggregateElement(index);
    };
    if (last_ == nullptr || !all_of(std::array{kFrame, kVariable, kAction, kFlags}, isAsBefore)) ++kin_;
    last_ = site;
    Builder builder(access.getContext());
    const AccessShape shape{field(kSize), field(kAlignment), kin_};
    access.setArgOperand(
        2, ConstantExpr::getIntToPtr(builder.getInt64(std::bit_cast<std::uint32_t>(shape)), builder.getPtrTy()));
  }

 private:
  const Constant* last_ = nullptr;
  std::uint8_t kin_ = 0;
};

void copyKernel(const KernelInfo& kernel, ArrayRef<std::uint64_t> offsets, llvm::Module& module, Imports& imports) {
  Builder builder(module.getContext());
  Function* copy =
      Function::Create(FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getPtrTy()}, false),
                       GlobalValue::ExternalLinkage, "kernel", module);
  copy->addFnAttr(Attribute::NullPointerIsValid);
  copy->addParamAttr(1, Attribute::NoAlias);
  BasicBlock* start = BasicBlock::Create(module.getContext(), "", copy);
  builder.SetInsertPoint(start);
  ValueToValueMapTy copies;
  for (const Argument& argument : kernel.function->args()) {
    Value* address = fieldOf(builder, copy->getArg(1), offsets[argument.getArgNo()]);
    copies[&argument] = kernel.byValue[argument.getArgNo()] != nullptr
                            ? address
                            : builder.CreateAlignedLoad(argument.getType(), address, Align(1));
  }
  std::vector<Instruction*> made;
  Shapes shapes;
  for (const BasicBlock& block : *kernel.function) {
    BasicBlock* own = block.isEntryBlock() ? start : BasicBlock::Create(module.getContext(), "", copy);
    copies[&block] = own;
    for (const Instruction& original : block) {
      if (hookOf(&original) == Hook::fast_count_) continue;
      Instruction* instruction = made.emplace_back(original.clone());
      instruction->setDebugLoc({});
      instruction->dropUnknownNonDebugMetadata();
      instruction->insertInto(own, own->end());
      if (auto* site = dyn_cast<CallInst>(instruction)) shapes.describe(*site);
      copies[&original] = instruction;
    }
  }
  ValueMapper mapper(copies, RF_None, nullptr, &imports);
  for (Instruction* instruction : made) mapper.remapInstruction(*instruction);
}

}  // namespace

Constant* excerpt(Unit& unit, const KernelInfo& kernel, ArrayRef<std::uint64_t> offsets) {
  Tables& tables = unit.tables;
  if (unit.failed || unit.settings.debug || !hasWideForm(*kernel.function, unit.facts[kernel.function].features))
    return tables.null();
  llvm::Module module("", unit.module.getContext());
  module.setTargetTriple(unit.module.getTargetTriple());
  module.setDataLayout(unit.module.getDataLayout());
  Imports imports(module);
  copyKernel(kernel, offsets, module, imports);
  if (imports.list.size() > UINT16_MAX) return tables.null();
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  return tables.record({tables.text(bitcode), tables.record(imports.list), tables.number(64, xxh3_64bits(bitcode)),
                        tables.number(32, bitcode.size()), tables.number(32, imports.list.size()),
                        tables.number(32, passesOf(*kernel.function))});
}

}  // namespace heddle::lower
