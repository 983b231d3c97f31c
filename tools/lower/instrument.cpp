#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "abi/atomic_ops.h"
#include "lower/instrumenter.h"

using namespace llvm;

namespace heddle::lower {
namespace {

Order orderOf(AtomicOrdering ordering) {
  return static_cast<Order>((isAcquireOrStronger(ordering) ? 1 : 0) | (isReleaseOrStronger(ordering) ? 2 : 0));
}

std::optional<AtomicOp> opOf(AtomicRMWInst::BinOp op) {
  using enum AtomicRMWInst::BinOp;
  static const std::map<AtomicRMWInst::BinOp, AtomicOp> ops{
      {Xchg, AtomicOp::Exchange}, {Add, AtomicOp::Add},  {Sub, AtomicOp::Add}, {FAdd, AtomicOp::Add},
      {And, AtomicOp::And},       {Or, AtomicOp::Or},    {Xor, AtomicOp::Xor}, {Nand, AtomicOp::Nand},
      {Min, AtomicOp::Min},       {UMin, AtomicOp::Min}, {Max, AtomicOp::Max}, {UMax, AtomicOp::Max}};
  return ops.contains(op) ? std::optional(ops.at(op)) : std::nullopt;
}

// The first read of a compare-and-swap loop is only a guess, which the swap then checks. The Programming Guide writes
// it plainly.
bool isGuessForSwap(const Value* value, const Value* address, unsigned depth = 0) {
  return depth < 6 &&
         any_of(
             value->uses(),
             [&](const Use& use) {
               const User* user = use.getUser();
               if (isAtomicCall(user)) {
                 const auto* op = dyn_cast<ConstantInt>(user->getOperand(kAtomicOp));
                 return use.getOperandNo() == kAtomicOperand && op != nullptr &&
                        op->equalsInt(static_cast<unsigned>(AtomicOp::CompareExchange)) &&
                        getUnderlyingObject(user->getOperand(kAtomicAddress)) == getUnderlyingObject(address);
               }
               const auto* insertion = dyn_cast<BinaryOperator>(user);
               return (isa<PHINode, CastInst>(user) || (insertion != nullptr && insertion->isBitwiseLogicOp())) &&
                      isGuessForSwap(user, address, depth + 1);
             });
}

bool isUnused(const Value* value) {
  return all_of(value->users(), [](const User* user) { return isa<CastInst, BinaryOperator>(user) && isUnused(user); });
}

}  // namespace

std::uint32_t featuresOfCall(const CallInst& site) {
  const StringRef name = calleeName(&site);
  if (isAtomicCall(&site)) {
    const auto* order = dyn_cast<ConstantInt>(site.getArgOperand(kAtomicOrder));
    return order != nullptr && order->equalsInt(static_cast<unsigned>(Order::Relaxed)) ? 0U : kOrdersAnything;
  }
  if (name == "heddle_fence" || name == "heddle_grid_barrier") return kOrdersAnything;
  if (name.starts_with("heddle_async_")) return kUsesAsyncCopies;
  if (name != "heddle_warp") return 0;
  const std::optional<WarpOp> op = warpOpOf(&site);
  return kUsesWarpOps | (!op || op >= WarpOp::BarrierSync ? kOrdersAnything : op == WarpOp::Sync ? kOrdersWarps : 0U);
}

bool isHook(StringRef name) {
  return any_of(std::array{"llvm.", "__nv_", "heddle_", "__heddle_"},
                [&](const char* prefix) { return name.starts_with(prefix); });
}

bool isAtomicCall(const Value* value) { return calleeName(value) == "__heddle_atomic"; }

std::optional<WarpOp> warpOpOf(const Value* value) {
  const auto* op =
      calleeName(value) == "heddle_warp" ? dyn_cast<ConstantInt>(cast<CallInst>(value)->getArgOperand(1)) : nullptr;
  return op != nullptr ? std::optional(static_cast<WarpOp>(op->getZExtValue())) : std::nullopt;
}

bool callsProgram(const Instruction& instruction) {
  const StringRef name = calleeName(&instruction);
  if (!isa<CallInst>(instruction) || name == "vprintf") return false;
  const Function* callee = cast<CallInst>(instruction).getCalledFunction();
  return (callee != nullptr && !callee->isDeclaration()) || !isHook(name);
}

Value* addressOperand(Instruction& access) {
  return isAtomicCall(&access) ? access.getOperand(kAtomicAddress) : getLoadStorePointerOperand(&access);
}

Value* bitsOf(Builder& builder, Value* value) {
  llvm::Type* type = value->getType();
  const unsigned width = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type->getScalarType());
  return builder.CreateBitOrPointerCast(value, type->getWithNewType(builder.getIntNTy(width)));
}

Instruction* Instrumenter::rarely(Value* condition, Instruction& before) {
  Instruction* end = SplitBlockAndInsertIfThen(condition, &before, false,
                                               MDBuilder(before.getContext()).createUnlikelyBranchWeights());
  end->setDebugLoc(before.getDebugLoc());
  return end;
}

Constant* Instrumenter::siteAt(const Instruction& at, Site fields, GlobalVariable* variable) {
  if (fields.position == 0) fields.position = positions_.lookup(&at);
  return unit_.tables.site(at, fields, variable);
}

// Turns LLVM's own atomic instructions, and the reads that stand for them, into calls of __heddle_atomic.
void Instrumenter::normaliseAtomics() {
  for (Instruction* instruction : instructionsOf(function_)) {
    auto* load = dyn_cast<LoadInst>(instruction);
    const bool guess = load != nullptr && isPowerOf2_64(layout_.getTypeStoreSize(load->getType())) &&
                       layout_.getTypeStoreSize(load->getType()) <= 8 && !load->getType()->isVectorTy() &&
                       isGuessForSwap(load, load->getPointerOperand());
    if (!instruction->isAtomic() && !guess) continue;
    Builder builder(instruction);
    const auto byte = [&](auto value) { return builder.getInt8(static_cast<std::uint8_t>(value)); };
    const auto atomic = [&](Value* address, AtomicOp op, AtomicOrdering ordering, Value* operand, Value* second,
                            bool isSigned = false) {
      const unsigned size = layout_.getTypeStoreSize(operand->getType());
      const Type type = op == AtomicOp::Add && operand->getType()->isFloatingPointTy()
                            ? (size == 8 ? Type::F64 : Type::F32)
                            : static_cast<Type>(2 * Log2_32(size) + (isSigned ? 1 : 0));
      if (size > 8) insertRefusal(builder, "atomics of 128 bits");
      const auto wide = [&](Value* value) {
        return builder.CreateZExtOrTrunc(bitsOf(builder, value), builder.getInt64Ty());
      };
      Value* old = call(builder, "__heddle_atomic", builder.getInt64Ty(),
                        {builder.CreatePointerBitCastOrAddrSpaceCast(address, builder.getPtrTy()), byte(op), byte(type),
                         byte(orderOf(ordering)), byte(Scope::System), wide(operand), wide(second)});
      return builder.CreateBitOrPointerCast(builder.CreateZExtOrTrunc(old, builder.getIntNTy(8 * size)),
                                            operand->getType());
    };
    Value* zero = builder.getInt64(0);
    if (load != nullptr) {
      load->replaceAllUsesWith(atomic(load->getPointerOperand(), AtomicOp::Load, load->getOrdering(),
                                      Constant::getNullValue(load->getType()), zero));
    } else if (auto* store = dyn_cast<StoreInst>(instruction)) {
      atomic(store->getPointerOperand(), AtomicOp::Store, store->getOrdering(), store->getValueOperand(), zero);
    } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(instruction)) {
      Value* old = atomic(swap->getPointerOperand(), AtomicOp::CompareExchange, swap->getSuccessOrdering(),
                          swap->getCompareOperand(), swap->getNewValOperand());
      swap->replaceAllUsesWith(
          builder.CreateInsertValue(builder.CreateInsertValue(Constant::getNullValue(swap->getType()), old, 0),
                                    builder.CreateICmpEQ(old, swap->getCompareOperand()), 1));
    } else if (auto* update = dyn_cast<AtomicRMWInst>(instruction)) {
      const AtomicRMWInst::BinOp op = update->getOperation();
      if (!opOf(op)) insertRefusal(builder, "the atomic operation " + AtomicRMWInst::getOperationName(op));
      Value* operand = op == AtomicRMWInst::Sub ? builder.CreateNeg(update->getValOperand()) : update->getValOperand();
      update->replaceAllUsesWith(atomic(update->getPointerOperand(), opOf(op).value_or(AtomicOp::Load),
                                        update->getOrdering(), operand, zero,
                                        op == AtomicRMWInst::Min || op == AtomicRMWInst::Max));
    } else {
      call(builder, "heddle_fence", builder.getVoidTy(),
           {unit_.tables.null(), byte(orderOf(cast<FenceInst>(instruction)->getOrdering())), byte(Scope::System)});
    }
    instruction->eraseFromParent();
  }
}

void Instrumenter::lowerPrintf(CallInst& site) {
  Builder builder(&site);
  const auto buffer = privates_.find(site.getArgOperand(1));
  const bool packed = buffer != privates_.end();
  if (!packed && !isa<ConstantPointerNull>(site.getArgOperand(1)))
    unit_.refuse(&site, "heddle cannot simulate a direct call of vprintf");
  site.replaceAllUsesWith(call(builder, "heddle_printf", builder.getInt32Ty(),
                               {siteAt(site), bitsOf(builder, site.getArgOperand(0)), site.getArgOperand(1),
                                builder.getInt64(packed ? buffer->second.size : 0)}));
  site.eraseFromParent();
}

void Instrumenter::lowerCall(CallInst& site) {
  Builder builder(&site);
  const StringRef name = calleeName(&site);
  features() |= featuresOfCall(site);
  if (name == "vprintf") return lowerPrintf(site);
  if (name == "__heddle_site") {
    site.replaceAllUsesWith(siteAt(site));
  } else if (name == "__heddle_barrier") {
    call(builder, "__heddle_fast_barrier", builder.getVoidTy(),
         {siteAt(site, {.action = Action::Other,
                        .flags = static_cast<std::uint8_t>(inLibrary(site.getDebugLoc()) ? 0 : kPlainBarrier)}),
          builder.getInt1(unit_.isKernel(function_))});
  } else if (name == "__heddle_refuse") {
    StringRef feature;
    getConstantStringInfo(site.getArgOperand(0), feature);
    // A library holds code for every case, and most of it is never reached.
    if (!inLibrary(site.getDebugLoc())) unit_.refuse(&site, "heddle cannot simulate " + feature);
    call(builder, "heddle_refuse", builder.getVoidTy(), {siteAt(site), unit_.tables.text(feature)});
  } else {
    if (!callsProgram(site)) return;
    Function* callee = site.getCalledFunction();
    if (callee != nullptr && callee->isDeclaration() && !unit_.settings.relocatable) {
      unit_.refuse(&site, "the device function " + demangle(callee->getName()) +
                              " is not defined in this file; if it is in another, compile with -rdc=true");
    }
    features() |= kCalls | (callee == nullptr || callee->isDeclaration() ? kCallsUnknown : 0U);
    Value* frame = Builder(&*function_.getEntryBlock().begin()).CreateAlloca(ArrayType::get(builder.getInt64Ty(), 3));
    call(builder, "heddle_call", builder.getVoidTy(),
         {siteAt(site), frame, site.getCalledOperand(), builder.getInt32(callee == nullptr ? 1 : 0)});
    builder.SetInsertPoint(site.getNextNode());
    call(builder, "heddle_return", builder.getVoidTy(), frame);
    site.setAttributes(site.getAttributes().removeFnAttributes(site.getContext()));
    return;
  }
  site.eraseFromParent();
}

void Instrumenter::run() {
  // The hooks do what the original attributes rule out, and a wrong pointer is a finding, never undefined behaviour.
  AttributeMask promises = AttributeFuncs::getUBImplyingAttributes();
  promises.addAttribute(Attribute::NonNull).addAttribute(Attribute::Alignment).addAttribute(Attribute::ReadOnly);
  function_.setAttributes(function_.getAttributes().removeFnAttributes(function_.getContext()));
  function_.addFnAttr(Attribute::NullPointerIsValid);
  function_.setDoesNotThrow();
  for (Argument& argument : function_.args()) argument.removeAttrs(promises);
  normaliseAtomics();
  for (Instruction* instruction : instructionsOf(function_)) lowerArithmetic(*instruction);
  classifyLocals();
  analyseLoops();
  findVectorParts();
  findSealed();
  for (Instruction* instruction : order_) {
    const auto* load = dyn_cast<LoadInst>(instruction);
    if (load != nullptr && isOnlyComputedWith(*load)) computedWith_.insert(load);
    if (isAtomicCall(instruction) && isUnused(instruction)) unusedResults_.insert(instruction);
    for (const Value* operand : instruction->operands()) {
      if (isa<GlobalVariable>(operand) && instruction->getDebugLoc())
        unit_.firstUses.try_emplace(operand, instruction->getDebugLoc());
    }
  }

  Builder entry(&*function_.getEntryBlock().begin());
  scratch_ = entry.CreateAlloca(entry.getInt128Ty());
  nowhere_ = entry.CreateAlloca(entry.getInt128Ty());
  instrumentLoops();
  followStrays(order_);
  followUnset(order_);
  for (Instruction* instruction : order_) {
    canonicaliseNan(*instruction);
    if (auto* store = dyn_cast<StoreInst>(instruction)) {
      lowerStore(*store, unset_.lookup(store->getValueOperand()));
    } else if (isa<UnreachableInst>(instruction)) {
      Builder builder(instruction);
      call(builder, "heddle_unreachable", builder.getVoidTy(), siteAt(*instruction));
    }
  }
  for (Instruction* instruction : order_) {
    auto* site = dyn_cast<CallInst>(instruction);
    if (site != nullptr) isAtomicCall(site) ? lowerAtomic(*site) : lowerCall(*site);
  }
  placeLocals();
  if (DISubprogram* scope = unit_.isKernel(function_) ? nullptr : function_.getSubprogram()) {
    Instruction& first = *function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    Builder builder(&first);
    builder.SetCurrentDebugLocation(DILocation::get(function_.getContext(), scope->getLine(), 0, scope));
    CallInst* entered = call(builder, "heddle_enter", builder.getVoidTy(), unit_.tables.null());
    entered->setArgOperand(0, siteAt(*entered));
  }
}

void instrument(Unit& unit, Function& function) { Instrumenter(unit, function).run(); }

}  // namespace heddle::lower
