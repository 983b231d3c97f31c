// A way to schedule runs. One that registers itself needs no other change: tokens and --strategy find it here.
#pragma once
#include "base/registry.h"
#include "exec/launch.h"
#include "schedule/agent_scheduler.h"
#include "schedule/plan.h"

namespace heddle {

// Carries out a plan, through all the launches of a run.
class RunScheduler : public Chooser {
 public:
  // Whether it gives equal launches the same schedule, and learns nothing from them.
  virtual bool isFixed() const { return false; }
  virtual std::unique_ptr<Scheduler> schedulerFor(Launch& launch) = 0;
  // Without one, agents take turns as `choose` says.
  virtual AgentScheduler* agentScheduler() { return nullptr; }
};

// One schedule of a sampling search.
struct Sample {
  const Options& options;
  std::uint64_t index;  // from 1
  std::uint64_t seed;
  std::uint64_t steps;  // that the fast schedule took
};

struct StrategyKind {
  StrategyId id;
  // Gives null for numbers that make no sense.
  std::unique_ptr<RunScheduler> (*make)(const Plan&);
  // For those that --strategy may name.
  std::string_view name;
  Numbers (*sample)(const Sample&);
};
HEDDLE_REGISTRY(StrategyKind, strategyKinds)

// Every sampling search gives some of its schedules to this one.
inline constexpr std::string_view kTurnabout = "turnabout";

// Null if no strategy can carry out the plan.
std::unique_ptr<RunScheduler> makeScheduler(const Plan& plan);
// Throws BadInput.
const StrategyKind& samplingStrategy(std::string_view name);

// A thread among a plan's numbers. Its block is counted from 1, so that "no block" is short.
void appendThread(Numbers& numbers, const ThreadId& id);
ThreadId threadAt(const std::uint64_t* numbers);
inline constexpr std::size_t kThreadNumbers = 3;

}  // namespace heddle
