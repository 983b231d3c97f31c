// What a thread, an operation or a host thread follows.
#pragma once
#include <memory>

#include "base/clock.h"

namespace heddle {

// The orders that only a launch with clusters or the async proxy has.
struct SideOrders {
  // These have been carried out, though what they wrote may not be visible. A relaxed arrival at a barrier tells so
  // much.
  Clock executed;
  // A GPU holds a warpgroup's warps together at a wgmma, though the manual does not promise it. Pipelines rely on that
  // when one thread frees a stage for the next copy, so these reads precede an asynchronous write, and nothing else.
  Clock heldAtWgmma;
  // A proxy fence has shown these to the async proxy.
  Clock proxiedShared;
  Clock proxiedGlobal;
  // Edits of tensor maps take a release and then an acquire, in a proxy of their own.
  Clock releasedMaps;
  Clock acquiredMaps;
  // A restricted fence has ordered these, if they are to shared memory; and these, if they initialise an mbarrier.
  Clock inShared;
  Clock releasedInits;
};

// In all but `streams`, an entry is the first time of a block, a warp or a thread that is not known to be over.
// Invariant: `released` covers `acquired`.
struct Knowledge {
  Clock acquired;
  Clock released;  // also what was released to it, through a flag that it read, but that it has not acquired
  Clock streams;   // for each stream its last operation that is over, and for each host thread its last epoch
  Clock fenced;    // under weak memory: what sequential fences have made visible, which ends no race
  std::shared_ptr<SideOrders> side;  // its holders share it until one changes it

  bool empty() const { return released.empty() && streams.empty() && fenced.empty() && !side; }
  // What `other` shares with `covered` need not be looked at.
  void join(const Knowledge& other, const Knowledge& covered = {}) {
    const bool twins = isAllAcquired() && other.isAllAcquired();
    acquired.join(other.acquired, covered.acquired);
    twins ? void(released = acquired) : released.join(other.released, covered.released);
    if (!other.streams.empty() && !streams.sharesAllWith(other.streams)) streams.join(other.streams);
    if (!other.fenced.empty()) fenced.join(other.fenced);
    if (other.side && other.side != side && other.side != covered.side) joinSide(other.side);
  }
  SideOrders& ownSide() {
    if (side.use_count() != 1) side = std::make_shared<SideOrders>(side ? *side : SideOrders{});
    return *side;
  }
  // All this, as no more than executed.
  Knowledge asExecuted() const {
    Knowledge weaker{.side = side};
    weaker.ownSide().executed.join(released);
    return weaker;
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
  [[gnu::noinline]] void joinSide(const std::shared_ptr<SideOrders>& other) {
    if (!side) {
      side = other;
      return;
    }
    for (const auto clock :
         {&SideOrders::executed, &SideOrders::heldAtWgmma, &SideOrders::proxiedShared, &SideOrders::proxiedGlobal,
          &SideOrders::releasedMaps, &SideOrders::acquiredMaps, &SideOrders::inShared, &SideOrders::releasedInits})
      (ownSide().*clock).join((*other).*clock);
  }
  bool isAllAcquired() const { return acquired.sharesAllWith(released); }
};

}  // namespace heddle
