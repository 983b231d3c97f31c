#include "analysis/choices.h"

#include <llvm/Analysis/PostDominators.h>

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr unsigned kMostBlocks = 64;

bool hasNoEffect(Instruction& instruction, const Escapes& escapes) {
  if (isa<LoadInst>(instruction))
    return escapes.privateOf(addressOperand(instruction)) != nullptr ||
           escapes.isParameter(addressOperand(instruction));
  if (isa<CallInst>(instruction))
    return onlyComputes(instruction) ||
           is_contained({Hook::site_, Hook::register_, Hook::unset_, Hook::sim_division_by_zero_},
                        hookOf(&instruction));
  return instruction.isTerminator() ? isa<BranchInst, SwitchInst>(instruction) : !isa<StoreInst>(instruction);
}

// Whether every path from the block comes to the join, with no loop and no effect on the way.
bool leadsQuietlyTo(BasicBlock& block, const BasicBlock& join, const Escapes& escapes,
                    DenseMap<BasicBlock*, bool>& done) {
  done[&block] = false;
  for (BasicBlock* next : successors(&block)) {
    if (next == &join || done.lookup(next)) continue;
    if (done.contains(next) || done.size() == kMostBlocks ||
        !all_of(*next, [&](Instruction& instruction) { return hasNoEffect(instruction, escapes); }) ||
        !leadsQuietlyTo(*next, join, escapes, done))
      return false;
  }
  return done[&block] = true;
}

}  // namespace

bool onlyComputes(const Instruction& site) { return isMathCall(&site) || hasTrait(&site, kPure); }

Choices findChoices(Function& function, const Escapes& escapes) {
  const PostDominatorTree after(function);
  Choices choices;
  for (BasicBlock& block : function) {
    const DomTreeNode* node = block.getTerminator()->getNumSuccessors() > 1 ? after.getNode(&block) : nullptr;
    BasicBlock* join = node != nullptr && node->getIDom() != nullptr ? node->getIDom()->getBlock() : nullptr;
    DenseMap<BasicBlock*, bool> done;
    if (join != nullptr && leadsQuietlyTo(block, *join, escapes, done)) choices[block.getTerminator()] = join;
  }
  return choices;
}

}  // namespace heddle::lower
