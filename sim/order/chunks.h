// Who owns each chunk of time that is not settled yet, by the chunk's number.
//
// A launch that has run wide takes a chunk for each block at once, and those differ only in their block. So a whole
// stretch of them is kept as its first.
#pragma once
#include <array>
#include <cstdint>
#include <deque>
#include <memory>

namespace heddle {

struct Chunk {
  std::uint32_t operation;
  std::uint32_t block;
  std::uint8_t closed;  // how many of its times are
  std::uint8_t exposed;
};

class Chunks {
 public:
  Chunk operator[](std::uint32_t number) const { return stretches_[number / kStretch - first_][number % kStretch]; }
  Chunk& toChange(std::uint32_t number) { return stretches_[number / kStretch - first_].spelled()[number % kStretch]; }

  // From this number on, which follows the last that was added, for consecutive blocks.
  void add(std::uint32_t number, Chunk chunk, std::uint32_t count) {
    while (count != 0) {
      if (number / kStretch - first_ == stretches_.size()) stretches_.push_back({chunk});
      const std::uint32_t taken = number % kStretch == 0 && count >= kStretch ? kStretch : 1;
      if (taken == 1) toChange(number) = chunk;
      number += taken, chunk.block += taken, count -= taken;
    }
  }
  void forgetBefore(std::uint32_t number) {
    for (; first_ < number / kStretch; ++first_) stretches_.pop_front();
  }

 private:
  static constexpr std::uint32_t kStretch = 32;
  struct Stretch {
    Chunk operator[](std::uint32_t index) const {
      return each ? (*each)[index] : Chunk{first.operation, first.block + index, first.closed, first.exposed};
    }
    std::array<Chunk, kStretch>& spelled() {
      if (each) return *each;
      auto all = std::make_unique<std::array<Chunk, kStretch>>();
      for (std::uint32_t index = 0; index < kStretch; ++index) (*all)[index] = (*this)[index];
      return *(each = std::move(all));
    }

    Chunk first;
    std::unique_ptr<std::array<Chunk, kStretch>> each;
  };

  std::deque<Stretch> stretches_;
  std::uint32_t first_ = 0;  // the number of the first stretch
};

}  // namespace heddle
