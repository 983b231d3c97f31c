// After Rosemann, Moll and Hack (2021), for reducible control flow: each way out of a branch at which lanes part gets a
// label, and a block that two labels reach gathers lanes. LLVM 19's own analysis misses some of those blocks.
#include <llvm/ADT/PostOrderIterator.h>

#include "widen/passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

bool isAlwaysUniform(const Instruction& instruction) {
  const std::optional<LaneCall> call = LaneCall::of(&instruction);
  if (!call) return false;
  const bool agrees = call->routine() == Routine::Ballot ||
                      (call->routine() == Routine::Collective &&
                       constantOperand<WarpOp>(instruction, LaneCall::kArgument) != WarpOp::MatchAny);
  return call->routine() == Routine::Vote || (agrees && isa<Constant>(instruction.getOperand(LaneCall::kFirstRow)));
}

bool alwaysVaries(const Instruction& instruction) {
  const std::optional<LaneCall> call = LaneCall::of(&instruction);
  if (!call) return calleeName(&instruction) == kLaneNumber;
  return !call->isRead() && !is_contained({Routine::Ballot, Routine::Collective, Routine::Vote}, call->routine());
}

class Joins {
 public:
  explicit Joins(Function& function) : loops_(function) {
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) order_.try_emplace(block, order_.size());
  }

  // The blocks in which lanes that part at the end of this one may meet again.
  std::vector<BasicBlock*> after(BasicBlock& parting) {
    found_.clear();
    loop_ = loops_.info.getLoopFor(&parting);
    for (BasicBlock* next : successors(&parting)) follow({next, next});
    for (;;) {
      while (!reached_.empty()) {
        // All have met.
        if (reached_.size() == 1 && leaving_.empty() && goingRound_ == nullptr) return reached_.clear(), found_;
        const auto [block, label] = reached_.extract(reached_.begin()).mapped();
        for (BasicBlock* next : successors(block)) {
          if (order_[next] > order_[block] || (loop_ != nullptr && next == loop_->getHeader())) follow({next, label});
        }
      }
      if (loop_ == nullptr) return found_;
      leaveLoop();
    }
  }

 private:
  struct Way {
    BasicBlock* block;
    const BasicBlock* label;
  };

  void follow(Way way) {
    if (loop_ != nullptr && !loop_->contains(way.block)) return leaving_.push_back(way);
    if (loop_ != nullptr && way.block == loop_->getHeader()) return void(goingRound_ = way.label);
    Way& known = reached_.try_emplace(order_[way.block], way).first->second;
    if (known.label == way.label) return;
    known.label = way.block;
    found_.push_back(way.block);
  }

  // If some lanes go round while others leave, they may leave by any exit, in different passes.
  void leaveLoop() {
    std::vector<Way> ways = std::exchange(leaving_, {});
    const BasicBlock* staying = std::exchange(goingRound_, nullptr);
    if (staying != nullptr && any_of(ways, [&](const Way& way) { return way.label != staying; })) {
      SmallVector<BasicBlock*> exits;
      loop_->getUniqueExitBlocks(exits);
      append_range(found_, exits);
      ways.clear();
      for (BasicBlock* exit : exits) ways.push_back({exit, exit});
    }
    loop_ = loop_->getParentLoop();
    for (const Way& way : ways) follow(way);
  }

  Nesting loops_;
  DenseMap<const BasicBlock*, unsigned> order_;
  const Loop* loop_ = nullptr;  // whose blocks are being labelled
  std::map<unsigned, Way> reached_;
  std::vector<Way> leaving_;
  const BasicBlock* goingRound_ = nullptr;
  std::vector<BasicBlock*> found_;
};

}  // namespace

Divergence::Divergence(Function& function) {
  Joins joins(function);
  std::vector<Instruction*> unseen;
  const auto add = [&](Instruction& instruction) {
    if (!isAlwaysUniform(instruction) && varying_.insert(&instruction).second) unseen.push_back(&instruction);
  };
  for (Instruction* instruction : instructionsOf(function)) {
    if (alwaysVaries(*instruction)) add(*instruction);
  }
  while (!unseen.empty()) {
    Instruction& instruction = *unseen.back();
    unseen.pop_back();
    for (User* user : instruction.users()) add(*cast<Instruction>(user));
    for (BasicBlock* block :
         instruction.isTerminator() ? joins.after(*instruction.getParent()) : std::vector<BasicBlock*>()) {
      varying_.insert(block);
      for (PHINode& phi : block->phis()) add(phi);
    }
  }
}

}  // namespace heddle::lower
