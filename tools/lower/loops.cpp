// Back edges: each takes a step, and can give a digest of the state that decides what the loop does next.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "abi/digest.h"
#include "lower/instrumenter.h"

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
  const StringRef callee = calleeName(&instruction);
  if (callee == "heddle_sleep" || callee.starts_with("llvm.") || callee.starts_with("__nv_")) return false;
  return instruction.isTerminator() || isa<StoreInst, CallInst>(instruction);
}

bool isBarrier(const Instruction& instruction) { return calleeName(&instruction).contains("_barrier"); }

bool anyIn(const Loop& loop, function_ref<bool(Instruction&)> holds) {
  return any_of(loop.blocks(), [&](BasicBlock* block) { return any_of(*block, holds); });
}

Value* digest(Builder& builder, ArrayRef<Value*> values) {
  Value* total = builder.getInt64(values.empty() ? 0 : 1);
  for (Value* value : values) {
    Value* bits = builder.CreateBitCast(
        bitsOf(builder, value),
        builder.getIntNTy(builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(value->getType())));
    for (unsigned shift = 0; shift < bits->getType()->getIntegerBitWidth(); shift += 64) {
      total =
          builder.CreateMul(builder.CreateXor(total, builder.CreateLShr(total, 29)), builder.getInt64(kGoldenRatio));
      total =
          builder.CreateAdd(total, builder.CreateZExtOrTrunc(builder.CreateLShr(bits, shift), builder.getInt64Ty()));
    }
  }
  return total;
}

}  // namespace

// Numbers in an order in which each loop is contiguous, with its back edge last.
void Instrumenter::number(const LoopInfo& loops, const Loop* loop, ArrayRef<BasicBlock*> order) {
  for (BasicBlock* block : order) {
    const Loop* own = loops.getLoopFor(block);
    if (own == loop) {
      for (Instruction& instruction : *block) {
        positions_[&instruction] = nextPosition_++;
        order_.push_back(&instruction);
      }
    } else if (own != nullptr && own->getHeader() == block && own->getParentLoop() == loop) {
      number(loops, own, order);
      positions_[block] = nextPosition_++;
    }
  }
}

// A loop polls if its exit depends on a volatile or atomic read, or on any read when it has no state of its own.
bool Instrumenter::findPolling(const Loop& loop, bool stateless) {
  const bool hasBarrier = anyIn(loop, isBarrier);
  bool polls = false;
  for (Instruction* source :
       slice(loop, [&](Instruction& end) { return end.isTerminator() && loop.isLoopExiting(end.getParent()); })) {
    Value* address = isa<LoadInst>(source) || isAtomicCall(source) ? addressOperand(*source) : nullptr;
    if (address == nullptr || privates_.contains(address) || isNative(address)) continue;
    if (!isAtomicCall(source) && !source->isVolatile() && (!stateless || hasBarrier)) continue;
    // A loop that sets its own flag between barriers waits for nobody.
    const auto setsIt = [&](Instruction& other) {
      return isa<StoreInst>(other) && getUnderlyingObject(addressOperand(other)) == getUnderlyingObject(address);
    };
    if (hasBarrier && anyIn(loop, setsIt)) continue;
    polled_.insert(source);
    polls = true;
  }
  if (!polls) return false;
  features() |= kPolls;
  anyIn(loop, [&](Instruction& other) {
    if ((isa<StoreInst>(other) && !other.isVolatile() && !privates_.contains(addressOperand(other))) ||
        isBarrier(other))
      markedChanging_.insert(&other);
    return false;
  });
  return true;
}

void Instrumenter::analyseLoops() {
  const DominatorTree dominators(function_);
  const LoopInfo loops(dominators);
  const ReversePostOrderTraversal<Function*> traversal(&function_);
  number(loops, nullptr, std::vector<BasicBlock*>(traversal.begin(), traversal.end()));

  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> edges;
  FindFunctionBackedges(function_, edges);
  std::map<const BasicBlock*, BackEdge> byHeader;
  for (const auto& [constFrom, constHeader] : edges) {
    auto* from = const_cast<BasicBlock*>(constFrom);
    auto* header = const_cast<BasicBlock*>(constHeader);
    const Loop* loop =
        loops.isLoopHeader(header) && loops.getLoopFor(header)->contains(from) ? loops.getLoopFor(header) : nullptr;
    const auto [entry, isNew] =
        byHeader.try_emplace(loop != nullptr ? header : from, BackEdge{from, header, nullptr, {}, false});
    BackEdge& edge = entry->second;
    if (isNew) {
      bool hidden = loop == nullptr || anyIn(*loop, [&](Instruction& other) {
                      return isa<StoreInst>(other) && privates_.contains(addressOperand(other));
                    });
      for (Instruction* source : loop != nullptr ? slice(*loop, hasEffect) : SetVector<Instruction*>{}) {
        if (!isa<PHINode>(source) || source->getParent() != header) continue;
        hidden = hidden || source->getType()->isAggregateType();
        if (!source->getType()->isAggregateType()) edge.state.push_back(cast<PHINode>(source));
      }
      edge.polls = loop != nullptr && findPolling(*loop, edge.state.empty() && !hidden);
      const Instruction* at = from->getTerminator();
      if (loop != nullptr && loop->isLoopExiting(header) && !loop->isLoopExiting(from)) at = header->getTerminator();
      edge.site = siteAt(at->getDebugLoc() ? *at : *from->getTerminator(),
                         {.position = positions_.lookup(header),
                          .action = Action::Loop,
                          .flags = static_cast<std::uint8_t>(hidden ? kHiddenState : 0)});
    }
    backEdges_.push_back({from, header, edge.site, edge.state, edge.polls});
  }
}

void Instrumenter::instrumentLoops() {
  std::vector<std::pair<BackEdge, BasicBlock*>> latches;
  for (const BackEdge& edge : backEdges_) {
    if (is_contained(successors(edge.from), edge.header))
      latches.emplace_back(edge, SplitBlockPredecessors(edge.header, edge.from, ".pass"));
  }
  for (const auto& [edge, latch] : latches) {
    const SmallVector<Value*> state(
        map_range(edge.state, [&](PHINode* phi) { return phi->getIncomingValueForBlock(latch); }));
    Builder builder(latch->getTerminator());
    if (!edge.polls)
      builder.SetInsertPoint(
          rarely(call(builder, "__heddle_fast_step", builder.getInt1Ty(), {}), *latch->getTerminator()));
    call(builder, edge.polls ? "heddle_poll" : "__heddle_fast_loop", builder.getVoidTy(),
         {edge.site, digest(builder, state)});
  }
  for (Instruction* instruction : order_) {
    Builder builder(instruction);
    if (markedChanging_.contains(instruction)) call(builder, "__heddle_fast_changed", builder.getVoidTy(), {});
  }
}

}  // namespace heddle::lower
