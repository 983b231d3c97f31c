// A result that is stored in a variable is first made the GPU's one NaN, if it is any. Once an array of sums lives in
// registers, that stands between each step and the next, and costs twice as much as the step.
#include <llvm/IR/PatternMatch.h>

#include "widen/passes.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::lower {
namespace {

// What the value is but for the bits of a NaN. Null unless it is such a choice.
Value* rawOf(Value* value) {
  Value* raw = nullptr;
  const APFloat* nan = nullptr;
  auto* choice = dyn_cast<SelectInst>(value);
  if (choice == nullptr || !value->getType()->isFloatTy() ||
      !match(choice, m_Select(m_Value(), m_APFloat(nan), m_Value(raw))) || nan->bitcastToAPInt() != kNan)
    return nullptr;
  const auto* test = dyn_cast<FCmpInst>(choice->getCondition());
  const bool asksForNan = test != nullptr && test->getPredicate() == FCmpInst::FCMP_UNO && test->getOperand(0) == raw &&
                          match(test->getOperand(1), m_AnyZeroFP());
  return asksForNan ? raw : nullptr;
}

// Whether it gives a NaN for a NaN, and nothing sees which.
bool hidesNan(const User* user) {
  return (isa<BinaryOperator>(user) || match(user, m_Intrinsic<Intrinsic::fma>())) &&
         all_of(user->users(),
                [&](const User* next) { return isa<FCmpInst>(next) || rawOf(const_cast<User*>(next)) == user; });
}

// The phis that take only such choices, numbers, and each other.
SetVector<PHINode*> phisOfChoices(Function& function) {
  SetVector<PHINode*> phis;
  for (PHINode* phi : instructionsOf<PHINode>(function)) {
    if (phi->getType()->isFloatTy()) phis.insert(phi);
  }
  const auto fits = [&](Value* given) {
    return rawOf(given) != nullptr || match(given, m_NonNaN()) || isa<UndefValue>(given) ||
           phis.contains(dyn_cast<PHINode>(given));
  };
  for (std::size_t before = 0; std::exchange(before, phis.size()) != phis.size();) {
    for (PHINode* phi : to_vector(phis)) {
      if (!all_of(phi->incoming_values(), fits)) phis.remove(phi);
    }
  }
  return phis;
}

}  // namespace

void sinkNans(Function& function) {
  const SetVector<PHINode*> phis = phisOfChoices(function);
  SetVector<Instruction*> values(phis.begin(), phis.end());
  for (SelectInst* choice : instructionsOf<SelectInst>(function)) {
    if (rawOf(choice) != nullptr) values.insert(choice);
  }
  // All is decided before anything changes.
  std::vector<Use*> raw;
  std::vector<Use*> seen;
  for (Instruction* value : values) {
    for (Use& use : value->uses()) {
      const bool isHidden = phis.contains(dyn_cast<PHINode>(use.getUser())) || hidesNan(use.getUser());
      if (isHidden != isa<PHINode>(value)) (isHidden ? raw : seen).push_back(&use);
    }
  }
  for (Use* use : raw) use->set(rawOf(use->get()));
  DenseMap<std::pair<Value*, Instruction*>, Value*> made;
  for (Use* use : seen) {
    auto* phi = dyn_cast<PHINode>(use->getUser());
    Instruction* before =
        phi != nullptr ? phi->getIncomingBlock(*use)->getTerminator() : cast<Instruction>(use->getUser());
    Value*& choice = made[{use->get(), before}];
    Builder builder(before);
    if (choice == nullptr) choice = nanOr(builder, *use, *use);
    use->set(choice);
  }
}

}  // namespace heddle::lower
