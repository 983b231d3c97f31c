#include "check/stale_copies.h"

namespace heddle {
namespace {

bool isCachedLoad(const Site& site) {
  return site.action == Action::Read && site.frame != nullptr && (site.flags & (kVolatile | kAsynchronous)) == 0;
}

}  // namespace

template <class Visit>
void StaleCopies::forEachStampInSector(Address address, Visit visit) {
  for (unsigned word = 0; word < kSector / 4; ++word) {
    for (const Stamp stamp : histories_.stampsAt(roundDown(address, kSector) + Address{4} * word)) visit(stamp, word);
  }
}

std::optional<std::uint32_t> StaleCopies::loaderOf(Stamp stamp, const Operation& launch) const {
  const Time time = timeOf(stamp);
  if (time < operations_.floor() || time == Operations::kPending || operations_.serialAt(time) != launch.serial ||
      !isCachedLoad(sites_.of(stamp)))
    return std::nullopt;
  const auto cache = blocks_.find(operations_.blockAt(time));
  return cache == blocks_.end() || time >= cache->second.emptiedAt ? std::optional(operations_.blockAt(time))
                                                                   : std::nullopt;
}

void StaleCopies::emptyCache(const Thread& thread) {
  Cache& cache = blocks_[thread.block->id];
  cache.emptiedAt = std::max(cache.emptiedAt, thread.time());
  cache.copies.clear();
}

void StaleCopies::note(const CheckedAccess& checked) {
  const Thread& thread = *checked.access->thread;
  if (checked.site.isStrong() && writes(checked.use))
    blocks_[thread.block->id].told.try_emplace(thread.time(), ++signals_);
  if (checked.site.canAcquire()) {
    Cache& cache = blocks_[thread.block->id];
    cache.flagReadAt = checked.stamp;
    cache.lastHeard = ++signals_;
    if (checked.site.isAtomic() && acquires(checked.site.order) && checked.site.scope >= Scope::Device)
      emptyCache(thread);
  }
  if (checked.use != Use::Write) return;
  // The write is about to take the place of the loads that it follows.
  for (const Stamp stamp : histories_.stampsAt(checked.address)) {
    if (const std::optional<std::uint32_t> block = loaderOf(stamp, *checked.operation);
        block && *block != thread.block->id)
      blocks_[*block].copies.try_emplace(roundDown(checked.address, kSector));
  }
}

// The rest of what is known of it still matters to the blocks that come after it.
void StaleCopies::forget(const Block& block) {
  if (const auto cache = blocks_.find(block.id); cache != blocks_.end()) cache->second.copies.clear();
}

bool StaleCopies::isLeftByOther(const Race& race) {
  const Operation& launch = *race.later.operation;
  const Time written = timeOf(race.earlier);
  if (operations_.serialAt(written) != launch.serial) return false;
  const std::uint32_t writer = operations_.blockAt(written);
  const auto& told = blocks_[writer].told;
  const auto release = told.lower_bound(written);
  // Blocks that have run wide have left only their stamps, and have run in their order.
  const bool ranWide = told.empty();
  if (release == told.end() && !ranWide) return false;
  bool isLeft = false;
  forEachStampInSector(race.later.address, [&](Stamp stamp, unsigned /*word*/) {
    const std::optional<std::uint32_t> loader = loaderOf(stamp, launch);
    if (!loader || *loader == writer) return;
    isLeft = isLeft || (ranWide ? *loader < writer && race.later.relation(stamp, operations_) == Relation::Unordered
                                : blocks_[*loader].lastHeard < release->second);
  });
  return isLeft;
}

bool StaleCopies::precedesFlag(Stamp load, const Cache& cache) const {
  const Stamp flag = cache.flagReadAt;
  if (timeOf(load) != timeOf(flag)) return timeOf(load) < timeOf(flag);
  // Another thread of the block learns of the flag only at a later barrier.
  return threadOf(load) != threadOf(flag) || sites_.of(load).position < sites_.of(flag).position;
}

bool StaleCopies::isStale(const Race& race) {
  const CheckedAccess& later = race.later;
  const Time written = timeOf(race.earlier);
  const std::uint32_t block = later.access->thread->block->id;
  if (later.shared() || !isCachedLoad(later.site) ||
      (operations_.serialAt(written) == later.operation->serial && operations_.blockAt(written) == block))
    return false;
  if (isLeftByOther(race)) return true;
  Cache& cache = blocks_[block];
  const Address sector = roundDown(later.address, kSector);
  const auto [entry, isFirst] = cache.copies.try_emplace(sector);
  Copy& copy = entry->second;
  bool wasLoaded = false;
  const auto load = [&](Stamp stamp, unsigned word) {
    if (timeOf(stamp) < later.floor || timeOf(stamp) == Operations::kPending) return;
    wasLoaded = wasLoaded || (loaderOf(stamp, *later.operation) == block && precedesFlag(stamp, cache));
    if (sites_.of(stamp).action == Action::Write && copy[word] == 0 &&
        later.relation(stamp, operations_) != Relation::Unordered)
      copy[word] = stamp;
  };
  if (isFirst) forEachStampInSector(sector, load);
  if (wasLoaded) copy = {};
  // The parts of a word, and atomics, have stamps that a copy does not keep.
  const bool isKept = sites_.of(race.earlier).action == Action::Write && sites_.of(race.earlier).size >= 4;
  const auto words = std::span(copy).subspan(later.address % kSector / 4);
  return isKept ? std::ranges::count(words, race.earlier) == 0 : wasLoaded;
}

}  // namespace heddle
