// What the compiler knows of each hook, and the values that hooks pass. detail/hooks.h has the table itself.
#pragma once
#include "abi/running.h"
#include "detail/hooks.h"

namespace heddle {

// A hook's traits are these, and the features that calling it gives a kernel.
inline constexpr std::uint32_t kFeatureMask = 0xfffff;
inline constexpr std::uint32_t kPure = 1 << 20;   // it only computes, so unset operands give an unset result
inline constexpr std::uint32_t kQuiet = 1 << 21;  // a loop that calls it has done nothing by that
inline constexpr std::uint32_t kBarrier = 1 << 22;
inline constexpr std::uint32_t kBlockBarrier = kBarrier | 1 << 23;  // one that all of a block's threads reach together
inline constexpr std::uint32_t kInlined = 1 << 24;                  // it is in fast_paths.cpp
inline constexpr std::uint32_t kChecks = 1 << 25;                   // and is too large to inline in a very large module
inline constexpr std::uint32_t kReturnsUnset = 1 << 26;             // Running::carried describes its result
inline constexpr std::uint32_t kUsesBulkCopies = kUsesAsyncProxy | kUsesAsyncCopies | kOrdersAnything;
inline constexpr std::uint32_t kUsesWgmma = kUsesWarpgroups | kUsesAsyncProxy | kUsesWarpOps | kOrdersAnything;
inline constexpr int kCarryingShift = 28;
// Running::carried describes this operand. Any other unset operand of a hook that is not pure is an error.
constexpr std::uint32_t carrying(unsigned operand) { return (operand + 1) << kCarryingShift; }

// Set in a shuffle's result when the source lane was within the shuffle's range.
inline constexpr std::uint64_t kShuffleInRange = std::uint64_t{1} << 33;

// Set in the argument of a named barrier at which the threads vote.
inline constexpr std::uint64_t kBarrierVotes = std::uint64_t{1} << 33;
// As the size of printf's arguments: they lie in memory that is checked, as they do for PTX.
inline constexpr std::uint64_t kArgumentsOnDevice = ~std::uint64_t{0};

// What stands for bytes that nothing has written, where heddle keeps no marks: in the host's view of the device's
// memory, and in the host's own variables. As floats, both are next to zero.
inline constexpr std::uint32_t kDevicePoison = 0x0bd3e5c7;
inline constexpr std::uint32_t kHostPoison = 0x0b9d7ea4;
constexpr unsigned char poisonAt(Address address) { return kDevicePoison >> address % 4 * 8; }

// What the compiler knows of a host's access, or of a call that it is about to make.
enum HostFlag : std::uint16_t {
  kHostWrites = 1,
  kHostReads = 2,  // a fence does neither
  kHostVolatile = 4,
  kHostAtomic = 8,
  kHostAcquires = 16,
  kHostReleases = 32,
  kHostPolls = 64,      // its result may end a loop
  kHostSpins = 128,     // it has just come round that loop, which does nothing else
  kHostIgnores = 256,   // nothing looks at its result
  kHostSeen = 512,      // the call is from code that heddle compiled
  kHostString = 1024,   // it ends with its first zero byte, if that comes sooner
  kHostUses = 2048,     // the value is computed with, and not only copied
  kHostEarlier = 4096,  // the load lies further back, so the bytes may have changed
  kHostSynchronises = kHostVolatile | kHostAtomic,
};

// What compiled host code tests before it calls a hook, and what it leaves for a call that has no such argument.
struct HostWatch {
  Address registeredBegin;  // of a range that holds all registered memory
  Address registeredSize;
  std::uint32_t company;   // how many other host threads there are, or host functions that will be
  std::uint32_t nextCall;  // HostFlags, of a query or a pause
  std::uint32_t readClock;
  std::uint32_t hasPoison;  // some has been put where the host can see it
  std::uint32_t probes;
};

}  // namespace heddle

// What the compiler knows of an access. Once the check is inlined, these are constants and registers.
struct __heddle::Route {
  std::uint64_t start;   // in shared memory: where the variable begins, or 0 if it is not known
  std::uint64_t offset;  // from there
  std::uint64_t limit;   // the first offset at which the access would not fit
  std::uint32_t size;    // 0 if it needs the full check
  std::uint32_t alignment;
  std::uint32_t flags;  // the site's
  std::uint32_t shared;
};

extern "C" heddle::HostWatch __heddle_host_watch;
