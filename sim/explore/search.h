// Many runs: sampling, exhaustive search and shrinking.
#pragma once
#include "explore/options.h"
#include "explore/tally.h"

namespace heddle {

// Called after each run, with the number of runs done and planned.
using Progress = std::function<void(std::uint64_t done, std::uint64_t budget)>;

struct Exploration {
  const Options& options;
  Runner& runner;
  Tally& tally;
  Progress progress;

  Request request(const Plan& plan) const { return {.plan = plan, .timelines = !options.outputs.html.empty()}; }
  // Counts a run. False if the search should stop.
  bool count(RunResult result, const Plan& plan, std::uint64_t index, std::uint64_t budget) const;
  // Later runs get a limit on steps in proportion to the first, so that a hang costs each of them little.
  Plan planAfter(const RunResult& first) const;
  void cutShort(const std::string& why) const;
};

Report explore(const Exploration& exploration);
void sample(const Exploration& exploration);
void exhaust(const Exploration& exploration);

// Throws BadInput if the token's run does not fail.
Report shrink(const Token& token, Runner& runner, Tally& tally, bool timelines);

}  // namespace heddle
