#include "analysis/stores.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace heddle::lower {
namespace {

using __heddle::Register;

constexpr std::uint8_t kThreadIndices = 7;
constexpr std::uint8_t kBlockIndices = 7 << 3;
static_assert(static_cast<int>(Register::ThreadX) == 0 && static_cast<int>(Register::BlockX) == 3);

// Nothing has merged equal expressions yet.
bool isSame(const Value* one, const Value* other, unsigned depth) {
  if (one == other) return true;
  const auto* first = dyn_cast<Instruction>(one);
  const auto* second = dyn_cast<Instruction>(other);
  return depth != 0 && first != nullptr && second != nullptr && first->isSameOperationAs(second) &&
         (isa<GetElementPtrInst, CastInst, BinaryOperator>(first) || hookOf(first) == Hook::register_) &&
         all_of(zip(first->operands(), second->operands()),
                [&](const auto& pair) { return isSame(std::get<0>(pair), std::get<1>(pair), depth - 1); });
}

bool isSharedVariable(const Value* object) {
  return isa<GlobalVariable>(object) && object->getType()->getPointerAddressSpace() == kSharedSpace;
}

}  // namespace

bool OwnData::Facts::join(const Facts& other) {
  const auto all = [&] { return std::tuple(linear, bent, own, isCollective, objects); };
  const auto before = all();
  linear |= other.linear;
  bent |= other.bent;
  own |= other.own;
  isCollective |= other.isCollective;
  objects |= other.objects;
  return all() != before;
}

std::uint64_t OwnData::bitOf(const Value* object) {
  return std::uint64_t{1} << objects_.try_emplace(object, objects_.size() % 64).first->second;
}

OwnData::Facts OwnData::factsOf(Instruction& instruction) {
  Facts facts;
  if (hookOf(&instruction) == Hook::register_) {
    const Register name = constantOperand<Register>(instruction, 0).value_or(Register::Lane);
    if (name <= Register::BlockZ) return {.linear = static_cast<std::uint8_t>(1 << static_cast<int>(name))};
    return {.bent = name == Register::Lane || name == Register::Warp                    ? kThreadIndices
                    : name == Register::ClusterRank || name == Register::Multiprocessor ? kBlockIndices
                                                                                        : std::uint8_t{0}};
  }
  for (const Value* operand : instruction.operands()) facts.join(values_.lookup(operand));
  if (isa<GetElementPtrInst, CastInst>(instruction) ||
      is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Shl}, instruction.getOpcode()) ||
      (isa<PHINode>(instruction) && loops_.isLoopHeader(instruction.getParent())))
    return facts;
  const std::uint8_t inStep = facts.linear & ~facts.bent;
  facts.bent |= std::exchange(facts.linear, 0);
  if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    const Value* object = getUnderlyingObject(load->getPointerOperand(), 0);
    const Facts held = stored_.lookup(object);
    if (isa<AllocaInst>(object)) return facts.join(held), facts;
    const std::uint8_t ofBlock = isSharedVariable(object) ? held.own & kBlockIndices : inStep & kBlockIndices;
    const std::uint8_t own =
        load->isVolatile() || escapes_.isParameter(object) ? 0 : (inStep & kThreadIndices) | ofBlock;
    return {
        .bent = static_cast<std::uint8_t>(facts.bent | held.bent), .own = own, .objects = own != 0 ? bitOf(object) : 0};
  }
  if (const auto* test = dyn_cast<CmpInst>(&instruction)) {
    if (test->isEquality()) compared_ |= facts.objects;
    return {.bent = facts.bent};
  }
  if (!isa<CallInst>(instruction) || isMathCall(&instruction) || hasTrait(&instruction, kPure)) return facts;
  facts.bent |= kThreadIndices;
  facts.isCollective = true;
  return hookOf(&instruction) == Hook::sim_warp_ ? facts : Facts{.bent = kThreadIndices | kBlockIndices};
}

OwnData::OwnData(const Positions& positions, const LoopInfo& loops, const Escapes& escapes)
    : loops_(loops), escapes_(escapes) {
  // What seems to move in step may turn out not to, so that is settled first, and data followed only then.
  constexpr unsigned kPasses = 3;
  for (unsigned pass = 0; pass < 2 * kPasses; ++pass) {
    for (auto* table : {&values_, &stored_}) {
      if (pass != kPasses) break;
      for (auto& [value, facts] : *table) facts = {.linear = facts.linear, .bent = facts.bent};
    }
    for (Instruction* instruction : positions.order()) {
      const auto* store = dyn_cast<StoreInst>(instruction);
      if (store == nullptr) {
        const Facts facts = factsOf(*instruction);
        if ((facts.linear | facts.bent | facts.own) != 0) values_[instruction].join(facts);
      } else if (const Value* object = getUnderlyingObject(store->getPointerOperand(), 0);
                 isa<AllocaInst>(object) || isSharedVariable(object)) {
        Facts facts = values_.lookup(store->getValueOperand());
        facts.bent |= std::exchange(facts.linear, 0);
        stored_[object].join(facts);
      }
    }
  }
}

std::uint8_t OwnData::of(const StoreInst& store) const {
  const Facts value = values_.lookup(store.getValueOperand());
  const Facts address = values_.lookup(store.getPointerOperand());
  // In table[key] = f(key), one address means one key.
  if (inLibrary(store.getDebugLoc()) || (value.objects & ~address.objects & ~compared_) == 0) return 0;
  return value.own & ~(address.linear & ~address.bent) & (value.isCollective ? kBlockIndices : 0xff);
}

bool followsRead(const StoreInst& store) {
  constexpr unsigned kFarthest = 100;
  constexpr unsigned kDeepest = 8;
  const Instruction* at = &store;
  for (unsigned i = 0; i < kFarthest && !store.isVolatile(); ++i) {
    const BasicBlock* before = at->getParent()->getUniquePredecessor();
    at = at->getPrevNode() != nullptr ? at->getPrevNode() : before != nullptr ? before->getTerminator() : nullptr;
    if (at == nullptr || at->isVolatile() ||
        (isa<CallInst>(at) && !isMathCall(at) && !hasTrait(at, kPure) && hookOf(at) != Hook::register_))
      return false;
    if (isa<LoadInst>(at) && !at->use_empty() && isSame(at->getOperand(0), store.getPointerOperand(), kDeepest))
      return true;
  }
  return false;
}

}  // namespace heddle::lower
