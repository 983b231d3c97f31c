// Order between launches and copies, and who owns each time.
//
// Times are handed out in chunks, each to one block or one copy, so a stamp needs no field for its block. Operations
// that run side by side take chunks in turn.
#pragma once
#include <cassert>
#include <deque>
#include <memory>
#include <optional>

#include "abi/cell.h"
#include "base/host_stack.h"
#include "base/ids.h"
#include "order/chunks.h"
#include "order/knowledge.h"

namespace heddle {

// The smallest unit that holds two accesses.
enum class Distance : std::uint8_t { Thread, Warp, Block, Launch, Device };

enum class Role : std::uint8_t {
  Other,
  Launch,
  HostFunction,
  Allocates,
  Frees,
  LaggingCopy,  // from pageable memory: its call returns when the bytes are staged, and they land a little later
  HostAccess,   // by one line of a host thread, in one epoch. The thread is its stream, and the epoch its sequence.
};

// A launch, a copy or another piece of work in a stream.
struct Operation {
  const char* what = "";
  HostStack issuedAt;
  std::uint32_t stream = 0;
  std::uint32_t sequence = 0;  // within its stream, from 1
  Clock after;                 // for each stream, the last operation that this one follows or is
  // From outside, a launch from device code is a part of the launch that the host made, and has its stream and
  // sequence. The clocks within that family, and only those, have an entry for `family`, and name it by `member`.
  std::uint32_t family = 0;
  std::uint32_t member = 0;
  // What a launch's threads launch does not follow it, though it has its stream and sequence. The clocks of those, and
  // only those, have kBeside in this entry.
  std::uint32_t children = 0;
  static constexpr std::uint32_t kBeside = 1;

  std::uint64_t number = 0;  // in the order of issue
  Role role = Role::Other;
  std::uint32_t device = 0;
  unsigned hostFlags = 0;
  std::pair<std::uint32_t, std::uint32_t> issuer;  // of a lagging copy: the host thread, and its epoch
  bool landed = false;                             // likewise
  bool landsLate = false;  // likewise: it is large enough for a GPU to let other work overtake it
  // What it follows from its start, itself left out. It learns more when it begins.
  Knowledge known;
  // A programmatic dependent launch may begin before its primary has ended, and follows this only once it has waited.
  Clock prerequisites;
  bool prerequisitesMet = true;
  bool admitsDependent = false;
  bool waitedFirst = false;  // it waited for its own primary before that

  // The rest is set when it begins.
  Knowledge heard;  // what a launch has learnt from flags that others set, and hands on to all that follows it
  std::uint32_t serial = 0;
  Time start = 0;  // the time of a copy's accesses, and of a launch's loads through the read-only path
  Time lastChunk = 0;
  bool ended = false;
  const Kernel* kernel = nullptr;
  std::optional<std::uint32_t> ownerOfBuffers;  // the one device that has those which it is given
  std::uint32_t dynamicSharedSize = 0;
  Dim grid{};
  Dim block{};
  Dim cluster{1, 1, 1};
  Distance reach = Distance::Thread;  // the widest unit whose members can order each other without a block barrier
  bool polls = false;                 // its volatile accesses may be flags
  bool hasBlockAtomics = false;       // so what races with one block's atomic may not race with another's
  bool keepsEverySite = false;        // some of its races are accepted, so no site may stand in for another
  Clock::Key firstKey = 0;            // where its blocks' and threads' entries lie in the clocks of threads

  bool runsBeside(const Clock& streams) const { return children != 0 && streams[children] == kBeside; }
  bool precedes(const Clock& streams) const {
    if (runsBeside(streams)) return false;
    if (family != 0 && streams[family] != 0) return streams[member] != 0;
    return streams[stream] >= sequence || (landed && wasIssuedBefore(streams));
  }
  bool wasIssuedBefore(const Clock& streams) const {
    return role == Role::LaggingCopy && streams[issuer.first] >= issuer.second;
  }
};

// A call that waits for work, or looks as if it did. It is kept to explain a race that it has not prevented.
struct Wait {
  enum class Kind : std::uint8_t { Stream, Event, None };

  const char* call;
  Kind kind;
  HostStack at;
  std::uint64_t issued;  // how many operations had been by then
  Clock covers;
  std::optional<std::uint32_t> stream;  // that waits, unless it is the host
};

// Invariant: every time from the floor up belongs to an operation that is still held here, and all that is still to
// come follows every time below the floor. Such a time is called settled, and that is the word's only meaning.
class Operations {
 public:
  static constexpr Time kChunk = 8;
  // The time of an asynchronous copy that has not been waited for. It is ordered with nothing.
  static constexpr Time kPending = kLastTime - 1;
  // In place of a block, for an operation's `start`.
  static constexpr std::uint32_t kNoBlock = ~std::uint32_t{0};
  // From here up, a block's number is a channel's instead; see order/channels.h.
  static constexpr std::uint32_t kFirstChannel = 1 << 28;
  static constexpr bool isChannel(std::uint32_t block) { return block >= kFirstChannel && block != kNoBlock; }

  void begin(std::shared_ptr<Operation> operation);
  // Forgets the oldest operations that have ended, for as long as `allFollow` says that all still to come follows them.
  template <class Predicate>
  void settle(Predicate allFollow) {
    while (passed_ < unsettled_.size() && unsettled_[passed_]->ended && allFollow(*unsettled_[passed_])) {
      lastPassed_ = std::max(lastPassed_, unsettled_[passed_++]->lastChunk);
      // Those that ran side by side have taken times in turn, and go together.
      if (passed_ < unsettled_.size() && unsettled_[passed_]->start < lastPassed_) continue;
      for (; passed_ != 0; --passed_, ++firstSerial_) unsettled_.pop_front();
    }
    raiseFloor(unsettled_.empty() ? next_ : unsettled_.front()->start);
  }
  bool allSettled() const { return unsettled_.empty(); }
  bool isOnlyUnsettled() const { return unsettled_.size() == 1; }
  std::size_t unsettled() const { return unsettled_.size(); }
  const std::deque<std::shared_ptr<Operation>>& allUnsettled() const { return unsettled_; }
  void noteWait(Wait wait);
  // The last few.
  const std::deque<Wait>& waits() const { return waits_; }
  // For when all are settled.
  void restartTime();
  // Whether it is plain that all but this one, which may be null, precede these streams.
  bool allPrecede(const Clock& streams, const Operation* except = nullptr) const;
  void raiseFloor(Time floor);
  Time floor() const { return floor_; }
  Time now() const { return next_; }

  // Its times start open.
  Time takeChunk(Operation& operation, std::uint32_t block) { return takeChunks(operation, block, 1, 0); }
  // One for each block of a launch that has ended. Returns the first.
  Time takeClosedChunks(Operation& launch, std::uint32_t blocks) { return takeChunks(launch, 0, blocks, kChunk); }
  // The rest take times at or above the floor.
  const Operation& operationAt(Time time) const { return *unsettled_[serialAt(time) - firstSerial_]; }
  std::uint32_t serialAt(Time time) const { return chunkAt(time).operation; }
  std::uint32_t blockAt(Time time) const { return chunkAt(time).block; }
  Distance distance(Stamp a, Stamp b) const;

  // A time is open until its block has passed its next barrier, or ended.
  bool isOpen(Time time) const { return time % kChunk >= chunkAt(time).closed; }
  // Closes those times of a chunk that are below the bound.
  void close(Time chunk, Time bound) {
    if (chunk + kChunk > floor_) chunks_.toChange(chunk / kChunk).closed = std::min(kChunk, bound - chunk);
  }
  // Whether a release has told others of single threads' progress at this time, and not only the whole block's.
  bool isExposed(Time time) const { return (chunkAt(time).exposed >> time % kChunk & 1) != 0; }
  void expose(Time time) { chunks_.toChange(time / kChunk).exposed |= 1 << time % kChunk; }

 private:
  Time takeChunks(Operation& operation, std::uint32_t block, std::uint32_t count, std::uint8_t closed);
  Chunk chunkAt(Time time) const {
    assert(time >= roundDown(floor_, kChunk) && time < next_);
    return chunks_[time / kChunk];
  }

  std::deque<std::shared_ptr<Operation>> unsettled_;  // in the order in which they began
  std::uint32_t firstSerial_ = 1;
  std::size_t passed_ = 0;  // how many of them all still to come is known to follow
  Time lastPassed_ = 0;     // and the latest chunk of those
  Chunks chunks_;
  std::deque<Wait> waits_;
  Time floor_ = kChunk;
  Time next_ = kChunk;
};

}  // namespace heddle
