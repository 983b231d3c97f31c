// The fast schedule with a list of exceptions.
#pragma once
#include <map>

#include "schedule/strategy.h"

namespace heddle {

inline constexpr StrategyId kScript{4};

// When `from` has stopped for the `stop`th time, `to` runs next. Counting a thread's own stops keeps each switch
// meaningful when the switches before it are removed, which is what shrinking needs.
struct Switch {
  ThreadId from;
  std::uint64_t stop = 0;
  ThreadId to;

  // In place of `from`, for the first decision of a launch.
  static ThreadId startOf(const Launch& launch) { return {launch.spec().serial, ~std::uint32_t{0}, 0}; }
};

struct Script {
  std::vector<Switch> switches;
  std::map<std::uint64_t, std::uint32_t> choices;  // the answers of `choose` that are not 0, by number

  std::size_t size() const { return switches.size() + choices.size(); }
  Plan toPlan(const Machine& machine) const;
  static std::optional<Script> from(const Numbers& numbers);
};

// Numbers the calls of `choose`. Each later kind is counted apart, so that dropping one answer upsets few others.
class ChoiceNumbers {
 public:
  std::uint64_t next(Choice choice) {
    const std::uint64_t lane = choice > Choice::Diverge ? static_cast<unsigned>(choice) : 0;
    return lane << 32 | counts_[lane]++;
  }

 private:
  std::array<std::uint32_t, 1 + static_cast<unsigned>(Choice::Store)> counts_{};
};

// What a run did that the fast schedule would not have.
struct Deviations {
  Script script;
  std::uint32_t preemptions = 0;
  bool whole = true;  // false if the run switched too often to record
};

class ScriptedRun : public RunScheduler {
 public:
  explicit ScriptedRun(const Script& script);

  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override;
  std::uint32_t choose(Choice choice, std::uint32_t options) override;
  // The script without the entries that had no effect.
  const Deviations& effective() const { return effective_; }

 private:
  Turn next(Launch& launch, Thread* last, bool canGoOn);

  std::map<std::pair<ThreadId, std::uint64_t>, ThreadId> switches_;
  std::map<std::uint64_t, std::uint32_t> choices_;
  ChoiceNumbers numbers_;
  Deviations effective_;
};

}  // namespace heddle
