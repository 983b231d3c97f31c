#include "check/histories.h"

#include <algorithm>

#include "base/refusal.h"

namespace heddle {
namespace {

constexpr std::size_t kMostStamps = std::size_t{1} << 29;

}  // namespace

History& Histories::open(Cell& cell, Time floor) {
  if (cell.first == Shadow::kHistory) return Shadow::historyOf(cell);
  History& history = scratch_;
  history.stamps.clear();
  history.writes = history.thinAt = history.uses = 0;
  history.unset = (cell.first & kUnset) != 0;
  const auto isLive = [&](Stamp stamp) { return timeOf(stamp) != 0 && timeOf(stamp) >= floor; };
  if (isLive(cell.first) && (cell.first & kRoleMask) == 0) {
    history.stamps.push_back(cell.first & ~kUnset);
    history.writes = 1;
  }
  for (const Stamp witness : {cell.second, (cell.first & kRoleMask) != 0 ? cell.first & ~kRoleMask : 0}) {
    if (!isLive(witness)) continue;
    history.stamps.push_back(witness);
    history.uses |= bitOf((witness & kAtomic) != 0 ? Use::AtomicWrite : useOf(witness, false));
  }
  return history;
}

void Histories::close(Cell& cell, History& history) {
  assert(history.isSound());
  const std::vector<Stamp>& stamps = history.stamps;
  const std::size_t witnesses = stamps.size() - history.writes;
  const bool simple = witnesses == 0 || history.uses == bitOf(Use::Read) || history.uses == bitOf(Use::AtomicWrite);
  const Stamp unset = history.unset ? kUnset : 0;
  std::optional<Cell> compact;
  if (simple && history.writes <= 1 && witnesses <= 1) {
    compact = {(history.writes != 0 ? stamps.front() : kInitialised) | unset, witnesses != 0 ? stamps.back() : 0};
  } else if (simple && history.writes == 0 && witnesses == 2 && !history.unset) {
    const auto [older, newer] = std::minmax(stamps[0], stamps[1]);
    compact = {newer | covering_.roleOf(older, newer), older};
  }
  if (compact) {
    if (&history != &scratch_) shadow_.drop(history);
    cell = *compact;
  } else if (&history == &scratch_) {
    History& own = shadow_.makeHistory(cell);
    own = scratch_;
    own.owner = &cell;
  }
}

void Histories::thin(History& history, Time floor, bool shared, bool everySite) {
  std::vector<Stamp>& stamps = history.stamps;
  const auto settled = [&](Stamp stamp) { return timeOf(stamp) < floor; };
  const auto witnesses = stamps.begin() + history.writes;
  rest_.assign(witnesses, std::remove_if(witnesses, stamps.end(), settled));
  stamps.erase(std::remove_if(stamps.begin(), witnesses, settled), stamps.end());
  history.writes = stamps.size();
  history.uses = 0;
  while (!rest_.empty()) {
    const Stamp kind = classOf(rest_.back(), shared, everySite);
    history.uses |= bitOf(useOf(rest_.back(), shared));
    alike_.clear();
    std::erase_if(rest_, [&](Stamp stamp) {
      if (classOf(stamp, shared, everySite) != kind) return false;
      alike_.push_back(stamp);
      return true;
    });
    if (alike_.size() > 1) covering_.thin(alike_);
    stamps.insert(stamps.end(), alike_.begin(), alike_.end());
  }
  history.thinAt = std::max<std::size_t>(History::kShort, (stamps.size() > 1024 ? 4 : 2) * stamps.size());
}

void Histories::collect() {
  std::size_t stamps = 0;
  const Time floor = operations_.floor();
  shadow_.collect(floor, [&](Cell& cell) {
    History& history = Shadow::historyOf(cell);
    // Histories are thinned as they grow, so one with no settled stamp has little to lose.
    const auto settled = [&](Stamp stamp) { return timeOf(stamp) < floor; };
    if (std::ranges::any_of(history.stamps, settled)) thin(history, floor, false, true);
    stamps += history.stamps.size();
    close(cell, history);
  });
  if (stamps > kMostStamps)
    refuse("kernels with fences have left more than 2^29 reads that nothing orders, which is too many to check");
}

void Histories::withdraw(Stamp mark, Address address, std::uint32_t size) {
  for (Address at = address; at < address + size; ++at) {
    Cell& word = shadow_.wordAt(at, operations_.floor());
    if (word.first != kSplit && at % 4 != 0) continue;
    Cell& cell = word.first == kSplit ? Shadow::splitOf(word).bytes[at % 4] : word;
    History& history = open(cell, operations_.floor());
    const auto place = std::ranges::find(history.stamps, mark);
    if (place == history.stamps.end()) continue;
    history.stamps.erase(place);
    --history.writes;
    if (&history == &scratch_ || history.stamps.empty()) close(cell, history);
  }
}

std::span<const Stamp> Histories::stampsAt(Address address) {
  Cell& word = shadow_.wordAt(address, operations_.floor());
  Cell& leaf = word.first == kSplit ? Shadow::splitOf(word).bytes[address % 4] : word;
  return leaf.first != 0 ? open(leaf, operations_.floor()).stamps : std::span<const Stamp>();
}

std::vector<Stamp> Histories::writesAt(Address address) {
  const Time floor = operations_.floor();
  Cell& word = shadow_.wordAt(address, floor);
  std::vector<Stamp> found;
  if (word.first == 0) return found;
  const History& history = open(word.first == kSplit ? Shadow::splitOf(word).bytes[address % 4] : word, floor);
  if (history.writes == 0 && (history.uses & rivalsOf(Use::Read, false)) == 0) return found;
  // The newest are the last, and one of each operation is enough.
  constexpr std::size_t kMostLookedAt = 64;
  for (std::size_t i = 0; i < history.stamps.size(); ++i) {
    if (i >= history.writes && i + kMostLookedAt < history.stamps.size()) i = history.stamps.size() - kMostLookedAt;
    const Stamp stamp = history.stamps[i];
    if (timeOf(stamp) >= floor && timeOf(stamp) != Operations::kPending && writes(useOf(stamp, false)))
      found.push_back(stamp);
  }
  return found;
}

}  // namespace heddle
