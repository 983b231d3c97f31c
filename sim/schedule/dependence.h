// Which events of a run had to come in the order they did. An event is one actor's step that accesses memory.
#pragma once
#include <map>
#include <optional>
#include <unordered_map>

#include "base/clock.h"
#include "schedule/agent_scheduler.h"

namespace heddle {

// Whether swapping the two could change what either of them sees or leaves.
bool conflict(const Footprint& a, const Footprint& b);

class Dependence {
 public:
  // The launch is a part of this operation. If it follows all that there has been, that can be forgotten.
  void startLaunch(std::uint32_t serial, const ThreadId& work, bool followsAll);
  void endLaunch(std::uint32_t serial);
  void follow(const ThreadId& waiter, const Clock& streams);
  void beginEvent(const ThreadId& actor);
  // Adds an access to the open event. `races` gains the earlier events that it follows for no other reason than this.
  void access(const Footprint& access, std::vector<std::uint64_t>& races);
  void wait(const std::vector<ThreadId>& waiters, const std::vector<ThreadId>& awaited);
  // True if all that `event` follows directly came before `bound`.
  bool dependsOnNoneAfter(std::uint64_t event, std::uint64_t bound) const { return follows_[event] <= bound; }

 private:
  // Events are counted from 1 in here, so that 0 is none.
  struct Actor {
    Clock::Key key = 0;
    Clock seen;  // of the other actors
    std::uint32_t own = 0;
    std::uint32_t latest = 0;  // the latest event that its next one follows directly
  };
  struct Touch {
    Footprint access;
    Clock::Key actor;
    std::uint32_t event;
    Clock seen;
  };
  struct Word {
    std::vector<Touch> reads;
    std::vector<Touch> writes;
    std::vector<Touch> commutes;  // all of one operation; when another comes, these move to `writes`
  };

  Actor& actorFor(const ThreadId& id);

  std::map<ThreadId, Actor> actors_;
  std::map<std::uint32_t, ThreadId> workOf_;  // by the serial of each launch that has not ended
  Clock::Key keys_ = 0;
  std::unordered_map<Address, Word> words_;
  std::vector<std::uint32_t> follows_;
  Actor* open_ = nullptr;
};

}  // namespace heddle
