// A seeded order for a launch whose atomics may leave another result under another schedule.
//
// It has no race, or else it is given up. So only the order of its atomics can matter, and that is all that varies:
// which blocks start when, which of a few blocks and of their warps goes on at each atomic, and in which parts a warp's
// lanes make it. The blocks are those of several workers, which take turns on one thread and are compared as any
// workers are.
#pragma once
#include <algorithm>
#include <array>

#include "base/coroutine.h"
#include "base/random_numbers.h"

namespace heddle::wide {

class Shuffle {
 public:
  Shuffle(std::uint64_t seed, std::uint32_t blocks, unsigned mostWorkers, bool startsInOrder);

  unsigned workers() const { return workers_; }
  std::uint32_t blockAt(std::uint32_t place) const { return (first_ + std::uint64_t{place} * step_) % blocks_; }
  // Runs the task for each worker, and returns when all have ended.
  void run(const std::function<void(unsigned)>& task);

  // These are for the running worker, at an atomic or a flag.
  void letOtherBlocksGoOn(bool isWaiting) {
    if (isWaiting || happens(blockOdds_)) running_->pause();
  }
  // The one of the warps that are ready that goes on. It is mostly the running one.
  unsigned nextWarp(unsigned running, std::uint32_t ready) { return happens(warpOdds_) ? anyOf(ready) : running; }
  // Those of the lanes that come first.
  std::uint32_t firstOf(std::uint32_t lanes);

 private:
  // Turns lengthen as a launch goes on, but for bursts. So a small one is finely interleaved, and a large one stays
  // fast.
  bool happens(std::uint32_t odds) {
    constexpr std::uint64_t kBurst = 1 << 10;
    constexpr std::uint32_t kBurstsApart = 64;
    return random_.oneIn(++chances_ / kBurst % kBurstsApart == 0 ? odds : odds * kBurstsApart);
  }
  unsigned anyOf(std::uint32_t set);

  // The seed decides these in this order.
  RandomNumbers random_;
  const std::uint32_t blocks_;
  const unsigned workers_;
  const std::uint32_t blockOdds_ = random_.pick(std::array{1, 2, 8, 64});
  const std::uint32_t warpOdds_ = random_.pick(std::array{1, 2, 8});
  const std::uint32_t splitOdds_ = random_.pick(std::array{1, 2, 8});
  std::uint64_t chances_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t step_ = 1;
  Coroutine* running_ = nullptr;
};

}  // namespace heddle::wide
