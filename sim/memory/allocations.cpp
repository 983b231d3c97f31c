#include "memory/allocations.h"

#include <cstring>
#include <utility>

#include "abi/hooks.h"
#include "base/refusal.h"

namespace heddle {
namespace {

constexpr Address kGap = (256 << 10) + 3 * kPage;  // no power of two, so that a wrong stride rarely hits a neighbour
constexpr Address kHeapGap = 256;
constexpr std::uint64_t kSmall = 32 << 10;
constexpr std::size_t kRememberedFrees = 1 << 14;

// A failed allocation would make the run depend on the system.
constexpr const char* kNoRoom =
    "the program's allocations do not fit in the address space that heddle was granted; raise `ulimit -v` or --memory";

constexpr bool isVariable(MemoryKind kind) { return kind >= MemoryKind::Variable; }

}  // namespace

Allocations::Supply& Allocations::areaFor(MemoryKind kind) {
  if (isVariable(kind)) return kind == MemoryKind::Constant ? constants_ : variables_;
  if (kind == MemoryKind::Heap) return scoped_ ? scopedHeap_ : heap_;
  return scoped_ ? scope_ : global_;
}

Allocation* Allocations::allocate(std::uint64_t size, MemoryKind kind, std::uint64_t alignment, std::uint32_t device) {
  Supply& area = areaFor(kind);
  const Address gap = kind == MemoryKind::Heap ? kHeapGap : isVariable(kind) ? 4 * kPage : kGap;
  const Address unit = kind == MemoryKind::Heap ? alignment
                       : size >= kHugePage      ? std::max(alignment, kHugePage)
                                                : std::max(alignment, kPage);
  if (size > kSpacious[area.name].size / 4) return nullptr;
  Address offset = 0;
  // When an area is used up, start over and step around what is still live.
  for (int laps = 0;;) {
    offset = roundUp(area.next + gap, unit);
    area.next = offset + size + std::min({size, Address{1} << 28, area.range.size / 16});
    if (area.next + gap > area.range.end()) {
      if (++laps == 2 && windows().isCompact()) refuse(kNoRoom);
      if (laps == 2) return nullptr;
      area.next = area.range.begin;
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
  const bool hostVisible = kind == MemoryKind::Managed || kind == MemoryKind::Pinned;
  allocation.base = (hostVisible ? windows().data() : windows().device()).begin + offset;
  allocation.size = size;
  allocation.kind = kind;
  allocation.scoped = scoped_ && !isVariable(kind);
  allocation.device = device;
  used_[{kind, device}] += size;
  // A moderate allocation cannot waste much. A large one gets huge pages only where a copy fills it.
  if (size <= 8 * kHugePage) mappings_.expectDenseUse(offset, offset + size);
  return &allocation;
}

void Allocations::wipe(Allocation& allocation) {
  if (allocation.beforeLooking != nullptr) (*allocation.beforeLooking)();
  const Address offset = windowOffset(allocation.base);
  if (allocation.size <= kSmall || allocation.kind == MemoryKind::Heap) {
    std::memset(bytesAt(allocation.base), 0, allocation.size);
    if (allocation.kind == MemoryKind::Heap || allocation.pagesInCells != 0)
      std::memset(cellAt(allocation.base), 0, roundUp(allocation.size, 4) * kShadowScale);
  } else {
    // The gaps on both sides are wider than any system's page.
    const Address begin = roundDown(offset, systemPage());
    const Address end = roundUp(offset + allocation.size, systemPage());
    allocation.size >= kHugePage ? mappings_.renew(begin, end) : mappings_.discard(begin, end);
  }
  allocation.pages.clear();
  allocation.filled = allocation.isPoisoned = false;
  allocation.wholeWrite.reset();
  allocation.pagesInCells = 0;
  ++allocation.changes;
}

void Allocations::release(Allocation& allocation) {
  const Address offset = windowOffset(allocation.base);
  wipe(allocation);
  spent_.push_back(offset);
  used_[{allocation.kind, allocation.device}] -= allocation.size;
  if (registered_.erase(allocation.registered) != 0) publishRegisteredRange();
  allocation.freed = true;
  withPools_ -= std::exchange(allocation.pieces, nullptr) ? 1 : 0;
  lastHit_ = nullptr;
  freed_.insert(live_.extract(offset));
  freedOrder_.push_back(offset);
  if (freedOrder_.size() > kRememberedFrees) {
    freed_.erase(freedOrder_.front());
    freedOrder_.pop_front();
  }
  if (spent_.size() > 1024) returnPages();
}

// In batches, each gap between live allocations in which something was freed goes back to the system.
void Allocations::returnPages() {
  std::ranges::sort(spent_);
  Address done = 0;
  for (const Address offset : spent_) {
    if (offset < done) continue;
    const Range area = *std::ranges::find_if(windows().areas, [&](Range range) { return range.holds(offset); });
    const auto after = live_.upper_bound(offset);
    const Address begin = after != live_.begin() ? std::prev(after)->first + std::prev(after)->second.size : 0;
    done = std::min(area.end(), after != live_.end() ? after->first : windows().size);
    mappings_.renew(std::max(area.begin, begin), done);
  }
  spent_.clear();
}

const char* Allocations::literalAt(Address address) {
  const Allocation* allocation = holding(address);
  const Variable* variable = allocation != nullptr ? allocation->variable : nullptr;
  return variable != nullptr && variable->storage == Storage::ReadOnly ? reinterpret_cast<const char*>(bytesAt(address))
                                                                       : nullptr;
}

Allocation* Allocations::holding(Address address) {
  if (!inWindow(address)) return nullptr;
  if (lastHit_ != nullptr && lastHit_->holds(address, 1)) return lastHit_;
  const auto after = live_.upper_bound(windowOffset(address));
  if (after == live_.begin() || !std::prev(after)->second.holds(address, 1)) return nullptr;
  return lastHit_ = &std::prev(after)->second;
}

Referent Allocations::referentOf(Address base, bool isGiven, std::uint64_t moment) const {
  const auto after = inWindow(base) ? live_.upper_bound(windowOffset(base)) : live_.begin();
  if (after == live_.begin() || !std::prev(after)->second.holds(base, 1)) return {};
  const Allocation& allocation = std::prev(after)->second;
  // The pieces of a reservation are its mapped ranges, which one pointer may span.
  const Piece* piece = allocation.pieces && allocation.kind != MemoryKind::Reserved
                           ? allocation.pieces->meeting({windowOffset(base), 1}, moment)
                           : nullptr;
  const Range own =
      piece != nullptr ? static_cast<Range>(*piece) : Range{windowOffset(allocation.base), allocation.size};
  if (!isGiven && own.begin != windowOffset(base)) return {};
  return {{base - windowOffset(base) + own.begin, own.size}, &allocation, piece};
}

bool Allocations::mayLeadTo(Address base, Address address, std::uint64_t moment) const {
  const Referent landing = referentOf(address, true, moment);
  return landing.allocation != nullptr && (landing.range.end() == base || landing.allocation->hasOuterPointers);
}

void Allocations::noteStep(Address from, Address to, std::uint64_t moment) {
  if (Allocation* allocation = holding(from); allocation != nullptr && !referentOf(from, true, moment).range.holds(to))
    allocation->hasOuterPointers = true;
}

Pieces& Allocations::piecesOf(Allocation& allocation) {
  if (!allocation.pieces) allocation.pieces = std::make_shared<Pieces>(), ++withPools_;
  return *allocation.pieces;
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
  HostWatch& watch = __heddle_host_watch;
  watch.registeredSize = 0;
  if (registered_.empty()) return;
  const auto& [last, offset] = *registered_.rbegin();
  watch.registeredBegin = registered_.begin()->first;
  watch.registeredSize = last + live_.at(offset).size - watch.registeredBegin;
}

void Allocations::openScope() { scoped_ = true; }

void Allocations::closeScope() {
  for (auto entry = live_.begin(); entry != live_.end();) {
    Allocation& allocation = (entry++)->second;
    if (allocation.scoped) release(allocation);
  }
  std::erase_if(freed_, [](const auto& entry) { return entry.second.scoped; });
  std::erase_if(freedOrder_, [&](Address offset) { return !freed_.contains(offset); });
  // The next scope will use its pages again.
  std::erase_if(spent_, [](Address offset) {
    return windows()[Area::Scoped].holds(offset) || windows()[Area::ScopedHeap].holds(offset);
  });
  scope_ = {Area::Scoped};
  scopedHeap_ = {Area::ScopedHeap};
  scoped_ = false;
}

void Allocations::releaseAll(std::uint32_t device) {
  for (auto entry = live_.begin(); entry != live_.end();) {
    Allocation& allocation = (entry++)->second;
    if (!isVariable(allocation.kind) && allocation.scoped == scoped_ && allocation.device == device)
      release(allocation);
  }
}

}  // namespace heddle
