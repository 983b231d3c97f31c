// One run of an exhaustive search. Steps that access nothing commute with everything, so they are taken at once and
// are no decisions.
#pragma once
#include "schedule/decisions.h"
#include "schedule/strategy.h"

namespace heddle {

inline constexpr StrategyId kPath{3};

class PathRun : public RunScheduler {
 public:
  explicit PathRun(PathRequest request) : decisions_(std::move(request)) {}

  // The plan that replays a run.
  static Plan toPlan(const Machine& machine, const PathResult& run);

  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override;
  std::uint32_t choose(Choice choice, std::uint32_t options) override;
  PathResult conclude(bool foundErrors) { return decisions_.conclude(foundErrors); }

 private:
  Decisions decisions_;
};

}  // namespace heddle
