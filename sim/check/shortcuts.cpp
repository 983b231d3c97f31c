// Accesses that the inlined check cannot settle, but that race with nothing and need no search for what covers what.
// Each shortcut leaves what the full check would, or more stamps than it would.
#include "check/races.h"

namespace heddle {

bool Races::follows(Stamp earlier, const Visit& visit) const {
  return timeOf(earlier) < visit.floor || relation(earlier, visit.attempt) == Relation::Ordered;
}

bool Races::tryShortcuts(Cell& cell, const Visit& visit) {
  if (cell.first == Shadow::kHistory) return visit.use != Use::Write && tryAppend(Shadow::historyOf(cell), visit);
  if (visit.use == Use::Write) {
    if (!follows(cell.first, visit) || !follows(cell.second, visit)) return false;
    cell = {visit.stamp, 0};
    return true;
  }
  if ((visit.use != Use::Read && visit.use != Use::AtomicWrite) || (cell.first & kUnset) != 0) return false;
  return tryWitness(cell, visit.stamp, Floor::at(visit.floor), pairRoleAt(*visit.attempt.site)) ||
         (grid_ != nullptr && !visit.shared &&
          coveredForLaunch(cell, heddle_running.launchStart | (visit.stamp & kAtomic))) ||
         tryJoinWitnesses(cell, visit);
}

// For a read or an atomic, and a cell of two stamps.
bool Races::tryJoinWitnesses(Cell& cell, const Visit& visit) {
  const Stamp mine = visit.stamp;
  const bool afterWrite = (cell.first & kRoleMask) == 0;
  if (afterWrite && !follows(cell.first, visit)) return false;
  const Stamp write = afterWrite && timeOf(cell.first) >= visit.floor ? cell.first : 0;
  std::array<Stamp, 2> others{};
  std::size_t count = 0;
  for (const Stamp witness : {cell.second, afterWrite ? 0 : cell.first & ~kRoleMask}) {
    if (timeOf(witness) < visit.floor) continue;
    if (((witness ^ mine) & kAtomic) != 0) return false;
    if (!follows(witness, visit)) others[count++] = witness;
  }
  if (count == 0) {
    cell = {write != 0 ? write : kInitialised, mine};
    return true;
  }
  const Stamp role = roleOfPair(others[count - 1], mine, visit.attempt.site);
  const bool coversOldest = count == 1 || (role == kCoversEpoch && timeOf(others[0]) == timeOf(mine)) ||
                            (role == kCoversLaunch && timeOf(others[0]) >= timeOf(heddle_running.launchStart));
  if (write == 0 && coversOldest) {
    cell = {mine | role, others[count - 1]};
    return true;
  }
  History& history = shadow_.makeHistory(cell);
  history.stamps.clear();
  for (const Stamp stamp : {write, others[0], others[1], mine}) {
    if (stamp != 0) history.stamps.push_back(stamp);
  }
  history.writes = write != 0 ? 1 : 0;
  history.thinAt = History::kShort;
  history.uses = bitOf(visit.use);
  history.unset = false;
  return true;
}

// Adds to a history that holds no rival, unless the new stamp would let it shrink back into its cell.
bool Races::tryAppend(History& history, const Visit& visit) {
  std::vector<Stamp>& stamps = history.stamps;
  if (history.unset || history.writes > 1 || stamps.size() == history.writes || (history.uses & visit.rivals) != 0 ||
      (history.writes != 0 && !follows(stamps.front(), visit)))
    return false;
  const Stamp last = stamps.back();
  if (last == visit.stamp) return true;
  if (timeOf(last) < visit.floor) return false;
  if (history.uses == bitOf(visit.use) && (visit.use == Use::Read || visit.use == Use::AtomicWrite)) {
    if (history.writes == 0 && ordering_.reach() != Reach::Anything &&
        timeOf(stamps.front()) >= timeOf(heddle_running.launchStart) && roleOfPair(last, visit.stamp) != kWitness)
      return false;
    const Stamp before = stamps.size() >= history.writes + 2 ? stamps.end()[-2] : 0;
    const Stamp role = timeOf(before) >= visit.floor ? roleOfPair(before, last, &sites_.of(last)) : kWitness;
    if (role == kCoversLaunch || (role == kCoversEpoch && timeOf(last) == timeOf(visit.stamp))) return true;
  }
  if (stamps.size() >= history.thinAt) return false;
  stamps.push_back(visit.stamp);
  history.uses |= bitOf(visit.use);
  return true;
}

}  // namespace heddle
