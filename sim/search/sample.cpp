// A search by sampling. A schedule depends only on its index, so any split into jobs and shards gives the same result.
#include "base/digest.h"
#include "search/search.h"

namespace heddle {

Sampler::Sampler(const Exploration& exploration, std::string_view strategy, const RunResult& first)
    : options_(exploration.options),
      strategy_(samplingStrategy(strategy)),
      machine_(exploration.withEngine(exploration.machineAfter(first))),
      steps_(first.steps - first.wideSteps),
      // Once a race is known, what is left to find is what can come of it.
      turnaboutEvery_(hasRace(first) ? 2 : 8) {}

bool hasRace(const RunResult& result) {
  return std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.kind == Kind::DataRace && finding.severity == Severity::Error;
  });
}

Plan Sampler::planOf(std::uint64_t index) const {
  const std::uint64_t firstSeed = options_.seed.value_or(0) != 0 ? scramble(options_.seed.value_or(0)) >> 32 : 0;
  // Each of the two counts its own schedules.
  const std::uint64_t lent = &turnabout_ != &strategy_ ? index / turnaboutEvery_ : 0;
  const bool isLent = lent != 0 && index % turnaboutEvery_ == 0;
  const StrategyKind& kind = isLent ? turnabout_ : strategy_;
  const std::uint64_t own = isLent ? lent : index - lent;
  Plan plan{machine_, kind.id, kind.sample({options_, own, firstSeed + own, steps_})};
  // Only threads that run by themselves can show all that a schedule may do, so some schedules keep to those.
  constexpr std::uint64_t kLongRun = 1 << 17;
  constexpr std::uint64_t kByThreadsEvery = 15;
  if (machine_.variesSchedule && steps_ >= kLongRun && index % kByThreadsEvery != 2)
    plan.machine.warpSeed = warpSeedFor(firstSeed + index);
  return plan;
}

Plan Sampler::planWithModel(std::uint64_t index) const {
  Plan plan = planOf(index);
  if (!options_.has("--memory-model")) plan.machine.weak = plan.machine.mildlyWeak = scramble(index) % 2 != 0;
  return plan;
}

void sample(Exploration& exploration) {
  const Options& options = exploration.options;
  const std::uint64_t total = options.schedules.value_or(kUsualSchedules);
  const auto [shard, shards] = options.shard;
  const std::uint64_t share = (total + shards - 1 - shard) / shards;

  // Schedule 0 is the fast one. Every shard runs it, to learn the program's size, and only the first counts it.
  const Plan fast{exploration.withEngine(options.machine)};
  RunResult first = exploration.runner.run(exploration.request(fast));
  const Sampler sampler(exploration, options.strategy, first);
  if ((shard == 0 || first.interrupted) && !exploration.count(std::move(first), fast, 0, share)) return;

  std::uint64_t started = shard == 0 ? shards : shard;
  for (std::uint64_t index = started; index < total; index += shards) {
    for (; started < total && started < index + exploration.runner.capacity() * shards; started += shards)
      exploration.runner.start(exploration.request(sampler.planWithModel(started)));
    if (!exploration.count(exploration.runner.finishOldest(), sampler.planWithModel(index), index, share)) return;
  }
}

}  // namespace heddle
