#include "instrument/derivation.h"

#include "abi/address_space.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// The subscripts that lead to the accessed element, or to a part of it. Arithmetic on a pointer ends them: it may have
// been taken to a first element, to go through all the rest.
SmallVector<GetElementPtrInst*> subscriptsOf(Value* pointer) {
  constexpr std::uint64_t kLargestPart = 64;  // that a copy is taken apart into
  SmallVector<GetElementPtrInst*> found;
  for (;; pointer = cast<User>(pointer)->getOperand(0)) {
    if (isa<AddrSpaceCastInst, PtrToIntInst, IntToPtrInst, ZExtInst, TruncInst>(pointer) ||
        is_contained({Hook::shared_pointer_, Hook::cluster_pointer_, Hook::shared_address_}, hookOf(pointer)))
      continue;
    auto* step = dyn_cast<GetElementPtrInst>(pointer);
    const std::optional<std::uint64_t> first =
        step != nullptr && step->hasIndices() ? constantOperand<std::uint64_t>(*step, 1) : std::nullopt;
    if (!first || *first >= (step->getSourceElementType()->isIntegerTy(8) ? kLargestPart : 1)) return found;
    if (step->hasMetadata(kSubscriptMark)) found.push_back(step);
  }
}

// It is a phi of constants, so that in wide code, which ends at the report, nothing is left of it.
Value* reportIf(Value* condition, Instruction& access, Hook hook, ArrayRef<Value*> arguments) {
  Builder builder(rarely(condition, access));
  return eitherOf(builder.getFalse(), builder.getTrue(), call(builder, hook, arguments)->getParent());
}

}  // namespace

Derivation::Derivation(Body& body) : body_(body) {
  for (Instruction* instruction : body.positions.order()) {
    if (instruction->mayReadOrWriteMemory()) blocks_[instruction] = instruction->getParent();
  }
}

Value* Derivation::checkIndices(Instruction& access, Value* pointer, function_ref<Constant*()> site) {
  Value* refused = ConstantInt::getFalse(access.getContext());
  for (GetElementPtrInst* step : subscriptsOf(pointer)) {
    Value*& strays = checked_[{blocks_.lookup(&access), step}];
    if (strays == nullptr) {
      const MDNode* mark = step->getMetadata(kSubscriptMark);
      auto* count = mdconst::extract<Constant>(mark->getOperand(0));
      strays = reportIf(new ICmpInst(access.getIterator(), CmpInst::ICMP_UGE, step->getOperand(2), count), access,
                        Hook::sim_outside_array_,
                        {site(), step->getOperand(2), count, mdconst::extract<Constant>(mark->getOperand(1))});
    }
    refused = isa<Constant>(refused) ? strays : Builder(&access).CreateOr(strays, refused);
  }
  return refused;
}

Value* Derivation::checkOffset(Instruction& access, Value* pointer, Constant* site, Value* isMade) {
  Value* number = overflows_.numberIn(pointer);
  if (number == nullptr) return ConstantInt::getFalse(access.getContext());
  if (Builder builder(&access); isMade != nullptr) number = builder.CreateSelect(isMade, number, builder.getInt32(0));
  Value*& refused = checked_[{blocks_.lookup(&access), number}];
  if (refused == nullptr)
    refused = reportIf(Builder(&access).CreateIsNotNull(number), access, Hook::sim_uses_overflow_, {site, number});
  return refused;
}

// The bounds of a local variable, or of the one shared variable that it can be, are checked with the access.
bool Derivation::needsCheck(const Bases& bases) const {
  const auto mayBeObject = [](const Value* base) {
    return isa<Argument, LoadInst, GlobalVariable, ExtractValueInst>(base) || hookOf(base) == Hook::sim_malloc_ ||
           (isa<CallInst>(base) && callsProgram(*cast<CallInst>(base)));
  };
  if (bases.all.empty() || bases.mayCross || !bases.hasOffset || !all_of(bases.all, mayBeObject)) return false;
  const Value* first = bases.all.front();
  if (bases.all.size() == 1 && isa<GlobalVariable>(first) && first->getType()->getPointerAddressSpace() == kSharedSpace)
    return false;
  return bases.hasIndex || (bases.all.size() == 1 && parameterPartOf(first, body_.escapes, body_.isKernel));
}

void Derivation::describe(Value* pointer, Site& fields) const {
  const Bases bases(pointer);
  if (!needsCheck(bases)) return;
  const auto partOf = [&](const Value* base) { return parameterPartOf(base, body_.escapes, body_.isKernel); };
  fields.baseIsGiven = all_of(bases.all, [&](const Value* base) { return partOf(base) || isa<GlobalVariable>(base); });
  const std::optional<ParameterPart> part = bases.all.size() == 1 ? partOf(bases.all.front()) : std::nullopt;
  if (!part) return;
  fields.parameter = part->index + 1;
  fields.inParameter = part->offset;
}

Value* Derivation::baseOf(Builder& builder, Value* pointer) {
  const SmallVector<Value*, 2> before = stepBack(pointer);
  if (before.empty()) return bitsOf(builder, pointer);
  if (!isa<PHINode, SelectInst>(pointer)) return baseOf(builder, before.front());
  if (Value* known = bases_.lookup(pointer)) return known;
  Builder beside(cast<Instruction>(pointer));
  if (auto* select = dyn_cast<SelectInst>(pointer)) {
    Value* first = baseOf(beside, before[0]);
    Value* chosen = beside.CreateSelect(select->getCondition(), first, baseOf(beside, before[1]));
    return bases_[pointer] = chosen;
  }
  auto* phi = cast<PHINode>(pointer);
  PHINode* twin = beside.CreatePHI(beside.getInt64Ty(), phi->getNumIncomingValues());
  bases_[pointer] = twin;
  completeTwin(*twin, *phi, [&](Builder& atEnd, Value* incoming) { return baseOf(atEnd, incoming); });
  return twin;
}

Value* Derivation::checkBase(Instruction& access, Value* pointer, Value* address, Constant* site) {
  const Bases bases(pointer);
  if (!needsCheck(bases)) return address;
  Builder builder(&access);
  // A phi may hold a pointer from an earlier pass of a loop, in which a load gave another base.
  const bool isFixed = bases.all.size() == 1 && (!isa<Instruction>(bases.all.front()) ||
                                                 parameterPartOf(bases.all.front(), body_.escapes, body_.isKernel));
  const bool isAtHand = isFixed && (!isa<Instruction>(bases.all.front()) ||
                                    blocks_.lookup(cast<Instruction>(bases.all.front()))->isEntryBlock());
  Value* base = isAtHand ? bitsOf(builder, bases.all.front()) : baseOf(builder, pointer);
  const auto* variable = isFixed ? dyn_cast<GlobalVariable>(bases.all.front()) : nullptr;
  if (variable == nullptr || variable->isDeclaration())
    return call(builder, Hook::fast_derived_, {site, base, address});
  Value* size = builder.getInt64(body_.layout.getTypeAllocSize(variable->getValueType()));
  builder.SetInsertPoint(rarely(builder.CreateICmpUGE(builder.CreateSub(address, base), size), access));
  CallInst* checked = call(builder, Hook::sim_derived_, {site, base, address});
  return eitherOf(address, checked, checked->getParent());
}

}  // namespace heddle::lower
