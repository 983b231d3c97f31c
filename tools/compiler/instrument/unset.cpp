#include "instrument/unset.h"

#include "abi/atomic_ops.h"
#include "instrument/carrying.h"
#include "instrument/propagation.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr std::size_t kSmallFunction = 600;  // instructions

// Whether its result is unset where its operands are.
bool propagates(const Instruction& instruction) {
  return !instruction.getType()->isVoidTy() && !isa<LoadInst, AllocaInst>(instruction) &&
         (!isa<CallInst>(instruction) || onlyComputes(instruction));
}

std::optional<unsigned> carriedOperand(const CallInst& site) {
  const unsigned number = traitsOf(hookOf(&site)) >> kCarryingShift;
  return number != 0 ? std::optional(number - 1) : std::nullopt;
}

bool guardsDivision(const Instruction& branch) {
  return any_of(*branch.getSuccessor(0),
                [](const Instruction& next) { return hookOf(&next) == Hook::sim_division_by_zero_; }) &&
         branch.hasMetadata(LLVMContext::MD_prof);
}

}  // namespace

UnsetFlow::UnsetFlow(Body& body, UnsetParameters& parameters)
    : body_(body), parameters_(parameters), choices_(findChoices(body.function, body.escapes)) {
  findReached();
  if (body.unit.settings.debug || body.positions.order().size() > kSmallFunction) return;
  for (const Instruction* instruction : body.positions.order()) {
    if (isa<BinaryOperator, CallInst>(instruction) && body.loopInfo.getLoopFor(instruction->getParent()) != nullptr)
      hot_.insert(instruction);
  }
}

bool UnsetFlow::isSource(Instruction& instruction) const {
  if (isa<LoadInst>(instruction)) return !body_.escapes.isParameter(addressOperand(instruction));
  return hookOf(&instruction) == Hook::unset_ || hasTrait(&instruction, kReturnsUnset) ||
         (callsProgram(instruction) && !instruction.getType()->isVoidTy());
}

void UnsetFlow::findReached() {
  for (const Argument& argument : body_.function.args()) {
    if (!body_.isKernel) reached_.insert(&argument);
  }
  for (Instruction* instruction : body_.positions.order()) {
    if (isSource(*instruction)) reached_.insert(instruction);
  }
  const auto reach = [&](const User* user) {
    const auto* instruction = cast<Instruction>(user);
    if (propagates(*instruction)) reached_.insert(instruction);
    const BasicBlock* join = choices_.lookup(instruction);
    if (join == nullptr || join->phis().empty() || !joins_.insert({join, {}}).second) return;
    for (const PHINode& phi : join->phis()) reached_.insert(&phi);
  };
  for (const llvm::Use* use : parameters_.markedUses()) reach(use->getUser());
  for (unsigned i = 0; i < reached_.size(); ++i) for_each(reached_[i]->users(), reach);
}

Mark UnsetFlow::markAt(const llvm::Use& use) {
  const Mark own = markOf(use.get());
  const Mark given = parameters_.markAt(use);
  if (own.origin == nullptr || given.origin == nullptr) return own.origin != nullptr ? own : given;
  Builder builder(placeBefore(use));
  Value* isGiven = builder.CreateIsNotNull(given.origin);
  return {
      builder.CreateSelect(isGiven, given.origin, own.origin),
      own.bits == nullptr ? nullptr : builder.CreateSelect(isGiven, bitsOf(builder, given, use->getType()), own.bits),
      own.isComputed && given.isComputed};
}

void UnsetFlow::receiveArguments() {
  Builder builder(firstStatement(body_.function));
  for (auto& [block, join] : joins_) {
    join.slot = newVariable(body_.function, builder.getInt32Ty());
    builder.CreateStore(builder.getInt32(0), join.slot);
  }
  if (body_.isKernel) return;
  Carrier carrier(*firstStatement(body_.function));
  for (const Argument& argument : body_.function.args()) setMark(&argument, carrier.receive(argument.getType()));
}

void UnsetFlow::report(Value* origin, Instruction& at, Decision decision) {
  if (origin == nullptr) return;
  Builder builder(&at);
  builder.SetInsertPoint(rarely(builder.CreateIsNotNull(origin), at));
  call(builder, Hook::fast_unset_decides_, {body_.siteAt(at), origin, tag(builder, decision)});
}

void UnsetFlow::checkBranch(Instruction& branch) {
  Value* origin = markAt(branch.getOperandUse(0)).origin;
  if (origin == nullptr) return;
  Builder builder(&branch);
  // An unset divisor reads as zero, but it is no division by zero.
  if (guardsDivision(branch))
    return branch.setOperand(0, builder.CreateAnd(branch.getOperand(0), builder.CreateIsNull(origin)));
  const BasicBlock* join = choices_.lookup(&branch);
  if (join == nullptr) return report(origin, branch, Decision::Branch);
  if (!joins_.contains(join)) return;
  builder.SetInsertPoint(rarely(builder.CreateIsNotNull(origin), branch));
  builder.CreateStore(call(builder, Hook::sim_unset_chooses_, {body_.siteAt(branch), origin}), joins_[join].slot);
}

void UnsetFlow::checkAtomic(CallInst& atomic) {
  const std::optional<AtomicOp> op = constantOperand<AtomicOp>(atomic, kAtomicOp);
  for (const unsigned operand : {kAtomicOperand, kAtomicSecond}) {
    Mark mark = markAt(atomic.getArgOperandUse(operand));
    if (mark.bits != nullptr && (op == AtomicOp::Store || op == AtomicOp::Exchange)) {
      // A struct that is only stored may have padding, but that is never its first byte.
      Builder builder(&atomic);
      Value* isPadding = builder.CreateAnd(builder.CreateTrunc(mark.origin, builder.getInt1Ty()),
                                           builder.CreateIsNull(builder.CreateTrunc(mark.bits, builder.getInt8Ty())));
      mark.origin = builder.CreateSelect(isPadding, builder.getInt32(0), mark.origin);
    }
    report(mark.origin, atomic, Decision::Atomic);
  }
}

void UnsetFlow::checkOperands(Instruction& instruction) {
  if (const Value* address = addressOperand(instruction))
    report(markAt(*find(instruction.operands(), address)).origin, instruction, Decision::Address);
  auto* site = dyn_cast<CallInst>(&instruction);
  if (isa<StoreInst>(instruction)) {
    const AllocaInst* variable = body_.escapes.privateOf(addressOperand(instruction));
    if (variable != nullptr &&
        any_of(variable->users(), [](const User* user) { return calleeName(user) == "vprintf"; }))
      report(markAt(instruction.getOperandUse(0)).origin, instruction, Decision::Output);
  } else if (instruction.isTerminator()) {
    if (instruction.getNumSuccessors() > 1) checkBranch(instruction);
  } else if (site == nullptr || onlyComputes(*site)) {
    return;
  } else if (isAtomicCall(site)) {
    checkAtomic(*site);
  } else if (callsProgram(*site)) {
    report(markOf(site->getCalledOperand()).origin, instruction, Decision::Branch);
  } else {
    for (unsigned i = 0; i < site->arg_size(); ++i) {
      if (i != carriedOperand(*site))
        report(markAt(site->getArgOperandUse(i)).origin, instruction, Decision::Operation);
    }
  }
}

void UnsetFlow::followPhi(PHINode& phi) {
  Builder builder(&phi);
  Mark mark{builder.CreatePHI(builder.getInt32Ty(), phi.getNumOperands()),
            builder.CreatePHI(bitsTypeOf(builder, phi.getType()), phi.getNumOperands())};
  phis_.emplace_back(&phi, mark);
  if (const auto entry = joins_.find(phi.getParent()); entry != joins_.end()) {
    Join& join = entry->second;
    if (join.start == nullptr) join.start = &*phi.getParent()->getFirstNonPHIIt();
    builder.SetInsertPoint(join.start);
    if (join.origin == nullptr) {
      join.origin = builder.CreateLoad(builder.getInt32Ty(), join.slot);
      builder.CreateStore(builder.getInt32(0), join.slot);
    }
    Value* isSure = builder.CreateIsNull(join.origin);
    mark = {builder.CreateSelect(isSure, mark.origin, join.origin),
            builder.CreateSelect(isSure, mark.bits, bitsOf(builder, {join.origin}, phi.getType()))};
  }
  setMark(&phi, mark);
}

void UnsetFlow::followCall(CallInst& site) {
  if (hookOf(&site) == Hook::unset_) {
    Builder builder(&site);
    const std::string& name = body_.unit.localNames.at(constantOperand<unsigned>(site, 0).value_or(0));
    LoadInst* id = builder.CreateLoad(builder.getInt64Ty(), body_.declaration(site.getDebugLoc(), name));
    id->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(site.getContext(), {}));
    return setMark(&site, {builder.CreateOr(builder.CreateShl(builder.CreateTrunc(id, builder.getInt32Ty()), 1),
                                            kFirstSource << 1 | kOnlyCopied)});
  }
  if (const std::optional<unsigned> operand = carriedOperand(site)) {
    const Mark mark = markAt(site.getArgOperandUse(*operand));
    Carrier(site).send(mark, site.getArgOperand(*operand)->getType());
  } else if (callsProgram(site)) {
    Carrier carrier(site);
    for (const llvm::Use& argument : site.args()) carrier.send(markAt(argument), argument->getType());
  }
  if (isSource(site)) setMark(&site, Carrier(*site.getNextNode()).receive(site.getType()));
}

// A sum from a wgmma must be finished when arithmetic takes it, and not only when the result decides something.
void UnsetFlow::checkSums(Instruction& instruction, MutableArrayRef<Mark> operands) {
  if (!isa<BinaryOperator, FCmpInst, CallInst>(instruction)) return;
  for (unsigned i = 0; i < operands.size(); ++i) {
    Mark& mark = operands[i];
    if (mark.origin == nullptr || mark.isComputed || !instruction.getOperand(i)->getType()->isFPOrFPVectorTy())
      continue;
    Builder builder(&instruction);
    Value* isSum = builder.CreateICmpULT(builder.CreateSub(mark.origin, builder.getInt32(1)),
                                         builder.getInt32((kFirstSource << 1) - 1));
    Value* sum = builder.CreateSelect(isSum, mark.origin, builder.getInt32(0));
    mark = {builder.CreateXor(mark.origin, sum)};
    report(sum, instruction, Decision::Operation);
  }
}

void UnsetFlow::follow(Instruction& instruction) {
  if (isa<ReturnInst>(instruction) && instruction.getNumOperands() != 0) {
    Carrier(instruction).send(markOf(instruction.getOperand(0)), instruction.getOperand(0)->getType());
  } else if (!propagates(instruction)) {
    if (auto* site = dyn_cast<CallInst>(&instruction)) followCall(*site);
  } else if (!reached_.contains(&instruction)) {
    return;
  } else if (auto* phi = dyn_cast<PHINode>(&instruction)) {
    followPhi(*phi);
  } else {
    auto operands =
        to_vector(map_range(instruction.operands(), [&](const llvm::Use& operand) { return markAt(operand); }));
    const auto doubtful = count_if(operands, [](const Mark& mark) { return mark.origin != nullptr; });
    if (doubtful == 0) return;
    if ((body_.features() & kUsesWarpgroups) != 0) checkSums(instruction, operands);
    setMark(&instruction,
            (doubtful > 1 && hot_.contains(&instruction) ? propagateAside : propagate)(instruction, operands));
  }
}

void UnsetFlow::completePhis() {
  for (const auto& [phi, twins] : phis_) {
    for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
      BasicBlock* from = phi->getIncomingBlock(i);
      auto* bits = cast<PHINode>(twins.bits);
      Builder builder(from->getTerminator());
      const Mark mark = markAt(phi->getOperandUse(i));
      // A switch may come here by several edges, which must agree.
      const int earlier = bits->getBasicBlockIndex(from);
      bits->addIncoming(earlier >= 0 ? bits->getIncomingValue(earlier) : bitsOf(builder, mark, phi->getType()), from);
      cast<PHINode>(twins.origin)->addIncoming(originOf(builder, mark), from);
    }
  }
}

}  // namespace heddle::lower
