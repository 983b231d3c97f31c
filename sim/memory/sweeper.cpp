#include "memory/sweeper.h"

#include "memory/memory.h"

namespace heddle {

void Sweeper::sweepHalf(Memory& memory, Time floor) {
  std::vector<Address> pages;
  for (; painted_.size() > mostPages / 2; painted_.pop_front()) {
    const Address page = painted_.front();
    const Allocation* allocation = memory.allocations.holding(page);
    if (allocation == nullptr || allocation->kind == MemoryKind::Heap) continue;
    const std::uint32_t number = allocation->offsetOf(page) / kPage;
    if (!Memory::pageOf(*allocation, number).inCells || !memory.compact(*allocation, number, floor, false)) continue;
    swept_.insert(page);
    pages.push_back(windowOffset(page));
  }
  std::ranges::sort(pages);
  for (auto first = pages.begin(); first != pages.end();) {
    const auto last = std::adjacent_find(first, pages.end(), [](Address a, Address b) { return a + kPage != b; });
    const auto end = last != pages.end() ? last + 1 : last;
    memory.mappings.discardShadow(*first, end[-1] + kPage);
    first = end;
  }
}

}  // namespace heddle
