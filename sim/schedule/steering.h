// Steers a sampled schedule towards the accesses whose order can matter: atomic and volatile ones, and those of the
// lines that have raced earlier in the same run. So a seed alone still fixes the run.
#pragma once
#include <unordered_set>

#include "schedule/block_order.h"
#include "schedule/strategy.h"

namespace heddle {

// How a sampled plan differs from a plain seed's. It is the plan's last number, and a plan without it has none of this.
struct Variation {
  // With the one for a search's schedule. Some have none.
  static Numbers added(Numbers numbers, std::uint64_t index);
  // Null unless there are `plain` numbers, or those and a variation.
  static std::optional<Variation> of(const Numbers& numbers, std::size_t plain);

  bool steers = false;
  BlockOrder::Kind blocks = BlockOrder::Kind::Resident;
};

class Steering {
 public:
  explicit Steering(bool steers) : steers_(steers) {}

  // The scheduler must then be asked at every step, which is slow, so it is only for the start of a run.
  bool isOn(std::uint64_t stepsOfRun) const { return steers_ && stepsOfRun < kMostSteps; }
  void noteRace(const Site& one, const Site& other) {
    if (!steers_) return;
    racing_.insert({&one, &other});
    anyLoadRaces_ = anyLoadRaces_ || one.action == Action::Read || other.action == Action::Read;
  }
  // Whether the actor, which has been preempted, stands before such an access.
  bool matters(const Launch& launch, const Thread& actor) const;
  // Once a load has raced, only such loads do, because they are where threads come to see different things.
  bool mattersMost(const Launch& launch, const Thread& actor) const;

 private:
  static constexpr std::uint64_t kMostSteps = 1 << 20;

  const bool steers_;
  std::unordered_set<const Site*> racing_;
  bool anyLoadRaces_ = false;
};

}  // namespace heddle
