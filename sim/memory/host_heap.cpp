// A small block leaves its size at its start, which a search finds by going back. A large one is named in each stretch
// whose first byte it holds. No two live blocks share an entry, so threads do not get in each other's way.
#include "memory/host_heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <utility>

namespace heddle::host_heap {
namespace {

constexpr Address kAlignment = 16;
constexpr Address kStretch = 32 << 10;
constexpr Address kZoneSize = 16 << 20;
constexpr std::uint16_t kLargeStart = 0xffff;

struct Zone {
  std::array<std::uint16_t, kZoneSize / kAlignment> starts;  // one more than the size, or kLargeStart
  std::array<Range, kZoneSize / kStretch> large;

  std::uint16_t& startAt(Address address) { return starts[address % kZoneSize / kAlignment]; }
  Range& largeAt(Address address) { return large[address % kZoneSize / kStretch]; }
};

struct Slot {
  std::atomic<Address> number;  // one more than the zone's
  std::atomic<Zone*> zone;
};

constinit std::array<Slot, 1 << 14> slots{};
constinit std::atomic<Address> heapBegin = 0;
constinit std::atomic<bool> isComplete = true;

Zone* zoneAt(Address address, bool makes) {
  const Address number = address / kZoneSize + 1;
  for (std::size_t tries = 0; tries < slots.size(); ++tries) {
    Slot& slot = slots[(number + tries) % slots.size()];
    Address found = slot.number.load(std::memory_order_acquire);
    if (found == 0 && !makes) return nullptr;
    if (found == 0 && slot.number.compare_exchange_strong(found, number)) found = number;
    if (found != number) continue;
    Zone* zone = slot.zone.load(std::memory_order_acquire);
    if (zone != nullptr || !makes) return zone;
    void* made =
        mmap(nullptr, sizeof(Zone), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made == MAP_FAILED) break;
    if (slot.zone.compare_exchange_strong(zone, static_cast<Zone*>(made))) return static_cast<Zone*>(made);
    munmap(made, sizeof(Zone));
    return zone;
  }
  if (makes) isComplete = false;
  return nullptr;
}

void nameLarge(Range block, Range name) {
  for (Address at = roundUp(block.begin, kStretch); at < block.end(); at += kStretch) {
    if (Zone* zone = zoneAt(at, true)) zone->largeAt(at) = name;
  }
}

Range largeAt(Address address) {
  Zone* zone = zoneAt(address, false);
  return zone != nullptr ? zone->largeAt(address) : Range{};
}

}  // namespace

void add(Range block) {
  Zone* zone = block.begin != 0 && block.begin % kAlignment == 0 ? zoneAt(block.begin, true) : nullptr;
  if (zone == nullptr) return;
  zone->startAt(block.begin) = block.size < kStretch ? block.size + 1 : kLargeStart;
  if (block.size >= kStretch) nameLarge(block, block);
}

void remove(Address begin) {
  Zone* zone = begin != 0 && begin % kAlignment == 0 ? zoneAt(begin, false) : nullptr;
  if (zone != nullptr && std::exchange(zone->startAt(begin), 0) == kLargeStart)
    nameLarge(largeAt(roundUp(begin, kStretch)), {});
}

void watchFrom(Address firstBreak) { heapBegin = firstBreak; }
bool isWatched() { return heapBegin != 0 && isComplete; }

std::optional<Range> blockAt(Address address) {
  if (!isWatched()) return std::nullopt;
  // Other allocators than glibc's leave no room between blocks.
  const auto reaches = [&](Range block) {
    return block.holds(address) || (block.end() == address && isWithin(address));
  };
  for (const Range block : {largeAt(address), largeAt(address + kStretch)}) {
    if (reaches(block)) return block;
  }
  Zone* zone = nullptr;
  for (Address at = roundDown(address, kAlignment); address - at <= kStretch; at -= kAlignment) {
    if (zone == nullptr || (at + kAlignment) % kZoneSize == 0) zone = zoneAt(at, false);
    if (zone == nullptr) at = roundDown(at, kZoneSize);
    if (zone == nullptr || zone->startAt(at) == 0) continue;
    const Range block{at, zone->startAt(at) - Address{1}};
    return zone->startAt(at) != kLargeStart && reaches(block) ? std::optional(block) : std::nullopt;
  }
  return std::nullopt;
}

bool isWithin(Address address) { return isWatched() && address >= heapBegin && address < addressOf(sbrk(0)); }

}  // namespace heddle::host_heap
