// The kinds of access, and the one table of those that conflict. Cells, histories and tags all derive theirs from it.
#pragma once
#include <array>

#include "abi/tables.h"

namespace heddle {

// The last two are atomics of block or cluster scope.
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

using Uses = std::uint8_t;

constexpr Uses bitOf(Use use) { return 1 << static_cast<unsigned>(use); }
inline constexpr Uses kPlainUses = bitOf(Use::Read) | bitOf(Use::Write);
inline constexpr Uses kVolatileUses = bitOf(Use::VolatileRead) | bitOf(Use::VolatileWrite);
inline constexpr Uses kDeviceAtomics = bitOf(Use::AtomicRead) | bitOf(Use::AtomicWrite);
inline constexpr Uses kBlockAtomics = bitOf(Use::BlockRead) | bitOf(Use::BlockWrite);
inline constexpr Uses kEveryUse = kPlainUses | kVolatileUses | kDeviceAtomics | kBlockAtomics;
inline constexpr Uses kWritingUses =
    bitOf(Use::Write) | bitOf(Use::VolatileWrite) | bitOf(Use::AtomicWrite) | bitOf(Use::BlockWrite);

constexpr bool writes(Use use) { return (bitOf(use) & kWritingUses) != 0; }
constexpr bool isPlain(Use use) { return (bitOf(use) & kPlainUses) != 0; }
constexpr bool isAtomic(Use use) { return (bitOf(use) & (kDeviceAtomics | kBlockAtomics)) != 0; }
constexpr bool isBlockScoped(Use use) { return (bitOf(use) & kBlockAtomics) != 0; }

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
constexpr Uses rivalsOf(Use use, bool polledFlag) {
  const Uses friends = kDeviceAtomics | (polledFlag ? kVolatileUses : 0);
  const Uses rivals = (bitOf(use) & friends) != 0 ? kEveryUse & ~friends : kEveryUse;
  return writes(use) ? rivals : rivals & kWritingUses;
}

}  // namespace heddle
