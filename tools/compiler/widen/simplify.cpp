// No pass here may drop a loop or copy a branch, because a hang must stay a hang, and lanes must meet where they did.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/native.h"
#include "widen/passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr const char* kTidy = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce";
constexpr const char* kCanonical = "lower-switch,loop-simplify,lcssa";

// Unrolling pays only where it lets an array stay in registers.
void unrollOverArrays(Function& function) {
  constexpr unsigned kMostTrips = 64;
  {
    Nesting loops(function);
    for (Loop* loop : loops.info.getLoopsInPreorder()) {
      const unsigned trips = loops.evolution.getSmallConstantMaxTripCount(loop);
      const auto countsPasses = [&](const SCEV* term) {
        return isa<SCEVAddRecExpr>(term) && cast<SCEVAddRecExpr>(term)->getLoop() == loop;
      };
      const auto indexesArray = [&](Instruction& own) {
        return isa<GetElementPtrInst>(own) && isa<AllocaInst>(getUnderlyingObject(&own)) &&
               SCEVExprContains(loops.evolution.getSCEV(&own), countsPasses);
      };
      const bool pays = trips != 0 && trips <= kMostTrips &&
                        any_of(loop->blocks(), [&](BasicBlock* block) { return any_of(*block, indexesArray); });
      LLVMContext& context = function.getContext();
      MDNode* wish =
          MDNode::get(context, MDString::get(context, pays ? "llvm.loop.unroll.full" : "llvm.loop.unroll.disable"));
      loop->setLoopID(makePostTransformationMetadata(context, nullptr, {}, wish));
    }
  }
  runPasses(function, "loop-unroll<O2;no-partial;no-peeling;no-runtime>");
}

// To constant propagation, a shuffled origin is like a part of that origin: 0 if it is always 0, and no greater.
void resolveShuffledOrigins(Function& function) {
  std::vector<CallInst*> shuffles = instructionsOf<CallInst>(function);
  erase_if(shuffles, [](const CallInst* site) { return calleeName(site) != kShuffledOrigin; });
  for (CallInst* site : shuffles) {
    Instruction* part = BinaryOperator::CreateAnd(site->getArgOperand(1), site, "", std::next(site->getIterator()));
    site->replaceUsesWithIf(part, [&](const Use& use) { return use.getUser() != part; });
  }
  runPasses(function, "sccp");
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    if (calleeName(site) != kShuffledOrigin) continue;
    if (!site->use_empty()) {
      Builder builder(site);
      auto* part = cast<Instruction>(site->user_back());
      const auto rows = to_vector_of<Value*>(drop_end(site->args()));
      part->replaceAllUsesWith(
          LaneCall::make(builder, Routine::Shuffle, {}, site->getArgOperand(rows.size()), rows, 1).result(builder, 0));
      part->eraseFromParent();
    }
    site->eraseFromParent();
  }
}

// A branch to where the engine gives up would count as one at which lanes part.
void straightenDoubts(Function& function) {
  for (BranchInst* branch : instructionsOf<BranchInst>(function)) {
    for (unsigned side = 0; side < 2 && branch->isConditional(); ++side) {
      BasicBlock* doomed = branch->getSuccessor(side);
      const Instruction* last = doomed->getTerminator()->getPrevNode();
      const std::optional<LaneCall> leave = last != nullptr ? LaneCall::of(last) : std::nullopt;
      if (!isa<UnreachableInst>(doomed->getTerminator()) || !leave || leave->routine() != Routine::Leave) continue;
      Builder builder(branch);
      LaneCall::leaveIf(builder, side == 0 ? branch->getCondition() : builder.CreateNot(branch->getCondition()),
                        constantOperand<Reason>(*last, LaneCall::kArgument).value_or(Reason::Feature),
                        leave->siteWord());
      branch->setCondition(builder.getInt1(side != 0));
      break;
    }
  }
}

void dropIdleDoubts(Function& function) {
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    const std::optional<LaneCall> call = LaneCall::of(site);
    const bool asks = call && (call->routine() == Routine::Leave || call->routine() == Routine::MarkUnset);
    if (asks && constantOperand<std::uint32_t>(*site, site->arg_size() - 1) == 0U) site->eraseFromParent();
  }
}

// The whole of a cluster's barrier, an arrival that releases and at once the wait, is quicker than its halves.
void joinClusterBarriers(Function& function) {
  std::optional<LaneCall> arrival;
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    const std::optional<LaneCall> call = LaneCall::of(site);
    if (!call ||
        is_contained({Routine::Leave, Routine::CountLine, Routine::Probe, Routine::Ballot, Routine::Collective},
                     call->routine()))
      continue;
    const std::optional<LaneCall> before =
        std::exchange(arrival, call->routine() == Routine::ArriveInCluster ? call : std::nullopt);
    if (call->routine() != Routine::MeetCluster || !before || before->site->getParent() != site->getParent() ||
        constantOperand<Bits>(*before->site, LaneCall::kArgument).value_or(0) == 0)
      continue;
    site->setArgOperand(LaneCall::kArgument, before->site->getArgOperand(LaneCall::kArgument));
    before->site->eraseFromParent();
  }
}

}  // namespace

bool simplifyLanes(Function& function) {
  constexpr unsigned kLargest = 20000;  // instructions; the time to allocate registers grows with their square
  runPasses(function, "lower-expect,sroa,sccp,simplifycfg");
  dropIdleDoubts(function);
  runPasses(function, kTidy);
  for (unsigned round = 0; round < 3 && !instructionsOf<AllocaInst>(function).empty(); ++round) {
    runPasses(function, "loop(loop-rotate)");
    unrollOverArrays(function);
    runPasses(function, kTidy);
  }
  resolveShuffledOrigins(function);
  runPasses(function, kTidy);
  straightenDoubts(function);
  dropIdleDoubts(function);
  runPasses(function, std::string("simplifycfg,") + kCanonical);
  ReversePostOrderTraversal<const Function*> order(&function);
  if (function.getInstructionCount() > kLargest ||
      containsIrreducibleCFG<const BasicBlock*>(order, Nesting(function).info))
    return false;
  joinClusterBarriers(function);
  sinkNans(function);
  joinAccesses(function);
  partAddresses(function);
  runPasses(function, std::string(kTidy) + ",loop-mssa(licm)," + kCanonical);
  return makeFrame(function);
}

}  // namespace heddle::lower
