#include "search/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/inputs.h"

namespace heddle {

void Exploration::countInterrupted(RunResult result, const Plan& plan, std::uint64_t index) const {
  // A limit always ends some run. That is no failure, unless the run showed no sign of ending by itself.
  const bool stuck = longestRun == 0 || result.seconds > 0.25 + 10 * longestRun;
  if (stuck) {
    result.unfinished =
        fmt::format("schedule {}{} was still running when the search was stopped; --replay {} repeats it", index,
                    result.inputs.empty() ? "" : ", with " + describeInputs(result.inputs) + ",",
                    tally.token(plan, std::nullopt, result.inputs));
  }
  tally.add(std::move(result), plan, index, false);
  cutShort("The search was interrupted, or reached its time limit.");
}

bool Exploration::count(RunResult result, const Plan& plan, std::uint64_t index, std::uint64_t budget) {
  if (result.interrupted) {
    countInterrupted(std::move(result), plan, index);
    isStopped = true;
    return false;
  }
  longestRun = std::max(longestRun, result.seconds);
  const Nondeterminism::Result seen(result, plan, index);
  const bool isExtra = result.isExtra;
  bool failed = tally.add(std::move(result), plan, index, true);
  if (!failed && !isExtra) failed = nondeterminism.note(seen) && options.deterministic;
  if (progress) progress(tally.soFar().schedules, budget);
  if (!tally.soFar().refusal.empty()) {
    cutShort("The search stopped at a refusal.");
    isStopped = true;
  } else if (failed && options.failFast && !isExtra) {
    cutShort("The search stopped at its first failure.");
  } else {
    return true;
  }
  return false;
}

Machine Exploration::machineAfter(const RunResult& first) const {
  constexpr std::uint64_t kLeast = 1 << 25;
  Machine machine = this->machine();
  const bool ranOut = first.longestStall > machine.maxSteps;
  if (!options.has("--max-steps"))
    machine.maxSteps = std::min(machine.maxSteps, ranOut ? kLeast : std::max(kLeast, std::bit_ceil(256 * first.steps)));
  return machine;
}

void Exploration::cutShort(const std::string& why) const {
  runner.abandonAll();
  tally.soFar().coverage = Coverage::CutShort;
  tally.soFar().notices.push_back(why);
}

Report explore(Exploration exploration) {
  const Options& options = exploration.options;
  !options.varied.empty()           ? vary(exploration)
  : options.strategy == kExhaustive ? exhaust(exploration)
                                    : sample(exploration);
  if (!exploration.isStopped)
    exploration.nondeterminism.explain(exploration.runner, exploration.tally, options.deterministic);
  return exploration.tally.finish();
}

}  // namespace heddle
