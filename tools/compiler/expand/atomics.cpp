#include "expand/expand.h"
#include "expand/guesses.h"

using namespace llvm;

namespace heddle::lower {
namespace {

Order orderOf(AtomicOrdering ordering) {
  if (ordering == AtomicOrdering::SequentiallyConsistent) return Order::Sequential;
  return static_cast<Order>((isAcquireOrStronger(ordering) ? 1 : 0) | (isReleaseOrStronger(ordering) ? 2 : 0));
}

std::optional<AtomicOp> opOf(AtomicRMWInst::BinOp op) {
  using enum AtomicRMWInst::BinOp;
  static const std::map<AtomicRMWInst::BinOp, AtomicOp> ops{{Xchg, AtomicOp::Exchange},
                                                            {Add, AtomicOp::Add},
                                                            {Sub, AtomicOp::Add},
                                                            {FAdd, AtomicOp::Add},
                                                            {And, AtomicOp::And},
                                                            {Or, AtomicOp::Or},
                                                            {Xor, AtomicOp::Xor},
                                                            {Nand, AtomicOp::Nand},
                                                            {Min, AtomicOp::Min},
                                                            {UMin, AtomicOp::Min},
                                                            {Max, AtomicOp::Max},
                                                            {UMax, AtomicOp::Max},
                                                            {UIncWrap, AtomicOp::Increment},
                                                            {UDecWrap, AtomicOp::Decrement}};
  return ops.contains(op) ? std::optional(ops.at(op)) : std::nullopt;
}

void expandAtomic(Instruction* instruction) {
  auto* load = dyn_cast<LoadInst>(instruction);
  const DataLayout& layout = instruction->getDataLayout();
  Builder builder(instruction);
  const auto byte = [&](auto value) { return builder.getInt8(static_cast<std::uint8_t>(value)); };
  const auto atomic = [&](Value* address, AtomicOp op, AtomicOrdering ordering, Value* operand, Value* second,
                          bool isSigned = false) {
    const unsigned size = layout.getTypeStoreSize(operand->getType());
    const Type type = op == AtomicOp::Add && operand->getType()->isFloatingPointTy()
                          ? (size == 8 ? Type::F64 : Type::F32)
                          : static_cast<Type>(2 * Log2_32(size) + (isSigned ? 1 : 0));
    if (size > 8) insertRefusal(builder, "atomics of 128 bits");
    const auto wide = [&](Value* value) {
      return builder.CreateZExtOrTrunc(bitsOf(builder, value), builder.getInt64Ty());
    };
    Value* old = call(builder, Hook::atomic_,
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
    call(builder, Hook::sim_fence_,
         {ConstantPointerNull::get(builder.getPtrTy()), byte(orderOf(cast<FenceInst>(instruction)->getOrdering())),
          byte(Scope::System)});
  }
  instruction->eraseFromParent();
}

}  // namespace

void expandAtomics(Unit& unit) {
  for (Function* function : unit.functions) {
    for (Instruction* instruction : instructionsOf(*function)) {
      if (instruction->isAtomic() || isGuess(*instruction)) expandAtomic(instruction);
    }
  }
}

}  // namespace heddle::lower
