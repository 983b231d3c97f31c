#include "instrument/outline.h"

#include "instrument/landmarks.h"

using namespace llvm;

namespace heddle::lower {

OutlineParts outlineOf(Body& body) {
  OutlineParts parts{.landmarks = findLandmarks(body)};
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
  add(parts.stretches), add(parts.successors), add(parts.landmarks), add(parts.counted), add(parts.probes);
  outline.setInitializer(ConstantStruct::getAnon(fields));
  outline.setLinkage(GlobalValue::PrivateLinkage);
  unit.outlines.push_back(&outline);
}

}  // namespace heddle::lower
