// Random and PCT search. A schedule depends only on its index, so any split into jobs and shards gives the same result.
#include <algorithm>
#include <bit>
#include <deque>

#include "abi/digest.h"
#include "explore/search.h"

namespace heddle {

bool Exploration::count(RunResult result, const Plan& plan, std::uint64_t index, std::uint64_t budget) const {
  const bool failed = tally.add(std::move(result), plan, index, true);
  if (progress) progress(tally.soFar().schedules, budget);
  if (!tally.soFar().refusal.empty()) {
    cutShort("The search stopped at a refusal.");
  } else if (failed && options.failFast) {
    cutShort("The search stopped at its first failure.");
  } else {
    return true;
  }
  return false;
}

Plan Exploration::planAfter(const RunResult& first) const {
  constexpr std::uint64_t kLeast = 1 << 25;
  Plan plan = options.plan.withoutSchedule();
  const bool ranOut = first.longestStall > plan.maxSteps;
  if (!options.maxStepsGiven)
    plan.maxSteps = std::min(plan.maxSteps, ranOut ? kLeast : std::max(kLeast, std::bit_ceil(256 * first.steps)));
  return plan;
}

void Exploration::cutShort(const std::string& why) const {
  runner.abandonAll();
  tally.soFar().coverage = Coverage::CutShort;
  tally.soFar().notices.push_back(why);
}

Report explore(const Exploration& exploration) {
  if (exploration.options.strategy == Strategy::Exhaustive) {
    exhaust(exploration);
  } else {
    sample(exploration);
  }
  return exploration.tally.finish();
}

void sample(const Exploration& exploration) {
  const Options& options = exploration.options;
  const std::uint64_t total = options.schedules.value_or(200);
  const std::uint64_t share = (total + options.shards - 1 - options.shard) / options.shards;
  const auto interrupted = [&] { exploration.cutShort("The search was interrupted, or reached its time limit."); };

  // Schedule 0 is the fast one. Every shard runs it, to learn the program's size, and only the first counts it.
  const Plan fast = options.plan.withoutSchedule();
  std::optional<RunResult> first = exploration.runner.run(exploration.request(fast));
  if (!first) return interrupted();
  Plan base = exploration.planAfter(*first);
  base.kind = options.strategy == Strategy::Pct ? Plan::Kind::Pct : Plan::Kind::Random;
  if (base.kind == Plan::Kind::Pct) base.length = first->steps;
  if (options.shard == 0 && !exploration.count(std::move(*first), fast, 0, share)) return;

  const auto planOf = [&](std::uint64_t index) {
    Plan plan = base;
    plan.seed = (options.seed.value_or(0) != 0 ? scramble(options.seed.value_or(0)) >> 32 : 0) + index;
    if (plan.kind == Plan::Kind::Pct) plan.depth = 1 + (index - 1) % options.depth;
    return plan;
  };
  std::uint64_t started = options.shard == 0 ? options.shards : options.shard;
  for (std::uint64_t index = started; index < total; index += options.shards) {
    for (; started < total && started < index + exploration.runner.capacity() * options.shards;
         started += options.shards) {
      exploration.runner.start(exploration.request(planOf(started)));
    }
    std::optional<RunResult> result = exploration.runner.finishOldest();
    if (!result) return interrupted();
    if (!exploration.count(std::move(*result), planOf(index), index, share)) return;
  }
}

}  // namespace heddle
