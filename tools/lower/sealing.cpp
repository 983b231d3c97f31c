// Finds the accesses after which a thread orders nothing until its block's next barrier.
//
// Such an access can only ever be ordered by that barrier. So in a kernel with fences or __syncwarp(), two threads'
// sealed reads stand for all the reads of their epoch, as any two do in a kernel without.
#include <llvm/IR/CFG.h>

#include "lower/instrumenter.h"

using namespace llvm;

namespace heddle::lower {
namespace {

bool mayOrder(const Instruction& instruction) {
  const auto* site = dyn_cast<CallInst>(&instruction);
  return site != nullptr && ((featuresOfCall(*site) & ~kUsesWarpOps) != 0 || callsProgram(*site));
}

bool isBlockBarrier(const Instruction& instruction) {
  return calleeName(&instruction) == "__heddle_barrier" || calleeName(&instruction) == "heddle_barrier_vote";
}

}  // namespace

void Instrumenter::findSealed() {
  std::uint32_t used = 0;
  for (Instruction* instruction : order_) {
    if (mayOrder(*instruction)) used |= featuresOfCall(*cast<CallInst>(instruction)) | kOrdersAnything;
  }
  if (used == 0) return;
  // A lane that has exited still takes part in its warp's synchronisations.
  const bool exitOrders = !unit_.isKernel(function_) || (used & kUsesWarpOps) != 0 ||
                          any_of(order_, [](Instruction* other) { return callsProgram(*other); });
  std::set<const BasicBlock*> open;  // something may order before a barrier, from the block's start
  for (std::size_t known = ~open.size(); std::exchange(known, open.size()) != open.size();) {
    sealed_.clear();
    for (BasicBlock& block : reverse(function_)) {
      bool orders = succ_empty(&block) ? exitOrders
                                       : any_of(successors(&block), [&](BasicBlock* to) { return open.contains(to); });
      for (Instruction& instruction : reverse(block)) {
        orders = !isBlockBarrier(instruction) &&
                 (orders || mayOrder(instruction) || (exitOrders && calleeName(&instruction) == "heddle_exit"));
        if (!orders && isa<LoadInst>(instruction)) sealed_.insert(&instruction);
      }
      if (orders) open.insert(&block);
    }
  }
}

}  // namespace heddle::lower
