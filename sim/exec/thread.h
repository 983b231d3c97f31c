// One CUDA thread.
#pragma once
#include <memory>
#include <vector>

#include "abi/address_space.h"
#include "abi/running.h"
#include "base/ids.h"

namespace heddle {

struct Block;

// A local variable whose address escapes. Its bytes are on the thread's native stack, which no pointer names.
struct Local {
  Address pointer;
  unsigned char* bytes;
  Origin* origins;  // for each byte; 0 if it is set
  const Site* declaration;
  std::uint32_t size;
  bool alive;                                    // false outside its scope
  std::unique_ptr<std::vector<Origin>> storage;  // for the origins and the bytes, if it came from alloca
};

// The access that a thread will make when it next runs. A size of 0 means none.
struct Intent {
  Address address = 0;
  std::uint32_t size = 0;
  std::uint64_t operand = 0;
  std::uint64_t second = 0;
};

// A lane's part in a warp operation.
struct Meeting {
  WarpOp op = WarpOp::Sync;
  std::uint32_t mask = 0;
  std::uint64_t value = 0;
  std::uint64_t argument = 0;
  Unset unset;  // of the value
  std::uint64_t result = 0;
  Unset unsetResult;
};

// What a thread has read in the current pass of a polling loop, and how the pass before it went.
struct Polling {
  struct Read {
    const unsigned char* bytes;
    std::uint64_t value;
    std::uint32_t size;
  };
  static constexpr unsigned kCapacity = 4;

  std::array<Read, kCapacity> reads{};
  std::uint32_t count = 0;  // may pass the capacity, and then the pass is not understood
  bool met = false;         // it took part in a warp operation, so others may be waiting for it
  bool certain = false;     // while parked: another pass would do exactly the same
  std::uint64_t lastState = 0;
  std::uint64_t lastReads = 0;

  bool isStale() const;
};

// Brent's (1980) cycle search over the digests of a thread's loop passes, valid during one watch.
struct Cycle {
  std::uint32_t watch = 0;
  std::uint32_t length = 0;  // passes since the anchor last came round
  std::uint32_t limit = 0;
  std::uint32_t period = 0;
  std::uint32_t repeats = 0;
  bool looksOutside = false;  // it has accessed memory that another block could change
  std::uint64_t reads = 0;
  std::uint64_t anchor = 0;
  std::uint64_t history = 0;
  std::uint64_t lastHistory = 0;
  const Site* loop = nullptr;
};

// The lanes that a thread has met since it last used an mbarrier, and the earliest of their times at the first meeting.
// That use has been carried out before whatever they do next.
struct Company {
  std::uint32_t lanes = ~0U;
  Time since = 0;
};

struct alignas(64) Thread : ThreadRegisters {
  Block* block = nullptr;
  std::uint32_t rank = 0;
  const CallFrame* calls = nullptr;
  char* stackTop = nullptr;
  std::uint64_t stops = 0;  // counted only while the grid goes step by step
  std::uint32_t clusterArrivals = 0;
  std::uint32_t clusterWaits = 0;
  Intent intent;
  Meeting meeting;
  Polling polling;
  Cycle cycle;
  std::uint64_t commonOperand = 0;  // what all lanes must give to its next warp operation
  std::vector<Local> locals;        // in the order of their indices
  Company company;
  std::uint32_t lives = 0;                           // that its local variables have begun
  std::array<char, 68 - sizeof(Company)> padding{};  // see the assertion below

  unsigned lane() const { return rank % kWarpSize; }
  unsigned warp() const { return rank / kWarpSize; }
  std::uint32_t laneBit() const { return std::uint32_t{1} << lane(); }
  Time time() const { return timeOf(stamp); }
  void setTime(Time time) { stamp = stampAt(time) | Stamp{rank} << kThreadShift; }
  std::uint64_t callPath() const { return calls != nullptr ? calls->path : 0; }
  // Null if the pointer's function has returned, or its scope has been entered again.
  const Local* localAt(Address pointer) const;
  bool isGridConstant(Address pointer) const {
    const Local* local = isLocal(pointer) ? localAt(pointer) : nullptr;
    return local != nullptr && (local->declaration->flags & kGridConstant) != 0;
  }
  bool canRun() const { return state <= ThreadState::Ready; }
};

static_assert(sizeof(Thread) / 64 % 2 == 1,
              "an odd number of cache lines spreads a block's threads over all cache sets");

// Negative if `a` stands earlier in the program text than `b`, and zero if they stand at one place.
int comparePositions(const Thread& a, const Thread& b);

}  // namespace heddle
