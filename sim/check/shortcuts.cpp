#include "check/shortcuts.h"

namespace heddle {

// Sealing says something only of the running block's epoch, and only while no thread of it has acquired anything.
bool Shortcuts::isSealed(Stamp stamp, const Attempt& attempt) const {
  return (memory_.sites.of(stamp).flags & kSealed) != 0 && attempt.access != nullptr &&
         timeOf(stamp) == timeOf(attempt.stamp) && attempt.access->thread->block->sealedPairRole != kWitness;
}

bool Shortcuts::take(Cell& cell, const Attempt& attempt) {
  if (cell.first == Shadow::kHistory) return attempt.use != Use::Write && append(Shadow::historyOf(cell), attempt);
  if (attempt.use == Use::Write) {
    if (!follows(cell.first, attempt) || !follows(cell.second, attempt)) return false;
    cell = {attempt.stamp, 0};
    return true;
  }
  if ((attempt.use != Use::Read && attempt.use != Use::AtomicWrite) || (cell.first & kUnset) != 0) return false;
  const Running& running = __heddle_running;
  if (attempt.access != nullptr) {
    const Stamp role = isSealed(attempt.stamp, attempt) ? running.block->sealedPairRole : running.pairRole;
    if (tryWitness(cell, attempt.stamp, Floor::at(attempt.floor), attempt.readOnly() ? kCoversEpoch : role) ||
        (!attempt.shared() && coveredForLaunch(cell, running.resumedAt | (attempt.stamp & kAtomic))))
      return true;
  }
  return joinWitnesses(cell, attempt);
}

// For a read or an atomic, and a cell of two stamps.
bool Shortcuts::joinWitnesses(Cell& cell, const Attempt& attempt) {
  const Stamp mine = attempt.stamp;
  const bool afterWrite = (cell.first & kRoleMask) == 0;
  if (afterWrite && !follows(cell.first, attempt)) return false;
  const Stamp write = afterWrite && timeOf(cell.first) >= attempt.floor ? cell.first : 0;
  std::array<Stamp, 2> others{};
  std::size_t count = 0;
  for (const Stamp witness : {cell.second, afterWrite ? 0 : cell.first & ~kRoleMask}) {
    if (timeOf(witness) < attempt.floor) continue;
    if (((witness ^ mine) & kAtomic) != 0) return false;
    if (!follows(witness, attempt) || !covering_.coversEarlier(mine, witness, attempt.use)) others[count++] = witness;
  }
  if (count == 0) {
    cell = {write != 0 ? write : kInitialised, mine};
    return true;
  }
  const Stamp role = covering_.roleOf(others[count - 1], mine, isSealed(mine, attempt));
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
  history.uses = bitOf(attempt.use);
  history.unset = false;
  return true;
}

// Adds to a history that holds no rival, unless the new stamp would let it shrink back into its cell.
bool Shortcuts::append(History& history, const Attempt& attempt) const {
  std::vector<Stamp>& stamps = history.stamps;
  if (history.unset || history.writes > 1 || stamps.size() == history.writes || (history.uses & attempt.rivals) != 0 ||
      (history.writes != 0 && !follows(stamps.front(), attempt)))
    return false;
  const Stamp last = stamps.back();
  if (last == attempt.stamp) return true;
  if (timeOf(last) < attempt.floor) return false;
  if (history.uses == bitOf(attempt.use) && (attempt.use == Use::Read || attempt.use == Use::AtomicWrite)) {
    if (history.writes == 0 && timeOf(stamps.front()) >= std::max(attempt.floor, attempt.operation->start) &&
        covering_.roleOf(last, attempt.stamp) != kWitness)
      return false;
    const Stamp before = stamps.size() >= history.writes + 2 ? stamps.end()[-2] : 0;
    if (timeOf(before) >= attempt.floor &&
        covering_.covers(covering_.roleOf(before, last, isSealed(last, attempt)), last, attempt.stamp))
      return true;
  }
  if (stamps.size() >= history.thinAt) return false;
  stamps.push_back(attempt.stamp);
  history.uses |= bitOf(attempt.use);
  return true;
}

}  // namespace heddle
