// One access to memory by a kernel's thread, on its way through the listeners.
#pragma once
#include "exec/thread.h"

namespace heddle {

struct UnsetBytes {
  // From the unset bits of a value. If that was computed, a byte with any of them counts as unset throughout.
  static UnsetBytes of(const std::array<Bits, 2>& bits, Origin origin) {
    UnsetBytes unset{.origin = origin};
    const auto parts = std::bit_cast<std::array<std::uint8_t, 16>>(bits);
    for (unsigned byte = 0; origin != 0 && byte < parts.size(); ++byte) {
      if (parts[byte] == 0) continue;
      unset.bytes |= 1U << byte;
      unset.setBits[byte] = origin == computed(origin) ? 0 : ~parts[byte];
    }
    return unset;
  }
  static UnsetBytes ofByte(unsigned byte, Origin origin, std::uint8_t setBits) {
    UnsetBytes unset{1U << byte, origin};
    unset.setBits[byte] = setBits;
    return unset;
  }

  std::uint32_t bytes = 0;  // a bit for each
  Origin origin = 0;
  std::array<std::uint8_t, 16> setBits{};  // of each that is unset only in part
};

struct Access {
  const Site* site;
  Thread* thread;
  Address pointer;                 // as the program has it
  std::uint32_t size;              // at most 16
  const void* operands = nullptr;  // the bytes that a write stores, if they are known, or an atomic's two operands
  UnsetBytes written;              // of those
  bool pending = false;            // an asynchronous copy that has only begun

  bool mayLag = false;  // weak memory may point `bytes` at an older value
  Time time = 0;        // of an asynchronous access, which has none of its thread's

  // The rest is filled in once the access is known to be valid.
  Address address = 0;             // whose cells describe it; for a local variable, the pointer
  unsigned char* bytes = nullptr;  // as they are before it
  Origin* localOrigins = nullptr;  // of a local variable, one for each byte
  UnsetBytes read;
  bool acquiresLate = false;        // once it has been checked
  Block* owner = nullptr;           // of shared memory
  unsigned char* newest = nullptr;  // where the bytes really are, if it has done so

  bool isAtomic() const { return site->isAtomic(); }
  bool reads() const { return site->reads(); }
  // For a compare-and-swap, whether it succeeds.
  bool stores() const;
};

// Why an access is not carried out.
enum class Violation : std::uint8_t {
  None,
  Misaligned,
  OutsideGlobal,
  OutsideShared,
  OutsideLocal,
  NotDeviceMemory,
  NotGlobal,  // its instruction names that space
  WritesConstant,
  WritesReadOnly,  // a mapping or a registration
  ForeignShared,   // of a block outside the cluster
  DeadShared,      // of one inside it that has ended
  ForeignLocal,    // another thread's
  DeadLocal,
  ForeignDevice,  // without peer access
  OutsidePiece,   // of a pool that the program has marked
  Unborn,         // its stream has not allocated it yet
};

// An operation of 32 bits whose result is on its way into an address.
struct Overflow {
  const Site* site;
  std::int64_t exact;
  std::int64_t wrapped;
};

// How an access bears on the others to the same bytes.
enum class Effect : std::uint8_t { Reads, Writes, Commutes };

// What a scheduler or a recorder needs to know of an access.
struct Footprint {
  const Site* site;
  Address address;
  std::uint32_t size;
  Effect effect;
  bool idle;            // a write that left the bytes as they were
  std::uint64_t value;  // the low bytes of what it read or wrote
};

// What a thread that stands before an access would do if it ran now.
Footprint foresee(const Site& site, const Intent& intent, bool weak);

// The newest store to a word, which an access under weak memory has not seen.
struct Miss {
  const Site* site;
  ThreadId writer;
  std::uint64_t value;
  bool released;  // to the thread, which has not acquired it
};

// Device printf counts as a write to this address, because the order of lines is part of the output.
inline constexpr Address kOutputAddress = 8;
// Under weak memory a sequential fence writes this one, because the order of those decides what loads may read.
inline constexpr Address kFenceAddress = 16;

}  // namespace heddle
