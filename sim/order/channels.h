// The times of asynchronous accesses.
//
// A channel is a line of operations that are waited for in order: those that complete at one mbarrier, one thread's
// bulk groups, or a warpgroup's wgmmas. It takes times as a block does, and has an entry in the clocks. Nothing follows
// an operation until it learns of that entry, so an access is checked once, when it is issued, and still lasts until
// the wait.
#pragma once
#include "base/refusal.h"
#include "order/keys.h"

namespace heddle {

struct Channel {
  std::uint32_t number = 0;  // in place of a block's; 0 until it has taken a time
  Time latest = 0;
};

// Of one launch.
class Channels {
 public:
  static constexpr std::uint32_t kMost = 1 << 28;

  Channels(Operation& launch, Operations& operations) : launch_(launch), operations_(operations) {}

  Time next(Channel& channel) {
    if (channel.number == 0) {
      if (count_ == kMost) refuse("a launch uses more than 2^28 mbarriers and groups for its asynchronous operations");
      channel.number = Operations::kFirstChannel + count_++;
    } else if (++channel.latest % Operations::kChunk != 0) {
      return channel.latest;
    }
    channel.latest = operations_.takeChunk(launch_, channel.number);
    operations_.close(channel.latest, channel.latest + Operations::kChunk);
    return channel.latest;
  }
  // What is known once the operation of this time, and those before it in its channel, are complete.
  Knowledge completionOf(Time time) const {
    Knowledge known;
    known.update([&](Clock& clock) { clock.raise(Keys{launch_, operations_.blockAt(time)}.channel(), time + 1); });
    return known;
  }

 private:
  Operation& launch_;
  Operations& operations_;
  std::uint32_t count_ = 0;
};

}  // namespace heddle
