#include "instrument/parameters.h"

#include <llvm/Analysis/ValueTracking.h>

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
  for (LoadInst* load : instructionsOf<LoadInst>(body.function)) {
    consider(*load);
    // An element that an index picks may be another in each pass.
    if (!body.escapes.isParameter(load->getPointerOperand()) || parameterPartOf(load, body.escapes, true)) continue;
    for (const llvm::Use& use : load->uses()) marked_[&use].push_back(load);
  }
}

void UnsetParameters::findChecks(Value& value) {
  constexpr unsigned kFarthest = 200;
  constexpr unsigned kMostChecks = 8;
  std::vector<std::pair<Instruction*, Decision>> sinks;
  std::vector<const llvm::Use*> ends;
  SmallSetVector<Value*, 16> reached;
  reached.insert(&value);
  for (unsigned i = 0; i < reached.size(); ++i) {
    for (const llvm::Use& use : reached[i]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      const bool masks = user->isBitwiseLogicOp() || isa<TruncInst>(user) || user->isShift();
      const bool passesOn =
          (isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, GetElementPtrInst>(user) || isMathCall(user)) &&
          (!masks || body_.layout.getTypeStoreSize(value.getType()) < 8);
      const bool starts = isa<PHINode>(user) && body_.loopInfo.isLoopHeader(user->getParent());
      if (i < kFarthest && (passesOn || starts || (isa<SelectInst>(user) && use.getOperandNo() == 0))) {
        reached.insert(user);
        continue;
      }
      ends.push_back(&use);
      if (const std::optional<Decision> decision = decisionAt(use, i != 0, body_.escapes))
        sinks.emplace_back(user, *decision);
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
  // Such a pointer faults wherever it is used.
  if (value.getType()->isPointerTy()) return;
  for (const llvm::Use* use : ends) {
    const auto covers = [&](const Instruction* check) {
      return check == use->getUser() || body_.dominators.dominates(check, *use);
    };
    if (none_of(kept, covers) && body_.dominators.dominates(&value, *use)) marked_[use].push_back(&value);
  }
}

Value* UnsetParameters::isPoison(Builder& builder, Value& value) const {
  if (!value.getType()->isSingleValueType()) return nullptr;
  Value* bits = integerOf(builder, &value);
  if (bits->getType()->getIntegerBitWidth() < 32) {
    // Fewer bytes would match by chance, so the rest of their word must be unset too.
    const std::optional<ParameterPart> part = parameterPartOf(&value, body_.escapes, true);
    if (!part || roundDown(part->offset, 4) + 4 >
                     body_.layout.getTypeAllocSize(body_.unit.kernelOf(body_.function)->byValue[part->index]))
      return nullptr;
    Value* word =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), body_.function.getArg(part->index), roundDown(part->offset, 4));
    bits = builder.CreateAlignedLoad(builder.getInt32Ty(), word, Align(1));
  }
  return builder.CreateICmpEQ(
      bits, builder.getInt(APInt::getSplat(bits->getType()->getIntegerBitWidth(), APInt(32, kHostPoison))));
}

void UnsetParameters::checkBefore(Instruction& instruction) {
  for (const auto& [value, decision] : checks_.lookup(&instruction)) {
    const ParameterPart part = parameterPartOf(value, body_.escapes, true).value_or(ParameterPart{});
    Builder builder(&instruction);
    Value* matches = isPoison(builder, *value);
    if (matches == nullptr) continue;
    builder.SetInsertPoint(rarely(matches, instruction));
    call(builder, Hook::sim_unset_parameter_,
         {body_.siteAt(instruction), builder.getInt32(part.index), builder.getInt32(part.offset),
          tag(builder, decision)});
  }
}

Value* UnsetParameters::originOf(Value& value) {
  const auto [entry, isNew] = origins_.try_emplace(&value);
  if (!isNew) return entry->second;
  auto* load = dyn_cast<LoadInst>(&value);
  Builder builder(load != nullptr ? load->getNextNode() : firstStatement(body_.function));
  Value* matches = isPoison(builder, value);
  if (matches == nullptr) return nullptr;
  const auto* whole = cast<Argument>(load != nullptr ? getUnderlyingObject(load->getPointerOperand(), 0) : &value);
  const std::string name = whole->getName().split('.').first.str();
  Constant* site = body_.unit.tables.site(
      load != nullptr && load->getDebugLoc() ? load->getDebugLoc().get() : startOf(body_.function),
      {.name = name.c_str(),
       .action = Action::Declare,
       .parameter = static_cast<std::uint16_t>(whole->getArgNo() + 1)});
  CallInst* origin = call(builder, Hook::fast_parameter_origin_, {site, matches});
  origin->setDoesNotAccessMemory();
  origin->addFnAttr(Attribute::WillReturn);
  return entry->second = origin;
}

Mark UnsetParameters::markAt(const llvm::Use& use) {
  const auto sources = marked_.find(&use);
  if (sources == marked_.end()) return {};
  Builder builder(placeBefore(use));
  Mark mark;
  for (Value* value : sources->second) mark.origin = greaterOf(builder, mark.origin, originOf(*value));
  mark.isComputed =
      mark.origin != nullptr && !is_contained(sources->second, use->stripPointerCasts()) && !isa<CastInst>(use.get());
  if (mark.isComputed) mark.origin = builder.CreateAnd(mark.origin, ~kOnlyCopied);
  return mark;
}

}  // namespace heddle::lower
