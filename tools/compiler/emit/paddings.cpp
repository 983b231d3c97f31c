// Finds the bytes of each struct that no member covers, so that copying them out unwritten is no cause for a warning.
#include <set>

#include "emit/emit.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr std::uint64_t kLargestStruct = 1 << 12;

// Clang spells some padding out, as a short array of bytes.
bool mayBePadding(const llvm::Type* member) {
  return member->isArrayTy() && member->getArrayElementType()->isIntegerTy(8) && member->getArrayNumElements() < 16;
}

void cover(const DataLayout& layout, llvm::Type* type, std::uint64_t offset, std::vector<bool>& covered) {
  if (auto* record = dyn_cast<StructType>(type)) {
    for (const auto [index, member] : enumerate(record->elements())) {
      if (!mayBePadding(member))
        cover(layout, member, offset + layout.getStructLayout(record)->getElementOffset(index), covered);
    }
  } else if (type->isArrayTy()) {
    llvm::Type* element = type->getArrayElementType();
    for (std::uint64_t i = 0; i < type->getArrayNumElements(); ++i)
      cover(layout, element, offset + i * layout.getTypeAllocSize(element), covered);
  } else {
    std::fill_n(covered.begin() + static_cast<std::ptrdiff_t>(offset), layout.getTypeStoreSize(type).getFixedValue(),
                true);
  }
}

}  // namespace

Constant* describePaddings(Unit& unit) {
  Tables& tables = unit.tables;
  const DataLayout& layout = unit.module.getDataLayout();
  std::set<std::vector<bool>> shapes;
  for (StructType* type : unit.structs) {
    if (!type->isSized() || layout.getTypeAllocSize(type) > kLargestStruct) continue;
    std::vector<bool> covered(layout.getTypeAllocSize(type));
    cover(layout, type, 0, covered);
    if (is_contained(covered, true) && is_contained(covered, false)) shapes.insert(std::move(covered));
  }
  std::vector<Constant*> paddings;
  for (const std::vector<bool>& covered : shapes) {
    std::vector<Constant*> runs;
    for (auto at = covered.begin(); (at = std::find(at, covered.end(), false)) != covered.end();) {
      const auto start = std::exchange(at, std::find(at, covered.end(), true));
      append_range(runs, std::array{tables.number(32, start - covered.begin()), tables.number(32, at - start)});
    }
    paddings.push_back(
        tables.record({tables.record(runs), tables.number(32, runs.size() / 2), tables.number(32, covered.size())}));
  }
  return tables.list(paddings);
}

}  // namespace heddle::lower
