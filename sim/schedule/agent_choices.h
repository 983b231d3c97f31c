// A seed's answers about agents, queries and weak memory. They have random numbers of their own, so that asking them
// changes nothing within a launch.
#pragma once
#include <array>

#include "base/random_numbers.h"
#include "exec/scheduler.h"

namespace heddle {

class AgentChoices {
 public:
  explicit AgentChoices(std::uint64_t seed) : random_(~seed) {}

  std::uint32_t choose(Choice choice, std::uint32_t options) {
    switch (choice) {
      case Choice::Agent: return random_.oneIn(switchOdds_) ? random_.below(options) : 0;
      case Choice::Slice: return longestSlice_ == 0 ? 0 : 1 + random_.below(std::min(longestSlice_, options - 1));
      case Choice::Load: return older(staleOdds_, options);
      case Choice::Store: return older(2 * staleOdds_, options);
      default: return random_.below(options);
    }
  }

 private:
  std::uint32_t older(std::uint32_t odds, std::uint32_t options) {
    return random_.oneIn(odds) ? 1 + random_.below(options - 1) : 0;
  }

  RandomNumbers random_;
  const std::uint32_t switchOdds_ = random_.pick(std::array{1, 1, 1, 4});
  const std::uint32_t longestSlice_ = random_.pick(std::array{0, 1, 2, 4, 8, 12});
  const std::uint32_t staleOdds_ = random_.pick(std::array{2, 2, 4, 16});
};

}  // namespace heddle
