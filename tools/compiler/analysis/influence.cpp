// Control dependence is that of Ferrante, Ottenstein and Warren (1987), without the edges that lead only to a trap.
#include "analysis/influence.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace heddle::lower {
namespace {

// Whether threads may get different results from the same operands.
bool differsByThread(const Instruction& instruction) {
  if (!isa<CallInst>(instruction)) return instruction.isVolatile();
  if (hookOf(&instruction) != Hook::register_)
    return !isMathCall(&instruction) && !hasTrait(&instruction, kPure) && !hasTrait(&instruction, kBlockBarrier);
  using enum __heddle::Register;
  const std::optional<__heddle::Register> name = constantOperand<__heddle::Register>(instruction, 0);
  return !name || is_contained(std::array{ThreadX, ThreadY, ThreadZ, Lane, Warp}, *name);
}

bool grow(std::uint64_t& set, std::uint64_t more) { return std::exchange(set, set | more) != (set | more); }

}  // namespace

bool leadsToTrap(const BasicBlock* block) {
  constexpr unsigned kFarthest = 8;
  for (unsigned i = 0; i < kFarthest && block->getSingleSuccessor() != nullptr; ++i)
    block = block->getSingleSuccessor();
  return isa<UnreachableInst>(block->getTerminator());
}

void Influence::findDeciders(Function& function) {
  // For this while, each edge to a trap leads where another of its block's does.
  std::vector<std::tuple<Instruction*, unsigned, BasicBlock*>> cuts;
  for (BasicBlock& block : function) {
    const auto goesOn = find_if_not(successors(&block), leadsToTrap);
    if (goesOn == succ_end(&block)) continue;
    Instruction* end = block.getTerminator();
    for (unsigned i = 0; i < end->getNumSuccessors(); ++i) {
      if (!leadsToTrap(end->getSuccessor(i))) continue;
      cuts.emplace_back(end, i, end->getSuccessor(i));
      end->setSuccessor(i, *goesOn);
    }
  }
  const PostDominatorTree after(function);
  for (const auto& [end, i, trap] : cuts) end->setSuccessor(i, trap);
  for (const BasicBlock& block : function) {
    const DomTreeNode* own = after.getNode(&block);
    for (const BasicBlock* next : successors(&block)) {
      for (const DomTreeNode* node = after.getNode(next); own != nullptr && node != nullptr && node != own->getIDom();
           node = node->getIDom())
        deciders_[node->getBlock()].push_back(&block);
    }
  }
}

void Influence::trust(const BasicBlock& block) {
  for (std::vector<const BasicBlock*> open{&block}; !open.empty();) {
    const BasicBlock* next = open.back();
    open.pop_back();
    for (const BasicBlock* decider : deciders_.lookup(next)) {
      if (trusted_.insert(decider).second) open.push_back(decider);
    }
  }
}

std::uint64_t Influence::decisionOf(const BasicBlock& block) const {
  return values_.lookup(block.getTerminator()) & ~(trusted_.contains(&block) ? kVaries : 0);
}

std::uint64_t Influence::controlOf(const BasicBlock& block) const {
  std::uint64_t control = 0;
  for (const BasicBlock* decider : deciders_.lookup(&block)) control |= decisionOf(*decider);
  return control;
}

bool Influence::visit(Instruction& instruction, std::uint64_t control) {
  std::uint64_t own = control;
  for (const Value* operand : instruction.operands()) own |= isa<Constant>(operand) ? 0 : values_.lookup(operand);
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
    for (const BasicBlock* from : phi->blocks()) own |= decisionOf(*from);
  }
  const Value* address = addressOperand(instruction);
  if (address != nullptr || isa<CallInst>(instruction) || instruction.isTerminator())
    decided_[&instruction] = (address != nullptr ? control | values_.lookup(address) : own) & ~kVaries;
  if (hasTrait(&instruction, kBlockBarrier)) own &= ~kVaries;
  if (differsByThread(instruction)) own |= kVaries;

  bool hasGrown = false;
  if (address != nullptr && !escapes_.isParameter(address)) {
    const Value* object = getUnderlyingObject(address, 0);
    const bool isLocal = isa<AllocaInst>(object);
    if (!isLocal) own |= std::uint64_t{1} << bits_.try_emplace(&instruction, bits_.size() % kAccessBits).first->second;
    if (!isa<LoadInst>(instruction)) hasGrown = grow(stored_[object], isLocal ? own : own & ~kVaries);
    own |= stored_.lookup(object);
  }
  return grow(values_[&instruction], own) || hasGrown;
}

Influence::Influence(Function& function, const Positions& positions, const Escapes& escapes, bool isKernel)
    : escapes_(escapes) {
  findDeciders(function);
  for (const Argument& argument : function.args()) values_[&argument] = isKernel ? 0 : kVaries;
  for (const Instruction* instruction : positions.order()) {
    if (hasTrait(instruction, kBlockBarrier)) trust(*instruction->getParent());
  }
  // What is still missing then only makes help less exact.
  constexpr unsigned kMostPasses = 8;
  bool hasGrown = true;
  for (unsigned pass = 0; pass < kMostPasses && std::exchange(hasGrown, false); ++pass) {
    std::uint64_t control = 0;
    for (Instruction* instruction : positions.order()) {
      if (instruction->getPrevNode() == nullptr) control = controlOf(*instruction->getParent());
      hasGrown = visit(*instruction, control) || hasGrown;
    }
  }
}

}  // namespace heddle::lower
