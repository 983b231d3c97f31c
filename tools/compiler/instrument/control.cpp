#include "instrument/control.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "base/digest.h"

using namespace llvm;

namespace heddle::lower {
namespace {

Value* digest(Builder& builder, ArrayRef<Value*> values) {
  Value* total = builder.getInt64(values.empty() ? 0 : 1);
  for (Value* value : values) {
    Value* bits = integerOf(builder, value);
    for (unsigned shift = 0; shift < bits->getType()->getIntegerBitWidth(); shift += 64) {
      total =
          builder.CreateMul(builder.CreateXor(total, builder.CreateLShr(total, 29)), builder.getInt64(kGoldenRatio));
      total =
          builder.CreateAdd(total, builder.CreateZExtOrTrunc(builder.CreateLShr(bits, shift), builder.getInt64Ty()));
    }
  }
  return total;
}

Value* lowerPrintf(Body& body, Builder& builder, CallInst& site) {
  body.features() |= kPrints;
  const AllocaInst* buffer = body.escapes.privateOf(site.getArgOperand(1));
  return call(builder, Hook::sim_printf_,
              {body.siteAt(site), bitsOf(builder, site.getArgOperand(0)), site.getArgOperand(1),
               builder.getInt64(buffer != nullptr ? allocatedSize(*buffer) : kArgumentsOnDevice)});
}

}  // namespace

void instrumentLoops(Body& body) {
  std::vector<std::tuple<const LoopShape*, Constant*, BasicBlock*>> passes;
  for (const LoopShape& loop : body.loops.shapes()) {
    Constant* site =
        body.siteAt(*loop.cited, {.position = body.positions.of(loop.header),
                                  .action = Action::Loop,
                                  .flags = static_cast<std::uint8_t>(loop.hasHiddenState ? kHiddenState : 0)});
    for (BasicBlock* latch : loop.latches) {
      if (is_contained(successors(latch), loop.header))
        passes.emplace_back(&loop, site, SplitBlockPredecessors(loop.header, latch, ".pass"));
    }
  }
  for (const auto& [loop, site, pass] : passes) {
    const SmallVector<Value*> state(
        map_range(loop->state, [&](PHINode* phi) { return phi->getIncomingValueForBlock(pass); }));
    Builder builder(pass->getTerminator());
    if (!loop->polls) builder.SetInsertPoint(rarely(call(builder, Hook::fast_step_), *pass->getTerminator()));
    call(builder, loop->polls ? Hook::sim_poll_ : Hook::fast_loop_, {site, digest(builder, state)});
  }
  for (Instruction* instruction : body.positions.order()) {
    Builder builder(instruction);
    if (body.loops.isIdleClock(*instruction)) {
      CallInst* idle = call(builder, Hook::sim_idle_clock_);
      cast<CallInst>(instruction)->setCalledFunction(idle->getCalledFunction());
      idle->eraseFromParent();
    }
    if (body.loops.isChange(*instruction)) call(builder, Hook::fast_changed_);
  }
}

void frameCall(Body& body, CallInst& site) {
  const Function* callee = site.getCalledFunction();
  if (callee != nullptr && callee->isDeclaration() && !body.unit.settings.relocatable) {
    body.unit.refuse(&site, "the device function " + demangle(callee->getName()) +
                                " is not defined in this file; if it is in another, compile with -rdc=true");
  }
  body.features() |= kCalls | (callee == nullptr || callee->isDeclaration() ? kCallsUnknown : 0U);
  Builder builder(&site);
  Value* frame = newVariable(body.function, ArrayType::get(builder.getInt64Ty(), sizeof(CallFrame) / 8));
  call(builder, Hook::sim_call_,
       {body.siteAt(site), frame, site.getCalledOperand(), builder.getInt1(callee == nullptr)});
  builder.SetInsertPoint(site.getNextNode());
  call(builder, Hook::sim_return_, frame);
  site.setAttributes(site.getAttributes().removeFnAttributes(site.getContext()));
}

void announceEntry(Body& body) {
  if (body.isKernel || startOf(body.function) == nullptr) return;
  Builder builder(firstStatement(body.function));
  builder.SetCurrentDebugLocation(startOf(body.function));
  CallInst* entered = call(builder, Hook::sim_enter_, body.unit.tables.null());
  entered->setArgOperand(0, body.siteAt(*entered));
}

void resolveCall(Body& body, CallInst& site) {
  Builder builder(&site);
  const Hook hook = hookOf(&site);
  if (calleeName(&site) == "vprintf") {
    site.replaceAllUsesWith(lowerPrintf(body, builder, site));
  } else if (hook == Hook::site_) {
    site.replaceAllUsesWith(body.siteAt(site));
  } else if (hook == Hook::unset_) {
    site.replaceAllUsesWith(builder.getInt8(0));
  } else if (hook == Hook::barrier_) {
    const std::uint8_t flags = inLibrary(site.getDebugLoc()) ? 0 : kPlainBarrier;
    call(builder, Hook::fast_barrier_,
         {body.siteAt(site, {.action = Action::Other, .flags = flags}), builder.getInt1(body.isKernel)});
  } else if (hook == Hook::refuse_) {
    StringRef feature;
    getConstantStringInfo(site.getArgOperand(0), feature);
    if (site.hasFnAttr(kIllegal)) body.unit.refuse(&site, feature);
    call(builder, Hook::sim_refuse_, {body.siteAt(site), body.unit.tables.text(feature)});
  } else if (hook != Hook::pin_) {
    return;
  }
  site.eraseFromParent();
}

}  // namespace heddle::lower
