#include "check/shortcuts.h"

namespace heddle {

// Sealing says something only of the running block's epoch, and only while no thread of it has acquired anything.
bool Shortcuts::isSealed(Stamp stamp, const CheckedAccess& checked) const {
  return (memory_.sites.of(stamp).flags & kSealed) != 0 && checked.access != nullptr &&
         timeOf(stamp) == timeOf(checked.stamp) && checked.access->thread->block->sealedPairRole != kWitness;
}

bool Shortcuts::take(Cell& cell, const CheckedAccess& checked) {
  if (cell.first == Shadow::kHistory) return checked.use != Use::Write && append(Shadow::historyOf(cell), checked);
  if (checked.use == Use::Write) {
    if (!follows(cell.first, checked) || !follows(cell.second, checked)) return false;
    cell = {checked.stamp, 0};
    return true;
  }
  if ((checked.use != Use::Read && checked.use != Use::AtomicWrite) || (cell.first & kUnset) != 0) return false;
  const Running& running = __heddle_running;
  if (checked.access != nullptr) {
    const Stamp role = isSealed(checked.stamp, checked) ? running.block->sealedPairRole : running.pairRole;
    if (tryWitness(cell, checked.stamp, Floor::at(checked.floor), checked.readOnly() ? kCoversEpoch : role) ||
        (!checked.shared() && coveredForLaunch(cell, running.resumedAt | (checked.stamp & kAtomic))))
      return true;
  }
  return joinWitnesses(cell, checked);
}

// For a read or an atomic, and a cell of two stamps.
bool Shortcuts::joinWitnesses(Cell& cell, const CheckedAccess& checked) {
  const Stamp mine = checked.stamp;
  const bool afterWrite = (cell.first & kRoleMask) == 0;
  if (afterWrite && !follows(cell.first, checked)) return false;
  const Stamp write = afterWrite && timeOf(cell.first) >= checked.floor ? cell.first : 0;
  std::array<Stamp, 2> others{};
  std::size_t count = 0;
  for (const Stamp witness : {cell.second, afterWrite ? 0 : cell.first & ~kRoleMask}) {
    if (timeOf(witness) < checked.floor) continue;
    if (((witness ^ mine) & kAtomic) != 0) return false;
    if (!follows(witness, checked) || !covering_.coversEarlier(mine, witness, checked.use)) others[count++] = witness;
  }
  if (count == 0) {
    cell = {write != 0 ? write : kInitialised, mine};
    return true;
  }
  const Stamp role = covering_.roleOf(others[count - 1], mine, isSealed(mine, checked));
  if (write == 0 && (count == 1 || covering_.covers(role, mine, others[0]))) {
    cell = {mine | role, others[count - 1]};
    return true;
  }
  History& history = memory_.shadow.makeHistory(cell);
  history.stamps.clear();
  for (const Stamp stamp : {write, others[0], others[1], mine}) {
    if (stamp != 0) history.stamps.push_back(stamp);
  }
  history.writes = write != 0 ? 1 : 0;
  history.thinAt = History::kShort;
  history.uses = bitOf(checked.use);
  history.unset = false;
  return true;
}

// Adds to a history that holds no rival, unless the new stamp would let it shrink back into its cell.
bool Shortcuts::append(History& history, const CheckedAccess& checked) const {
  std::vector<Stamp>& stamps = history.stamps;
  if (history.unset || history.writes > 1 || stamps.size() == history.writes || (history.uses & checked.rivals) != 0 ||
      (history.writes != 0 && !follows(stamps.front(), checked)))
    return false;
  const Stamp last = stamps.back();
  if (last == checked.stamp) return true;
  if (timeOf(last) < checked.floor) return false;
  if (history.uses == bitOf(checked.use) && (checked.use == Use::Read || checked.use == Use::AtomicWrite)) {
    if (history.writes == 0 && timeOf(stamps.front()) >= std::max(checked.floor, checked.operation->start) &&
        covering_.roleOf(last, checked.stamp) != kWitness)
      return false;
    const Stamp before = stamps.size() >= history.writes + 2 ? stamps.end()[-2] : 0;
    if (timeOf(before) >= checked.floor &&
        covering_.covers(covering_.roleOf(before, last, isSealed(last, checked)), last, checked.stamp))
      return true;
  }
  if (stamps.size() >= history.thinAt) return false;
  stamps.push_back(checked.stamp);
  history.uses |= bitOf(checked.use);
  return true;
}

}  // namespace heddle
