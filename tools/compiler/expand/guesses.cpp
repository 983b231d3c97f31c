#include "expand/guesses.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace heddle::lower {
namespace {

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

// The atomic that is all which happens between two blocks, if its result is dropped. Otherwise null.
const Instruction* loneAtomicBetween(const BasicBlock* block, const BasicBlock* end) {
  const Instruction* atomic = nullptr;
  for (; block != end; block = block->getSingleSuccessor()) {
    if (block == nullptr || block->getSinglePredecessor() == nullptr) return nullptr;
    for (const Instruction& own : *block) {
      if (!own.mayHaveSideEffects() || own.isLifetimeStartOrEnd()) continue;
      if (!isAtomicCall(&own) || std::exchange(atomic, &own) != nullptr) return nullptr;
    }
  }
  const auto isDropped = [](const User* user) { return isa<CastInst>(user) && user->use_empty(); };
  return atomic != nullptr && end->phis().empty() && all_of(atomic->users(), isDropped) ? atomic : nullptr;
}

// As in `if (value < *least) atomicMin(least, value)`. A stale value is larger, and only costs a needless atomic.
bool onlySkipsAtomic(const LoadInst& load) {
  const auto* test = load.hasOneUse() ? dyn_cast<ICmpInst>(load.user_back()) : nullptr;
  const auto* branch = test != nullptr && test->hasOneUse() ? dyn_cast<BranchInst>(test->user_back()) : nullptr;
  const Instruction* atomic =
      branch != nullptr ? loneAtomicBetween(branch->getSuccessor(0), branch->getSuccessor(1)) : nullptr;
  if (atomic == nullptr || test->isEquality()) return false;
  const bool isFirst = test->getOperand(0) == &load;
  const bool isBelow = ICmpInst::isLT(test->getPredicate()) || ICmpInst::isLE(test->getPredicate());
  const auto* op = dyn_cast<ConstantInt>(atomic->getOperand(kAtomicOp));
  return op != nullptr && op->equalsInt(static_cast<unsigned>(isFirst == isBelow ? AtomicOp::Max : AtomicOp::Min)) &&
         isSameExpression(atomic->getOperand(kAtomicAddress), load.getPointerOperand()) &&
         isSameExpression(atomic->getOperand(kAtomicOperand), test->getOperand(isFirst ? 1 : 0));
}

}  // namespace

bool isGuess(const Instruction& instruction) {
  const auto* load = dyn_cast<LoadInst>(&instruction);
  if (load == nullptr || load->getType()->isVectorTy()) return false;
  const std::uint64_t size = load->getDataLayout().getTypeStoreSize(load->getType());
  return isPowerOf2_64(size) && size <= 8 &&
         (isGuessForSwap(load, load->getPointerOperand()) || onlySkipsAtomic(*load));
}

}  // namespace heddle::lower
