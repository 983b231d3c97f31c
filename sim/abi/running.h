// The state that compiled kernels read and write directly.
#pragma once
#include "abi/cell.h"
#include "base/context.h"

// A call that was not inlined. It lives on the caller's stack.
struct __heddle::CallFrame {
  const Site* site;
  const CallFrame* caller;
  std::uint64_t path;  // a digest of the sites from the kernel down to here
};

// Describes up to 64 bits of a value. The origin is 0 exactly when no bit is unset.
struct __heddle::Unset {
  std::uint64_t bits = 0;
  Origin origin = 0;
};

namespace heddle {

using __heddle::CallFrame;
using __heddle::Unset;

// An origin is the number of the place where an unset value arose, and this bit for as long as it has only been copied.
// Where two meet, the greater is kept. The numbers from kFirstSource are the sites that declare local variables, and
// then all other places.
inline constexpr Origin kOnlyCopied = 1;
constexpr Origin computed(Origin origin) { return origin & ~kOnlyCopied; }
// A lower number marks a sum that comes from a wgmma, and counts its thread's groups up to the wgmma's own. The sum is
// as good as unset until that group has been waited for.
inline constexpr std::uint32_t kFirstSource = 1 << 24;
constexpr Origin markOfSums(std::uint32_t committed) {
  return (committed < kFirstSource - 1 ? committed + 1 : kFirstSource - 1) << 1 | kOnlyCopied;
}
constexpr bool isSumOfGroup(Origin origin) { return origin != 0 && origin >> 1 < kFirstSource; }

enum class ThreadState : std::uint8_t {
  Fresh,
  Ready,
  AtBarrier,
  AtWarpOp,
  AtNamedBarrier,
  AtClusterBarrier,
  AtGridBarrier,
  Parked,
  Exited
};

// A thread's latest atomic whose result it used, and the value that this left in memory.
struct Observation {
  Address address;
  std::uint64_t value;
  Stamp stamp;
  std::uint64_t updates;  // the count of its word's LastUpdate
};

// The latest atomic update of a word, until one of another word takes its entry.
struct LastUpdate {
  Address address;
  std::uint64_t count;  // of the updates that have had this entry
  std::uint64_t first;  // the count with which this word took it

  void note(Address data) { *this = {data, count + 1, address == data ? first : count + 1}; }
  bool isKnownToFollow(const Observation& seen) const {
    return address == seen.address && seen.updates >= first && seen.updates != count;
  }
};

struct ThreadRegisters {
  Context context;
  Stamp stamp;       // its time and rank
  const Site* site;  // where it last stopped
  std::uint32_t index[3];
  ThreadState state;
  bool changedMemory;  // since the last pass of a polling loop
  Observation observation;
};

struct BlockRegisters {
  ThreadRegisters** next;  // the front of the ready queue, which ends with null
  const Site* barrier;     // where a thread may arrive without the executor's help
  Stamp sealedPairRole;    // Running::pairRole, where the later of the two is a sealed read
  std::uint32_t arrived;
  std::uint32_t exited;
  std::uint32_t index[3];
  std::uint32_t seat;  // its place among the resident blocks of its launch
  std::uint32_t clusterRank;
  bool quietExit;  // a thread may exit without the executor's help
};

struct LaunchRegisters {};

// What an access may reach from a pointer.
struct Reachable {
  Address base;
  Range range;
};

// How many 64-bit pieces of a call's arguments, or of its result, can take their unset bits along.
inline constexpr unsigned kCarriedPieces = 256;

// A launch sets all of this whenever it resumes, and `launch` is null between those times.
struct Running {
  std::int64_t budget;  // every step takes one; below zero, the step asks the executor first
  ThreadRegisters* thread;
  BlockRegisters* block;
  Stamp stamp;  // the running thread's time and rank
  Floor sharedFloor;
  Floor deviceFloor;
  Stamp resumedAt;      // every stamp from here up is this launch's
  Stamp readOnlyStamp;  // the time of its loads through the read-only path
  Stamp pairRole;       // what two witnesses of one time cover in this launch
  Address shared;       // the block's pointer to the start of its shared memory
  Address sharedBytes;  // and where the bytes are
  const void* parameters;
  const void* const* imports;  // of deferred code
  LaunchRegisters* launch;
  std::uint32_t blockDim[3];
  std::uint32_t gridDim[3];
  std::uint32_t clusterDim[3];
  std::uint32_t sharedAddressMask;  // with room for a block's rank, if a cluster has several
  std::uint32_t multiprocessors;
  std::uint32_t dynamicSharedSize;
  bool cooperative;
  bool clusterIsGiven;
  bool hasPeersOrProxy;
  bool probes;
  bool plainAtomics;  // no atomic or volatile access of this launch carries order or ends a wait
  // The unset bits that go into or come out of a call. No thread switch lies between a write here and its read.
  Unset carried[kCarriedPieces];
  std::array<LastUpdate, 1024> lastUpdates;
  std::array<Reachable, 64> reachable;  // as each site last found it

  Reachable& reachableAt(const Site& site) { return reachable[stampOf(site) % reachable.size()]; }
  LastUpdate& lastUpdateNear(Address data) { return lastUpdates[data / 4 % lastUpdates.size()]; }
};

}  // namespace heddle

extern "C" heddle::Running __heddle_running;
