// Where a launch's blocks, warps and threads have their entries in a clock.
//
// Those of blocks and their first threads lie together, because it is usually that thread which releases. The others
// lie block by block, so one block's clock is a small subtree.
#pragma once
#include "order/operations.h"

namespace heddle {

struct Keys {
  const Operation& launch;
  std::uint32_t block;

  Clock::Key member(std::uint64_t index) const {
    return launch.firstKey + 2 * volume(launch.grid) + block * (volume(launch.block) + kWarpSize) + index;
  }
  Clock::Key wholeBlock() const { return launch.firstKey + 2 * Clock::Key{block}; }
  Clock::Key warp(std::uint32_t index) const { return member(index); }
  Clock::Key thread(std::uint32_t rank) const { return rank == 0 ? wholeBlock() + 1 : member(kWarpSize + rank); }
  // Channels come after all the blocks.
  Clock::Key channel() const {
    return Keys{launch, 0}.member(volume(launch.grid) * (volume(launch.block) + kWarpSize)) + block -
           Operations::kFirstChannel;
  }
  bool covers(const Clock& clock, Stamp stamp) const {
    const Time time = timeOf(stamp);
    if (Operations::isChannel(block)) return time < clock[channel()];
    return !clock.empty() && block != Operations::kNoBlock &&
           (time < clock[wholeBlock()] || time < clock[thread(threadOf(stamp))] ||
            time < clock[warp(threadOf(stamp) / kWarpSize)]);
  }
};

// Whether one who knows this follows the access, which is not settled.
inline bool follows(const Knowledge& known, Stamp earlier, const Operations& operations) {
  const Operation& operation = operations.operationAt(timeOf(earlier));
  return operation.precedes(known.streams) ||
         Keys{operation, operations.blockAt(timeOf(earlier))}.covers(known.acquired, earlier);
}

}  // namespace heddle
