// One run of an exhaustive search. Steps that access nothing commute with everything, so they are taken at once and
// are no decisions. A decision is made only when every agent stands before an access.
#pragma once
#include "schedule/decisions.h"
#include "schedule/strategy.h"

namespace heddle {

inline constexpr StrategyId kPath{3};

class PathRun : public RunScheduler, AgentScheduler {
 public:
  explicit PathRun(PathRequest request) : decisions_(std::move(request)) {}

  // The plan that replays a run.
  static Plan toPlan(const Machine& machine, const PathResult& run);

  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override;
  std::uint32_t choose(Choice choice, std::uint32_t options) override;
  AgentScheduler* agentScheduler() override { return this; }
  void noteGap(std::string_view why) override { decisions_.noteGap(why); }
  PathResult conclude() { return decisions_.conclude(); }

 private:
  class OfLaunch;

  std::size_t pick(std::span<const Contender> contenders) override;
  void touched(const ThreadId& actor, const Footprint& access) override;
  void waited(const ThreadId& waiter, const ThreadId& awaited) override { decisions_.noteWait({waiter}, {awaited}); }
  void followed(const ThreadId& waiter, const Clock& streams) override { decisions_.noteFollowing(waiter, streams); }

  OfLaunch* launchOf(const ThreadId& id) const;
  const Contender* hostOf(const ThreadId& id) const;
  bool canGoOn(const ThreadId& id) const;
  bool disturbs(const Footprint& access, const ThreadId& actor, const ThreadId& sleeper) const;
  std::optional<ThreadId> byDefault(bool mindSleepers) const;
  ThreadId decide();
  void note(const ThreadId& actor, bool forced);

  Decisions decisions_;
  std::map<std::uint32_t, OfLaunch*> launches_;  // by serial: those that have begun and not ended
  std::vector<Contender> hosts_;                 // those that stood before a step at the last pick
  ThreadId picked_;
  std::optional<ThreadId> last_;
};

}  // namespace heddle
