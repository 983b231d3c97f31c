#include "memory/allocations.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "abi/hooks.h"
#include "report/refusal.h"

heddle::Address heddle_registered_range[2];

namespace heddle {
namespace {

bool mirrored = false;

constexpr Address kPage = 4096;
constexpr Address kHugePage = 2 << 20;
constexpr Address kGap = (256 << 10) + 3 * kPage;  // no power of two, so that a wrong stride rarely hits a neighbour
constexpr Address kHeapGap = 256;
constexpr std::uint64_t kSmall = 32 << 10;
constexpr std::size_t kRememberedFrees = 1 << 14;

constexpr Address roundUp(Address value, Address unit) { return (value + unit - 1) / unit * unit; }

void reserve(Address address, Address size, int protection) {
  void* wanted = pointerTo(address);
  if (mmap(wanted, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) !=
      wanted) {
    refuse(
        "the device's 24 TiB of address space cannot be reserved; lift `ulimit -v`, allow overcommit, and do not "
        "build with AddressSanitizer");
  }
  madvise(wanted, size, MADV_NOHUGEPAGE);
  madvise(wanted, size, MADV_DONTDUMP);
}

// Applies to the whole `unit`s within a range of data, and to their shadow.
void advise(Address begin, Address end, Address unit, int advice) {
  begin = roundUp(begin, unit);
  end = end / unit * unit;
  if (begin >= end) return;
  madvise(bytesAt(begin), end - begin, mirrored && advice == MADV_DONTNEED ? MADV_REMOVE : advice);
  madvise(cellAt(begin), (end - begin) * kShadowScale, advice);
}

}  // namespace

void expectDenseUse(Address address, std::uint64_t size) { advise(address, address + size, kHugePage, MADV_HUGEPAGE); }

// Both windows become views of one file. The host still cannot touch the first, but a debugger ignores protection.
void mirrorForDebugger() {
  const int file = memfd_create("heddle", MFD_CLOEXEC);
  const auto view = [&](Address window, int protection) {
    return mmap(pointerTo(window), kWindowSize, protection, MAP_SHARED | MAP_NORESERVE | MAP_FIXED, file, 0) !=
           MAP_FAILED;
  };
  mirrored =
      ftruncate(file, kWindowSize) == 0 && view(kDataWindow, PROT_READ | PROT_WRITE) && view(kDeviceWindow, PROT_NONE);
  if (!mirrored) refuse("the device's memory cannot be mapped for the debugger");
  close(file);
}

Allocations::Allocations() {
  [[maybe_unused]] static const bool reserved = [] {
    reserve(kDeviceWindow, kWindowSize, PROT_NONE);
    reserve(kDataWindow, kWindowSize, PROT_READ | PROT_WRITE);
    reserve(kDataWindow * kShadowScale, kWindowSize * kShadowScale, PROT_READ | PROT_WRITE);
    return true;
  }();
}

Allocations::Area& Allocations::areaFor(Origin origin) {
  if (origin == Origin::Variable) return variables_;
  if (origin == Origin::Heap) return scoped_ ? scopedHeap_ : heap_;
  return scoped_ ? scope_ : global_;
}

Allocation* Allocations::allocate(std::uint64_t size, Origin origin, std::uint64_t alignment) {
  Area& area = areaFor(origin);
  const Address gap = origin == Origin::Heap ? kHeapGap : origin == Origin::Variable ? 4 * kPage : kGap;
  const Address unit = origin == Origin::Heap ? alignment : size >= kHugePage ? kHugePage : std::max(alignment, kPage);
  if (size > (area.end - area.begin) / 4) return nullptr;
  Address offset = 0;
  // When an area is used up, start over and step around what is still live.
  for (int laps = 0;;) {
    offset = roundUp(area.next + gap, unit);
    area.next = offset + size + std::min<Address>(size, Address{1} << 28);
    if (area.next + gap > area.end) {
      if (++laps == 2) return nullptr;
      area.next = area.begin;
      returnPages();
      freed_.clear();
      continue;
    }
    const auto after = live_.lower_bound(area.next + gap);
    if (after == live_.begin()) break;
    const auto& [start, before] = *std::prev(after);
    if (start + before.size + gap <= offset) break;
    area.next = start + before.size;
  }
  Allocation& allocation = live_[offset];
  const bool hostVisible = origin == Origin::Managed || origin == Origin::Pinned;
  allocation.base = (hostVisible ? kDataWindow : kDeviceWindow) + offset;
  allocation.size = size;
  allocation.origin = origin;
  allocation.scoped = scoped_ && origin != Origin::Variable;
  used_[static_cast<unsigned>(origin)] += size;
  // A moderate allocation cannot waste much. A large one gets huge pages only where a copy fills it.
  if (size <= 8 * kHugePage) expectDenseUse(allocation.base, size);
  return &allocation;
}

void Allocations::release(Allocation& allocation) {
  const Address offset = windowOffset(allocation.base);
  const Address end = allocation.base + roundUp(allocation.size, 4);
  if (allocation.size > kSmall && allocation.origin != Origin::Heap) {
    advise(allocation.base, roundUp(end, kPage), kPage, MADV_DONTNEED);
    if (allocation.size >= kHugePage) advise(allocation.base, end, kHugePage, MADV_NOHUGEPAGE);
  } else {
    std::memset(bytesAt(allocation.base), 0, allocation.size);
    std::memset(cellAt(allocation.base), 0, (end - allocation.base) * kShadowScale);
    spentPages_.emplace_back(offset / kPage * kPage, roundUp(windowOffset(end), kPage));
  }
  used_[static_cast<unsigned>(allocation.origin)] -= allocation.size;
  if (registered_.erase(allocation.registered) != 0) publishRegisteredRange();
  allocation.freed = true;
  lastHit_ = nullptr;
  freed_.insert(live_.extract(offset));
  freedOrder_.push_back(offset);
  if (freedOrder_.size() > kRememberedFrees) {
    freed_.erase(freedOrder_.front());
    freedOrder_.pop_front();
  }
  if (spentPages_.size() > 1024) returnPages();
}

// Small allocations are wiped in place, and their pages go back to the system in batches.
void Allocations::returnPages() {
  Address done = 0;
  for (const auto& [begin, end] : spentPages_) {
    const auto after = live_.lower_bound(end);
    const bool inUse = after != live_.begin() && std::prev(after)->first + std::prev(after)->second.size > begin;
    if (inUse || end == done) continue;
    advise(kDeviceWindow + begin, kDeviceWindow + end, kPage, MADV_DONTNEED);
    done = end;
  }
  spentPages_.clear();
}

Allocation* Allocations::holding(Address address) {
  if (!inWindow(address)) return nullptr;
  if (lastHit_ != nullptr && lastHit_->holds(address, 1)) return lastHit_;
  const auto after = live_.upper_bound(windowOffset(address));
  if (after == live_.begin() || !std::prev(after)->second.holds(address, 1)) return nullptr;
  return lastHit_ = &std::prev(after)->second;
}

Allocation* Allocations::startingAt(Address address) {
  const auto entry = live_.find(windowOffset(address));
  return entry != live_.end() && entry->second.base == address ? &entry->second : nullptr;
}

const Allocation* Allocations::nearest(Address address) const {
  if (!inWindow(address)) return nullptr;
  const Allocation* best = nullptr;
  std::int64_t least = std::int64_t{1} << 35;  // as far as a 32-bit index reaches
  const auto consider = [&](const Allocation& candidate) {
    const std::int64_t offset = candidate.offsetOf(address);
    const auto size = static_cast<std::int64_t>(candidate.size);
    // Running off the end is commoner than starting before the beginning, and a freed neighbour is a poor guess.
    std::int64_t distance = offset < 0 ? -16 * offset : std::max<std::int64_t>(0, offset - size + 1);
    if (candidate.freed) distance *= 2;
    if (distance < least) least = distance, best = &candidate;
  };
  for (const auto* table : {&live_, &freed_}) {
    const auto after = table->upper_bound(windowOffset(address));
    if (after != table->begin()) consider(std::prev(after)->second);
    if (after != table->end()) consider(after->second);
  }
  return best;
}

const Allocation* Allocations::registeredAround(Address hostAddress) const {
  const auto after = registered_.upper_bound(hostAddress);
  if (after == registered_.begin()) return nullptr;
  const Allocation& allocation = live_.at(std::prev(after)->second);
  return hostAddress - allocation.registered < allocation.size ? &allocation : nullptr;
}

void Allocations::markRegistered(Allocation& allocation, Address hostAddress) {
  allocation.registered = hostAddress;
  registered_[hostAddress] = windowOffset(allocation.base);
  publishRegisteredRange();
}

void Allocations::publishRegisteredRange() const {
  heddle_registered_range[1] = 0;
  if (registered_.empty()) return;
  const auto& [last, offset] = *registered_.rbegin();
  heddle_registered_range[0] = registered_.begin()->first;
  heddle_registered_range[1] = last + live_.at(offset).size - registered_.begin()->first;
}

void Allocations::openScope() { scoped_ = true; }

void Allocations::closeScope() {
  for (auto entry = live_.begin(); entry != live_.end();) {
    Allocation& allocation = (entry++)->second;
    if (allocation.scoped) release(allocation);
  }
  std::erase_if(freed_, [](const auto& entry) { return entry.second.scoped; });
  std::erase_if(freedOrder_, [&](Address offset) { return !freed_.contains(offset); });
  spentPages_.clear();  // the next scope will use them
  scope_.next = scope_.begin;
  scopedHeap_.next = scopedHeap_.begin;
  scoped_ = false;
}

void Allocations::releaseAll() {
  for (auto entry = live_.begin(); entry != live_.end();) {
    Allocation& allocation = (entry++)->second;
    if (allocation.origin != Origin::Variable && allocation.scoped == scoped_) release(allocation);
  }
}

}  // namespace heddle
