#include "memory/memory.h"

namespace heddle {

void Memory::paintUnset(Address address, std::uint64_t size) {
  shadow.paint(address, size, kNeverWritten);
  origins.erase(address, size);
}

void Memory::materialise(const Allocation& allocation, Address address, std::uint64_t size) {
  const auto offset = static_cast<std::uint64_t>(allocation.offsetOf(address));
  for (std::uint64_t page = roundDown(offset, kPage); page < offset + size; page += kPage) {
    const Address begin = allocation.base + page;
    const std::uint64_t length = std::min(kPage, allocation.size - page);
    if (cellAt(begin)->first != 0) continue;
    const Stamp state = allocation.birth != 0 ? allocation.birth : kInitialised;
    shadow.paint(begin, length, allocation.startsInitialised() ? state : state | kUnset);
    if (!allocation.startsInitialised()) origins.erase(begin, length);
  }
}

}  // namespace heddle
