// An operation that launches kernels, between its beginning and its end.
#pragma once
#include "agents/streams.h"
#include "base/coroutine.h"
#include "exec/launch.h"

namespace heddle {

// What device code has given to a stream, and has not run.
struct NestedWork {
  const char* what;
  std::function<void()> run;
  cudaStream_t stream;
  std::uint64_t owner;  // the block or the thread, if each has a stream of this handle
  Knowledge follows;    // of its parent's threads
  Address records = 0;  // an event
  Address awaits = 0;
};

struct Task {
  enum class State : std::uint8_t {
    Running,
    Polling,  // it runs if what it read changes, or nothing else can
    Stalled,  // it runs again only if something else has got somewhere
  };
  // What it is told when it resumes.
  enum class Fate : std::uint8_t { GoesOn, Hangs, IsAbandoned };

  Queued* work = nullptr;
  Operation* running = nullptr;  // the work's own, or a member of its family
  std::unique_ptr<Coroutine> coroutine;
  std::vector<NestedWork> nested;

  // For its next turn.
  std::int64_t budget = 0;
  bool alone = true;
  Fate fate = Fate::GoesOn;

  // As of its last.
  Launch* launch = nullptr;
  State state = State::Running;
  std::uint64_t lastTurn = 0;
  std::uint64_t writesSeen = 0;
  std::uint64_t newsSeen = 0;
  struct Mark {
    std::uint64_t steps = 0;
    std::uint64_t exits = 0;
    std::uint64_t changes = 0;
    std::uint64_t stepsAtExit = 0;
  } mark;
};

}  // namespace heddle
