// Pointers to shared and local memory say whose they are, so that one which has been handed on, or kept too long,
// is told from one's own even though the bytes behind it have been used again.
#pragma once
#include "abi/address_space.h"

namespace heddle {

// Blocks are numbered through the whole run. Those this far apart get the same pointers.
inline constexpr std::uint64_t kSharedOwners = kSharedPointers.size / kSharedStride;

constexpr Address sharedPointerOf(std::uint64_t block) {
  return kSharedPointers.begin + block % kSharedOwners * kSharedStride;
}
// How many blocks after `first` the pointer's owner comes.
constexpr std::uint64_t sharedOwnerFrom(std::uint64_t first, Address pointer) {
  return ((pointer - kSharedPointers.begin) / kSharedStride - first) % kSharedOwners;
}

// | window 2 | block 7 | rank 10 | life 8 | index 14 | offset 23 |, where the variable starts at the middle offset.
// A thread numbers the lives of its variables, so a pointer from an earlier call or pass is told from the present one.
struct LocalPointer {
  static constexpr int kIndexShift = 23;
  static constexpr int kLifeShift = 37;
  static constexpr int kOwnerShift = 45;
  static constexpr Address kMostLocals = Address{1} << (kLifeShift - kIndexShift);
  static constexpr Address kReach = Address{1} << (kIndexShift - 1);

  Address bits;

  static constexpr Address ownerOf(Address sharedPointer, std::uint32_t rank) {
    return sharedPointer / kSharedStride % 128 << 10 | rank;
  }
  static constexpr LocalPointer to(Address owner, std::uint64_t life, std::uint64_t index) {
    return {kLocalPointers.begin | owner << kOwnerShift | life % 256 << kLifeShift | index << kIndexShift | kReach};
  }
  constexpr Address owner() const { return (bits - kLocalPointers.begin) >> kOwnerShift; }
  constexpr std::uint64_t index() const { return (bits >> kIndexShift) % kMostLocals; }
  constexpr Address start() const { return roundDown(bits, 2 * kReach) | kReach; }
  constexpr std::int64_t offset() const { return static_cast<std::int64_t>(bits - start()); }
};
static_assert(kLocalPointers.size == Address{1} << (LocalPointer::kOwnerShift + 17));

}  // namespace heddle
