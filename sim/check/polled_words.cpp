#include "check/polled_words.h"

#include <algorithm>
#include <cstring>

namespace heddle {
namespace {

bool storesBlindly(const Site& site) {
  return !site.reads() || (site.op == AtomicOp::Exchange && (site.flags & kResultUnused) != 0);
}

std::uint64_t keyOfThread(std::uint32_t block, std::uint32_t rank) { return std::uint64_t{block} << 10 | rank; }

}  // namespace

void PolledWords::recall(const CheckedAccess& checked, Histories& histories, const SiteTable& sites,
                         const Operations& operations) {
  const auto [last, isNew] = stores_.try_emplace(dataAddress(checked.address));
  if (!isNew) return;
  for (const Stamp stamp : histories.stampsAt(checked.address)) {
    const Time time = timeOf(stamp);
    if (time < checked.floor || time == Operations::kPending || !sites.of(stamp).isStrong() ||
        operations.serialAt(time) != checked.operation->serial)
      continue;
    if (storesBlindly(sites.of(stamp))) {
      last->second = {stamp};
    } else {
      last->second.observers.try_emplace(keyOfThread(operations.blockAt(time), threadOf(stamp)), stamp);
    }
  }
}

std::optional<Stamp> PolledWords::note(const CheckedAccess& checked, const SiteTable& sites,
                                       const Operations& operations) {
  const Access& access = *checked.access;
  const Site& site = checked.site;
  if (access.reads() && (site.flags & kPolled) != 0)
    (checked.shared() ? inShared_ : polled_).insert(Releases::wordOf(checked.address));

  const Address key = dataAddress(checked.address);
  const auto last = stores_.find(key);
  const std::uint32_t owner = access.owner != nullptr ? access.owner->id : 0;
  const bool known =
      last != stores_.end() && last->second.owner == owner && timeOf(last->second.stamp) >= checked.floor;
  if (!storesBlindly(site) || checked.after == nullptr ||
      (known && std::memcmp(checked.before, checked.after, checked.size) == 0)) {
    const Thread& thread = *access.thread;
    if (known) last->second.observers.try_emplace(keyOfThread(thread.block->id, thread.rank), thread.stamp);
    return std::nullopt;
  }
  const LastStore earlier = std::exchange(stores_[key], {checked.stamp, owner, {}});
  const auto precedes = [&](Stamp stamp) { return checked.relation(stamp, operations) != Relation::Unordered; };
  if (!known || precedes(earlier.stamp) || (access.isAtomic() && sites.of(earlier.stamp).action == Action::Atomic) ||
      std::ranges::any_of(earlier.observers, [&](const auto& observer) { return precedes(observer.second); }))
    return std::nullopt;
  return earlier.stamp;
}

void PolledWords::conclude(Log& log) {
  for (Deferred& entry : deferred_) {
    std::uint64_t count = 0;
    for (const auto& [word, times] : entry.words) count += isPolled(word * 4) == entry.ifPolled ? times : 0;
    if (count != 0) log.add(entry.key, [&] { return std::move(entry.finding); }, count);
  }
}

}  // namespace heddle
