// All that fixes a run, apart from the program and its input.
#pragma once
#include <vector>

#include "base/options.h"

namespace heddle {

// A strategy's number in tokens. Each strategy defines its own, and none is ever reused.
enum class StrategyId : std::uint8_t {};
inline constexpr StrategyId kFast{0};
inline constexpr StrategyId kRandom{1};
inline constexpr StrategyId kShuffled{5};  // as kRandom, without preemption

using Numbers = std::vector<std::uint64_t>;

struct Plan {
  Machine machine;
  StrategyId strategy = kFast;
  Numbers numbers;  // what they mean is the strategy's own affair

  friend bool operator==(const Plan&, const Plan&) = default;
};

// For a single run, which may have no seed.
inline void shareSeedWithWarps(Machine& machine, std::optional<std::uint64_t> seed) {
  machine.variesSchedule = seed && machine.engine != kScalar;
  if (seed && machine.variesSchedule) machine.warpSeed = warpSeedFor(*seed);
}

}  // namespace heddle
