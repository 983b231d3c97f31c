// Who runs next.
//
// Each resident block has a queue of ready threads, and a thread that blocks hands over to the front of its block's
// queue. A scheduler arranges those queues, admits blocks, and says how many steps may pass before it is asked again.
// Under lockstep the queues hold warps, each by its first lane, and a scheduler need not know.
#pragma once
#include <limits>

#include "exec/listener.h"

namespace heddle {

inline constexpr std::int64_t kUnlimitedSteps = std::numeric_limits<std::int64_t>::max() / 2;

// The front of this block's queue runs next. With no block, the launch pauses, and asks again when it resumes.
struct Turn {
  Block* block;
  std::int64_t steps;
};

// Of one launch.
class Scheduler : public Listener {
 public:
  // The block has started, or its barrier has released it, and its queue is in rank order.
  virtual void arrange(Block&) {}
  // A thread is ready or a block can be admitted. If `last` can go on, it is at the front of its block's queue.
  // `last` is null at the start of a launch.
  virtual Turn next(Thread* last, bool canGoOn) = 0;
};

enum class Choice : std::uint8_t {
  Stream,   // which of the operations that are ready goes first; 0 is the oldest
  Diverge,  // whether __activemask() returns without waiting for the other lanes; 0 is no
  // Answering these must not change how a launch's threads are scheduled.
  Agent,    // which launch, copy or host thread goes on; 0 is the one that would anyway
  Slice,    // for how long a launch does: 0 is to its end, and each other is twice the last
  Lag,      // whether waiting work stays behind when the host touches memory; 0 is no
  Landing,  // whether a bulk copy lands only when it must; 0 is at once
  Query,    // whether a query answers "not ready"; 0 is no
  Load,     // how many stores before the newest a load reads
  Store,    // before how many of the newest stores a store takes its place
};

// Makes the choices of a run that are not about which thread goes next.
class Chooser {
 public:
  virtual ~Chooser() = default;
  virtual std::uint32_t choose(Choice, std::uint32_t /*options*/) { return 0; }
};

}  // namespace heddle
