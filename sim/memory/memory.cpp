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
    allocation.startsInitialised() ? shadow.paint(begin, length, kInitialised) : paintUnset(begin, length);
  }
}

}  // namespace heddle
