// What a thread, an operation or a host thread follows.
#pragma once
#include "base/clock.h"

namespace heddle {

// In all but `streams`, an entry is the first time of a block, a warp or a thread that is not known to be over.
// Invariant: `released` covers `acquired`.
struct Knowledge {
  Clock acquired;
  Clock released;  // also what was released to it, through a flag that it read, but that it has not acquired
  Clock streams;   // for each stream its last operation that is over, and for each host thread its last epoch
  Clock fenced;    // under weak memory: what sequential fences have made visible, which ends no race

  bool empty() const { return released.empty() && streams.empty() && fenced.empty(); }
  // What `other` shares with `covered` need not be looked at.
  void join(const Knowledge& other, const Knowledge& covered = {}) {
    const bool twins = isAllAcquired() && other.isAllAcquired();
    acquired.join(other.acquired, covered.acquired);
    twins ? void(released = acquired) : released.join(other.released, covered.released);
    if (!other.streams.empty() && !streams.sharesAllWith(other.streams)) streams.join(other.streams);
    if (!other.fenced.empty()) fenced.join(other.fenced);
  }
  template <class Change>
  void update(Change change) {
    const bool twins = isAllAcquired();
    change(acquired);
    twins ? void(released = acquired) : change(released);
  }
  // The host, and the end of a launch, need no fence to acquire.
  void acquireAll() { acquired = released; }
  // For when time starts over.
  void forgetTimes() { *this = {.streams = streams}; }

 private:
  bool isAllAcquired() const { return acquired.sharesAllWith(released); }
};

}  // namespace heddle
