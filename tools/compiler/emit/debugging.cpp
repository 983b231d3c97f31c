// For -G: makes the program's variables visible to a debugger.
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "emit/emit.h"

using namespace llvm;

namespace heddle::lower {

namespace {

// Declares variables at the start of a function, in the scope of each of the user's functions that it is made of.
class Declarer {
 public:
  explicit Declarer(Function& function)
      : debug(*function.getParent()),
        builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()),
        function_(function) {
    for (const Instruction* instruction : instructionsOf(function)) {
      for (const DILocation* at = instruction->getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
        if (!inLibrary(at))
          scopes_.insert(DILocation::get(at->getContext(), 0, 0, at->getScope()->getSubprogram(), at->getInlinedAt()));
      }
    }
  }

  void declare(StringRef name, DIType* type, Value* value, ArrayRef<std::uint64_t> operations) {
    std::map<DILocalScope*, DILocalVariable*> variables;
    for (DILocation* at : scopes_) {
      DILocalVariable*& variable = variables[at->getScope()];
      if (variable == nullptr) variable = debug.createAutoVariable(at->getScope(), name, at->getFile(), 0, type);
      AllocaInst* copy = Builder(&function_.getEntryBlock().front()).CreateAlloca(value->getType());
      debug.insertDeclare(copy, variable, debug.createExpression(operations), at,
                          debugPosition(builder.CreateStore(value, copy)));
    }
  }

  DIBuilder debug;
  Builder builder;

 private:
  Function& function_;
  SetVector<DILocation*> scopes_;
};

void showIndices(Declarer& declarer) {
  DIBuilder& debug = declarer.debug;
  DIType* word = debug.createBasicType("unsigned int", 32, dwarf::DW_ATE_unsigned);
  SmallVector<Metadata*> fields;
  for (const char* axis : {"x", "y", "z"})
    fields.push_back(
        debug.createMemberType(nullptr, axis, nullptr, 0, 32, 32, 32 * fields.size(), DINode::FlagZero, word));
  DIType* type = debug.createStructType(nullptr, "uint3", nullptr, 0, 96, 32, DINode::FlagZero, nullptr,
                                        debug.getOrCreateArray(fields));
  std::uint8_t next = 0;  // in the order of __heddle::Register
  for (const char* name : {"threadIdx", "blockIdx", "blockDim", "gridDim"}) {
    Builder& builder = declarer.builder;
    Value* triple = Constant::getNullValue(ArrayType::get(builder.getInt32Ty(), 3));
    for (unsigned axis = 0; axis < 3; ++axis)
      triple = builder.CreateInsertValue(triple, call(builder, Hook::register_, builder.getInt8(next++)), axis);
    declarer.declare(name, type, triple, {});
  }
}

}  // namespace

// Shared and device variables have no fixed address, so each function that uses one gets a reference to it.
void showDeviceVariables(Unit& unit) {
  for (Function* function : unit.functions) {
    Declarer declarer(*function);
    showIndices(declarer);
    for (GlobalVariable* variable : unit.variables) {
      SmallVector<DIGlobalVariableExpression*> descriptions;
      variable->getDebugInfo(descriptions);
      const auto isHere = [&](const User* user) {
        return isa<Instruction>(user) && cast<Instruction>(user)->getFunction() == function;
      };
      if (descriptions.empty() || none_of(variable->users(), isHere)) continue;
      const DIGlobalVariable* source = descriptions.front()->getVariable();
      if (!source->getName().empty())
        declarer.declare(source->getName(), source->getType(), variable, dwarf::DW_OP_deref);
    }
  }
  for (DICompileUnit* file : unit.module.debug_compile_units()) file->replaceGlobalVariables(nullptr);
}

// SROA has put the local variables in registers, where an unoptimised build soon loses them, so each gets a copy on the
// stack.
void keepVariablesVisible(Function& function) {
  DIBuilder debug(*function.getParent());
  std::map<std::tuple<const DILocalVariable*, const DILocation*, const DIExpression*>, AllocaInst*> copies;
  Instruction* start = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (Instruction* instruction : instructionsOf(function)) {
    std::vector<DbgVariableRecord*> records;
    for (DbgVariableRecord& record : filterDbgVars(instruction->getDbgRecordRange())) records.push_back(&record);
    for (DbgVariableRecord* record : records) {
      if (!record->isDbgValue()) continue;
      if (!record->isKillLocation() && !record->hasArgList() && !record->getExpression()->isComplex()) {
        Value* value = record->getValue();
        AllocaInst*& copy =
            copies[{record->getVariable(), record->getDebugLoc()->getInlinedAt(), record->getExpression()}];
        if (copy == nullptr) {
          copy = Builder(&function.getEntryBlock().front()).CreateAlloca(value->getType());
          debug.insertDeclare(copy, record->getVariable(), record->getExpression(), record->getDebugLoc(),
                              debugPosition(start));
        }
        Instruction* before =
            isa<AllocaInst>(instruction) && instruction->getParent() == start->getParent() ? start : instruction;
        if (value->getType() == copy->getAllocatedType()) Builder(before).CreateStore(value, copy);
      }
      record->eraseFromParent();
    }
  }
}

}  // namespace heddle::lower
