// Adds the races that wide code has counted to the findings of the blocks that it has left.
#pragma once
#include "check/checker.h"

namespace heddle {

class RecurringRaces {
 public:
  RecurringRaces(const Checking& checking, const Launch& launch, const Operation& operation)
      : checking_(checking), launch_(launch), operation_(operation) {}

  // Threads have reported an error in global memory.
  void note(const Site& earlier, const Site& later, std::uint32_t finding);
  // At the launch's end. What they have not reported gets a finding of its own.
  void conclude() const;

 private:
  std::optional<std::uint32_t> findingOf(const RecurringRace& race) const;
  Finding describe(const RecurringRace& race) const;

  struct Reported {
    const Site* earlier;
    const Site* later;
    std::uint32_t finding;
  };
  const Checking& checking_;
  const Launch& launch_;
  const Operation& operation_;
  std::vector<Reported> reported_;
};

}  // namespace heddle
