// How the wide engine proves a launch free of races. It needs no names, because it never reports one.
//
// A tag stands for the latest accesses of one class to one unit of memory:  | time 20 | warps 1 | lanes 1 | thread 10 |
// A worker runs one block at a time, and its time rises at each block, barrier and __syncwarp(), so no tag is ever
// cleared. Those three are all the order that it knows. What only a fence orders counts as a race.
#pragma once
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
  // At lines where the user accepts a race with others of these two.
  AcceptedRead,
  AcceptedWrite,
  // Of other operations, which the launch does not follow.
  ForeignRead,
  ForeignWrite,
};
inline constexpr unsigned kClasses = 11;
inline constexpr auto kWrites = static_cast<unsigned>(Class::Write);
using Classes = std::uint16_t;

template <class... Each>
constexpr Classes classes(Each... each) {
  return ((1 << static_cast<unsigned>(each)) | ...);
}

constexpr Classes rivalsOf(Class own) {
  using enum Class;
  constexpr Classes kWriters = classes(Write, Atomic, FlagWrite, AcceptedWrite, ForeignWrite);
  constexpr Classes kPlainReaders = classes(Read, Fixed, AcceptedRead, ForeignRead);
  constexpr Classes kEvery = (1 << kClasses) - 1;
  constexpr std::array<Classes, kClasses> kRivals{kWriters,
                                                  kEvery,
                                                  (kWriters | kPlainReaders) & ~classes(Atomic),
                                                  kWriters,
                                                  classes(Write, AcceptedWrite, ForeignWrite),
                                                  kWriters | kPlainReaders | classes(AtomicRead),
                                                  kWriters & ~classes(Atomic),
                                                  kWriters,
                                                  kEvery};
  return kRivals[static_cast<unsigned>(own)];
}
// These give bytes a value, whatever they held. No two threads may do that together.
inline constexpr std::array kSetters{Class::Write, Class::FlagWrite, Class::AcceptedWrite};
constexpr bool sets(Class own) { return own == kSetters[0] || own == kSetters[1] || own == kSetters[2]; }
constexpr bool isAccepted(Class own) { return own == Class::AcceptedRead || own == Class::AcceptedWrite; }

using Tag = std::uint32_t;
inline constexpr Tag kSeveralLanes = 1 << 10;
inline constexpr Tag kSeveralWarps = 1 << 11;
inline constexpr Tag kTick = 1 << 12;
inline constexpr Tag kOrderedWithNothing = ~Tag{0};

// These take one lane's tags, or every lane's. `mine` has the time of its warp's latest synchronisation.
template <class Tags>
HEDDLE_WIDE auto inSameWarp(Tags old, Tags mine) {
  return ((old ^ mine) & (kTick - kWarpSize - kSeveralLanes)) == 0;
}
template <class Tags>
HEDDLE_WIDE auto precedes(Tags old, Tags mine, Tag epoch) {
  return old < epoch || old == mine || (inSameWarp(old, mine) && old < (mine & -kTick));
}
// The tag for both, where neither precedes the other.
template <class Tags>
HEDDLE_WIDE Tags together(Tags old, Tags mine) {
  return old == kOrderedWithNothing ? old : inSameWarp(old, mine) ? mine | kSeveralLanes : mine | kSeveralWarps;
}

// The tags of one class in a page or in a shared variable.
struct Track {
  // A vector of tags may begin this far before the first, or end as far after the last.
  static constexpr unsigned kMargin = kWarpSize;

  // Makes the unit no larger than 2 to this power.
  void refine(unsigned to, std::uint32_t bytes) {
    for (std::uint32_t unit = ((bytes - 1) >> to) + 1; unit-- != 0;) tags[unit] = tags[unit >> (shift - to)];
    shift = to;
  }

  Tag* tags = nullptr;
  std::uint32_t shift = 0;  // no access since the tags were taken is smaller than a unit
};

}  // namespace heddle::wide
