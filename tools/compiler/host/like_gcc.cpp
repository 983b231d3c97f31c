// What programs have come to expect of the host compiler that nvcc calls.
#include <llvm/IR/IntrinsicInst.h>

#include <cfloat>
#include <cmath>
#include <cstring>

#include "ir/values.h"
#include "passes.h"

namespace heddle::lower {

using namespace llvm;

namespace {

bool mayBeIndex(const Instruction& value, unsigned depth = 0) {
  constexpr unsigned kDeepest = 4;
  return depth == kDeepest || any_of(value.users(), [&](const User* user) {
           return isa<BinaryOperator, CastInst, SelectInst>(user) ? mayBeIndex(*cast<Instruction>(user), depth + 1)
                                                                  : isa<GetElementPtrInst, PHINode>(user);
         });
}

}  // namespace

void letProductsWrap(Function& function) {
  for (BinaryOperator* product : instructionsOf<BinaryOperator>(function)) {
    if (product->getOpcode() == Instruction::Mul && product->hasNoSignedWrap() && !mayBeIndex(*product))
      product->dropPoisonGeneratingFlags();
  }
}

bool foldLogarithms(Function& function) {
  bool hasFolded = false;
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    if (site->arg_size() != 1 || (site->getIntrinsicID() != Intrinsic::log && calleeName(site) != "logl")) continue;
    const auto* given = dyn_cast<ConstantFP>(site->getArgOperand(0));
    if (given == nullptr || given->getType() != site->getType() ||
        site->getType()->getFPMantissaWidth() != LDBL_MANT_DIG || !given->getValueAPF().isNormal() ||
        given->isNegative())
      continue;
    const APInt bits = given->getValueAPF().bitcastToAPInt();
    long double value = 0;
    std::memcpy(&value, bits.getRawData(), bits.getBitWidth() / 8);
    value = std::log(value);
    std::array<std::uint64_t, 2> words{};
    std::memcpy(words.data(), &value, bits.getBitWidth() / 8);
    site->replaceAllUsesWith(ConstantFP::get(
        site->getType(), APFloat(given->getValueAPF().getSemantics(), APInt(bits.getBitWidth(), words))));
    site->eraseFromParent();
    hasFolded = true;
  }
  return hasFolded;
}

}  // namespace heddle::lower
