#include "search/input_runs.h"

#include <bit>

namespace heddle {

InputRuns::Wanted InputRuns::withNewSchedule(const Point& point) {
  if (given_.insert(point).second && !hasRun(point)) return {point};
  const Options& options = exploration_.options;
  const auto known = first_.find(point);
  const Sampler sampler(exploration_, options.strategy, known != first_.end() ? known->second : RunResult());
  return {point, sampler.planWithModel(++sampled_ * options.shard.count - options.shard.index)};
}

// A run gets a limit on steps in proportion to the longest so far, so that a hang costs little once one has been seen.
Request InputRuns::requestFor(const Wanted& wanted) const {
  constexpr std::uint64_t kLeast = 1 << 26;
  const Options& options = exploration_.options;
  Request request = exploration_.request(wanted.plan.value_or(Plan{exploration_.withEngine(options.machine)}));
  std::uint64_t& steps = request.plan.machine.maxSteps = options.machine.maxSteps;
  if (hasHung_ && !options.has("--max-steps"))
    steps = std::min(steps, std::max(kLeast, std::bit_ceil(256 * mostSteps_)));
  request.checks.probes = true;
  request.inputs = chooser_.domain().inputsAt(wanted.point);
  return request;
}

bool InputRuns::run(const std::vector<Wanted>& all, bool areExtra) {
  std::vector<Request> requests;
  std::ranges::transform(all, std::back_inserter(requests), [&](const Wanted& one) { return requestFor(one); });
  Runner& runner = exploration_.runner;
  for (std::size_t i = 0, started = 0; i < all.size(); ++i) {
    for (; started < std::min<std::size_t>(all.size(), i + runner.capacity()); ++started)
      runner.start(requests[started]);
    if (!count(all[i], requests[i], runner.finishOldest(), areExtra)) return false;
  }
  return true;
}

bool InputRuns::count(const Wanted& wanted, const Request& request, RunResult result, bool isExtra) {
  result.inputs = request.inputs;
  result.isExtra = isExtra;
  if (!result.refusal.empty()) result.refusal = "with " + describeInputs(request.inputs) + ": " + result.refusal;
  if (!result.interrupted) {
    chooser_.learn(wanted.point, result.observations.readings, result.counts);
    RunResult kept{.steps = result.steps, .wideSteps = result.wideSteps};
    if (hasRace(result)) kept.findings.emplace_back();
    first_.try_emplace(wanted.point, std::move(kept));
    const bool ranOut = result.longestStall > request.plan.machine.maxSteps;
    hasHung_ = hasHung_ || ranOut;
    if (!ranOut) mostSteps_ = std::max(mostSteps_, result.steps);
  }
  const auto [shard, shards] = exploration_.options.shard;
  const bool goesOn = exploration_.count(std::move(result), request.plan, made_++ * shards + shard, budget_);
  for (const std::string& finding : exploration_.tally.latest()) {
    std::optional<Plan>& plan = showing_[finding].try_emplace(wanted.point, wanted.plan).first->second;
    if (!wanted.plan) plan.reset();
  }
  return goesOn;
}

}  // namespace heddle
