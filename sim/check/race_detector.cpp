#include "check/race_detector.h"

#include <algorithm>

namespace heddle {

std::span<const Race> RaceDetector::check(const CheckedAccess& checked, bool takesShortcuts) {
  races_.clear();
  histories_.tidy();
  takesShortcuts = takesShortcuts && !checked.readsTensorMap() && checked.stamp != 0 && !checked.keepsEverySite() &&
                   !checked.pending() && checked.unset == 0;
  for (std::uint32_t offset = 0; offset < checked.size;) {
    const Address address = checked.address + offset;
    Cell& word = shadow_.wordAt(address, checked.floor);
    const std::uint32_t unset = checked.unset >> offset & 15;
    const bool whole =
        address % 4 == 0 && checked.size - offset >= 4 && word.first != kSplit && (unset == 0 || unset == 15);
    Cell& cell = whole ? word : shadow_.split(word).bytes[address % 4];
    offset += whole ? 4 : 1;
    if (takesShortcuts && shortcuts_.take(cell, checked)) continue;
    History& history = histories_.open(cell, checked.floor);
    compare(history, checked);
    if (checked.stamp == 0) continue;
    record(history, checked, (unset & 1) != 0);
    histories_.close(cell, history);
  }
  return races_;
}

// So one lane may speak for its warp, after a vote or a match, in saying that all have done with an mbarrier.
static bool followsCompany(Stamp earlier, const CheckedAccess& checked, const Operations& operations) {
  const Thread& user = checked.access->thread->block->threads[threadOf(earlier)];
  bool follows = false;
  forEachBit(user.company.since != 0 ? user.company.lanes : 0, [&](unsigned lane) {
    const Stamp met = stampAt(user.company.since) | Stamp{user.warp() * kWarpSize + lane} << kThreadShift;
    follows = follows || checked.relation(met, operations) == Relation::Ordered;
  });
  return follows;
}

// For two strong accesses, of which one has a narrow scope.
bool RaceDetector::isInScope(Stamp earlier, const CheckedAccess& checked) const {
  if (checked.access == nullptr) return false;
  const Distance apart = operations_.distance(earlier, checked.stamp);
  const std::uint32_t block = operations_.blockAt(timeOf(earlier));
  if (apart != Distance::Launch || block >= Operations::kFirstChannel) return apart < Distance::Launch;
  const ClusterGrid clusters{checked.operation->grid, checked.operation->cluster};
  return std::min(sites_.of(earlier).scope, checked.site.scope) == Scope::Cluster &&
         clusters.clusterOf(block) == clusters.clusterOf(checked.access->thread->block->id);
}

// Happens-before, and then what the kinds of the two accesses add to that, or take from it.
Relation RaceDetector::relationOf(Stamp earlier, Use use, const CheckedAccess& checked) const {
  const Relation order = checked.relation(earlier, operations_);
  if (checked.access == nullptr) return order;
  if (order == Relation::Ordered) return writes(use) && checked.lacksProxyFence(earlier) ? Relation::Unfenced : order;
  if (checked.readOnly()) return order;
  if (checked.site.initialisesBarrier() && !isPlain(use) &&
      operations_.distance(earlier, checked.stamp) <= Distance::Block && followsCompany(earlier, checked, operations_))
    return Relation::Ordered;
  if (writes(use) && !isPlain(use) && isPlain(checked.use) && checked.ordering->hasObserved(*checked.access))
    return writes(checked.use) || !checked.lacksProxyFence(earlier) ? Relation::Ordered : Relation::Unfenced;
  if (!writes(use) && (checked.site.flags & kAsynchronous) != 0 &&
      checked.ordering->isHeldAtWgmma(earlier, *checked.access->thread))
    return Relation::Ordered;
  if (!checked.hasExecuted(earlier) || (sites_.of(earlier).flags & kReadOnly) != 0) return order;
  // Only an ordinary write may still be on its way once it has been executed.
  const bool hasArrived = use != Use::Write || sites_.of(earlier).initialisesBarrier() ||
                          (sites_.of(earlier).flags & kAsynchronous) != 0 ||
                          ((checked.site.flags & kProxied) != 0 && !checked.lacksProxyFence(earlier));
  return hasArrived ? Relation::Ordered : order;
}

bool RaceDetector::hasLoad(const History& history) const {
  return std::ranges::any_of(std::span(history.stamps).subspan(history.writes), [&](Stamp stamp) {
    return sites_.of(stamp).action == Action::Read && (sites_.of(stamp).flags & kProxied) == 0;
  });
}

// Finds the rivals that are not ordered before the access. A plain write also forgets those that are.
void RaceDetector::compare(History& history, const CheckedAccess& checked) {
  const bool everySite = checked.keepsEverySite();
  const std::size_t end = (history.uses & checked.rivals) != 0 ? history.stamps.size() : history.writes;
  // Writes that raced have been reported. Whoever is ordered after the newest of them is not blamed for the rest again.
  bool followsNewestWrite = false;
  std::size_t kept = 0;
  std::uint32_t keptWrites = 0;
  for (std::size_t i = 0; i < end; ++i) {
    const Stamp earlier = history.stamps[i];
    const bool isWrite = i < history.writes;
    bool keep = timeOf(earlier) >= checked.floor;
    const Use use = keep && !isWrite ? histories_.useOf(earlier, checked.shared()) : Use::Write;
    if (keep && (bitOf(use) & checked.rivals) != 0) {
      const Relation order = relationOf(earlier, use, checked);
      const bool inScope = !isPlain(use) && !isPlain(checked.use) &&
                           (isBlockScoped(use) || isBlockScoped(checked.use)) && isInScope(earlier, checked);
      const bool blamedAlready = isWrite && followsNewestWrite && !writes(checked.use) && !everySite &&
                                 timeOf(earlier) != Operations::kPending;
      if (order == Relation::Ordered) {
        followsNewestWrite = followsNewestWrite || (i == 0 && isWrite);
        keep = checked.use != Use::Write || (everySite && ((earlier ^ checked.stamp) & kSiteMask) != 0);
      } else if (!inScope && !blamedAlready && (races_.empty() || races_.back().earlier != earlier)) {
        const bool anyOtherStores = (history.uses & rivalsOf(Use::Read, false)) != 0;
        const bool isAsLeft = !anyOtherStores && (isWrite ? i == 0 : history.writes == 0);
        races_.push_back({earlier, order, checked, isAsLeft, order == Relation::Unfenced && hasLoad(history)});
      }
    }
    if (checked.stamp == 0 || !keep) continue;
    history.stamps[kept++] = earlier;
    keptWrites += isWrite ? 1 : 0;
  }
  if (checked.stamp == 0) return;
  history.stamps.erase(history.stamps.begin() + static_cast<std::ptrdiff_t>(kept),
                       history.stamps.begin() + static_cast<std::ptrdiff_t>(end));
  history.writes = keptWrites;
}

void RaceDetector::record(History& history, const CheckedAccess& checked, bool unset) {
  if (writes(checked.use) && !checked.pending()) history.unset = unset;
  std::vector<Stamp>& stamps = history.stamps;
  const bool everySite = checked.keepsEverySite();
  const bool shared = checked.shared();
  if (checked.use == Use::Write) {
    stamps.insert(stamps.begin(), checked.stamp);
    ++history.writes;
    // What is left here has raced already. Two from each site are enough to go on reporting it.
    kept_.clear();
    std::uint32_t writesKept = 0;
    for (std::size_t i = 0; i < stamps.size(); ++i) {
      const auto sameSite = [&](Stamp other) { return ((other ^ stamps[i]) & kSiteMask) == 0; };
      if (std::ranges::count_if(kept_, sameSite) >= 2 && timeOf(stamps[i]) != Operations::kPending) continue;
      kept_.push_back(stamps[i]);
      writesKept += i < history.writes ? 1 : 0;
    }
    stamps.assign(kept_.begin(), kept_.end());
    history.writes = writesKept;
    return histories_.thin(history, checked.floor, shared, everySite);
  }
  constexpr std::size_t kShort = 4;
  const bool manyOrders = checked.operation->reach == Distance::Launch || everySite;
  const bool thins = !manyOrders || stamps.size() < kShort || stamps.size() + 1 >= history.thinAt;
  if (thins) {
    const Stamp kind = histories_.classOf(checked.stamp, shared, everySite);
    const auto precedesIt = [&](Stamp stamp) {
      return timeOf(stamp) < checked.floor ||
             (histories_.classOf(stamp, shared, everySite) == kind &&
              histories_.covering().coversEarlier(checked.stamp, stamp, checked.use) &&
              (checked.relation(stamp, operations_) == Relation::Ordered || checked.hasExecuted(stamp)));
    };
    stamps.erase(std::remove_if(stamps.begin() + history.writes, stamps.end(), precedesIt), stamps.end());
  }
  if (stamps.size() == history.writes || stamps.back() != checked.stamp) stamps.push_back(checked.stamp);
  history.uses |= bitOf(checked.use);
  if (thins) histories_.thin(history, checked.floor, shared, everySite);
}

}  // namespace heddle
