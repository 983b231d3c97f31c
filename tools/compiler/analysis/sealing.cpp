#include "analysis/sealing.h"

#include <llvm/IR/CFG.h>

using namespace llvm;

namespace heddle::lower {
namespace {

bool mayOrder(const Instruction& instruction) {
  const auto* site = dyn_cast<CallInst>(&instruction);
  return site != nullptr && ((featuresOfCall(*site) & ~(kUsesWarpOps | kLoadsReadOnly)) != 0 || callsProgram(*site));
}

}  // namespace

std::set<const Instruction*> findSealed(Function& function, bool isKernel) {
  const std::vector<Instruction*> all = instructionsOf(function);
  std::set<const Instruction*> sealed;
  std::uint32_t used = 0;
  for (Instruction* instruction : all) {
    if (mayOrder(*instruction)) used |= featuresOfCall(*cast<CallInst>(instruction)) | kOrdersAnything;
  }
  if (used == 0) return sealed;
  // A lane that has exited still takes part in its warp's synchronisations.
  const bool exitOrders =
      !isKernel || (used & kUsesWarpOps) != 0 || any_of(all, [](Instruction* other) { return callsProgram(*other); });
  std::set<const BasicBlock*> open;  // something may order before a barrier, from the block's start
  for (std::size_t known = ~open.size(); std::exchange(known, open.size()) != open.size();) {
    sealed.clear();
    for (BasicBlock& block : reverse(function)) {
      bool orders = succ_empty(&block) ? exitOrders
                                       : any_of(successors(&block), [&](BasicBlock* to) { return open.contains(to); });
      for (Instruction& instruction : reverse(block)) {
        orders = !hasTrait(&instruction, kBlockBarrier) &&
                 (orders || mayOrder(instruction) || (exitOrders && hookOf(&instruction) == Hook::sim_exit_));
        if (!orders && isa<LoadInst>(instruction)) sealed.insert(&instruction);
      }
      if (orders) open.insert(&block);
    }
  }
  return sealed;
}

}  // namespace heddle::lower
