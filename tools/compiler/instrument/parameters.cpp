#include "instrument/parameters.h"

#include "analysis/bases.h"

using namespace llvm;

namespace heddle::lower {
namespace {

std::optional<Decision> decisionAt(const llvm::Use& use, bool isComputed, const Escapes& escapes) {
  auto* user = cast<Instruction>(use.getUser());
  const Value* address = addressOperand(*user);
  if (address == use.get()) return Decision::Address;
  if (isa<BranchInst, SwitchInst>(user)) return Decision::Branch;
  if (isAtomicCall(user)) return Decision::Atomic;
  // A float or a number that is stored as it is has been meant as the output. A struct's may only be on its way.
  const bool isOutput = isa<StoreInst>(user) && (isComputed || isa<Argument>(use.get())) &&
                        escapes.privateOf(address) == nullptr &&
                        none_of(Bases(const_cast<Value*>(address)).all, IsaPred<AllocaInst>);
  return isOutput ? std::optional(Decision::Store) : std::nullopt;
}

}  // namespace

UnsetParameters::UnsetParameters(Body& body) : body_(body) {
  if (!body.isKernel) return;
  const auto consider = [&](Value& value) {
    if (value.getType()->isSingleValueType() && parameterPartOf(&value, body.escapes, true) &&
        body.layout.getTypeStoreSize(value.getType()) >= (isa<Argument>(value) ? 4 : 1))
      findChecks(value);
  };
  for (Argument& argument : body.function.args()) consider(argument);
  for (LoadInst* load : instructionsOf<LoadInst>(body.function)) consider(*load);
}

void UnsetParameters::findChecks(Value& value) {
  constexpr unsigned kFarthest = 200;
  constexpr unsigned kMostChecks = 8;
  std::vector<std::pair<Instruction*, Decision>> sinks;
  SmallSetVector<Value*, 16> reached;
  reached.insert(&value);
  for (unsigned i = 0; i < reached.size() && i < kFarthest; ++i) {
    for (const llvm::Use& use : reached[i]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      const bool masks = user->isBitwiseLogicOp() || isa<TruncInst>(user) || user->isShift();
      const bool passesOn =
          (isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, GetElementPtrInst>(user) || isMathCall(user)) &&
          (!masks || body_.layout.getTypeStoreSize(value.getType()) < 8);
      const bool starts = isa<PHINode>(user) && body_.loopInfo.isLoopHeader(user->getParent());
      if (passesOn || starts || (isa<SelectInst>(user) && use.getOperandNo() == 0)) {
        reached.insert(user);
      } else if (const std::optional<Decision> decision = decisionAt(use, i != 0, body_.escapes)) {
        sinks.emplace_back(user, *decision);
      }
    }
  }
  std::ranges::sort(sinks, {},
                    [&](const auto& sink) { return std::pair(body_.positions.of(sink.first), sink.second); });
  std::vector<Instruction*> kept;
  for (const auto& [sink, decision] : sinks) {
    const auto covers = [&, at = sink](const Instruction* earlier) {
      return earlier == at || body_.dominators.dominates(earlier, at);
    };
    if (kept.size() == kMostChecks || any_of(kept, covers) || !body_.dominators.dominates(&value, sink)) continue;
    kept.push_back(sink);
    checks_[sink].push_back({&value, decision});
  }
}

void UnsetParameters::checkBefore(Instruction& instruction) {
  for (const auto& [value, decision] : checks_.lookup(&instruction)) {
    const ParameterPart part = parameterPartOf(value, body_.escapes, true).value_or(ParameterPart{});
    Builder builder(&instruction);
    Value* bits = integerOf(builder, value);
    if (isa<LoadInst>(value) && bits->getType()->getIntegerBitWidth() < 32) {
      // Fewer bytes would match by chance, so the rest of their word must be unset too.
      Value* word =
          builder.CreateConstGEP1_64(builder.getInt8Ty(), body_.function.getArg(part.index), roundDown(part.offset, 4));
      if (roundDown(part.offset, 4) + 4 >
          body_.layout.getTypeAllocSize(body_.unit.kernelOf(body_.function)->byValue[part.index]))
        continue;
      bits = builder.CreateAlignedLoad(builder.getInt32Ty(), word, Align(1));
    }
    Value* poison = builder.getInt(APInt::getSplat(bits->getType()->getIntegerBitWidth(), APInt(32, kHostPoison)));
    builder.SetInsertPoint(rarely(builder.CreateICmpEQ(bits, poison), instruction));
    call(builder, Hook::sim_unset_parameter_,
         {body_.siteAt(instruction), builder.getInt32(part.index), builder.getInt32(part.offset),
          tag(builder, decision)});
  }
}

}  // namespace heddle::lower
