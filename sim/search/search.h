// Many runs: sampling, exhaustive search and shrinking.
#pragma once
#include "base/options.h"
#include "search/nondeterminism.h"

namespace heddle {

inline constexpr std::string_view kExhaustive = "exhaustive";

// Called after each run, with the number of runs done and planned.
using ProgressReport = std::function<void(std::uint64_t done, std::uint64_t budget)>;

struct Exploration {
  const Options& options;
  Runner& runner;
  Tally& tally;
  ProgressReport progress;
  double longestRun = 0;  // in seconds
  Nondeterminism nondeterminism{};
  bool isStopped = false;  // by an interrupt or a refusal, so that no further run is to be made

  Request request(const Plan& plan) const {
    return {.plan = plan,
            .checks = {.timelines = !options.outputs.html.empty(), .results = options.deterministic},
            .counts = !options.outputs.lcov.empty()};
  }
  // Counts a run, which `plan` replays. False if the search should stop.
  bool count(RunResult result, const Plan& plan, std::uint64_t index, std::uint64_t budget);
  // A search varies all that a schedule can.
  Machine machine() const {
    Machine own = options.machine;
    own.overlap = kOverlapAlways;
    return own;
  }
  // For sampling, which need not follow the threads of a launch whose schedule can change nothing.
  Machine withEngine(Machine own) const {
    if (!options.has("--engine") && options.stress == 0) own.engine = kWide;
    own.variesSchedule = own.engine != kScalar;
    return own;
  }
  // Later runs get a limit on steps in proportion to the first, so that a hang costs each of them little.
  Machine machineAfter(const RunResult& first) const;
  void cutShort(const std::string& why) const;

 private:
  void countInterrupted(RunResult result, const Plan& plan, std::uint64_t index) const;
};

bool hasRace(const RunResult& result);

// The plans of a sampling search, which depend only on their index and on the first run.
class Sampler {
 public:
  Sampler(const Exploration& exploration, std::string_view strategy, const RunResult& first);
  // The index counts from 1.
  Plan planOf(std::uint64_t index) const;
  // The same, where every second has weak memory unless the options say which.
  Plan planWithModel(std::uint64_t index) const;

 private:
  const Options& options_;
  const StrategyKind& strategy_;
  const StrategyKind& turnabout_ = samplingStrategy(kTurnabout);
  const Machine machine_;
  const std::uint64_t steps_;
  const std::uint64_t turnaboutEvery_;
};

Report explore(Exploration exploration);
void sample(Exploration& exploration);
void exhaust(Exploration& exploration);
void vary(Exploration& exploration);
// Throws BadInput if the token's run does not fail.
Report shrink(const Token& token, Runner& runner, Tally& tally, bool timelines);

}  // namespace heddle
