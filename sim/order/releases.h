// What threads have released through the words of memory, for others to acquire. It is common to all launches.
#pragma once
#include <unordered_map>

#include "order/operations.h"

namespace heddle {

// What a thread follows. An entry is the first time of a block, a warp or a thread that is not known to be over.
// Invariant: `released` covers `acquired`.
struct Knowledge {
  Clock acquired;
  Clock released;  // also what was released to it, through a flag that it read, but that it has not acquired

  bool empty() const { return released.empty(); }
  // What `other` shares with `covered` need not be looked at.
  void join(const Knowledge& other, const Knowledge& covered = {}) {
    const bool twins = isAllAcquired() && other.isAllAcquired();
    acquired.join(other.acquired, covered.acquired);
    twins ? void(released = acquired) : released.join(other.released, covered.released);
  }
  template <class Change>
  void update(Change change) {
    const bool twins = isAllAcquired();
    change(acquired);
    twins ? void(released = acquired) : change(released);
  }

 private:
  bool isAllAcquired() const { return acquired.sharesAllWith(released); }
};

// A release sequence: a release, and the read-modify-writes that have followed it in one word.
struct ReleaseSequence {
  std::uint64_t generation = 0;  // a plain store starts a new one
  Knowledge knowledge;
  Knowledge latest;  // the last that was added, which the next will much resemble

  void add(const Knowledge& released) {
    knowledge.join(released, latest);
    latest = released;
  }
};

struct Releases {
  std::unordered_map<Address, ReleaseSequence> words;  // by address in the data's window
  std::uint64_t generations = 0;
  Clock::Key nextKey = 0;  // the first that no unsettled launch uses
};

}  // namespace heddle
