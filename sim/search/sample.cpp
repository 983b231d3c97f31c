// A search by sampling. A schedule depends only on its index, so any split into jobs and shards gives the same result.
#include "base/digest.h"
#include "search/search.h"

namespace heddle {

void sample(Exploration& exploration) {
  const Options& options = exploration.options;
  const StrategyKind& strategy = samplingStrategy(options.strategy);
  const std::uint64_t total = options.schedules.value_or(200);
  const auto [shard, shards] = options.shard;
  const std::uint64_t share = (total + shards - 1 - shard) / shards;

  // Schedule 0 is the fast one. Every shard runs it, to learn the program's size, and only the first counts it.
  const Plan fast{options.machine};
  RunResult first = exploration.runner.run(exploration.request(fast));
  const Machine machine = exploration.machineAfter(first);
  const std::uint64_t steps = first.steps;
  if ((shard == 0 || first.interrupted) && !exploration.count(std::move(first), fast, 0, share)) return;

  const std::uint64_t firstSeed = options.seed.value_or(0) != 0 ? scramble(options.seed.value_or(0)) >> 32 : 0;
  const auto planOf = [&](std::uint64_t index) {
    Plan plan{machine, strategy.id, strategy.sample({options, index, firstSeed + index, steps})};
    if (!options.has("--memory-model")) plan.machine.weak = plan.machine.mildlyWeak = scramble(index) % 2 != 0;
    return plan;
  };
  std::uint64_t started = shard == 0 ? shards : shard;
  for (std::uint64_t index = started; index < total; index += shards) {
    for (; started < total && started < index + exploration.runner.capacity() * shards; started += shards)
      exploration.runner.start(exploration.request(planOf(started)));
    if (!exploration.count(exploration.runner.finishOldest(), planOf(index), index, share)) return;
  }
}

}  // namespace heddle
