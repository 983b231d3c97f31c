// Keeps histories short, by dropping each stamp that others cover: whatever would race with it races with one of them.
#include <algorithm>

#include "check/races.h"

namespace heddle {
namespace {

// Past this many stamps in all, histories are cut, and the report says so.
constexpr std::size_t kStampBudget = std::size_t{1} << 26;
constexpr std::size_t kCutLength = 8;

}  // namespace

// The history of a cell: its own, or a passing one that holds the two stamps.
History& Races::open(Cell& cell, Time floor) {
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
    history.uses |= bitOf((witness & kAtomic) != 0 ? Use::AtomicWrite : useOfStamp(witness, false));
  }
  return history;
}

// Puts a history back, into the cell itself if it fits.
void Races::close(Cell& cell, History& history) {
  const std::vector<Stamp>& stamps = history.stamps;
  const std::size_t witnesses = stamps.size() - history.writes;
  const bool simple = witnesses == 0 || history.uses == bitOf(Use::Read) || history.uses == bitOf(Use::AtomicWrite);
  const Stamp unset = history.unset ? kUnset : 0;
  std::optional<Cell> compact;
  if (simple && history.writes <= 1 && witnesses <= 1) {
    compact = {(history.writes != 0 ? stamps.front() : kInitialised) | unset, witnesses != 0 ? stamps.back() : 0};
  } else if (simple && history.writes == 0 && witnesses == 2 && !history.unset) {
    const auto [older, newer] = std::minmax(stamps[0], stamps[1]);
    compact = {newer | roleOfPair(older, newer), older};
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

// The start of the stamp's launch or copy, and its block.
std::pair<Time, std::uint32_t> Races::blockOf(Stamp stamp) const {
  const Time time = timeOf(stamp);
  return {operations_.operationAt(time).start, operations_.blockAt(time)};
}

Stamp Races::roleOfPair(Stamp earlier, Stamp later, const Site* laterSite) const {
  const Reach reach = ordering_.reach();
  if (grid_ == nullptr || everySite_ || std::min(timeOf(earlier), timeOf(later)) < timeOf(heddle_running.launchStart))
    return kWitness;
  if (timeOf(earlier) != timeOf(later)) {
    const bool apart =
        reach != Reach::Anything && operations_.blockAt(timeOf(earlier)) != operations_.blockAt(timeOf(later));
    return apart ? kCoversLaunch : kWitness;
  }
  if (reach == Reach::Warp && threadOf(earlier) / kWarpSize != threadOf(later) / kWarpSize) return kCoversEpoch;
  if (threadOf(earlier) == threadOf(later)) return kWitness;
  return laterSite != nullptr ? pairRoleAt(*laterSite) : heddle_running.pairRole;
}

// `alike` holds witnesses of one use, sorted by block and then newest first.
void Races::keepWitnesses(std::vector<Stamp>& alike) const {
  const Reach reach = ordering_.reach();
  const unsigned unit = reach == Reach::Warp ? kWarpSize : 1;
  const Time launch = grid_ != nullptr ? operations_.current().start : 0;
  std::size_t kept = 0;
  unsigned blocksOfLaunch = 0;
  for (std::size_t begin = 0, end = 0; begin < alike.size(); begin = end) {
    const auto block = blockOf(alike[begin]);
    for (end = begin + 1; end < alike.size() && blockOf(alike[end]) == block;) ++end;
    // Where blocks cannot order each other, nobody is ordered after two of them; nor after two units of one epoch.
    const bool isolated = reach != Reach::Anything && block.first == launch;
    const Stamp newest = alike[begin];
    if (isolated && (blocksOfLaunch++ != 0 || (end < alike.size() && blockOf(alike[end]).first == launch))) {
      if (blocksOfLaunch <= 2) alike[kept++] = newest;
      continue;
    }
    std::size_t open = begin;
    while (open < end && !ordering_.isUniform(timeOf(alike[open]))) ++open;
    const auto first = alike.begin() + static_cast<std::ptrdiff_t>(begin);
    const auto last = alike.begin() + static_cast<std::ptrdiff_t>(open);
    const auto apart =
        std::find_if(first, last, [&](Stamp other) { return threadOf(other) / unit != threadOf(newest) / unit; });
    if (isolated && apart != last) {
      const Stamp second = *apart;
      alike[kept++] = newest;
      alike[kept++] = second;
      continue;
    }
    // Whoever learns of a uniform time learns of all that the block did up to it. Whoever learns of anything later does
    // too.
    const std::size_t stop = open == begin ? begin + 1 : open;
    for (std::size_t i = begin; i < stop; ++i) {
      if (i == begin || alike[i] != alike[i - 1]) alike[kept++] = alike[i];
    }
  }
  alike.resize(kept);
}

void Races::thin(History& history, const Visit* latest, bool shared) {
  std::vector<Stamp>& stamps = history.stamps;
  const Time floor = latest != nullptr ? latest->floor : operations_.floor();
  const auto settled = [&](Stamp stamp) { return timeOf(stamp) < floor; };
  const auto classOf = [&](Stamp stamp) {
    return everySite_ ? stamp & kSiteMask : static_cast<Stamp>(useOfStamp(stamp, shared));
  };
  const auto covered = [&](Stamp stamp) {
    return settled(stamp) || (latest != nullptr && stamp != latest->stamp && classOf(stamp) == classOf(latest->stamp) &&
                              (!isBlockScoped(latest->use) || blockOf(stamp) == blockOf(latest->stamp)) &&
                              relation(stamp, latest->attempt) == Relation::Ordered);
  };
  const auto witnesses = stamps.begin() + history.writes;
  kept_.assign(witnesses, std::remove_if(witnesses, stamps.end(), covered));
  stamps.erase(std::remove_if(stamps.begin(), witnesses, settled), stamps.end());
  history.writes = stamps.size();
  history.uses = 0;

  while (!kept_.empty()) {
    const Stamp kind = classOf(kept_.back());
    history.uses |= bitOf(useOfStamp(kept_.back(), shared));
    const auto rest = std::partition(kept_.begin(), kept_.end(), [&](Stamp stamp) { return classOf(stamp) != kind; });
    alike_.assign(rest, kept_.end());
    kept_.erase(rest, kept_.end());
    if (alike_.size() > 1) {
      // They mostly come in order, and then a million of them cost no more each than a few.
      const auto key = [&](Stamp stamp) { return std::pair{blockOf(stamp), stamp}; };
      std::ranges::reverse(alike_);
      if (!std::ranges::is_sorted(alike_, std::greater{}, key)) std::ranges::sort(alike_, std::greater{}, key);
      keepWitnesses(alike_);
    }
    if (overBudget_ && alike_.size() > kCutLength) alike_.resize(kCutLength);
    stamps.insert(stamps.end(), alike_.rbegin(), alike_.rend());
  }
  history.thinAt =
      std::max<std::size_t>(overBudget_ ? 0 : History::kShort, (stamps.size() > 1024 ? 4 : 2) * stamps.size());
}

void Races::collect() {
  std::size_t stamps = 0;
  const Time floor = operations_.floor();
  shadow_.collect(floor, [&](Cell& cell) {
    History& history = Shadow::historyOf(cell);
    // Histories are thinned as they grow, so one with no settled stamp has little to lose.
    const auto settled = [&](Stamp stamp) { return timeOf(stamp) < floor; };
    if (overBudget_ || std::ranges::any_of(history.stamps, settled)) thin(history, nullptr, false);
    stamps += history.stamps.size();
    close(cell, history);
  });
  overBudget_ = stamps > kStampBudget;
  if (overBudget_) {
    log->notice(
        "A kernel with fences left more than 2^26 unordered reads to remember. heddle kept 8 for each word, so it "
        "may have missed a race between a dropped read and a later write.");
  }
}

}  // namespace heddle
