#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/PassInstrumentation.h>

#include "widen/passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// What LLVM's analysis asks of a target.
class WarpTarget : public TargetTransformInfoImplCRTPBase<WarpTarget> {
 public:
  explicit WarpTarget(const DataLayout& layout) : TargetTransformInfoImplCRTPBase(layout) {}

  static bool hasBranchDivergence(const Function* /*function*/) { return true; }
  static bool isSourceOfDivergence(const Value* value) {
    const std::optional<LaneCall> call = LaneCall::of(value);
    if (!call) return calleeName(value) == kLaneNumber;
    return !isAlwaysUniform(value) && !call->isRead() && call->routine() != Routine::Ballot &&
           call->routine() != Routine::Collective;
  }
  static bool isAlwaysUniform(const Value* value) {
    const std::optional<LaneCall> call = LaneCall::of(value);
    if (!call) return calleeName(value) == kActiveLanes;
    const bool agrees = call->routine() == Routine::Ballot ||
                        (call->routine() == Routine::Collective &&
                         constantOperand<WarpOp>(*call->site, LaneCall::kArgument) != WarpOp::MatchAny);
    return call->routine() == Routine::Vote ||
           (agrees && isa<Constant>(call->site->getArgOperand(LaneCall::kFirstRow)));
  }
};

}  // namespace

// A block gathers lanes exactly if a phi of values that are computed in its predecessors varies.
Divergence::Divergence(Function& function) {
  Builder builder(function.getContext());
  std::vector<PHINode*> probes;
  DenseMap<BasicBlock*, Instruction*> marks;
  for (BasicBlock& block : function) {
    if (block.phis().empty()) continue;
    builder.SetInsertPoint(&block.front());
    PHINode* probe = probes.emplace_back(builder.CreatePHI(builder.getInt1Ty(), 2));
    for (BasicBlock* from : predecessors(&block)) {
      Instruction*& mark = marks[from];
      if (mark == nullptr) mark = new FreezeInst(builder.getTrue(), "", from->getTerminator());
      probe->addIncoming(mark, from);
    }
  }
  {
    FunctionAnalysisManager analyses;
    analyses.registerPass([] {
      return TargetIRAnalysis([](const Function& own) { return TargetTransformInfo(WarpTarget(own.getDataLayout())); });
    });
    analyses.registerPass([] { return PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return DominatorTreeAnalysis(); });
    analyses.registerPass([] { return CycleAnalysis(); });
    const UniformityInfo& uniformity = UniformityInfoAnalysis().run(function, analyses);
    for (const Instruction* instruction : instructionsOf(function)) {
      if (uniformity.isDivergent(instruction)) varying_.insert(instruction);
    }
  }
  for (PHINode* probe : probes) {
    if (varying_.erase(probe)) varying_.insert(probe->getParent());
    probe->eraseFromParent();
  }
  for (const auto& [block, mark] : marks) mark->eraseFromParent();
}

}  // namespace heddle::lower
