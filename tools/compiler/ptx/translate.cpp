#include "ptx/translate.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

// Hopper's instructions have no intrinsics, so every project gives each a small function. What goes wrong is in its
// caller.
bool isWrapper(Function& function) {
  constexpr std::size_t kMostCalls = 6;
  std::set<unsigned> lines;
  bool wraps = false;
  for (const CallInst* site : lower::instructionsOf<CallInst>(function)) {
    if (!isa<IntrinsicInst>(site) && site->getDebugLoc()) lines.insert(site->getDebugLoc().getLine());
    if (!site->isInlineAsm()) continue;
    const StringRef text = cast<InlineAsm>(site->getCalledOperand())->getAsmString();
    wraps = wraps || any_of(std::array{"mbarrier", "async.bulk", "wgmma", "barrier.cluster"},
                            [&](const char* word) { return text.contains(word); });
  }
  return wraps && lines.size() <= kMostCalls;
}

// A compile error, unless its statement turns out to be dead code.
struct Illegal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// By an operand's constraint. One that must be a constant has none.
RegisterType typeOfOperand(const InlineAsm::ConstraintInfo& constraint) {
  static const StringMap<unsigned> bits{{"h", 16}, {"r", 32}, {"f", 32}, {"l", 64}, {"d", 64}, {"q", 128}};
  return {bits.lookup(constraint.Codes[0])};
}

// The statement's text, with the value of each constant in its place.
std::string withConstants(const CallInst& site) {
  const auto& assembly = *cast<InlineAsm>(site.getCalledOperand());
  std::vector<const ConstantInt*> constants;
  unsigned argument = 0;
  for (const InlineAsm::ConstraintInfo& constraint : assembly.ParseConstraints()) {
    const Value* input = constraint.hasArg() ? site.getArgOperand(argument++) : nullptr;
    constants.push_back(constraint.Codes[0] == "n" ? dyn_cast_or_null<ConstantInt>(input) : nullptr);
  }
  std::string text;
  for (StringRef rest = assembly.getAsmString(); !rest.empty();) {
    StringRef after = rest;
    if (unsigned number = 0; after.consume_front("$") && !after.consumeInteger(10, number) &&
                             number < constants.size() && constants[number] != nullptr) {
      text += toString(constants[number]->getValue(), 10, constants[number]->getBitWidth() > 1);
    } else {
      after = rest.drop_front(rest.starts_with("$$") ? 2 : 1);
      text += rest.drop_back(after.size());
    }
    rest = after;
  }
  return text;
}

class Translator {
 public:
  Translator(Function& function, const Target& target)
      : function_(function), target_(target), builder_(function.getContext()) {}

  void translate(CallInst& site) {
    const auto& assembly = *cast<InlineAsm>(site.getCalledOperand());
    BasicBlock* before = site.getParent();
    BasicBlock* after = before->splitBasicBlock(&site);
    builder_.SetInsertPoint(before->getTerminator());
    builder_.SetCurrentDebugLocation(site.getDebugLoc());
    const std::vector<AllocaInst*> outputs = bindOperands(site, assembly);
    BasicBlock* first = newBlock();
    builder_.SetInsertPoint(first);
    try {
      for (const Statement& statement : Parser(withConstants(site)).parse()) translate(statement);
      for (const auto& [label, block] : labels_) {
        if (block->empty() && block != builder_.GetInsertBlock())
          throw Unsupported("a PTX branch to " + label + ", which is outside its statement");
      }
    } catch (const Illegal& problem) {
      builder_.SetInsertPoint(first = newBlock());
      lower::insertRefusal(builder_, problem.what())->addFnAttr(Attribute::get(builder_.getContext(), lower::kIllegal));
    } catch (const Unsupported& feature) {
      builder_.SetInsertPoint(first = newBlock());
      lower::insertRefusal(builder_, feature.what());
    }
    labels_.clear();
    keepOverwrittenConstants();
    builder_.CreateBr(after);
    before->getTerminator()->setSuccessor(0, first);
    builder_.SetInsertPoint(&site);
    Value* result = outputs.size() > 1 ? Constant::getNullValue(site.getType()) : nullptr;
    for (unsigned i = 0; i < outputs.size(); ++i) {
      Value* output = builder_.CreateLoad(outputs[i]->getAllocatedType(), outputs[i]);
      result = outputs.size() > 1 ? builder_.CreateInsertValue(result, output, i) : output;
    }
    if (result != nullptr) site.replaceAllUsesWith(result);
    site.eraseFromParent();
  }

 private:
  BasicBlock* newBlock() { return BasicBlock::Create(function_.getContext(), "", &function_); }
  BasicBlock* label(const std::string& name) {
    return labels_.contains(name) ? labels_[name] : labels_[name] = newBlock();
  }

  std::vector<AllocaInst*> bindOperands(CallInst& site, const InlineAsm& assembly) {
    std::vector<AllocaInst*> outputs;
    unsigned number = 0;
    for (const InlineAsm::ConstraintInfo& constraint : assembly.ParseConstraints()) {
      const std::string name = "$" + std::to_string(number);
      if (constraint.Type == InlineAsm::isOutput && !constraint.isIndirect) {
        outputs.push_back(names_.addRegister(
            name, typeOfOperand(constraint),
            site.getType()->isStructTy() ? site.getType()->getStructElementType(outputs.size()) : site.getType()));
      } else if (constraint.hasArg()) {
        Value* input = site.getArgOperand(number - outputs.size());
        const bool isTied = isDigit(constraint.Codes[0][0]);
        AllocaInst* own = isTied ? outputs[std::stoul(constraint.Codes[0])]
                                 : names_.addRegister(name, typeOfOperand(constraint), input->getType());
        if (!isTied && isa<ConstantInt>(input) && constraint.Codes[0] != "n") {
          constants_.emplace_back(input, own);
          if (overwritten_.contains(input)) input = builder_.CreateLoad(input->getType(), overwritten_[input]);
        }
        builder_.CreateStore(input, own);
      }
      ++number;
    }
    return outputs;
  }

  // Under nvcc, a constant has one register for all of a function's statements. CUTLASS writes to it in one, and reads
  // it in the next.
  void keepOverwrittenConstants() {
    for (const auto& [constant, own] : std::exchange(constants_, {})) {
      if (count_if(own->users(), IsaPred<StoreInst>) < 2) continue;
      AllocaInst*& kept = overwritten_[constant];
      if (kept == nullptr) {
        Builder entry(&function_.getEntryBlock().front());
        entry.CreateStore(constant, kept = entry.CreateAlloca(constant->getType()));
      }
      builder_.CreateStore(builder_.CreateLoad(constant->getType(), own), kept);
    }
  }

  void declareAll(const Statement& statement) {
    const RegisterType type = RegisterType::named(StringRef(statement.name).rsplit('.').second);
    if (type.bits == 0 || StringRef(statement.name).contains(".v"))
      throw Unsupported("the PTX declaration " + statement.name);
    for (const Operand& operand : statement.operands) {
      const auto [stem, range] = StringRef(operand.word).split('<');
      unsigned count = 0;
      if (range.drop_back(range.empty() ? 0 : 1).getAsInteger(10, count)) names_.addRegister(operand.word, type);
      if (count != 0) names_.addRange(stem, count, type);
    }
  }

  void translate(const Statement& statement) {
    if (statement.name == "{") return names_.open();
    if (statement.name == "}") return names_.close();
    if (statement.name.starts_with(".reg")) return declareAll(statement);
    if (statement.name.ends_with(':')) {
      BasicBlock* target = label(statement.name.substr(0, statement.name.size() - 1));
      if (!target->empty() || target == builder_.GetInsertBlock())
        throw Unsupported("a PTX label that is defined twice");
      builder_.CreateBr(target);
      return builder_.SetInsertPoint(target);
    }
    if (const std::string why = whyIllegal(statement, target_, names_.types()); !why.empty()) throw Illegal(why);
    Instruction instruction(builder_, statement, names_);
    BasicBlock* next = !statement.guard.empty() || instruction.opcode == "bra" ? newBlock() : nullptr;
    if (!statement.guard.empty()) {
      BasicBlock* guarded = newBlock();
      builder_.CreateCondBr(instruction.read(statement.guard.front(), 1), guarded, next);
      builder_.SetInsertPoint(guarded);
    }
    if (instruction.opcode != "bra") dispatch(instruction);
    if (next == nullptr) return;
    builder_.CreateBr(instruction.opcode == "bra" ? label(instruction[0].word) : next);
    builder_.SetInsertPoint(next);
  }

  Function& function_;
  const Target target_;
  Builder builder_;
  Names names_{function_};  // a declaration may outlive its statement
  std::map<std::string, BasicBlock*> labels_;
  std::vector<std::pair<Value*, AllocaInst*>> constants_;  // among the statement's inputs
  std::map<Value*, AllocaInst*> overwritten_;
};

}  // namespace
}  // namespace heddle::ptx

void heddle::lower::translatePtx(Unit& unit) {
  for (Function* function : to_vector(make_pointer_range(unit.module))) {
    ptx::Translator translator(*function, {unit.settings.architecture, unit.settings.isSpecific});
    if (unit.kernelOf(*function) == nullptr && ptx::isWrapper(*function)) unit.tables.addWrapper(*function);
    bool any = false;
    for (CallInst* site : instructionsOf<CallInst>(*function)) {
      if (!site->isInlineAsm()) continue;
      translator.translate(*site);
      any = true;
    }
    if (!any) continue;
    // A refused statement leaves blocks unfinished.
    for (BasicBlock& block : *function) {
      if (block.getTerminator() == nullptr) Builder(&block).CreateUnreachable();
    }
    removeUnreachableBlocks(*function);
  }
}
