#include "check/races.h"

#include <algorithm>
#include <cstring>

namespace heddle {

void Races::launchStarted(Grid& grid) {
  grid_ = &grid;
  polls_ = (grid.launch().features & kPolls) != 0;
}

void Races::launchEnded(Grid&) {
  std::vector<std::pair<const FindingKey, Doubt>*> doubts;
  for (auto& entry : doubts_) doubts.push_back(&entry);
  std::ranges::sort(doubts, {}, [](const auto* entry) { return entry->second.finding.firstRun; });
  for (auto* entry : doubts) {
    std::uint64_t count = 0;
    for (const auto& [word, times] : entry->second.words) count += polled_.contains(word) ? 0 : times;
    entry->second.finding.firstRun = 0;
    if (count != 0) log->add(entry->first, [&] { return std::move(entry->second.finding); }, count);
  }
  doubts_.clear();
  if (!polled_.empty()) polled_ = {};
  grid_ = nullptr;
}

std::uint32_t Races::access(const Attempt& attempt) {
  const bool shared = isShared(attempt.address);
  const Use use = useOf(*attempt.site, polls_, shared);
  Stamp stamp = attempt.thread != nullptr ? attempt.thread->stamp
                : attempt.host != nullptr ? 0
                                          : stampAt(operations_.current().start);
  stamp |= attempt.site->id | (use == Use::AtomicWrite ? kAtomic : 0);
  if (attempt.pending) stamp = (stamp & ~stampAt(kLastTime)) | stampAt(Operations::kPending);
  const bool polledFlag = polls_ && !isPlain(use) && polled_.contains(attempt.address / 4 | kWindowSize);
  const Time floor = shared ? attempt.thread->block->epoch : operations_.floor();
  Visit visit{attempt, stamp, use, rivalsOf(use, polledFlag), floor, shared, 0, 0, 0};

  std::uint32_t unset = 0;
  for (; visit.offset < attempt.size; visit.offset += visit.width) {
    const Address address = attempt.address + visit.offset;
    Cell& word = shadow_.wordAt(address, floor);
    const std::uint32_t unsetHere = attempt.unset >> visit.offset & 15;
    const bool whole = address % 4 == 0 && attempt.size - visit.offset >= 4 && word.first != kSplit &&
                       (unsetHere == 0 || unsetHere == 15);
    visit.width = whole ? 4 : 1;
    if (this->visit(whole ? word : shadow_.split(word).bytes[address % 4], visit)) {
      unset |= (whole ? 15U : 1U) << visit.offset;
    }
  }
  return unset;
}

// True if the cell was uninitialised.
bool Races::visit(Cell& cell, Visit& visit) {
  const Attempt& attempt = visit.attempt;
  if (attempt.host == nullptr && !everySite_ && !attempt.pending && attempt.unset == 0) {
    const bool wasUnset = (cell.first & kUnset) != 0;
    if (tryShortcuts(cell, visit)) return wasUnset;
  }
  History& history = open(cell, visit.floor);
  const bool wasUnset = history.unset;
  compare(history, visit);
  if (attempt.host != nullptr) return wasUnset;
  record(history, visit);
  close(cell, history);
  return wasUnset;
}

Relation Races::relation(Stamp earlier, const Attempt& attempt) const {
  if (attempt.thread != nullptr) return ordering_.relation(earlier, *attempt.thread);
  if (timeOf(earlier) == Operations::kPending) return Relation::Ordered;
  if (attempt.host == nullptr && operations_.precedesCurrent(timeOf(earlier))) return Relation::Ordered;
  return operations_.operationAt(timeOf(earlier)).precedes(*attempt.streams) ? Relation::Ordered : Relation::Unordered;
}

// A thread that has seen an atomic's result follows all the atomic writes that led to it: the PTX model's observation
// order. That is why the last block to draw a ticket may reset the counter with a plain store.
bool Races::hasObserved(const Attempt& attempt) const {
  return attempt.thread != nullptr && std::ranges::any_of(attempt.thread->block->threads, [&](const Thread& thread) {
           const Observation& seen = thread.observation;
           return seen.address == attempt.address && seen.stamp >= heddle_running.launchStart &&
                  attempt.size <= sizeof seen.value && std::memcmp(attempt.before, &seen.value, attempt.size) == 0 &&
                  relation(seen.stamp, attempt) == Relation::Ordered;
         });
}

// Reports the rivals that are not ordered before the attempt. A plain write also forgets those that are.
void Races::compare(History& history, Visit& visit) {
  const Attempt& attempt = visit.attempt;
  const bool supersedes = visit.use == Use::Write && attempt.host == nullptr;
  const std::size_t end = (history.uses & visit.rivals) != 0 ? history.stamps.size() : history.writes;
  // Writes that raced have been reported. Whoever is ordered after the newest of them is not blamed for the rest again.
  bool followsNewestWrite = false;
  std::size_t kept = 0;
  std::uint32_t keptWrites = 0;
  for (std::size_t i = 0; i < end; ++i) {
    const Stamp earlier = history.stamps[i];
    const bool isWrite = i < history.writes;
    bool keep = timeOf(earlier) >= visit.floor;
    const Use use = keep && !isWrite ? useOfStamp(earlier, visit.shared) : Use::Write;
    if (keep && (bitOf(use) & visit.rivals) != 0) {
      Relation order = relation(earlier, attempt);
      if (order != Relation::Ordered && writes(use) && !isPlain(use) && isPlain(visit.use) && hasObserved(attempt))
        order = Relation::Ordered;
      const bool bothStrong = !isPlain(use) && !isPlain(visit.use);
      const bool inScope =
          bothStrong && (isBlockScoped(use) || isBlockScoped(visit.use)) && blockOf(earlier) == blockOf(visit.stamp);
      if (order == Relation::Ordered) {
        followsNewestWrite = followsNewestWrite || (i == 0 && isWrite);
        keep = !supersedes || (everySite_ && (earlier & kSiteMask) != attempt.site->id);
      } else if (!inScope && !(isWrite && followsNewestWrite && !writes(visit.use) && !everySite_ &&
                               timeOf(earlier) != Operations::kPending)) {
        conflict(earlier, order, visit);
      }
    }
    if (attempt.host != nullptr || !keep) continue;
    history.stamps[kept++] = earlier;
    keptWrites += isWrite ? 1 : 0;
  }
  if (attempt.host != nullptr) return;
  history.stamps.erase(history.stamps.begin() + static_cast<std::ptrdiff_t>(kept),
                       history.stamps.begin() + static_cast<std::ptrdiff_t>(end));
  history.writes = keptWrites;
}

void Races::record(History& history, const Visit& visit) {
  const Attempt& attempt = visit.attempt;
  if (writes(visit.use) && !attempt.pending) history.unset = (attempt.unset >> visit.offset & 1) != 0;
  std::vector<Stamp>& stamps = history.stamps;
  if (visit.use == Use::Write) {
    stamps.insert(stamps.begin(), visit.stamp);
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
  } else if (stamps.empty() || stamps.back() != visit.stamp) {
    stamps.push_back(visit.stamp);
    history.uses |= bitOf(visit.use);
  }
  constexpr std::size_t kShort = 4;
  const bool manyOrders = ordering_.reach() == Reach::Anything || everySite_;
  if (!manyOrders || visit.use == Use::Write || stamps.size() <= kShort || stamps.size() >= history.thinAt)
    thin(history, &visit, visit.shared);
}

void Races::conflict(Stamp earlier, Relation relation, Visit& visit) {
  const Attempt& attempt = visit.attempt;
  const Site& site = sites_.of(earlier);
  if (relation == Relation::Unacquired && attempt.site->action == Action::Read &&
      (attempt.site->flags & kVolatile) != 0)
    return;

  if (std::exchange(visit.reported, earlier) == earlier) return;

  const bool sameValue = site.action == Action::Write && attempt.site->action == Action::Write &&
                         attempt.after != nullptr && timeOf(earlier) != Operations::kPending &&
                         std::memcmp(attempt.before, attempt.after, attempt.size) == 0;
  const bool mild = sameValue || relation == Relation::Unacquired || isLibrarysOwn(site, attempt);
  const auto identity = [&](const Site& of, Stamp stamp) {
    return of.frame != nullptr ? addressOf(&of) : operations_.operationAt(timeOf(stamp)).issuedAt.digest();
  };
  const std::uint64_t first = identity(site, earlier);
  const std::uint64_t second = attempt.host != nullptr ? attempt.host->digest() : identity(*attempt.site, visit.stamp);
  const Variable* variable =
      attempt.site->variable != nullptr ? attempt.site->variable : atlas_.variableAt(attempt.address);
  const FindingKey key{Kind::DataRace,
                       mild ? Severity::Warning : Severity::Error,
                       {std::min(first, second), std::max(first, second), addressOf(variable)}};
  const auto describeIt = [&] { return describe(earlier, relation, sameValue, visit); };

  const Use use = useOfStamp(earlier, visit.shared);
  if (grid_ != nullptr && !isPlain(use) && !isPlain(visit.use) && !(isAtomic(use) && isAtomic(visit.use))) {
    const auto [doubt, isNew] = doubts_.try_emplace(key);
    if (isNew) {
      doubt->second.finding = describeIt();
      doubt->second.finding.firstRun = doubts_.size();
    }
    ++doubt->second.words[attempt.address / 4 | kWindowSize];
    return;
  }
  if (!mild) racedSites_.insert({&site, attempt.site});
  // The pair that is farthest apart says what it takes to order them all.
  log->add(key, describeIt, 1, static_cast<unsigned>(distanceOf(earlier, attempt)));
}

void Races::withdrawPending(const Site& site, const Thread& thread, Address address, std::uint32_t size) {
  const Stamp mark = stampAt(Operations::kPending) | Stamp{thread.rank} << kThreadShift | site.id;
  const auto withdraw = [&](Cell& cell) {
    History& history = open(cell, 0);
    const auto place = std::ranges::find(history.stamps, mark);
    if (place != history.stamps.end()) {
      history.stamps.erase(place);
      --history.writes;
    }
    if (&history == &scratch_ || history.stamps.empty()) close(cell, history);
  };
  for (Address at = address; at < address + size; ++at) {
    Cell& word = *cellAt(at);
    if (word.first == kSplit) {
      withdraw(shadow_.split(word).bytes[at % 4]);
    } else if (at % 4 == 0) {
      withdraw(word);
    }
  }
}

const Operation* Races::signallerOf(Address address) {
  Cell& word = shadow_.wordAt(address, operations_.floor());
  if (word.first == 0) return nullptr;
  const History& history =
      open(word.first == kSplit ? shadow_.split(word).bytes[address % 4] : word, operations_.floor());
  for (const Stamp stamp : history.stamps) {
    if (timeOf(stamp) < operations_.floor()) continue;
    const Use use = useOf(sites_.of(stamp), true, false);
    if (writes(use) && !isPlain(use)) return &operations_.operationAt(timeOf(stamp));
  }
  return nullptr;
}

}  // namespace heddle
