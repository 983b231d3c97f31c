// A seeded order in which to start the blocks of a grid.
//
// It shuffles only among as many blocks as the device holds. Hardware starts blocks roughly in order, and algorithms
// such as CUB's scan wait for earlier blocks on the strength of that.
#pragma once
#include <numeric>

#include "base/random_numbers.h"
#include "exec/launch.h"

namespace heddle {

class BlockOrder {
 public:
  Block& admitNext(Launch& launch, RandomNumbers& random) {
    for (;;) {
      if (waiting_.empty()) {
        waiting_.resize(std::min(launch.spec().residency, launch.spec().blockCount() - end_));
        std::iota(waiting_.begin(), waiting_.end(), end_);
        end_ += waiting_.size();
      }
      std::swap(waiting_[random.below(waiting_.size())], waiting_.back());
      const std::uint32_t id = waiting_.back();
      waiting_.pop_back();
      if (!launch.residents().wasAdmitted(id)) return launch.admit(id);
    }
  }

 private:
  std::vector<std::uint32_t> waiting_;
  std::uint32_t end_ = 0;
};

}  // namespace heddle
