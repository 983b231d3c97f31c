#include "instrument/counters.h"

using namespace llvm;

namespace heddle::lower {
namespace {

bool standsForLine(Unit& unit, const Instruction& instruction) {
  const auto* branch = dyn_cast<BranchInst>(&instruction);
  const DILocation* location = instruction.getDebugLoc();
  if (location == nullptr || location->getLine() == 0 || instruction.isLifetimeStartOrEnd() ||
      isa<PHINode>(instruction))
    return false;
  // Of the plain jumps, only those that the user wrote.
  return branch == nullptr || branch->isConditional() ||
         (!inLibrary(location) &&
          unit.statementsAt(*location).jumps.contains({location->getLine(), location->getColumn()}));
}

Value* goesThatWay(Builder& builder, Instruction& terminator, unsigned way) {
  if (auto* branch = dyn_cast<BranchInst>(&terminator))
    return builder.CreateICmpEQ(branch->getCondition(), builder.getInt1(way == 0));
  auto& choice = cast<SwitchInst>(terminator);
  Value* matches = builder.getFalse();
  for (const auto& option : choice.cases()) {
    if (way == 0 || option.getSuccessorIndex() == way)
      matches = builder.CreateOr(builder.CreateICmpEQ(choice.getCondition(), option.getCaseValue()), matches);
  }
  return way == 0 ? builder.CreateNot(matches) : matches;
}

}  // namespace

Counters::Counters(Body& body) : body_(body) {
  for (Instruction* instruction : body.positions.order()) {
    if (!standsForLine(body.unit, *instruction)) continue;
    addLines(*instruction);
    if (isa<BranchInst, SwitchInst>(instruction) && instruction->getNumSuccessors() > 1 &&
        !body.unit.tables.isLibrarys(*instruction->getDebugLoc()))
      addWays(*instruction);
  }
}

std::uint32_t Counters::counterOf(BasicBlock* block) {
  BasicBlock* head = block;
  while (!counters_.contains(head) && head->getSinglePredecessor() != nullptr &&
         head->getSinglePredecessor()->getSingleSuccessor() != nullptr)
    head = head->getSinglePredecessor();
  const auto [entry, isNew] = counters_.try_emplace(head, places_.size());
  const std::uint32_t counter = entry->second;
  if (isNew) places_.push_back({head, nullptr, 0});
  return counters_[block] = counter;
}

// A call's line is counted where the call begins.
void Counters::addLines(Instruction& instruction) {
  Tables& tables = body_.unit.tables;
  for (const DILocation* at = instruction.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    if (!tables.isLibrarys(*at) && at->getLine() != 0) {
      const std::uint32_t copy = copies_.try_emplace({at->getInlinedAt(), at->getLine()}, copies_.size()).first->second;
      const std::uint32_t counter = counterOf(instruction.getParent());
      if (listed_.insert({copy, counter}).second)
        rows_.push_back({counter, at->getLine(), tables.fileOf(*at), copy, 0, 0});
    }
    if (!calls_.insert(at->getInlinedAt()).second) return;
  }
}

void Counters::addWays(Instruction& terminator) {
  const DILocation& at = *terminator.getDebugLoc();
  for (unsigned way = 0; way < terminator.getNumSuccessors(); ++way) {
    BasicBlock* next = terminator.getSuccessor(way);
    const bool isOnlyWayIn = next->getSinglePredecessor() != nullptr;
    if (!isOnlyWayIn) places_.push_back({nullptr, &terminator, way});
    rows_.push_back({isOnlyWayIn ? counterOf(next) : static_cast<std::uint32_t>(places_.size() - 1), at.getLine(),
                     body_.unit.tables.fileOf(at), 0, std::max(1U, at.getColumn()), way});
  }
}

Constant* Counters::insert() {
  llvm::Type* word = llvm::Type::getInt64Ty(body_.function.getContext());
  GlobalVariable* array = body_.unit.tables.record(Constant::getNullValue(ArrayType::get(word, places_.size())), false);
  for (const auto [index, place] : enumerate(places_)) {
    Builder builder(place.block != nullptr ? &*place.block->getFirstNonPHIOrDbgOrAlloca() : place.terminator);
    call(builder, Hook::fast_count_,
         {array, builder.getInt64(index),
          place.block != nullptr ? builder.getTrue() : goesThatWay(builder, *place.terminator, place.way)});
  }
  return array;
}

void listUnreached(Unit& unit) {
  SetVector<Function*> reached;
  for (Function& function : unit.module) {
    if (unit.kernelOf(function) != nullptr || function.hasAddressTaken()) reached.insert(&function);
  }
  for (unsigned i = 0; i < reached.size(); ++i) {
    for (const CallInst* site : instructionsOf<CallInst>(*reached[i])) {
      if (site->getCalledFunction() != nullptr) reached.insert(site->getCalledFunction());
    }
  }
  std::set<std::pair<std::uint32_t, std::uint32_t>> lines;
  for (Function& function : unit.module) {
    if (reached.contains(&function) || inLibrary(startOf(function))) continue;
    for (const Instruction* instruction : instructionsOf(function)) {
      const DILocation* at = instruction->getDebugLoc();
      if (standsForLine(unit, *instruction) && !inLibrary(at)) lines.emplace(unit.tables.fileOf(*at), at->getLine());
    }
  }
  for (const auto& [file, line] : lines) unit.unreached.push_back({Counted::kNever, line, file, 0, 0, 0});
}

}  // namespace heddle::lower
