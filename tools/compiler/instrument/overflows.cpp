#include "instrument/overflows.h"

#include <llvm/IR/PatternMatch.h>

#include "analysis/bases.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::lower {
namespace {

constexpr unsigned kMostNodes = 48;

bool isRingOperation(const Value* value) {
  return match(value, m_Add(m_Value(), m_Value())) || match(value, m_Sub(m_Value(), m_Value())) ||
         match(value, m_Mul(m_Value(), m_Value())) || match(value, m_Shl(m_Value(), m_ConstantInt()));
}

bool isProduct(const Value* value) {
  return is_contained({Instruction::Mul, Instruction::Shl}, Operator::getOpcode(value));
}

// Its wrap is meant: it is a remainder's dividend, as in x - x / n * n, or it multiplies by an inverse or a hash's
// constant.
bool wrapsOnPurpose(const Value* value) {
  if (const APInt* factor = nullptr; match(value, m_c_Mul(m_Value(), m_APInt(factor))))
    if ((*factor)[0] && factor->getSignificantBits() > 30) return true;
  const auto isMinuend = [&](const User* user) { return match(user, m_Sub(m_Specific(value), m_Value())); };
  const auto divides = [](const User* user) {
    return isa<BinaryOperator, ZExtInst>(user) && !isRingOperation(user) &&
           none_of(user->users(), IsaPred<GetElementPtrInst>);
  };
  return any_of(value->users(), isMinuend) && any_of(value->users(), divides);
}

bool isOffset(const Value* value) {
  return isa<SExtInst, ZExtInst>(value) && value->getType()->isIntegerTy(64) &&
         cast<CastInst>(value)->getSrcTy()->isIntegerTy(32);
}

// The values of 64 bits through which an offset may come into this one.
SmallVector<Value*, 2> carriersOf(Value* value) {
  if (isa<GetElementPtrInst>(value) || (isRingOperation(value) && value->getType()->isIntegerTy(64)))
    return SmallVector<Value*, 2>(cast<User>(value)->operand_values());
  return stepBack(value);
}

// Each of its values can be worked out again after it, whichever way led there.
bool isPlainChoice(const PHINode& phi, const DominatorTree& dominators) {
  const auto precedes = [&](const Value* value) {
    const auto* made = dyn_cast<Instruction>(value);
    return made == nullptr || dominators.properlyDominates(made->getParent(), phi.getParent());
  };
  return all_of(phi.incoming_values(), [&](const Value* arm) {
    return precedes(arm) ||
           (isRingOperation(arm) && !wrapsOnPurpose(arm) && all_of(cast<User>(arm)->operand_values(), precedes));
  });
}

Value* isOutside(Builder& builder, Value* value, std::uint64_t below, std::uint64_t span) {
  return builder.CreateICmpUGE(builder.CreateAdd(value, ConstantInt::get(value->getType(), below)),
                               ConstantInt::get(value->getType(), span));
}

}  // namespace

Overflows::Overflows(Body& body) : body_(body) {
  for (PHINode* phi : instructionsOf<PHINode>(body.function)) {
    if (!phi->getType()->isIntegerTy(32) || none_of(phi->incoming_values(), isRingOperation)) continue;
    const Loop* loop =
        body.loopInfo.isLoopHeader(phi->getParent()) ? body.loopInfo.getLoopFor(phi->getParent()) : nullptr;
    const auto isTested = [](const Value* value) { return any_of(value->users(), IsaPred<ICmpInst>); };
    const auto isTestedNext = [&](const User* next) { return isRingOperation(next) && isTested(next); };
    if (loop == nullptr || (!isTested(phi) && none_of(phi->users(), isTestedNext))) {
      phis_.insert(phi);
      if (isPlainChoice(*phi, body.dominators)) choices_.insert(phi);
    } else if (const BasicBlock* before = loop->getLoopPredecessor()) {
      firstOfCounter_[phi] = phi->getIncomingValueForBlock(before);
    }
  }
}

bool Overflows::isNode(const Value* value) const {
  return isa<Instruction>(value) && (isRingOperation(value) || phis_.contains(value)) && !wrapsOnPurpose(value);
}

SmallSetVector<Value*, 8> Overflows::treeOf(Value* offset) const {
  SmallSetVector<Value*, 8> nodes;
  nodes.insert(offset);
  for (unsigned i = 0; i < nodes.size(); ++i) {
    if (Value* first = firstOfCounter_.lookup(dyn_cast<PHINode>(nodes[i]))) nodes.insert(first);
    if (!isNode(nodes[i])) continue;
    for (Value* operand : cast<User>(nodes[i])->operand_values()) nodes.insert(operand);
  }
  return nodes;
}

// One sum of two terms either cancels or leads far before the pointer.
bool Overflows::mayOverflow(Value* offset) const {
  const SmallSetVector<Value*, 8> nodes = treeOf(offset);
  unsigned sums = 0;
  for (const Value* node : nodes) sums += !isNode(node) ? 0 : isProduct(node) || isa<PHINode>(node) ? 2 : 1;
  return sums > 1 && nodes.size() <= kMostNodes;
}

SmallVector<CastInst*> Overflows::growingOffsetsIn(Value* pointer) const {
  const auto grows = [&](Value* node) {
    using enum __heddle::Register;
    if (hookOf(node) == Hook::register_)
      return is_contained({BlockX, BlockY, BlockZ}, constantOperand<__heddle::Register>(*cast<User>(node), 0));
    if (isa<LoadInst>(node)) return !parameterPartOf(node, body_.escapes, body_.isKernel);
    // A counter, unless its bound is a constant.
    return firstOfCounter_.contains(dyn_cast<PHINode>(node)) && none_of(node->users(), [](const User* user) {
             return isa<ICmpInst>(user) && isa<Constant>(user->getOperand(1));
           });
  };
  SmallVector<CastInst*> found;
  SmallSetVector<Value*, 8> seen;
  seen.insert(pointer);
  for (unsigned i = 0; i < seen.size() && seen.size() <= kMostNodes; ++i) {
    if (Value* offset = isOffset(seen[i]) ? cast<User>(seen[i])->getOperand(0) : nullptr;
        offset != nullptr && mayOverflow(offset) && any_of(treeOf(offset), grows))
      found.push_back(cast<CastInst>(seen[i]));
    for (Value* carrier : carriersOf(seen[i])) seen.insert(carrier);
  }
  return found;
}

bool Overflows::carriesOverflow(Value* value) const {
  SmallSetVector<Value*, 8> seen;
  seen.insert(value);
  for (unsigned i = 0; i < seen.size(); ++i) {
    if (numbers_.lookup(seen[i]) != nullptr || (isOffset(seen[i]) && mayOverflow(cast<User>(seen[i])->getOperand(0))))
      return true;
    for (Value* carrier : carriersOf(seen[i])) seen.insert(carrier);
  }
  return false;
}

Value* Overflows::exact(Builder& builder, Value* value, bool isSigned, Exact& known) {
  if (Value* made = known.lookup(value)) return made;
  llvm::Type* wide = builder.getInt64Ty();
  Value* made = nullptr;
  if (Value* first = firstOfCounter_.lookup(dyn_cast<PHINode>(value))) {
    made = builder.CreateAdd(exact(builder, first, isSigned, known),
                             builder.CreateIntCast(builder.CreateSub(value, first), wide, isSigned));
  } else if (!isNode(value)) {
    made = builder.CreateIntCast(value, wide, isSigned || isa<Constant>(value));
  } else if (choices_.contains(value)) {
    // The arm that was taken is known by its value. Of two such, one that has not wrapped is believed.
    Value* own = made = builder.CreateIntCast(value, wide, isSigned);
    Value* fits = builder.getFalse();
    for (Value* arm : cast<User>(value)->operand_values()) {
      Value* whole = exact(builder, arm, isSigned, known);
      made =
          builder.CreateSelect(builder.CreateICmpEQ(builder.CreateTrunc(whole, value->getType()), value), whole, made);
      fits = builder.CreateOr(builder.CreateICmpEQ(whole, own), fits);
    }
    made = builder.CreateSelect(fits, own, made);
  } else if (auto* phi = dyn_cast<PHINode>(value)) {
    if (Value* twin = twins_.lookup(phi)) return twin;
    PHINode* twin = Builder(phi).CreatePHI(wide, phi->getNumIncomingValues());
    twins_[phi] = made = twin;
    completeTwin(*twin, *phi, [&](Builder& atEnd, Value* incoming) {
      Exact own;
      return exact(atEnd, incoming, true, own);
    });
  } else {
    auto* operation = cast<BinaryOperator>(value);
    Value* left = exact(builder, operation->getOperand(0), isSigned, known);
    made = builder.CreateBinOp(operation->getOpcode(), left, exact(builder, operation->getOperand(1), isSigned, known));
  }
  return known[value] = made;
}

// If this is false, the value has not wrapped, and lies within the bound on either side of zero.
Value* Overflows::isLarge(Builder& builder, Value* value, std::uint64_t bound) {
  if (bound == 0) return builder.getTrue();
  const auto either = [&](Value* one, Value* other) {
    return isa<Constant>(one) ? builder.CreateOr(other, one) : builder.CreateOr(one, other);
  };
  if (Value* first = firstOfCounter_.lookup(dyn_cast<PHINode>(value)))
    return either(isLarge(builder, first, std::uint64_t{1} << 30),
                  isOutside(builder, value, std::min<std::uint64_t>(bound, 1 << 30),
                            2 * std::min<std::uint64_t>(bound, 1 << 30)));
  if (!isNode(value))
    return bound >= std::uint64_t{1} << 31 ? builder.getFalse() : isOutside(builder, value, bound, 2 * bound);
  if (choices_.contains(value)) {
    Value* large = builder.getFalse();
    for (Value* arm : cast<User>(value)->operand_values()) large = either(large, isLarge(builder, arm, bound));
    return large;
  }
  if (Exact known; isa<PHINode>(value)) return isOutside(builder, exact(builder, value, true, known), bound, 2 * bound);
  Value* left = cast<User>(value)->getOperand(0);
  Value* right = cast<User>(value)->getOperand(1);
  if (!isProduct(value)) {
    Value* first = isLarge(builder, left, bound / 2);
    return either(first, isLarge(builder, right, bound / 2));
  }
  if (isa<ConstantInt>(left) && Operator::getOpcode(value) == Instruction::Mul) std::swap(left, right);
  if (const auto* constant = dyn_cast<ConstantInt>(right)) {
    const std::uint64_t factor = Operator::getOpcode(value) == Instruction::Shl
                                     ? std::uint64_t{1} << constant->getLimitedValue(32)
                                     : constant->getValue().abs().getZExtValue();
    return isLarge(builder, left, bound / (factor + 1));
  }
  Value* product = builder.CreateMul(builder.CreateSExt(left, builder.getInt64Ty()),
                                     builder.CreateSExt(right, builder.getInt64Ty()));
  Value* large = isOutside(builder, product, bound, 2 * bound);
  for (Value* factor : {left, right}) large = either(isLarge(builder, factor, std::uint64_t{1} << 31), large);
  return large;
}

Value* Overflows::check(CastInst& extension) {
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 31;
  Value* offset = extension.getOperand(0);
  Instruction& next = *extension.getNextNode();
  Builder builder(&next);
  builder.SetCurrentDebugLocation(extension.getDebugLoc());
  Value* large = isLarge(builder, offset, kHalf);
  Instruction* doubtful = rarely(large, next);
  builder.SetInsertPoint(doubtful);
  Exact asSigned;
  Exact asUnsigned;
  Value* whole = exact(builder, offset, true, asSigned);
  // A difference of unsigned numbers may be negative on the way, and one that is 2^31 or more may seem so.
  const std::uint64_t span = isa<ZExtInst>(extension) ? 3 * kHalf : 2 * kHalf;
  Value* wraps = isOutside(builder, whole, kHalf, span);
  wraps = builder.CreateAnd(wraps, isOutside(builder, exact(builder, offset, false, asUnsigned), kHalf, span));
  builder.SetInsertPoint(rarely(wraps, *doubtful));

  // The innermost product that overflows by itself is named, and otherwise the whole.
  const auto siteOf = [&](Value* node) {
    return body_.siteAt(isa<BinaryOperator>(node) ? *cast<Instruction>(node) : extension,
                        {.name = isProduct(node) ? "product" : "sum", .action = Action::Other});
  };
  Value* site = siteOf(offset);
  SmallSetVector<Value*, 8> nodes;
  nodes.insert(offset);
  for (unsigned i = 0; i < nodes.size(); ++i) {
    if (Value* first = firstOfCounter_.lookup(dyn_cast<PHINode>(nodes[i]))) nodes.insert(first);
    if (!isNode(nodes[i]) || isa<PHINode>(nodes[i])) continue;
    if (i != 0 && isProduct(nodes[i])) {
      Value* overflows = isOutside(builder, asSigned.lookup(nodes[i]), kHalf, span);
      site = builder.CreateSelect(overflows, siteOf(nodes[i]), site);
    }
    for (Value* operand : cast<User>(nodes[i])->operand_values()) nodes.insert(operand);
  }
  CallInst* noted = call(builder, Hook::sim_overflow_, {site, whole, &extension});
  PHINode* number = eitherOf(builder.getInt32(0), noted, noted->getParent());
  return eitherOf(builder.getInt32(0), number, number->getParent());
}

Value* Overflows::numberIn(Value* value) {
  if (const auto known = numbers_.find(value); known != numbers_.end()) return known->second;
  if (!isa<Instruction>(value) || !carriesOverflow(value)) return numbers_[value] = nullptr;
  auto* own = cast<Instruction>(value);
  const auto numberOrZero = [&](Value* carrier) {
    Value* number = numberIn(carrier);
    return number != nullptr ? number : ConstantInt::get(llvm::Type::getInt32Ty(own->getContext()), 0);
  };
  Value* number = nullptr;
  if (isOffset(own)) {
    number = check(cast<CastInst>(*own));
  } else if (auto* phi = dyn_cast<PHINode>(own)) {
    PHINode* twin = Builder(phi).CreatePHI(llvm::Type::getInt32Ty(own->getContext()), phi->getNumIncomingValues());
    numbers_[value] = number = twin;
    completeTwin(*twin, *phi, [&](Builder& /*atEnd*/, Value* incoming) { return numberOrZero(incoming); });
  } else if (isa<SelectInst>(own)) {
    const std::array arms{numberOrZero(own->getOperand(1)), numberOrZero(own->getOperand(2))};
    number = Builder(own).CreateSelect(own->getOperand(0), arms[0], arms[1]);
  } else {
    for (Value* carrier : carriersOf(own)) {
      Value* more = numberIn(carrier);
      Builder builder(own);
      number = greaterOf(builder, number, more);
    }
  }
  return numbers_[value] = number;
}

}  // namespace heddle::lower
