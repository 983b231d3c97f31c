#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "ir/probed.h"
#include "widen/calls.h"
#include "widen/widen.h"

using namespace llvm;

namespace heddle::lower {
namespace {

using __heddle::Register;

constexpr unsigned kLargestExcerpt = 60000;  // instructions

struct Obstacle {
  Reason reason;
  Constant* site = nullptr;
};

// Sizes decide which launches run wide, and tokens depend on that. So probes, which wide code mostly drops, do not
// count.
std::uint64_t sizeOfCode(const BasicBlock& block) { return count_if(block, std::not_fn(isForProbe)); }

// The site that a hook takes first, or null.
GlobalVariable* siteOf(const CallInst& site) {
  return site.arg_empty() || hookOf(&site) == Hook::fast_count_ || isForProbe(site)
             ? nullptr
             : dyn_cast<GlobalVariable>(site.getArgOperand(0));
}

// The functions of this module that a call may reach.
SmallVector<Function*> calleesOf(const Unit& unit, const CallInst& site) {
  SmallVector<Function*> callees;
  for (Function* function :
       site.getCalledFunction() != nullptr ? std::vector{site.getCalledFunction()} : unit.addressTaken) {
    if (!function->isDeclaration() && function->getFunctionType() == site.getFunctionType() &&
        unit.kernelOf(*function) == nullptr && canBePassed(*function))
      callees.push_back(function);
  }
  return callees;
}

// A kernel, and all that it may call.
struct Survey {
  Survey(const Unit& unit, Function& kernel) {
    functions.insert(&kernel);
    std::uint64_t size = 0;
    for (unsigned i = 0; i < functions.size() && !obstacle; ++i) {
      for (const BasicBlock& block : *functions[i]) size += sizeOfCode(block);
      if (size > kLargestExcerpt) obstacle = {Reason::Size};
      for (const CallInst* site : instructionsOf<CallInst>(*functions[i])) look(unit, *site);
    }
  }

  void look(const Unit& unit, const CallInst& site) {
    const Hook hook = hookOf(&site);
    // It is surely reached, if it is there at all. Rarer things are left until they are.
    if (hook == Hook::sim_alloca_ && (!obstacle || obstacle->site == nullptr))
      obstacle = {Reason::Feature, siteOf(site)};
    if (callsProgram(site)) functions.set_union(calleesOf(unit, site));
    constexpr std::array kOnceScalar{Hook::sim_call_,         Hook::sim_push_local_,   Hook::sim_texture_,
                                     Hook::sim_grid_barrier_, Hook::sim_library_copy_, Hook::sim_async_attach_,
                                     Hook::sim_mailbox_put_,  Hook::sim_surface_};
    wasScalar |= is_contained(kOnceScalar, hook) || (featuresOfCall(site) & (kUsesClusters | kUsesAsyncProxy)) != 0;
    meetsGrid |= hook == Hook::sim_grid_barrier_;
    seesSchedule |= hook == Hook::sim_clock_ ||
                    (hook == Hook::sim_warp_ && constantOperand<WarpOp>(site, 1) == WarpOp::ActiveMask) ||
                    (hook == Hook::register_ && constantOperand<Register>(site, 0) == Register::Multiprocessor);
  }

  SetVector<Function*> functions;
  std::optional<Obstacle> obstacle;
  bool wasScalar = false;
  bool seesSchedule = false;
  bool meetsGrid = false;
};

// A short loop may be unrolled, and then costs as much to compile as to run.
std::uint32_t passesOf(Function& function) {
  constexpr double kUnknownTrips = 16;
  constexpr unsigned kShort = 32;
  Nesting loops(function);
  double run = 0;
  double compiled = 0;
  for (const BasicBlock& block : function) {
    auto runs = static_cast<double>(sizeOfCode(block));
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
  Imports(llvm::Module& module, Constant* none) : list{none}, module_(module) {}
  virtual ~Imports() = default;

  Value* materialize(Value* value) override {
    const auto* function = dyn_cast<Function>(value);
    if (function != nullptr && function->isDeclaration() && isBuiltIn(function->getName()))
      return module_.getOrInsertFunction(function->getName(), function->getFunctionType(), function->getAttributes())
          .getCallee();
    auto* global = dyn_cast<GlobalValue>(value);
    if (global == nullptr) return nullptr;
    const bool isVariable = function != nullptr || global->getName().starts_with("__heddle_variable.");
    const auto [entry, isNew] = numbers_.try_emplace(global, list.size());
    if (isNew) list.push_back(global);
    return module_.getOrInsertGlobal(((isVariable ? kVariablePrefix : kSitePrefix) + Twine(entry->second)).str(),
                                     function != nullptr ? global->getType() : global->getValueType());
  }

  SiteWord siteWordOf(GlobalVariable* site) { return materialize(site), SiteWord{numbers_[site]}; }

  std::vector<Constant*> list;

 private:
  llvm::Module& module_;
  DenseMap<const GlobalValue*, std::uint32_t> numbers_;
};

// Of a Site.
enum Field : std::uint8_t {
  kFrame = 1,
  kVariable = 3,
  kSize = 5,
  kAlignment,
  kAction,
  kFlags,
  kParameter = 16,
  kInParameter
};

const Constant* fieldOfSite(const CallInst& hook, Field field) {
  return siteOf(hook)->getInitializer()->getAggregateElement(field);
}

// Puts an AccessShape in place of each access's route.
class Shapes {
 public:
  void describe(CallInst& access) {
    constexpr std::array kAccesses{Hook::fast_read_, Hook::fast_write_, Hook::fast_atomic_};
    if (!is_contained(kAccesses, hookOf(&access))) return;
    const Constant* site = cast<GlobalVariable>(access.getArgOperand(0))->getInitializer();
    const auto field = [&](unsigned index) {
      return static_cast<std::uint8_t>(cast<ConstantInt>(site->getAggregateElement(index))->getZExtValue());
    };
    const auto isAsBefore = [&](unsigned index) {
      return site->getAggregateElement(index) == last_->getAggregateElement(index);
    };
    if (last_ == nullptr ||
        !all_of(std::array{kFrame, kVariable, kAction, kFlags, kParameter, kInParameter}, isAsBefore))
      ++kin_;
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

class Copier {
 public:
  Copier(const Unit& unit, const Survey& survey, llvm::Module& module, Imports& imports)
      : unit_(unit), survey_(survey), module_(module), imports_(imports), builder_(module.getContext()) {}

  void copyKernel(const KernelInfo& kernel, Function& body, ArrayRef<std::uint64_t> offsets) {
    Function* copy = begin("kernel");
    SmallVector<Value*> arguments;
    for (const Argument& argument : kernel.function->args()) {
      Value* address = fieldOf(builder_, copy->getArg(1), offsets[argument.getArgNo()]);
      arguments.push_back(kernel.byValue[argument.getArgNo()] != nullptr
                              ? address
                              : builder_.CreateAlignedLoad(argument.getType(), address, Align(1)));
    }
    copyBody(body, *copy, arguments);
  }

  void copyCallee(Function& callee) {
    Function* copy = begin("callee");
    copyBody(callee, *copy, receive(builder_, callee.getFunctionType()->params()));
    for (ReturnInst* end : instructionsOf<ReturnInst>(*copy)) {
      builder_.SetInsertPoint(end);
      if (end->getReturnValue() != nullptr) pass(builder_, end->getReturnValue(), {});
      builder_.CreateRetVoid();
      end->eraseFromParent();
    }
  }

 private:
  Function* begin(StringRef name) {
    Function* copy =
        Function::Create(FunctionType::get(builder_.getVoidTy(), {builder_.getPtrTy(), builder_.getPtrTy()}, false),
                         GlobalValue::ExternalLinkage, name, module_);
    copy->addFnAttr(Attribute::NullPointerIsValid);
    copy->addParamAttr(1, Attribute::NoAlias);
    builder_.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", copy));
    return copy;
  }

  void copyBody(Function& function, Function& copy, ArrayRef<Value*> arguments) {
    struct Call {
      const CallInst* original;
      CallInst* copy;
      GlobalVariable* site;
    };
    ValueToValueMapTy copies;
    for (auto [argument, value] : zip(function.args(), arguments)) copies[&argument] = value;
    std::vector<Instruction*> made;
    std::vector<Call> calls;
    GlobalVariable* announced = nullptr;
    for (const BasicBlock& block : function) {
      BasicBlock* own =
          block.isEntryBlock() ? &copy.getEntryBlock() : BasicBlock::Create(module_.getContext(), "", &copy);
      copies[&block] = own;
      for (const Instruction& original : block) {
        Instruction* instruction = made.emplace_back(original.clone());
        instruction->setDebugLoc({});
        instruction->dropUnknownNonDebugMetadata();
        instruction->insertInto(own, isa<AllocaInst>(original) && block.isEntryBlock() ? own->begin() : own->end());
        copies[&original] = instruction;
        auto* site = dyn_cast<CallInst>(instruction);
        if (site == nullptr) continue;
        shapes_.describe(*site);
        if (hookOf(site) == Hook::fast_derived_ && !fieldOfSite(*site, kParameter)->isNullValue())
          site->setArgOperand(0, Constant::getNullValue(builder_.getPtrTy()));
        if (hookOf(site) == Hook::sim_call_) announced = siteOf(*site);
        if (callsProgram(original)) calls.push_back({cast<CallInst>(&original), site, announced});
      }
    }
    ValueMapper mapper(copies, RF_None, nullptr, &imports_);
    for (Instruction* instruction : made) mapper.remapInstruction(*instruction);
    for (const auto& [original, own, site] : calls) {
      SmallVector<Callee> callees;
      for (Function* callee : calleesOf(unit_, *original)) {
        callees.push_back({static_cast<std::uint32_t>(find(survey_.functions, callee) - survey_.functions.begin()),
                           original->getCalledFunction() == nullptr ? imports_.materialize(callee) : nullptr});
      }
      lowerCall(*own, callees, imports_.siteWordOf(site));
    }
  }

  const Unit& unit_;
  const Survey& survey_;
  llvm::Module& module_;
  Imports& imports_;
  Builder builder_;
  Shapes shapes_;
};

}  // namespace

Constant* excerpt(Unit& unit, const KernelInfo& kernel, ArrayRef<std::uint64_t> offsets) {
  Tables& tables = unit.tables;
  if (unit.failed || unit.settings.debug) return tables.null();
  Function& body = kernel.twin != nullptr ? *kernel.twin : *kernel.function;
  Survey survey(unit, body);
  survey.wasScalar |= kernel.twin != nullptr;
  llvm::Module module("", unit.module.getContext());
  module.setTargetTriple(unit.module.getTargetTriple());
  module.setDataLayout(unit.module.getDataLayout());
  Imports imports(module, tables.null());
  std::string bitcode;
  if (!survey.obstacle) {
    Copier copier(unit, survey, module, imports);
    copier.copyKernel(kernel, body, offsets);
    for (Function* callee : drop_begin(survey.functions)) copier.copyCallee(*callee);
    raw_string_ostream stream(bitcode);
    WriteBitcodeToFile(module, stream);
  }
  if (imports.list.size() > UINT16_MAX) survey.obstacle = {Reason::Size};
  const Obstacle obstacle = survey.obstacle.value_or(Obstacle{});
  return tables.record({survey.obstacle ? tables.null() : tables.text(bitcode), tables.record(imports.list),
                        tables.number(64, xxh3_64bits(bitcode)), tables.number(32, bitcode.size()),
                        tables.number(32, imports.list.size()), tables.number(32, survey.obstacle ? 0 : passesOf(body)),
                        tables.number(8, static_cast<unsigned>(obstacle.reason)),
                        tables.number(8, survey.wasScalar ? 1 : 0), tables.number(8, survey.seesSchedule ? 1 : 0),
                        tables.number(8, survey.meetsGrid ? 1 : 0),
                        obstacle.site != nullptr ? obstacle.site : tables.null()});
}

}  // namespace heddle::lower
