// For -G. SROA has put the variables in registers, where an unoptimised build soon loses them, so each gets a copy on
// the stack for the debugger to read.
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "lower/lowering.h"

using namespace llvm;

namespace heddle::lower {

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
          debug.insertDeclare(copy, record->getVariable(), record->getExpression(), record->getDebugLoc(), start);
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
