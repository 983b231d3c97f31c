#include "instrument/landmarks.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace heddle::lower {
namespace {

std::optional<Sign> signOfCall(const Instruction& site) {
  switch (hookOf(&site)) {
    case Hook::barrier_:
    case Hook::sim_barrier_vote_:
    case Hook::sim_barrier_anywhere_: return Sign::Barrier;
    case Hook::sim_grid_barrier_:
    case Hook::sim_cluster_wait_: return Sign::WiderBarrier;
    case Hook::sim_fence_: return Sign::Fence;
    case Hook::sim_async_commit_: return Sign::CopyCommit;
    case Hook::sim_async_wait_:
    case Hook::sim_bulk_wait_:
    case Hook::sim_wgmma_wait_: return Sign::CopyWait;
    case Hook::sim_proxy_fence_: return Sign::ProxyFence;
    case Hook::sim_await_primary_: return Sign::DependencyWait;
    case Hook::sim_warp_: {
      const WarpOp op = constantOperand<WarpOp>(site, 1).value_or(WarpOp::BarrierSync);
      return op >= WarpOp::BarrierSync ? Sign::NamedBarrier
             : op == WarpOp::Sync      ? Sign::WarpBarrier
                                       : Sign::WarpExchange;
    }
    default: return std::nullopt;
  }
}

// What was a constant expression is shared by its users, and has the line of any of them.
bool isOfConstants(const Value* value) {
  return isa<Constant>(value) ||
         (isa<CastInst, GetElementPtrInst>(value) && all_of(cast<User>(value)->operand_values(), isOfConstants));
}

class Finder {
 public:
  explicit Finder(Body& body) : body_(body) {}

  std::vector<Landmark> find() {
    for (Instruction* instruction : body_.positions.order()) {
      at_ = instruction;
      const auto* branch = dyn_cast<BranchInst>(instruction);
      // Clang gives these the line of a brace that they do not stand at.
      if (!instruction->isLifetimeStartOrEnd() && !isa<PHINode>(instruction) && !isOfConstants(instruction) &&
          (branch == nullptr || branch->isConditional()))
        addStatements(instruction->getDebugLoc());
      if (branch != nullptr) addLoopStart(*branch), addLoopEnd(*branch);
      if (const std::optional<Sign> sign = signOfCall(*instruction))
        add(*sign,
            *sign == Sign::Fence ? constantOperand<Scope>(*instruction, 2).value_or(Scope::System) : Scope::Block);
      addFlag(*instruction);
    }
    return std::move(landmarks_);
  }

 private:
  void add(Sign sign, Scope scope, const DILocation& location, unsigned line) {
    landmarks_.push_back({body_.positions.of(at_), line, body_.unit.tables.fileOf(location), sign, scope});
  }
  void add(Sign sign, Scope scope) {
    const DILocation* location = at_->getDebugLoc();
    while (location != nullptr && body_.unit.tables.isLibrarys(*location)) location = location->getInlinedAt();
    if (location != nullptr) add(sign, scope, *location, location->getLine());
  }

  // The callers' come first.
  void addStatements(const DILocation* location) {
    if (location == nullptr || !visited_.insert(location).second) return;
    addStatements(location->getInlinedAt());
    if (body_.unit.tables.isLibrarys(*location)) return;
    const unsigned line = body_.unit.statementsAt(*location).around(location->getLine()).first;
    if (line > location->getScope()->getSubprogram()->getScopeLine() &&
        statements_.insert({location->getInlinedAt(), line}).second)
      add(Sign::Statement, Scope::Block, *location, line);
  }

  // A loop's statement begins before its header, though all its instructions may lie within.
  void addLoopStart(const BranchInst& branch) {
    const Loop* loop = branch.isConditional() ? nullptr : body_.loopInfo.getLoopFor(branch.getSuccessor(0));
    if (loop != nullptr && !loop->contains(&branch)) addStatements(loop->getStartLoc());
  }

  // A loop's metadata holds where it begins and where it ends.
  void addLoopEnd(const BranchInst& latch) {
    const MDNode* loop = latch.getMetadata(LLVMContext::MD_loop);
    const auto* end =
        loop != nullptr && loop->getNumOperands() > 2 ? dyn_cast<DILocation>(loop->getOperand(2)) : nullptr;
    if (end != nullptr && !body_.unit.tables.isLibrarys(*end) &&
        body_.unit.statementsAt(*end).closings.contains(end->getLine()) &&
        statements_.insert({end->getInlinedAt(), end->getLine()}).second)
      add(Sign::LoopEnd, Scope::Block, *end, end->getLine());
  }

  void addFlag(Instruction& access) {
    const Value* address = addressOperand(access);
    if (address == nullptr || body_.escapes.privateOf(address) != nullptr) return;
    // Shared memory carries no flag to another block.
    if (getUnderlyingObject(address, 0)->getType()->getPointerAddressSpace() == kSharedSpace) return;
    if (!isAtomicCall(&access)) {
      if (isa<LoadInst>(access) && !body_.loops.isPolled(access)) return;
      if (access.isVolatile() ||
          (isa<StoreInst>(access) && address->getType()->getPointerAddressSpace() == __HEDDLE_WRITE_THROUGH_SPACE))
        add(isa<StoreInst>(access) ? Sign::SetsFlag : Sign::ReadsFlag, Scope::System);
      return;
    }
    const AtomicOp op = constantOperand<AtomicOp>(access, kAtomicOp).value_or(AtomicOp::Load);
    const Order order = constantOperand<Order>(access, kAtomicOrder).value_or(Order::AcquireRelease);
    const Scope scope = constantOperand<Scope>(access, kAtomicScope).value_or(Scope::System);
    if (op != AtomicOp::Load && releases(order)) add(Sign::Release, scope);
    if (op != AtomicOp::Load) add(Sign::SetsFlag, scope);
    if (op == AtomicOp::Store || isUnused(&access)) return;
    add(Sign::ReadsFlag, scope);
    if (acquires(order)) add(Sign::Acquire, scope);
  }

  Body& body_;
  const Instruction* at_ = nullptr;
  std::vector<Landmark> landmarks_;
  DenseSet<const DILocation*> visited_;
  DenseSet<std::pair<const DILocation*, unsigned>> statements_;  // by the call that they were inlined at
};

}  // namespace

std::vector<Landmark> findLandmarks(Body& body) { return Finder(body).find(); }

}  // namespace heddle::lower
