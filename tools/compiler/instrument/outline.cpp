#include "instrument/outline.h"

#include "analysis/bases.h"
#include "instrument/landmarks.h"

using namespace llvm;

namespace heddle::lower {
namespace {

std::vector<BufferUse> buffersOf(const Body& body) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, BufferUse> uses;
  for (Instruction* access : body.positions.order()) {
    Value* address = body.isKernel ? addressOperand(*access) : nullptr;
    if (address == nullptr || address->getType()->getPointerAddressSpace() == kSharedSpace ||
        body.escapes.privateOf(address) != nullptr)
      continue;
    for (const Value* base : Bases(address).all) {
      const std::optional<ParameterPart> part = parameterPartOf(base, body.escapes, true);
      if (!part || body.escapes.isParameter(address)) continue;
      const auto offset = static_cast<std::uint32_t>(part->offset);
      BufferUse& use = uses.try_emplace({part->index, offset}, BufferUse{0, 0, part->index, offset}).first->second;
      if (!isa<StoreInst>(access)) use.reads |= std::uint64_t{1} << body.influence.bitOf(*access);
      if (!isa<LoadInst>(access)) use.writesFrom |= body.influence.sourcesOfValue(*access);
    }
  }
  const auto all = make_second_range(uses);
  return {all.begin(), all.end()};
}

}  // namespace

OutlineParts outlineOf(Body& body) {
  OutlineParts parts{.landmarks = findLandmarks(body), .buffers = buffersOf(body)};
  std::vector<const BasicBlock*> blocks;
  DenseMap<const BasicBlock*, std::uint32_t> numbers;
  for (const Instruction* instruction : body.positions.order()) {
    if (numbers.try_emplace(instruction->getParent(), blocks.size()).second) blocks.push_back(instruction->getParent());
  }
  for (const BasicBlock* block : blocks) {
    parts.stretches.push_back({body.positions.of(&block->front()), static_cast<std::uint32_t>(parts.successors.size()),
                               succ_size(block), static_cast<std::uint16_t>(body.loopInfo.getLoopDepth(block)),
                               static_cast<std::uint16_t>(body.influence.isUniform(*block))});
    for (const BasicBlock* next : successors(block)) parts.successors.push_back(numbers.lookup(next));
  }
  return parts;
}

void publishOutline(Unit& unit, GlobalVariable& outline, const OutlineParts& parts) {
  Tables& tables = unit.tables;
  std::vector<Constant*> fields{tables.files(), parts.peaks, parts.counters, tables.number(64, parts.counterCount)};
  const auto add = [&]<class Row>(const std::vector<Row>& rows) {
    static_assert(std::has_unique_object_representations_v<Row>);
    fields.push_back(tables.text({reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)}));
    fields.push_back(tables.number(64, rows.size()));
  };
  add(parts.stretches), add(parts.successors), add(parts.landmarks), add(parts.counted), add(parts.probes),
      add(parts.buffers);
  outline.setInitializer(ConstantStruct::getAnon(fields));
  outline.setLinkage(GlobalValue::PrivateLinkage);
  unit.outlines.push_back(&outline);
}

}  // namespace heddle::lower
