#include "analysis/loops.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>

#include "analysis/influence.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// All in the loop that these instructions depend on.
SetVector<Instruction*> slice(const Loop& loop, function_ref<bool(Instruction&)> isRoot) {
  SetVector<Instruction*> found;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (isRoot(instruction)) found.insert(&instruction);
    }
  }
  for (unsigned i = 0; i < found.size(); ++i) {
    for (Value* operand : found[i]->operands()) {
      if (auto* source = dyn_cast<Instruction>(operand); source != nullptr && loop.contains(source))
        found.insert(source);
    }
    // Which value a phi takes depends on the branch before it.
    auto* phi = dyn_cast<PHINode>(found[i]);
    if (phi == nullptr || phi->getParent() == loop.getHeader()) continue;
    for (BasicBlock* from : phi->blocks()) {
      while (from->getSingleSuccessor() != nullptr && from->getSinglePredecessor() != nullptr)
        from = from->getSinglePredecessor();
      if (loop.contains(from)) found.insert(from->getTerminator());
    }
  }
  return found;
}

bool hasEffect(Instruction& instruction) {
  if (hasTrait(&instruction, kQuiet) || isMathCall(&instruction)) return false;
  return instruction.isTerminator() || isa<StoreInst, CallInst>(instruction);
}

bool isBarrier(const Instruction& instruction) { return hasTrait(&instruction, kBarrier); }

bool anyIn(const Loop& loop, function_ref<bool(Instruction&)> holds) {
  return any_of(loop.blocks(), [&](BasicBlock* block) { return any_of(*block, holds); });
}

}  // namespace

// A loop polls if its exit depends on a volatile or atomic read, or on any read when it has no state of its own.
bool Loops::findPolling(const Loop& loop, bool stateless) {
  const bool hasBarrier = anyIn(loop, isBarrier);
  const bool stores = anyIn(loop, [](Instruction& other) { return isa<StoreInst>(other); });
  bool polls = false;
  const SetVector<Instruction*> deciders =
      slice(loop, [&](Instruction& end) { return end.isTerminator() && loop.isLoopExiting(end.getParent()); });
  for (Instruction* source : deciders) {
    Value* address = isa<LoadInst>(source) || isAtomicCall(source) ? addressOperand(*source) : nullptr;
    if (address == nullptr || escapes_.privateOf(address) != nullptr || escapes_.isParameter(address)) continue;
    const auto setsIt = [&](Instruction& other) {
      return isa<StoreInst>(other) && getUnderlyingObject(addressOperand(other)) == getUnderlyingObject(address);
    };
    const bool isPlain = !isAtomicCall(source) && !source->isVolatile();
    const auto mayChange = [](const Instruction* part) { return isa<PHINode, LoadInst>(part); };
    if (isPlain && !hasBarrier && !stores &&
        none_of(slice(loop, [&](Instruction& other) { return &other == address; }), mayChange))
      awaited_.insert(source);
    if (isPlain && (!stateless || hasBarrier)) continue;
    // A loop that sets its own flag between barriers waits for nobody.
    if (hasBarrier && anyIn(loop, setsIt)) continue;
    polled_.insert(source);
    polls = true;
  }
  if (!polls) return false;
  const auto isClock = [](const Instruction* other) { return hookOf(other) == Hook::sim_clock_; };
  // A branch on the time may lead to an exit that depends on nothing else.
  const auto leaves = [&](const BasicBlock* block) {
    return any_of(successors(block),
                  [&](const BasicBlock* next) { return !loop.contains(next) && !leadsToTrap(next); });
  };
  const bool mayTimeOut =
      count_if(loop.blocks(), leaves) != 1 ||
      any_of(slice(loop, [&](Instruction& end) { return end.isTerminator() && leaves(end.getParent()); }), isClock);
  anyIn(loop, [&](Instruction& other) {
    if (isClock(&other) && !stores && !mayTimeOut) idleClocks_.insert(&other);
    if ((isa<StoreInst>(other) && !other.isVolatile() && escapes_.privateOf(addressOperand(other)) == nullptr) ||
        isBarrier(other))
      changes_.insert(&other);
    return false;
  });
  return true;
}

// The loop is null for a back edge that belongs to none, because its cycle has several ways in.
LoopShape Loops::shapeOf(const Loop* loop, BasicBlock* header, BasicBlock* from) {
  LoopShape shape{header, {}, from->getTerminator(), {}, true, false};
  if (loop == nullptr) return shape;
  shape.hasHiddenState = anyIn(*loop, [&](Instruction& other) {
    return isa<StoreInst>(other) && escapes_.privateOf(addressOperand(other)) != nullptr;
  });
  for (Instruction* source : slice(*loop, hasEffect)) {
    if (!isa<PHINode>(source) || source->getParent() != header) continue;
    shape.hasHiddenState = shape.hasHiddenState || source->getType()->isAggregateType();
    if (!source->getType()->isAggregateType()) shape.state.push_back(cast<PHINode>(source));
  }
  shape.polls = findPolling(*loop, shape.state.empty() && !shape.hasHiddenState);
  if (loop->isLoopExiting(header) && !loop->isLoopExiting(from) && header->getTerminator()->getDebugLoc())
    shape.cited = header->getTerminator();
  return shape;
}

Loops::Loops(Function& function, const LoopInfo& loops, const Escapes& escapes) : escapes_(escapes) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> edges;
  FindFunctionBackedges(function, edges);
  DenseMap<const Loop*, std::size_t> known;
  for (const auto& [constFrom, constHeader] : edges) {
    auto* from = const_cast<BasicBlock*>(constFrom);
    auto* header = const_cast<BasicBlock*>(constHeader);
    const Loop* loop =
        loops.isLoopHeader(header) && loops.getLoopFor(header)->contains(from) ? loops.getLoopFor(header) : nullptr;
    const std::size_t index = loop != nullptr ? known.try_emplace(loop, shapes_.size()).first->second : shapes_.size();
    if (index == shapes_.size()) shapes_.push_back(shapeOf(loop, header, from));
    shapes_[index].latches.push_back(from);
  }
}

}  // namespace heddle::lower
