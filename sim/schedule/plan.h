// All that fixes a run, apart from the program and its input.
#pragma once
#include <map>
#include <memory>
#include <vector>

#include "exec/thread.h"

namespace heddle {

class Scheduler;

// When `from` has stopped for the `stop`th time, `to` runs next. Counting a thread's own stops keeps each switch
// meaningful when the switches before it are removed, which is what shrinking needs.
struct Switch {
  static constexpr std::uint32_t kLaunchStart = ~std::uint32_t{0};  // in place of `from.block`

  ThreadId from;
  std::uint64_t stop = 0;
  ThreadId to;

  friend auto operator<=>(const Switch&, const Switch&) = default;
};

struct Plan {
  enum class Kind : std::uint8_t {
    Fast,
    Random,
    Pct,
    Path,
    Script,
    Shuffled
  };  // Shuffled is Random without preemption
  static constexpr std::uint32_t kDefaultMultiprocessors = 8;
  static constexpr std::uint64_t kDefaultMaxSteps = 4'000'000'000;
  static constexpr std::uint64_t kDefaultMemory = 8192;

  bool lockstep = false;
  std::uint32_t multiprocessors = kDefaultMultiprocessors;
  std::uint64_t maxSteps = kDefaultMaxSteps;
  std::uint64_t memory = kDefaultMemory;  // in MiB

  Kind kind = Kind::Fast;
  std::uint64_t seed = 0;  // Random, Shuffled and Pct

  std::uint64_t length = 0;                        // Pct: the steps that the run is expected to take
  std::uint32_t depth = 0;                         // Pct: one more than its priority changes
  std::map<std::uint64_t, ThreadId> path;          // Path: the decisions that differ from the default, by number
  std::vector<Switch> switches;                    // Script
  std::map<std::uint64_t, std::uint32_t> choices;  // Script: the answers of `choose` that are not 0, by number

  // The same device, with the fast schedule.
  Plan withoutSchedule() const {
    return {.lockstep = lockstep, .multiprocessors = multiprocessors, .maxSteps = maxSteps, .memory = memory};
  }
  friend bool operator==(const Plan&, const Plan&) = default;
};

std::unique_ptr<Scheduler> makeFastScheduler();
std::unique_ptr<Scheduler> makeRandomScheduler(const Plan& plan);
std::unique_ptr<Scheduler> makePctScheduler(const Plan& plan);

}  // namespace heddle
