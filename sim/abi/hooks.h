// What the compiler knows of each hook, and the values that hooks pass. detail/hooks.h has the table itself.
#pragma once
#include "abi/running.h"
#include "detail/hooks.h"

namespace heddle {

// A hook's traits are these, and the features that calling it gives a kernel.
inline constexpr std::uint32_t kFeatureMask = 0xffff;
inline constexpr std::uint32_t kPure = 1 << 16;   // it only computes, so unset operands give an unset result
inline constexpr std::uint32_t kQuiet = 1 << 17;  // a loop that calls it has done nothing by that
inline constexpr std::uint32_t kBarrier = 1 << 18;
inline constexpr std::uint32_t kBlockBarrier = kBarrier | 1 << 19;  // one that all of a block's threads reach together
inline constexpr std::uint32_t kInlined = 1 << 20;                  // it is in fast_paths.cpp
inline constexpr std::uint32_t kChecks = 1 << 21;                   // and is too large to inline in a very large module
inline constexpr std::uint32_t kReturnsUnset = 1 << 22;             // Running::carried describes its result
inline constexpr int kCarryingShift = 24;
// Running::carried describes this operand. Any other unset operand of a hook that is not pure is an error.
constexpr std::uint32_t carrying(unsigned operand) { return (operand + 1) << kCarryingShift; }

// Set in a shuffle's result when the source lane was within the shuffle's range.
inline constexpr std::uint64_t kShuffleInRange = std::uint64_t{1} << 33;

enum HostAccessFlag : std::uint8_t { kHostWrites = 1, kHostSynchronises = 2 };

// What compiled host code tests before it calls a hook.
struct HostWatch {
  Address registeredBegin;  // of a range that holds all registered memory
  Address registeredSize;
  std::uint32_t functionsWaiting;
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
