// A seeded order in which to start the blocks of a grid.
#pragma once
#include <numeric>

#include "base/random_numbers.h"
#include "exec/launch.h"

namespace heddle {

class BlockOrder {
 public:
  enum class Kind : std::uint8_t {
    Resident,  // it shuffles only among as many as the device holds, much as hardware does
    Reversed,
    Scattered,
  };

  // CUB's scans wait for earlier blocks on the strength of what hardware does, and no user can change that.
  BlockOrder(const LaunchSpec& spec, Kind kind) : kind_(spec.kernel->isLibrarys() ? Kind::Resident : kind) {}

  Block& admitNext(Launch& launch, RandomNumbers& random) {
    for (;;) {
      const std::uint32_t id = kind_ == Kind::Resident ? nextNearby(launch.spec(), random)
                                                       : nextByStride(launch.spec().blockCount(), random);
      if (!launch.residents().wasAdmitted(id)) return launch.admit(id);
    }
  }

 private:
  std::uint32_t nextNearby(const LaunchSpec& spec, RandomNumbers& random) {
    if (waiting_.empty()) {
      waiting_.resize(std::min(spec.residency, spec.blockCount() - end_));
      std::iota(waiting_.begin(), waiting_.end(), end_);
      end_ += waiting_.size();
    }
    std::swap(waiting_[random.below(waiting_.size())], waiting_.back());
    const std::uint32_t id = waiting_.back();
    waiting_.pop_back();
    return id;
  }

  std::uint32_t nextByStride(std::uint32_t count, RandomNumbers& random) {
    if (stride_ == 0) {
      stride_ = kind_ == Kind::Reversed ? count - 1 : random.below(count);
      end_ = kind_ == Kind::Reversed ? 0 : random.below(count);
      while (stride_ == 0 || std::gcd(stride_, count) != 1) ++stride_;
    }
    return end_ = (std::uint64_t{end_} + stride_) % count;
  }

  const Kind kind_;
  std::vector<std::uint32_t> waiting_;
  std::uint32_t end_ = 0;  // of those that have been waiting, or else the last that was given
  std::uint32_t stride_ = 0;
};

}  // namespace heddle
