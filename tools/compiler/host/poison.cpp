// The host's part in following unset values; sim/transfers/unset_on_host.h has the reasons.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// Whether the value surely decides something there, or goes into what is kept. It does not where it is only copied,
// where a select may drop it, or where one bit-field of its word is set.
bool isUse(const llvm::Use& use, bool isComputed, unsigned depth) {
  const auto* user = cast<Instruction>(use.getUser());
  if (const auto* site = dyn_cast<CallBase>(user); site != nullptr && !isa<IntrinsicInst>(site))
    return isComputed ||
           (site->isArgOperand(&use) && site->paramHasAttr(site->getArgOperandNo(&use), Attribute::NoUndef));
  if (isa<ReturnInst>(user)) return isComputed || user->getFunction()->hasRetAttribute(Attribute::NoUndef);
  if (user->isTerminator() || isa<GetElementPtrInst, AtomicRMWInst>(user)) return true;
  if (isa<SelectInst>(user) && use.getOperandNo() != 0) return false;
  if (isa<ShuffleVectorInst, ExtractElementInst>(user)) return false;
  const auto* phi = dyn_cast<PHINode>(user);
  const bool isArm =
      phi != nullptr && cast<Instruction>(use.get())->getParent()->getSingleSuccessor() == phi->getParent();
  if (!isArm && (isa<StoreInst, PHINode, InsertValueInst, InsertElementInst>(user) || user->getType()->isVoidTy()))
    return isComputed;
  const bool onlyMoves = isa<PHINode, BitCastInst, ZExtInst, SExtInst, TruncInst, FreezeInst>(user) ||
                         is_contained({Instruction::And, Instruction::Or}, user->getOpcode());
  return depth == 0 ||
         any_of(user->uses(), [&](const llvm::Use& next) { return isUse(next, isComputed || !onlyMoves, depth - 1); });
}

bool mayGivePoison(const LoadInst& load) {
  llvm::Type* type = load.getType();
  const std::uint64_t bits = type->getPrimitiveSizeInBits().getKnownMinValue();
  if (load.isAtomic() || load.getPointerAddressSpace() != 0 || type->isScalableTy() || bits < 8 || !isPowerOf2_64(bits))
    return false;
  const Value* object = getUnderlyingObject(load.getPointerOperand());
  if (const auto* global = dyn_cast<GlobalVariable>(object)) return !global->isConstant();
  const auto isCopy = [](const User* user) { return isa<StoreInst>(user) && isa<LoadInst>(user->getOperand(0)); };
  return !isa<AllocaInst>(load.getPointerOperand()) || isReachable(*cast<AllocaInst>(object)) ||
         any_of(object->users(), isCopy);
}

Value* matchesPoison(Builder& builder, LoadInst& load) {
  const unsigned width = load.getType()->getPrimitiveSizeInBits();
  const APInt poison(32, kDevicePoison);
  if (width > 64) {
    Value* words = builder.CreateBitCast(&load, FixedVectorType::get(builder.getInt32Ty(), width / 32));
    return builder.CreateOrReduce(builder.CreateICmpEQ(words, ConstantInt::get(words->getType(), poison)));
  }
  Value* bits = builder.CreateBitCast(&load, builder.getIntNTy(width));
  if (width >= 32) return builder.CreateICmpEQ(bits, builder.getInt(APInt::getSplat(width, poison)));
  Value* shift = builder.CreateShl(
      builder.CreateAnd(builder.CreatePtrToInt(load.getPointerOperand(), builder.getInt32Ty()), 3), 3);
  return builder.CreateICmpEQ(bits,
                              builder.CreateTrunc(builder.CreateLShr(builder.getInt(poison), shift), bits->getType()));
}

}  // namespace

PoisonChecks::PoisonChecks(Function& function, const DenseSet<const Instruction*>& unguarded) {
  constexpr unsigned kDeepest = 4;
  for (LoadInst* load : instructionsOf<LoadInst>(function)) {
    if (unguarded.contains(load) || !mayGivePoison(*load)) continue;
    SmallMapVector<const BasicBlock*, Instruction*, 2> uses;
    for (const llvm::Use& use : load->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isUse(use, false, kDeepest)) uses.insert({isa<PHINode>(user) ? load->getParent() : user->getParent(), user});
    }
    if (uses.contains(load->getParent())) {
      checks_.push_back({load, nullptr, kHostUses});
      continue;
    }
    if (any_of(load->users(), IsaPred<StoreInst>)) checks_.push_back({load, nullptr, 0});
    for (const auto& [block, user] : uses) {
      if (is_contained({32U, 64U}, load->getType()->getScalarSizeInBits()) && !load->getType()->isVectorTy())
        checks_.push_back({load, user, kHostUses | kHostEarlier});
    }
  }
}

void PoisonChecks::insert(const DenseSet<const Instruction*>& cold) {
  for (const auto& [load, use, flags] : checks_) {
    Instruction& next = use != nullptr ? *use : *load->getNextNode();
    const SmallVector<llvm::Use*> uses(make_pointer_range(load->uses()));
    const bool branches = use != nullptr || !cold.contains(load);
    Builder builder(&next);
    if (branches) builder.SetInsertPoint(rarely(matchesPoison(builder, *load), next));
    builder.SetCurrentDebugLocation((use != nullptr ? use : load)->getDebugLoc());
    call(builder, Hook::sim_host_poison_,
         {bitsOf(builder, load->getPointerOperand()), builder.getInt64(load->getType()->getPrimitiveSizeInBits() / 8),
          builder.getInt32(flags)})
        ->addFnAttr(Attribute::NoMerge);
    if (flags != kHostUses) continue;
    // The hook leaves zeros in place of what it has reported.
    Instruction* again = builder.Insert(load->clone());
    Value* value = branches ? eitherOf(load, again, again->getParent()) : again;
    for (llvm::Use* own : uses) own->set(value);
  }
}

}  // namespace heddle::lower
