// The events of a launch. Checks, schedulers and recorders listen to those that they need.
#pragma once
#include <span>
#include <string_view>

#include "exec/block.h"

namespace heddle {

class Grid;

enum class Hang : std::uint8_t { NobodyCanRun, StateRepeats, TooManySteps };

// How an access bears on the others to the same bytes.
enum class Effect : std::uint8_t { Reads, Writes, Commutes };

struct Access {
  const Site* site;
  Address address;
  std::uint32_t size;
  Effect effect;
  bool idle;            // a write that left the bytes as they were
  std::uint64_t value;  // the low bytes of what it read or wrote
};

// What a thread that stands before an access would do if it ran now.
Access foresee(const Site& site, const Intent& intent);

// Device printf counts as a write to this address, because the order of lines is part of the output.
inline constexpr Address kOutputAddress = 8;

class Listener {
 public:
  virtual ~Listener() = default;

  // True asks for the step events, which makes the launch go step by step, many times slower.
  virtual bool wantsSteps() const { return false; }

  virtual void launchStarted(Grid&) {}
  virtual void launchEnded(Grid&) {}
  virtual void blockStarted(Block&) {}
  virtual void blockEnded(Block&) {}
  // These come before the threads wake, so each thread still stands where it waited.
  virtual void barrierDiverged(Block&) {}
  virtual void barrierReleased(Block&) {}
  virtual void gridBarrierReleased(Grid&) {}
  // The lanes include those that the mask names and that have exited.
  virtual void lanesSynchronised(Block&, unsigned /*warp*/, std::uint32_t /*lanes*/) {}
  virtual void namedBarrierReached(Block&, unsigned /*warp*/, std::uint64_t /*number*/) {}
  virtual void namedBarrierReleased(Block&, std::uint32_t /*warps*/, std::uint64_t /*number*/) {}
  virtual void callerNotInMask(const Thread&) {}
  virtual void hung(Grid&, Hang) {}

  // Step events.
  virtual void accessed(const Thread&, const Access&) {}
  // All of `waiters` were held back until all of `awaited` had come this far.
  virtual void waited(std::span<Thread* const> /*waiters*/, std::span<Thread* const> /*awaited*/) {}
  // An actor (a thread, or a warp under lockstep) has ended a step, and then one begins the next.
  virtual void stopped(const Thread&) {}
  virtual void resumed(const Thread&, bool /*preemptsTheLast*/) {}
  // The run depended on something that no scheduler chose.
  virtual void beyondScheduling(std::string_view /*what*/) {}
};

}  // namespace heddle
