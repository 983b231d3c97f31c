// Follows undefined values through registers, in the manner of MemorySanitizer (Stepanov and Serebryany 2015).
//
// Unset bits of memory may be copied, masked and shifted, and any other use is an error. What a shuffle took from an
// absent lane may even be computed with, because reductions do that in the lanes whose results they drop.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "abi/hooks.h"
#include "lower/instrumenter.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::lower {
namespace {

enum class Handling : std::uint8_t { Copies, Passes, Computes };

Handling handlingOf(const llvm::Use& use) {
  const auto* user = cast<Instruction>(use.getUser());
  const unsigned operand = use.getOperandNo();
  if (isa<ReturnInst, InsertValueInst>(user) || callsProgram(*user) || calleeName(user) == "heddle_warp" ||
      calleeName(user).ends_with("_put"))
    return Handling::Passes;
  if (isa<StoreInst>(user)) return operand == 0 ? Handling::Passes : Handling::Computes;
  if (user->getType()->isAggregateType()) return Handling::Passes;
  const auto field =
      m_CombineOr(m_And(m_Value(), m_Constant()), m_CombineOr(m_ZExt(m_Value()), m_Shl(m_Value(), m_Constant())));
  const bool copies = isa<PHINode, BitCastInst, AddrSpaceCastInst, PtrToIntInst, IntToPtrInst, TruncInst, ZExtInst,
                          FreezeInst, ShuffleVectorInst>(user) ||
                      (isa<SelectInst>(user) && operand != 0) || (isa<ExtractElementInst>(user) && operand == 0) ||
                      (isa<InsertElementInst>(user) && operand != 2) || match(user, m_And(m_Value(), m_Constant())) ||
                      match(user, m_LogicalShift(m_Value(), m_Constant())) || match(user, m_c_Or(field, m_Value()));
  return copies ? Handling::Copies : Handling::Computes;
}

bool isShuffle(const Value* value) {
  const std::optional<WarpOp> op = warpOpOf(value);
  return op >= WarpOp::ShuffleIndex && op <= WarpOp::ShuffleXor;
}

// The instructions that `follows` leads to from those that are in the set.
void close(SetVector<Value*>& reached, function_ref<bool(const llvm::Use&)> follows) {
  for (unsigned i = 0; i < reached.size(); ++i) {
    for (const llvm::Use& use : reached[i]->uses()) {
      if (follows(use)) reached.insert(use.getUser());
    }
  }
}

using Marks = DenseMap<const Value*, Value*>;

// A phi's twin gets its operands last, because they may come later in the function.
void completePhis(ArrayRef<Value*> reached, Marks& marks) {
  for (Value* value : reached) {
    auto* phi = dyn_cast<PHINode>(value);
    for (unsigned i = 0; phi != nullptr && i < phi->getNumIncomingValues(); ++i) {
      auto* twin = cast<PHINode>(marks[phi]);
      Value* mark = marks.lookup(phi->getIncomingValue(i));
      twin->addIncoming(mark != nullptr ? mark : Constant::getNullValue(twin->getType()), phi->getIncomingBlock(i));
    }
  }
}

Value* copyUnset(Instruction& instruction, const Marks& unset) {
  Builder builder(&instruction);
  const auto none = [&](const Value* value) { return bitsOf(builder, Constant::getNullValue(value->getType())); };
  const auto of = [&](unsigned operand) {
    Value* known = unset.lookup(instruction.getOperand(operand));
    return known != nullptr ? known : none(instruction.getOperand(operand));
  };
  llvm::Type* type = none(&instruction)->getType();
  if (isa<PHINode>(instruction)) return builder.CreatePHI(type, instruction.getNumOperands());
  if (isa<BitCastInst>(instruction)) return builder.CreateBitCast(of(0), type);
  if (isa<CastInst, FreezeInst>(instruction)) return builder.CreateZExtOrTrunc(of(0), type);
  if (isa<SelectInst>(instruction)) return builder.CreateSelect(instruction.getOperand(0), of(1), of(2));
  if (isa<ExtractElementInst>(instruction)) return builder.CreateExtractElement(of(0), instruction.getOperand(1));
  if (isa<InsertElementInst>(instruction)) return builder.CreateInsertElement(of(0), of(1), instruction.getOperand(2));
  if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
    return builder.CreateShuffleVector(
        of(0), of(1),
        SmallVector<int>(map_range(shuffle->getShuffleMask(), [](int lane) { return std::max(lane, 0); })));
  if (instruction.getOpcode() == Instruction::Or) return builder.CreateOr(of(0), of(1));
  return builder.CreateBinOp(cast<BinaryOperator>(instruction).getOpcode(), of(0), instruction.getOperand(1));
}

}  // namespace

bool Instrumenter::isOnlyComputedWith(const LoadInst& load) {
  return !load.use_empty() && all_of(load.uses(), [&](const llvm::Use& use) {
    return handlingOf(use) == Handling::Computes && cast<Instruction>(use.getUser())->getParent() == load.getParent();
  });
}

void Instrumenter::reportIf(Value* undefined, Instruction& user, unsigned why) {
  Builder builder(&user);
  Value* any = builder.CreateIsNotNull(
      builder.CreateBitCast(undefined, builder.getIntNTy(layout_.getTypeSizeInBits(undefined->getType()))));
  builder.SetInsertPoint(rarely(any, user));
  call(builder, "heddle_undefined_use", builder.getVoidTy(), {siteAt(user), builder.getInt32(why)});
}

void Instrumenter::followUnset(ArrayRef<Instruction*> order) {
  SetVector<Value*> reached;
  for (Instruction* instruction : order) {
    auto* load = dyn_cast<LoadInst>(instruction);
    if (Value* bits = load != nullptr ? lowerLoad(*load) : nullptr) {
      unset_[load] = bits;
      reached.insert(load);
    }
  }

  const auto isOwn = [&](const llvm::Use& use) { return positions_.contains(use.getUser()); };
  close(reached, [&](const llvm::Use& use) { return isOwn(use) && handlingOf(use) == Handling::Copies; });
  for (Instruction* instruction : order) {
    if (reached.contains(instruction) && !isa<LoadInst>(instruction)) {
      Value* bits = copyUnset(*instruction, unset_);
      unset_[instruction] = bits;
    }
  }
  completePhis(reached.getArrayRef(), unset_);
  for (Instruction* instruction : order) {
    for (const llvm::Use& use : instruction->operands()) {
      Value* bits = unset_.lookup(use.get());
      const Private local = isa<StoreInst>(instruction) ? privates_.lookup(addressOperand(*instruction)) : Private{};
      const bool printed = local.storage != nullptr &&
                           any_of(local.storage->users(), [](User* user) { return calleeName(user) == "vprintf"; });
      if (bits != nullptr && (printed || handlingOf(use) == Handling::Computes))
        reportIf(bits, *instruction, kUnsetMemory);
    }
  }
}

void Instrumenter::followStrays(ArrayRef<Instruction*> order) {
  SetVector<Value*> reached;
  for (Instruction* instruction : order) {
    if (isShuffle(instruction)) reached.insert(instruction);
  }
  close(reached, [&](const llvm::Use& use) {
    const StringRef callee = calleeName(use.getUser());
    return positions_.contains(use.getUser()) && !use.getUser()->getType()->isVoidTy() &&
           !isa<LoadInst>(use.getUser()) &&
           (!isa<CallInst>(use.getUser()) || callee.starts_with("llvm.") || callee.starts_with("__nv_"));
  });
  Marks strays;
  std::vector<std::pair<Instruction*, Value*>> sinks;
  for (Instruction* instruction : order) {
    Builder builder(instruction);
    const auto of = [&](unsigned operand) {
      return strays.lookup(instruction->getOperand(operand)) != nullptr
                 ? strays.lookup(instruction->getOperand(operand))
                 : builder.getFalse();
    };
    Value* mark = builder.getFalse();
    if (!reached.contains(instruction)) {
      const bool stores = isa<StoreInst>(instruction) && !privates_.contains(addressOperand(*instruction));
      if (stores || isAtomicCall(instruction))
        sinks.emplace_back(instruction, of(stores ? 0U : unsigned{kAtomicOperand}));
      continue;
    }
    if (isa<PHINode>(instruction)) {
      mark = builder.CreatePHI(builder.getInt1Ty(), instruction->getNumOperands());
    } else if (isShuffle(instruction)) {
      instruction->setOperand(
          3, builder.CreateOr(instruction->getOperand(3),
                              builder.CreateSelect(of(3), builder.getInt64(kStrayMark), builder.getInt64(0))));
      builder.SetInsertPoint(instruction->getNextNode());
      mark = builder.CreateIsNotNull(builder.CreateAnd(instruction, kStrayMark));
    } else if (isa<SelectInst>(instruction) && !instruction->getOperand(0)->getType()->isVectorTy()) {
      mark = builder.CreateSelect(instruction->getOperand(0), of(1), of(2));
    } else {
      for (unsigned operand = 0; operand < instruction->getNumOperands(); ++operand)
        mark = builder.CreateOr(of(operand), mark);
    }
    strays[instruction] = mark;
  }
  completePhis(reached.getArrayRef(), strays);
  for (const auto& [sink, mark] : sinks) {
    if (isa<Constant>(mark) || (isa<StoreInst>(sink) && inLibrary(sink->getDebugLoc()))) continue;
    // In shared memory it becomes unset, because lanes often store what nobody reads.
    const auto* variable = dyn_cast<GlobalVariable>(getUnderlyingObject(addressOperand(*sink), 0));
    if (isa<StoreInst>(sink) && variable != nullptr && variable->getAddressSpace() == 3) {
      strayStores_[sink] = mark;
    } else {
      reportIf(mark, *sink, kStrayLane);
    }
  }
}

}  // namespace heddle::lower
