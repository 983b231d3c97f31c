// For a strategy that decides every step itself, between launches and host threads as well as within a launch.
#pragma once
#include <optional>
#include <span>

#include "base/clock.h"
#include "exec/launch.h"

namespace heddle {

// Host threads and operations are named as threads are, with these in place of a launch's serial.
inline constexpr std::uint32_t kHostLaunch = ~std::uint32_t{0};
inline constexpr std::uint32_t kWorkLaunch = kHostLaunch - 1;
constexpr ThreadId hostId(std::uint32_t number) { return {kHostLaunch, 0, number}; }
constexpr ThreadId workId(std::uint32_t stream, std::uint32_t sequence) { return {kWorkLaunch, stream, sequence}; }

// An agent that can go on.
struct Contender {
  ThreadId id;
  Launch* launch = nullptr;  // if it is in the middle of one
  // A host thread's next step, if its order can matter. With no address, it is a call that says later what it touches.
  std::optional<Footprint> intent;
};

class AgentScheduler {
 public:
  virtual ~AgentScheduler() = default;

  // The one that is picked goes on at once. It is asked even if there is only one.
  virtual std::size_t pick(std::span<const Contender> contenders) = 0;
  // The host thread that was picked last has done this.
  virtual void touched(const ThreadId& host, const Footprint& access) = 0;
  virtual void waited(const ThreadId& waiter, const ThreadId& awaited) = 0;
  // The waiter follows the operations that this clock of streams holds, all of which have ended.
  virtual void followed(const ThreadId& waiter, const Clock& streams) = 0;
  // The run depended on something that no scheduler chose.
  virtual void noteGap(std::string_view why) = 0;
};

}  // namespace heddle
