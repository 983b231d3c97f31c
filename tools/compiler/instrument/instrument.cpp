#include "instrument/instrument.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IntrinsicInst.h>

#include "instrument/accesses.h"
#include "instrument/control.h"
#include "instrument/counters.h"
#include "instrument/locals.h"
#include "instrument/outline.h"
#include "instrument/probes.h"
#include "instrument/unset.h"
#include "ir/native.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// The hooks do what the original attributes rule out, and a wrong pointer is a finding, never undefined behaviour.
void dropPromises(Function& function) {
  AttributeMask promises = AttributeFuncs::getUBImplyingAttributes();
  promises.addAttribute(Attribute::NonNull).addAttribute(Attribute::Alignment).addAttribute(Attribute::ReadOnly);
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  function.addFnAttr(Attribute::NullPointerIsValid);
  function.setDoesNotThrow();
  for (Argument& argument : function.args()) argument.removeAttrs(promises);
}

// A GPU's float operations all give one NaN, which prints as "nan" where x86's prints as "-nan".
void canonicaliseNan(Instruction& user) {
  if (!isa<StoreInst, BitCastInst, FPExtInst>(user)) return;
  Value* value = user.getOperand(0);
  const StringRef callee = calleeName(value);
  if (!value->getType()->isFloatTy() ||
      !(isa<BinaryOperator>(value) || callee.starts_with("llvm.fma") || callee.starts_with("llvm.sqrt")))
    return;
  Builder builder(&user);
  user.setOperand(0, nanOr(builder, value, value));
}

void noteFacts(Body& body) {
  body.unit.facts[&body.function] = {body.loops.anyPolls() ? kPolls : 0U, localSizeOf(body.function), body.outline};
  for (Instruction* instruction : body.positions.order()) {
    if (const auto* site = dyn_cast<CallInst>(instruction)) body.features() |= featuresOfCall(*site);
    for (const Value* operand : instruction->operands()) {
      if (isa<GlobalVariable>(operand) && instruction->getDebugLoc())
        body.unit.firstUses.try_emplace(operand, instruction->getDebugLoc());
    }
  }
}

void instrument(Body& body) {
  noteFacts(body);
  OutlineParts outline = outlineOf(body);
  Counters counters(body);
  Probes probes(body);
  Derivation derivation(body);
  UnsetParameters parameters(body);
  UnsetFlow flow(body, parameters);
  Accesses accesses(body, derivation);
  Locals locals(body, derivation);
  instrumentLoops(body);
  flow.receiveArguments();
  std::vector<CallInst*> calls;
  for (Instruction* instruction : body.positions.order()) {
    parameters.checkBefore(*instruction);
    flow.checkOperands(*instruction);
    const Value* address = addressOperand(*instruction);
    const bool isPrivate = body.escapes.privateOf(address) != nullptr;
    if (auto* load = dyn_cast<LoadInst>(instruction)) {
      flow.setMark(load, isPrivate ? locals.lower(*load) : accesses.lower(*load));
    } else if (auto* store = dyn_cast<StoreInst>(instruction)) {
      const Mark value = flow.markAt(store->getOperandUse(0));
      canonicaliseNan(*store);
      isPrivate ? locals.lower(*store, value) : accesses.lower(*store, value);
    } else if (marksUnset(instruction)) {
      locals.markUnset(cast<MemSetInst>(*instruction), flow.markOf(instruction->getOperand(1)).origin);
      instruction->eraseFromParent();
    } else if (isa<UnreachableInst>(instruction)) {
      Builder builder(instruction);
      call(builder, Hook::sim_unreachable_, body.siteAt(*instruction));
    } else {
      if (auto* site = dyn_cast<CallInst>(instruction))
        callsProgram(*site) ? frameCall(body, *site) : calls.push_back(site);
      flow.follow(*instruction);
      if (hookOf(instruction) == Hook::sim_async_copy_) accesses.guardAsyncCopy(cast<CallInst>(*instruction));
      canonicaliseNan(*instruction);
    }
  }
  flow.completePhis();
  for (CallInst* site : calls) isAtomicCall(site) ? accesses.lowerAtomic(*site) : resolveCall(body, *site);
  locals.place();
  announceEntry(body);
  bypassStructs(body.function);
  outline.counters = counters.insert();
  outline.counterCount = counters.size();
  outline.counted = counters.rows();
  probes.insert(outline);
  publishOutline(body.unit, *body.outline, outline);
}

}  // namespace

void instrument(Unit& unit) {
  for (Function* function : unit.functions) {
    dropPromises(*function);
    Body body(unit, *function);
    instrument(body);
  }
  publishOutline(unit, *unit.tables.outline(),
                 {.counters = unit.tables.null(), .peaks = unit.tables.null(), .counted = unit.unreached});
  // Most values never have their unset bits looked at.
  if (!unit.failed && !unit.settings.debug) runPasses(unit.module, "function(adce)");
}

}  // namespace heddle::lower
