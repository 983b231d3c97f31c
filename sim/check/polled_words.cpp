#include "check/polled_words.h"

#include <algorithm>
#include <cstring>

namespace heddle {

std::optional<Stamp> PolledWords::note(const Attempt& attempt, const SiteTable& sites, const Operations& operations) {
  const Access& access = *attempt.access;
  const Site& site = attempt.site;
  if (access.reads() && (site.flags & kPolled) != 0)
    (attempt.shared() ? inShared_ : polled_).insert(wordOf(attempt.address));

  const Address key = dataAddress(attempt.address);
  const auto last = stores_.find(key);
  const bool known = last != stores_.end() && timeOf(last->second.stamp) >= attempt.floor;
  const bool blind = !access.reads() || (site.op == AtomicOp::Exchange && (site.flags & kResultUnused) != 0);
  if (!blind || attempt.after == nullptr || (known && std::memcmp(attempt.before, attempt.after, attempt.size) == 0)) {
    const Thread& thread = *access.thread;
    if (known) last->second.observers.try_emplace(std::uint64_t{thread.block->id} << 10 | thread.rank, thread.stamp);
    return std::nullopt;
  }
  const LastStore earlier = std::exchange(stores_[key], {attempt.stamp, {}});
  const auto precedes = [&](Stamp stamp) { return attempt.relation(stamp, operations) != Relation::Unordered; };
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
