// The events of a launch. Checkers, schedulers and recorders listen to those that they need.
#pragma once
#include <span>
#include <string_view>

#include "base/findings.h"
#include "exec/access.h"
#include "exec/block.h"
#include "exec/misuses.h"

namespace heddle {

enum class Hang : std::uint8_t { NobodyCanRun, StateRepeats, TooManySteps };

// The events that cost too much to send unasked.
enum Interest : std::uint8_t {
  kAccessEvents = 1,
  kStepEvents = 2,  // these make the launch go step by step, many times slower
};

class Listener {
 public:
  virtual ~Listener() = default;
  virtual unsigned interests() const { return 0; }

  // It is about to run, for the first time or after a pause.
  virtual void launchResumed() {}
  // While it was paused, something outside it has woken threads.
  virtual void stirred() {}
  virtual void launchEnded() {}
  virtual void blockStarted(Block&) {}
  // The first comes only in a launch with clusters or the async proxy, while all that the block knew is still there.
  virtual void blockEnding(Block&) {}
  virtual void blockEnded(Block&) {}
  // No thread can run, or those that do are about to be watched. What is still under way must now happen.
  virtual void idling() {}
  // These come before the threads wake, so each thread still stands where it waited.
  virtual void barrierDiverged(Block&) {}
  virtual void barrierReleased(Block&) {}
  virtual void gridBarrierReleased() {}
  virtual void clusterReached(Thread&, bool /*releases*/, bool /*isLast*/) {}
  virtual void clusterPassed(Thread&) {}
  // The lanes include those that the mask names and that have exited.
  virtual void lanesSynchronised(Block&, unsigned /*warp*/, std::uint32_t /*lanes*/) {}
  // These two come before any order is made. The second is for the whole block's, once a part of it has used number 0.
  virtual void namedBarrierComing(Block&, unsigned /*warp*/, std::uint32_t /*lanes*/) {}
  virtual void barrierZeroComing(Block&) {}
  virtual void namedBarrierReached(Block&, unsigned /*warp*/, std::uint64_t /*number*/) {}
  virtual void namedBarrierReleased(Block&, std::uint32_t /*warps*/, std::uint64_t /*number*/) {}
  // These lanes have met at an operation that a warp must execute as one.
  virtual void alignedLanesMet(Block&, unsigned /*warp*/, std::uint32_t /*lanes*/, bool /*needsAll*/) {}
  virtual void callerNotInMask(const Thread&) {}
  virtual void hung(Hang) {}
  // The thread has come into a function that was not inlined.
  virtual void entered(const Thread&, const Site&) {}
  virtual void refused(const Access&, Violation) {}
  // The access has left the object that this pointer belongs to.
  virtual void strayedFrom(const Access&, Address /*base*/) {}
  virtual void strayedFromArray(const Site&, std::int64_t /*index*/, std::uint64_t /*count*/, bool /*isRow*/) {}
  virtual void usedOverflow(const Site&, const Overflow&) {}
  // The compiler has caught an access to a local variable whose address does not escape.
  virtual void strayedFromLocal(const Site&, bool /*writes*/, std::uint64_t /*length*/, std::int64_t /*offset*/,
                                std::uint64_t /*size*/) {}

  virtual void unsetDecides(const Site&, Origin, Decision) {}
  // The running thread's access, at the second site, has raced.
  virtual void raced(const Site&, const Site&) {}
  // A finding has been made in this launch.
  virtual void found(Finding&) {}
  virtual void misused(const Misuse&) {}
  // The hang that has been found may be due to this.
  virtual void stillAwaited(const AwaitedMbarrier&, Finding&) {}

  // Access events, for the valid accesses that the inlined check has not decided. Every listener hears one
  // before any hears the next.
  virtual void accessing(Access&) {}
  virtual void checked(const Access&) {}  // only if it acquires late
  virtual void stored(const Access&) {}
  virtual void fenced(Thread&, Order, Scope) {}
  // The asynchronous copy that this thread began at this site is about to land.
  virtual void landing(const Site&, const Thread& /*issuer*/, Address, std::uint32_t /*size*/) {}

  // The thread has waited for bulk groups; it releases its edits of tensor maps.
  virtual void groupsAwaited(const Thread&) {}
  virtual void releasingMaps(const Thread&) {}

  // Step events.
  virtual void accessed(const Thread&, const Footprint&) {}
  // All of `waiters` were held back until all of `awaited` had come this far.
  virtual void waited(std::span<Thread* const> /*waiters*/, std::span<Thread* const> /*awaited*/) {}
  // An actor (a thread, or a warp under lockstep) has ended a step, and then one begins the next.
  virtual void stopped(const Thread&) {}
  virtual void resumed(const Thread&, bool /*preemptsTheLast*/) {}
  // Weak memory has let the next access miss a store. All listeners hear this.
  virtual void missed(const Miss&) {}
  // The run depended on something that no scheduler chose.
  virtual void beyondScheduling(std::string_view /*what*/) {}
};

}  // namespace heddle
