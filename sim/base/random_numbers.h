// SplitMix64. The standard library's distributions differ between implementations, so none is used.
#pragma once
#include "base/digest.h"

namespace heddle {

class RandomNumbers {
 public:
  explicit RandomNumbers(std::uint64_t seed) : state_(scramble(seed + kGoldenRatio)) {}

  std::uint64_t next() { return scramble(state_ += kGoldenRatio); }
  std::uint32_t below(std::uint64_t bound) { return static_cast<std::uint32_t>((next() >> 32) * bound >> 32); }
  bool oneIn(std::uint32_t odds) { return below(odds) == 0; }
  template <class Options>
  auto pick(const Options& options) {
    return options[below(options.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace heddle
