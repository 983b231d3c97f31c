// What host code's atomics, volatile accesses, queries and pauses are for.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

StringRef calledName(const Instruction& instruction) {
  const auto* site = dyn_cast<CallBase>(&instruction);
  return site != nullptr ? site->getCalledOperand()->getName() : "";
}

bool isQuery(const Instruction& instruction) {
  return is_contained({"cudaStreamQuery", "cudaEventQuery", "cuStreamQuery", "cuEventQuery"}, calledName(instruction));
}

bool isPause(const Instruction& instruction) {
  return is_contained({"sleep", "usleep", "nanosleep", "clock_nanosleep", "sched_yield"}, calledName(instruction));
}

// All that the result reaches, through the function's own variables too.
SetVector<const Instruction*> reachOf(const Instruction& source) {
  constexpr unsigned kFarthest = 256;
  SetVector<const Instruction*> reached;
  reached.insert(&source);
  for (unsigned i = 0; i < reached.size() && i < kFarthest; ++i) {
    const auto* store = dyn_cast<StoreInst>(reached[i]);
    const Value* next =
        store != nullptr ? dyn_cast<AllocaInst>(getUnderlyingObject(store->getPointerOperand())) : reached[i];
    if (next == nullptr) continue;
    for (const User* user : next->users()) {
      if (!isa<LifetimeIntrinsic>(user) && (store == nullptr || user != store)) reached.insert(cast<Instruction>(user));
    }
    // Which value a phi takes depends on the branch before it.
    if (!isa<BranchInst>(reached[i])) continue;
    for (const BasicBlock* after : successors(reached[i])) {
      for (const PHINode& phi : after->phis()) reached.insert(&phi);
    }
  }
  return reached;
}

bool isKept(const Instruction* use) {
  if (hookOf(use) == Hook::sim_host_ignores_) return false;
  const auto* store = dyn_cast<StoreInst>(use);
  return store != nullptr ? !isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()))
                          : isa<CallBase>(use) || use->isTerminator();
}

unsigned flagsOfAccess(const Instruction& access) {
  AtomicOrdering order = AtomicOrdering::NotAtomic;
  if (const auto* load = dyn_cast<LoadInst>(&access)) order = load->getOrdering();
  if (const auto* store = dyn_cast<StoreInst>(&access)) order = store->getOrdering();
  if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) order = update->getOrdering();
  if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&access)) order = swap->getMergedOrdering();
  if (const auto* fence = dyn_cast<FenceInst>(&access)) order = fence->getOrdering();
  return (isa<StoreInst, FenceInst>(access) ? 0 : kHostReads) | (isa<LoadInst, FenceInst>(access) ? 0 : kHostWrites) |
         (access.isAtomic() ? kHostAtomic : kHostVolatile) | (isAcquireOrStronger(order) ? kHostAcquires : 0) |
         (isReleaseOrStronger(order) ? kHostReleases : 0);
}

// The first read of a compare-and-swap loop, which the swap then checks. As on the device, it counts as atomic.
bool isGuessFor(const AtomicCmpXchgInst& swap, const LoadInst& load) {
  return load.isSimple() && isSameExpression(load.getPointerOperand(), swap.getPointerOperand()) &&
         reachOf(load).contains(dyn_cast<Instruction>(swap.getCompareOperand()));
}

class Describer {
 public:
  explicit Describer(Function& function) : loops_(DominatorTree(function)) {}

  Value* describe(Instruction& source) {
    IntegerType* word = llvm::Type::getInt32Ty(source.getContext());
    if (isPause(source)) return ConstantInt::get(word, kHostSeen);
    unsigned flags = isQuery(source) ? 0 : flagsOfAccess(source);
    if (source.getType()->isVoidTy()) return ConstantInt::get(word, flags);
    const SetVector<const Instruction*> reached = reachOf(source);
    if (none_of(drop_begin(reached), isKept)) flags |= kHostIgnores;
    if (any_of(reached, [&](const Instruction* use) { return mayEndLoop(*use); })) flags |= kHostPolls;
    Loop* loop = loops_.getLoopFor(source.getParent());
    if (loop == nullptr || (flags & kHostPolls) == 0 || !onlyWaits(*loop)) return ConstantInt::get(word, flags);
    BasicBlock* header = loop->getHeader();
    PHINode* both = PHINode::Create(word, 2, "", header->begin());
    for (BasicBlock* from : predecessors(header))
      both->addIncoming(ConstantInt::get(word, flags | (loop->contains(from) ? kHostSpins : 0)), from);
    return both;
  }

 private:
  // What is returned may end the caller's.
  bool mayEndLoop(const Instruction& use) const {
    const Loop* loop = loops_.getLoopFor(use.getParent());
    return (isa<ReturnInst>(use) && use.getFunction()->getName() != "main") ||
           (isa<BranchInst, SwitchInst>(use) && loop != nullptr && loop->isLoopExiting(use.getParent()));
  }

  // It keeps nothing from one pass to the next, and changes nothing.
  bool onlyWaits(const Loop& loop) {
    const auto isIdle = [](const Instruction& one) {
      if (const auto* load = dyn_cast<LoadInst>(&one))
        return load->isVolatile() || load->isAtomic() || isa<AllocaInst>(load->getPointerOperand());
      return !one.mayReadOrWriteMemory() || isQuery(one) || calledName(one) == "llvm.x86.sse2.pause" ||
             calledName(one) == "llvm.aarch64.hint";
    };
    const auto [known, isNew] = waits_.try_emplace(&loop);
    if (isNew)
      known->second = loop.getHeader()->phis().empty() && loop.isInnermost() &&
                      all_of(loop.blocks(), [&](const BasicBlock* block) { return all_of(*block, isIdle); });
    return known->second;
  }

  LoopInfo loops_;
  DenseMap<const Loop*, bool> waits_;
};

}  // namespace

bool isIgnored(const Instruction& source) {
  const SetVector<const Instruction*> reached = reachOf(source);
  return none_of(drop_begin(reached), isKept);
}

bool readsClock(const Instruction& instruction) {
  const StringRef name = calledName(instruction);
  return is_contained({"clock_gettime", "gettimeofday", "time", "clock", "omp_get_wtime"}, name) ||
         name.ends_with("_clock3nowEv");
}

DenseMap<const Instruction*, Value*> describeSynchronising(Function& function) {
  DenseMap<const Instruction*, Value*> flags;
  std::optional<Describer> describer;
  for (Instruction* one : instructionsOf(function)) {
    if (!one->isAtomic() && !(one->isVolatile() && !isa<CallBase>(one)) && !isQuery(*one) && !isPause(*one)) continue;
    flags[one] = (describer ? *describer : describer.emplace(function)).describe(*one);
  }
  const auto swaps = instructionsOf<AtomicCmpXchgInst>(function);
  for (const LoadInst* load : instructionsOf<LoadInst>(function)) {
    if (any_of(swaps, [&](const AtomicCmpXchgInst* swap) { return isGuessFor(*swap, *load); }))
      flags[load] = ConstantInt::get(llvm::Type::getInt32Ty(function.getContext()), kHostReads | kHostAtomic);
  }
  return flags;
}

}  // namespace heddle::lower
