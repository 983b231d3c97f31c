// How wide code proves a block free of races. It needs no names, because it never reports one.
//
// A tag stands for the latest accesses of one class to one unit of memory:
//
//   one thread     | time 20 | 0 | 0 | warp 5   | lane 5  |
//   several lanes  | time 20 | 0 | 1 | warp 5   | group 5 |   2^k lanes, aligned: the first, plus k-1 ones
//   several warps  | time 20 | 1 | 0 | lowest 5 | highest 5 |
//   bulk copies    | time 20 | 1 | 1 | mbarrier 10        |   of the time at which a wait first saw them land
//
// A worker runs one block at a time, and its time rises at each block and each synchronisation, so no tag is ever
// cleared. A tag may name more threads or a later time than the accesses had. It is then ordered with less than they
// are, which can only raise a doubt. The tests below know the block's barriers and __syncwarp() of a whole warp;
// clocks.h is asked about whatever they leave.
#pragma once
#include <cassert>
#include <functional>

#include "order/use.h"
#include "wide/lanes.h"

namespace heddle::wide {

enum class Class : std::uint8_t {
  Read,
  Write,
  Atomic,
  Fixed,  // a read that no write of its launch is ordered with
  FlagRead,
  FlagWrite,
  AtomicRead,
  BlockAtomic,
  BulkWrite,      // a write that nothing in its launch is ordered with
  BulkReduction,  // the same, but that it does not race with another
  // At lines where the user accepts a race with others of these two.
  AcceptedRead,
  AcceptedWrite,
  // Of other operations, which the launch does not follow.
  ForeignRead,
  ForeignWrite,
};
inline constexpr unsigned kClasses = static_cast<unsigned>(Class::ForeignWrite) + 1;
inline constexpr auto kWrites = static_cast<unsigned>(Class::Write);
using Classes = std::uint16_t;

template <class... Each>
constexpr Classes classes(Each... each) {
  return ((1 << static_cast<unsigned>(each)) | ...);
}
constexpr bool isAmong(Class own, Classes set) { return (classes(own) & set) != 0; }

// Where a class has several uses, this is the one with the most rivals.
constexpr Use useOf(Class own) {
  switch (own) {
    case Class::Write:
    case Class::BulkWrite:
    case Class::BulkReduction:
    case Class::AcceptedWrite:
    case Class::ForeignWrite: return Use::Write;
    case Class::Atomic: return Use::AtomicWrite;
    case Class::FlagRead: return Use::VolatileRead;
    case Class::FlagWrite: return Use::VolatileWrite;
    case Class::AtomicRead: return Use::AtomicRead;
    case Class::BlockAtomic: return Use::BlockWrite;
    default: return Use::Read;
  }
}

// A word counts as a polled flag only for the pairs that show it to be one.
inline constexpr auto kRivals = [] {
  std::array<Classes, kClasses> table{};
  for (unsigned one = 0; one < kClasses; ++one) {
    for (unsigned other = 0; other < kClasses; ++other) {
      const auto [a, b] = std::pair(static_cast<Class>(one), static_cast<Class>(other));
      const Uses rivals = heddle::rivalsOf(useOf(a), a == Class::FlagRead || b == Class::FlagRead);
      if ((rivals & bitOf(useOf(b))) != 0 && (a != b || a != Class::BulkReduction)) table[one] |= classes(b);
    }
  }
  return table;
}();
constexpr Classes rivalsOf(Class own) { return kRivals[static_cast<unsigned>(own)]; }

// These give bytes a value, whatever they held. No two threads may do that together.
inline constexpr std::array kSetters{Class::Write, Class::FlagWrite, Class::BulkWrite, Class::AcceptedWrite};
// An atomic that finds its bytes unset only stores, or has been counted as a use.
inline constexpr std::array kLeaveSet{Class::Write, Class::FlagWrite, Class::BulkWrite, Class::AcceptedWrite,
                                      Class::Atomic};
constexpr bool sets(Class own) {
  return isAmong(own, std::apply([](auto... each) { return classes(each...); }, kSetters));
}
constexpr bool changes(Class own) {
  return sets(own) || isAmong(own, classes(Class::Atomic, Class::BlockAtomic, Class::BulkReduction));
}
constexpr bool isAccepted(Class own) { return isAmong(own, classes(Class::AcceptedRead, Class::AcceptedWrite)); }
constexpr bool isPlain(Class own) { return isAmong(own, classes(Class::Read, Class::Write)); }
// Shared memory has quick checks for the first three classes, and a general one for these. There a fixed read is a
// bulk copy's.
inline constexpr Classes kRareInShared =
    classes(Class::Fixed, Class::FlagRead, Class::FlagWrite, Class::AcceptedRead, Class::AcceptedWrite);
// Nothing in the launch orders these with their rivals.
inline constexpr Classes kNeverOrdered =
    classes(Class::Fixed, Class::BulkWrite, Class::BulkReduction, Class::ForeignRead, Class::ForeignWrite);

using Tag = std::uint32_t;
inline constexpr Tag kLaneField = kWarpSize - 1;
inline constexpr Tag kWarpField = kLaneField * kWarpSize;
inline constexpr Tag kSeveralLanes = 1 << 10;
inline constexpr Tag kSeveralWarps = 1 << 11;
inline constexpr Tag kOfMbarrier = kSeveralLanes | kSeveralWarps;
inline constexpr Tag kTick = 1 << 12;
inline constexpr Tag kOrderedWithNothing = ~Tag{0};
// The last numbers of mbarriers name other things in the same way: the inits that a relaxed arrival at the cluster's
// barrier has released, and then the products of each warpgroup.
inline constexpr unsigned kNumberOfInits = kSeveralLanes - 2 - kWarpSize / 4;
inline constexpr unsigned kNumberOfWarpgroups = kNumberOfInits + 1;

// For all that holds a tag or a time outside a track. See retiming.cpp.
using TimeVisitor = std::function<void(Tag&)>;

// What all the lanes of a warp follow.
struct Horizon {
  Tag block;  // every access of their block before this time
  Tag warp;   // and of their warp before this one
};

// These take one lane's tags, or every lane's.
template <class Tags>
HEDDLE_WIDE auto inSameWarp(Tags old, Tags mine) {
  return ((old ^ mine) & (kSeveralWarps | kWarpField)) == 0;
}
template <class Tags>
HEDDLE_WIDE auto precedes(Tags old, Tags mine, Horizon horizon) {
  return old < horizon.block || (old ^ mine) % kTick == 0 || (inSameWarp(old, mine) && old < horizon.warp);
}
// The tag for both, where neither precedes the other. It names the whole warp or the whole block.
template <class Tags>
HEDDLE_WIDE Tags together(Tags old, Tags mine) {
  const Tags wholeWarp = (mine & ~kLaneField) | kSeveralLanes | kLaneField / 2;
  const Tags wholeBlock = (mine & -kTick) | kSeveralWarps | kLaneField;
  return old == kOrderedWithNothing ? old : inSameWarp(old, mine) ? wholeWarp : wholeBlock;
}

constexpr bool isOfMbarrier(Tag tag) { return (tag & kOfMbarrier) == kOfMbarrier; }
constexpr bool isOfCopies(Tag tag) { return isOfMbarrier(tag) && tag % kSeveralLanes != kNumberOfInits; }
// The threads that any other tag names are these lanes of each of these warps.
constexpr unsigned lowestWarpOf(Tag tag) { return (tag & kWarpField) / kWarpSize; }
constexpr unsigned highestWarpOf(Tag tag) { return (tag & kSeveralWarps) != 0 ? tag & kLaneField : lowestWarpOf(tag); }
constexpr std::uint32_t lanesOf(Tag tag) {
  const unsigned lane = tag & kLaneField;
  const unsigned spread = (tag & kSeveralLanes) != 0 ? lane ^ (lane + 1) : 0;
  return (tag & kSeveralWarps) != 0 ? kAllLanes : kAllLanes >> (kLaneField - spread) << (lane & ~spread);
}
// The smallest tag for these lanes of a warp.
constexpr Tag tagOf(Tag ofWarp, std::uint32_t lanes) {
  assert(lanes != 0 && (ofWarp & kSeveralWarps) == 0);
  const unsigned first = std::countr_zero(lanes);
  const unsigned spread = std::bit_ceil((first ^ (std::bit_width(lanes) - 1U)) + 1) - 1;
  return (ofWarp & ~(kSeveralLanes | kLaneField)) | (spread != 0 ? kSeveralLanes : 0) | (first & ~spread) | spread / 2;
}
// As `together`, with as few threads as a tag can name. Clocks need that, and it takes longer.
constexpr Tag closelyTogether(Tag old, Tag mine) {
  if (old == kOrderedWithNothing) return old;
  const Tag later = std::max(old, mine);
  if (((old | mine) & kSeveralWarps) == 0 && lowestWarpOf(old) == lowestWarpOf(mine))
    return tagOf(later, lanesOf(old) | lanesOf(mine));
  return (later & -kTick) | kSeveralWarps | std::min(lowestWarpOf(old), lowestWarpOf(mine)) * kWarpSize |
         std::max(highestWarpOf(old), highestWarpOf(mine));
}

// The tags of one class in a page or in a shared variable.
struct Track {
  // A vector of tags may begin this far before the first, or end as far after the last.
  static constexpr unsigned kMargin = kWarpSize;

  // Makes the unit no larger than 2 to this power.
  void refine(unsigned to, std::uint32_t bytes) {
    assert(tags != nullptr && to <= shift);
    for (std::uint32_t unit = ((bytes - 1) >> to) + 1; unit-- != 0;) tags[unit] = tags[unit >> (shift - to)];
    shift = to;
  }

  Tag* tags = nullptr;
  std::uint32_t shift = 0;  // no access since the tags were taken is smaller than a unit
};

}  // namespace heddle::wide
