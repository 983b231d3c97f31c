#include "analysis/escapes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace heddle::lower {
namespace {

// Every pointer derived from the variable, or nothing if one of them escapes or may point elsewhere.
std::vector<Value*> derivedPointers(AllocaInst& variable) {
  SetVector<Value*> pointers;
  pointers.insert(&variable);
  for (unsigned i = 0; i < pointers.size(); ++i) {
    for (const llvm::Use& use : pointers[i]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user)) {
        pointers.insert(user);
      } else if (!isa<LoadInst, ICmpInst>(user) && !user->isLifetimeStartOrEnd() && !marksUnset(user) &&
                 !((isa<StoreInst>(user) || calleeName(user) == "vprintf") && use.getOperandNo() == 1)) {
        return {};
      }
    }
  }
  for (Value* pointer : pointers) {
    const auto foreign = [&](const llvm::Use& operand) {
      return operand->getType()->isPointerTy() && !pointers.contains(operand.get());
    };
    if (isa<PHINode, SelectInst>(pointer) && any_of(cast<User>(pointer)->operands(), foreign)) return {};
  }
  return {pointers.begin(), pointers.end()};
}

}  // namespace

Escapes::Escapes(Unit& unit, Function& function) : kernel_(unit.kernelOf(function)) {
  for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
    const std::vector<Value*> pointers = derivedPointers(*variable);
    (pointers.empty() ? escaping_ : privates_).push_back(variable);
    for (Value* pointer : pointers) owners_[pointer] = variable;
  }
}

bool Escapes::isParameter(const Value* pointer) const {
  const auto* argument = dyn_cast<Argument>(getUnderlyingObject(pointer, 0));
  return argument != nullptr && kernel_ != nullptr && kernel_->byValue[argument->getArgNo()] != nullptr;
}

DILocation* declarationOf(const AllocaInst& variable) {
  for (const User* user : variable.users()) {
    const auto* start = dyn_cast<IntrinsicInst>(user);
    if (start != nullptr && start->getIntrinsicID() == Intrinsic::lifetime_start && start->getDebugLoc())
      return start->getDebugLoc();
  }
  return startOf(*variable.getFunction());
}

std::uint64_t localSizeOf(Function& function) {
  std::map<const DILocation*, std::uint64_t> byCall;
  for (const AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
    const DILocation* declaration = declarationOf(*variable);
    byCall[declaration != nullptr ? declaration->getInlinedAt() : nullptr] += allocatedSize(*variable);
  }
  std::uint64_t most = 0;
  for (std::pair<const DILocation*, std::uint64_t> entry : byCall) {
    auto& [call, size] = entry;
    while (call != nullptr) {
      call = call->getInlinedAt();
      if (const auto outer = byCall.find(call); outer != byCall.end()) size += outer->second;
    }
    most = std::max(most, size);
  }
  return most;
}

}  // namespace heddle::lower
