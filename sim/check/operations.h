// Order between launches and copies, and who owns each time.
//
// Times are handed out in chunks, each to one block or one copy, so a stamp needs no field for its block.
#pragma once
#include <deque>
#include <memory>
#include <string>

#include "check/clock.h"
#include "exec/block.h"
#include "memory/host_stack.h"

namespace heddle {

// A launch, a copy or another piece of work in a stream.
struct Operation {
  const char* what = "";
  HostStack issuedAt;
  std::uint32_t stream = 0;
  std::uint32_t sequence = 0;  // within its stream, from 1
  Clock after;                 // for each stream, the last operation that this one follows or is

  Time start = 0;  // the rest is set when it runs
  const Kernel* kernel = nullptr;
  Dim grid{};
  Dim block{};
  Clock::Key firstKey = 0;  // where its blocks' and threads' entries lie in the clocks of threads

  bool precedes(const Clock& streams) const { return streams[stream] >= sequence; }
};

class Operations {
 public:
  static constexpr Time kChunk = 8;
  // The time of an asynchronous copy that has not been waited for. It is ordered with nothing.
  static constexpr Time kPending = kLastTime - 1;

  void begin(std::shared_ptr<Operation> operation);
  Operation& current() const { return *current_; }
  // Forgets the oldest operations for as long as `isSettled` says that all that is still to come follows them.
  template <class Predicate>
  void settle(Predicate isSettled) {
    while (!unsettled_.empty() && isSettled(*unsettled_.front())) unsettled_.pop_front();
    raiseFloor(unsettled_.empty() ? next_ : unsettled_.front()->start);
  }
  bool allSettled() const { return unsettled_.empty(); }
  bool isOnlyUnsettled() const { return unsettled_.size() == 1; }
  void raiseFloor(Time floor);
  Time floor() const { return floor_; }
  Time now() const { return next_; }
  // Starts over from the first time. No stamp of the old times may be left in shadow memory.
  void restart();

  Time takeChunk(std::uint32_t block);
  // These take a time at or above the floor.
  const Operation& operationAt(Time time) const { return time >= current_->start ? *current_ : earlierAt(time); }
  // Whether the time belongs to an earlier operation that the current one follows.
  bool precedesCurrent(Time time) const {
    const auto holds = [&](const Span& span) { return time - span.start < span.length; };
    return time < current_->start && (holds(followed_[0]) || holds(followed_[1]) || findFollowed(time));
  }
  std::uint32_t blockAt(Time time) const { return chunkAt(time).block; }
  // Whether a release has told others of single threads' progress at this time, and not only the whole block's.
  bool isExposed(Time time) const { return (chunkAt(time).exposed >> time % kChunk & 1) != 0; }
  void expose(Time time) { chunks_[time / kChunk - firstChunk_].exposed |= 1 << time % kChunk; }

 private:
  struct Chunk {
    std::uint32_t block;
    std::uint8_t exposed;
  };
  struct Span {
    Time start;
    Time length;
  };
  const Operation& earlierAt(Time time) const;
  bool findFollowed(Time time) const;
  const Chunk& chunkAt(Time time) const { return chunks_[time / kChunk - firstChunk_]; }

  std::deque<std::shared_ptr<Operation>> unsettled_;
  Operation* current_ = nullptr;
  mutable std::array<Span, 2> followed_{};  // the operations that `precedesCurrent` found last
  std::deque<Chunk> chunks_;
  Time firstChunk_ = 1;
  Time floor_ = kChunk;
  Time next_ = kChunk;
};

}  // namespace heddle
