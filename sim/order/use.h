// The kinds of access, and which of them conflict.
#pragma once
#include <array>

#include "abi/tables.h"

namespace heddle {

// Odd values write. The last two are atomics of block or cluster scope.
enum class Use : std::uint8_t {
  Read,
  Write,
  VolatileRead,
  VolatileWrite,
  AtomicRead,
  AtomicWrite,
  BlockRead,
  BlockWrite
};

constexpr std::uint8_t bitOf(Use use) { return 1 << static_cast<unsigned>(use); }
constexpr bool writes(Use use) { return (static_cast<unsigned>(use) & 1) != 0; }
constexpr bool isPlain(Use use) { return use <= Use::Write; }
constexpr bool isAtomic(Use use) { return use >= Use::AtomicRead; }
constexpr bool isBlockScoped(Use use) { return use >= Use::BlockRead; }

// Volatile matters only where a loop may poll it. Every scope includes the whole block, so in shared memory all are
// alike.
constexpr Use useOf(const Site& site, bool launchPolls, bool shared) {
  if (site.initialisesBarrier()) return Use::Write;
  if (site.action == Action::Atomic) {
    const bool narrow = site.scope < Scope::Device && !shared;
    if (site.op == AtomicOp::Load) return narrow ? Use::BlockRead : Use::AtomicRead;
    return narrow ? Use::BlockWrite : Use::AtomicWrite;
  }
  const bool strong = launchPolls && (site.flags & (kVolatile | kWriteThrough)) != 0;
  if (site.action == Action::Write) return strong ? Use::VolatileWrite : Use::Write;
  return strong ? Use::VolatileRead : Use::Read;
}

// The uses that may race with this one. At a flag that a loop polls, volatile is as good as atomic.
constexpr std::uint8_t rivalsOf(Use use, bool polledFlag) {
  constexpr std::uint8_t kWriters = 0xaa;
  constexpr std::uint8_t kPlain = 0x03;
  constexpr std::uint8_t kVolatiles = 0x0c;
  constexpr std::uint8_t kBlockScoped = 0xc0;
  std::uint8_t rivals = 0xff;
  if (!isPlain(use) && !isBlockScoped(use) && (isAtomic(use) || polledFlag)) {
    rivals = kPlain | kBlockScoped | (polledFlag ? 0 : kVolatiles);
  }
  return writes(use) ? rivals : rivals & kWriters;
}

}  // namespace heddle
