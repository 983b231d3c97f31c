#include "image/body.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "image/symbols.h"
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

// Whether PTX has it, though heddle's tables may not.
bool isOpcode(StringRef opcode) {
  constexpr StringLiteral kOthers =
      " applypriority brkpt clusterlaunchcontrol discard istypep multimem pmevent prefetchu suld suq sured sust tld4 "
      "txq ";
  const auto has = [&](const Table* table) { return table->contains(opcode.str()); };
  return opcode.starts_with('v') || kOthers.contains((" " + opcode + " ").str()) || any_of(allTables(), has);
}

class BodyWriter {
 public:
  BodyWriter(Function& function, const Routine& routine, const Symbols& symbols, Lines& lines, const Target& target)
      : function_(function), routine_(routine), symbols_(symbols), lines_(lines), target_(target) {}

  void write(const std::vector<Item>& items) {
    lines_.enter(function_, routine_);
    BasicBlock* entry = newBlock();
    b_.SetInsertPoint(entry);
    b_.SetCurrentDebugLocation(lines_.at(routine_.line));
    b_.SetInsertPoint(b_.CreateBr(newBlock())->getSuccessor(0));
    takeParameters();
    findLabels(items);
    for (const Item& item : items) {
      if (const auto* place = std::get_if<Place>(&item.what)) lines_.moveTo(*place);
      b_.SetCurrentDebugLocation(lines_.at(item.line));
      try {
        if (const auto* declared = std::get_if<Declaration>(&item.what)) add(*declared);
        if (const auto* statement = std::get_if<Statement>(&item.what)) translate(*statement, item.isCompiled);
      } catch (const Invalid& problem) {
        throw Invalid("line " + std::to_string(item.line) + ": " + problem.what());
      }
    }
    leave();
    for (BasicBlock& block : function_) {
      if (block.getTerminator() == nullptr) Builder(&block).CreateUnreachable();
    }
    removeUnreachableBlocks(function_);
    markRegistersUnset();
    DominatorTree dominators(function_);
    PromoteMemToReg(to_vector(make_filter_range(names_.registers(), isAllocaPromotable)), dominators);
  }

 private:
  // Only those need it that some block reads before it writes them.
  void markRegistersUnset() {
    Builder builder(function_.getEntryBlock().getTerminator());
    for (AllocaInst* own : names_.registers()) {
      const auto readsFirst = [&](const User* user) {
        return isa<LoadInst>(user) && none_of(own->users(), [&](const User* other) {
                 const auto* store = dyn_cast<StoreInst>(other);
                 return store != nullptr && (store->getParent()->isEntryBlock() ||
                                             (store->getParent() == cast<LoadInst>(user)->getParent() &&
                                              store->comesBefore(cast<LoadInst>(user))));
               });
      };
      const auto load = find_if(own->users(), readsFirst);
      if (load == own->user_end() || !own->getAllocatedType()->isIntegerTy()) continue;
      builder.SetCurrentDebugLocation(cast<LoadInst>(*load)->getDebugLoc());
      CallInst* byte =
          lower::call(builder, lower::Hook::unset_,
                      builder.getInt32(masked_.contains(own) ? lower::kMaskedElement : lower::kPtxRegister));
      byte->setDoesNotAccessMemory();
      byte->addFnAttr(Attribute::WillReturn);
      builder.CreateStore(builder.CreateSExtOrTrunc(byte, own->getAllocatedType()), own);
    }
  }

  struct Label {
    BasicBlock* block;
    const Item* next;  // which may be a prototype or a list of targets
  };
  // Labels are found before the statements are translated, because a branch may lead forward.
  struct Scope {
    std::size_t outer;
    StringMap<Label> labels;
  };

  BasicBlock* newBlock() { return BasicBlock::Create(function_.getContext(), "", &function_); }

  void findLabels(const std::vector<Item>& items) {
    std::size_t current = 0;
    for (const Item& item : items) {
      const auto* statement = std::get_if<Statement>(&item.what);
      StringRef name = statement != nullptr ? StringRef(statement->name) : "";
      if (name == "{") scopes_.push_back({std::exchange(current, scopes_.size())});
      if (name == "}") current = scopes_[current].outer;
      if (name.consume_back(":") &&
          !scopes_[current]
               .labels.try_emplace(name, Label{newBlock(), &item != &items.back() ? &item + 1 : &item})
               .second)
        throw Invalid("line " + std::to_string(item.line) + ": the label " + name.str() + " is defined twice");
    }
  }

  const Label& label(StringRef name) const {
    for (std::size_t scope = scope_;; scope = scopes_[scope].outer) {
      if (const auto own = scopes_[scope].labels.find(name); own != scopes_[scope].labels.end()) return own->second;
      if (scope == 0) throw Invalid("there is no label " + name.str());
    }
  }

  // Returns where it is kept, which is null for a range of registers.
  Value* add(const Declaration& declared) {
    llvm::Type* type = typeOf(b_.getContext(), declared);
    const RegisterType declaredAs = RegisterType::named(declared.type);
    if (declared.range != 0) return names_.addRange(declared.name, declared.range, declaredAs), nullptr;
    if (declared.space == StateSpace::Register) {
      Value* own = names_.addRegister(declared.name, declaredAs);
      if (declared.name.starts_with(kNameOfMasked)) masked_.insert(own);
      return own;
    }
    Value* place = nullptr;
    if (declared.space <= StateSpace::Local) {
      // Only a variable with a name starts unset, and no parameter does.
      const StringRef name = declared.space == StateSpace::Local ? StringRef(declared.name) : "";
      AllocaInst* own = Builder(&function_.getEntryBlock().front()).CreateAlloca(type, nullptr, name);
      own->setAlignment(Align(declared.alignment));
      place = own;
    } else {
      GlobalVariable& own = declare(*function_.getParent(), declared);
      initialise(own, declared, symbols_);
      place = &own;
    }
    names_.addSymbol(declared.name, place);
    return place;
  }

  // The other side of a call may have been compiled by clang, with types of its own for the same bits.
  Value* loadAs(llvm::Type* type, Value* place) {
    llvm::Type* own = cast<AllocaInst>(place)->getAllocatedType();
    if (!own->isIntegerTy() || type->isAggregateType()) return b_.CreateAlignedLoad(type, place, Align(1));
    llvm::Type* bits = b_.getIntNTy(function_.getDataLayout().getTypeSizeInBits(type));
    return b_.CreateBitOrPointerCast(b_.CreateZExtOrTrunc(b_.CreateLoad(own, place), bits), type);
  }
  void storeAs(Value* value, Value* place) {
    llvm::Type* own = cast<AllocaInst>(place)->getAllocatedType();
    if (own->isIntegerTy() && !value->getType()->isAggregateType())
      value = b_.CreateZExtOrTrunc(lower::bitsOf(b_, value), own);
    b_.CreateAlignedStore(value, place, Align(1));
  }

  void takeParameters() {
    for (const auto [declared, argument] : zip(routine_.parameters, function_.args())) {
      argument.hasByValAttr() ? names_.addSymbol(declared.name, &argument) : storeAs(&argument, add(declared));
    }
    for (const Declaration& declared : routine_.results) results_.push_back(add(declared));
  }

  void leave() {
    llvm::Type* type = function_.getReturnType();
    Value* result = results_.size() == 1 ? loadAs(type, results_[0])
                    : results_.empty()   ? nullptr
                                         : Constant::getNullValue(type);
    for (unsigned i = 0; results_.size() > 1 && i < results_.size(); ++i)
      result = b_.CreateInsertValue(result, loadAs(type->getStructElementType(i), results_[i]), i);
    result != nullptr ? b_.CreateRet(result) : b_.CreateRetVoid();
    b_.SetInsertPoint(newBlock());
  }

  Value* placeOf(const Operand& operand) {
    AllocaInst* own = names_.registerOf(operand.word);
    Value* place = own != nullptr ? own : names_.symbolOf(operand.word);
    return isa_and_nonnull<AllocaInst, Argument>(place) ? place : nullptr;
  }

  Value* argumentFor(Instruction& i, const Operand& operand, llvm::Type* type) {
    Value* place = placeOf(operand);
    const auto* own = dyn_cast_or_null<AllocaInst>(place);
    if (type->isPointerTy() && place != nullptr && (own == nullptr || own->getAllocatedType()->isAggregateType()))
      return place;
    if (own != nullptr) return loadAs(type, place);
    return b_.CreateBitOrPointerCast(i.read(operand, function_.getDataLayout().getTypeSizeInBits(type)), type);
  }

  void translateCall(Instruction& i) {
    const unsigned target = i[0].kind == Operand::Kind::Arguments ? 1 : 0;
    const bool hasArguments = i.count() > target + 1 && i[target + 1].kind == Operand::Kind::Arguments;
    const std::vector<Operand> given = hasArguments ? i[target + 1].parts : std::vector<Operand>();
    const std::vector<Operand> results = target != 0 ? i[0].parts : std::vector<Operand>();
    auto* callee = dyn_cast_or_null<Function>(names_.symbolOf(i[target].word));
    if (callee != nullptr && callee->isDeclaration() &&
        (callee->getName().starts_with("cuda") || callee->getName().starts_with("__cuda")))
      throw Unsupported("a call of " + callee->getName().str() + "() from PTX");
    const auto* prototype =
        callee == nullptr ? std::get_if<Prototype>(&label(i[i.count() - 1].word).next->what) : nullptr;
    if (callee == nullptr && prototype == nullptr) i.refuse();
    FunctionType* type = callee != nullptr ? callee->getFunctionType() : typeOf(b_.getContext(), *prototype);
    if (type->getNumParams() != given.size() || (!results.empty() && type->getReturnType()->isVoidTy()) ||
        (results.size() > 1 &&
         (!type->getReturnType()->isStructTy() || type->getReturnType()->getStructNumElements() != results.size())))
      throw Invalid("the call does not fit the function's declaration");
    std::vector<Value*> arguments;
    for (const auto [operand, wanted] : zip(given, type->params()))
      arguments.push_back(argumentFor(i, operand, wanted));
    CallInst* site =
        b_.CreateCall(type, callee != nullptr ? callee : b_.CreateIntToPtr(i.in(target, 64), b_.getPtrTy()), arguments);
    for (const auto [index, operand] : enumerate(results)) {
      if (!isa_and_nonnull<AllocaInst>(placeOf(operand))) throw Invalid("'" + operand.word + "' cannot take a result");
      storeAs(results.size() > 1 ? b_.CreateExtractValue(site, index) : site, placeOf(operand));
    }
  }

  void branchByIndex(Instruction& i) {
    const auto* targets = std::get_if<BranchTargets>(&label(i[1].word).next->what);
    if (targets == nullptr) throw Invalid("the branch has no list of targets");
    i.require(b_.CreateICmpULT(i.in(0, 32), b_.getInt32(targets->labels.size())), Rule::BranchIndex, i.in(0, 32));
    SwitchInst* choice = b_.CreateSwitch(i.in(0, 32), label(targets->labels.back()).block);
    for (const auto [index, name] : enumerate(targets->labels)) choice->addCase(b_.getInt32(index), label(name).block);
    b_.SetInsertPoint(newBlock());
  }

  void execute(Instruction& i) {
    if (i.opcode == "ret") return leave();
    if (i.opcode == "call") return translateCall(i);
    if (i.opcode == "brx") return branchByIndex(i);
    if (i.opcode == "bra") {
      b_.CreateBr(label(i[0].word).block);
      return b_.SetInsertPoint(newBlock());
    }
    // This is what a compiler makes of __syncthreads(). By hand, warps may meet at different ones.
    if (i.isCompiled && i.name() == "bar.sync" && i.count() == 1 && i[0].word == "0")
      return void(call(b_, Hook::barrier_));
    if (!isOpcode(i.opcode)) throw Invalid("PTX has no instruction " + i.opcode);
    dispatch(i);
  }

  void translate(const Statement& statement, bool isCompiled) {
    if (statement.name == "{") return names_.open(), void(scope_ = ++opened_);
    if (statement.name == "}") return names_.close(), void(scope_ = scopes_[scope_].outer);
    if (StringRef name = statement.name; name.consume_back(":"))
      return b_.SetInsertPoint(b_.CreateBr(label(name).block)->getSuccessor(0));
    if (const std::string why = whyIllegal(statement, target_, names_.types()); !why.empty()) throw Invalid(why);
    Instruction instruction(b_, statement, names_);
    instruction.isCompiled = isCompiled;
    BasicBlock* next = statement.guard.empty() ? nullptr : newBlock();
    if (next != nullptr)
      b_.SetInsertPoint(
          b_.CreateCondBr(instruction.read(statement.guard.front(), 1), newBlock(), next)->getSuccessor(0));
    try {
      execute(instruction);
    } catch (const Invalid&) {
      throw;
    } catch (const Unsupported& feature) {
      lower::insertRefusal(b_, feature.what());
    }
    if (next != nullptr) b_.SetInsertPoint(b_.CreateBr(next)->getSuccessor(0));
  }

  Function& function_;
  const Routine& routine_;
  const Symbols& symbols_;
  Lines& lines_;
  const Target target_;
  Builder b_{function_.getContext()};
  Names names_{function_, &symbols_};
  std::vector<Value*> results_;
  SmallPtrSet<const Value*, 8> masked_;
  std::vector<Scope> scopes_{1};  // in the order in which they open
  std::size_t scope_ = 0;
  std::size_t opened_ = 0;
};

}  // namespace

void translateBody(Function& function, const Routine& routine, const Symbols& symbols, Lines& lines,
                   const Target& target) {
  if (routine.body) BodyWriter(function, routine, symbols, lines, target).write(*routine.body);
}

}  // namespace heddle::ptx
