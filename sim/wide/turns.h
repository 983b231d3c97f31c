// The order of the atomic and volatile accesses of blocks that run at the same time. At each address they take effect
// in the order of their blocks, so that the number of workers changes no result.
//
// A block's phase is the number of barriers that it has passed, and then that of the highest warp which has taken a
// turn since. A block may go ahead once all earlier ones have left that phase, on the bet that no earlier block comes
// to the same address in a later one. Claims find where that is lost. Only barriers count after that, and then nothing.
#pragma once
#include <atomic>
#include <vector>

#include "memory/mappings.h"

namespace heddle::wide {

struct alignas(8) Position {
  std::uint32_t block;
  std::uint32_t phase;

  friend bool operator==(Position, Position) = default;
};

// Who last made such an access to each segment of a page.
class Claims {
 public:
  // False if the bet is lost. Call it before the access.
  bool claim(std::uint32_t offset, Position mine) {
    std::atomic<Position>& last = segments_[offset % kPage / kSegment];
    if (last.load(std::memory_order_relaxed) == mine) return true;
    const Position was = last.exchange(mine);
    return was.block <= mine.block && was.phase <= mine.phase;
  }

 private:
  static constexpr unsigned kSegment = 128;

  std::array<std::atomic<Position>, kPage / kSegment> segments_{};
};

class Turns {
 public:
  explicit Turns(unsigned workers) : workers_(workers) {}
  unsigned workers() const { return workers_.size(); }

  // A worker is at block 0 while it takes its next, because others cannot yet know which that is.
  void moveTo(unsigned worker, Position position) { workers_[worker].position = position; }
  void retire(unsigned worker) { moveTo(worker, kRetired); }
  // Whether each earlier block has ended, or else has left this phase.
  bool hasCome(Position mine) const {
    return std::ranges::all_of(workers_, [&](const Own& other) {
      const Position theirs = other.position;
      return theirs.block >= mine.block || theirs.phase > mine.phase;
    });
  }
  unsigned working() const {
    return std::ranges::count_if(workers_, [](const Own& own) { return own.position.load() != kRetired; });
  }
  bool isFirst(std::uint32_t block) const { return hasCome({block, ~0U}); }

 private:
  static constexpr Position kRetired{~0U, 0};
  struct alignas(64) Own {
    std::atomic<Position> position = kRetired;
  };

  std::vector<Own> workers_;
};

}  // namespace heddle::wide
