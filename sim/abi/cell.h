// Shadow cells, and the checks that decide the usual access without leaving the kernel.
//
// A stamp describes one access:  | role 2 | atomic 1 | unset 1 | time 31 | thread 10 | site 19 |
// A time belongs to one block or one copy, so it also says who made the access. Stamps below the floor are settled:
// they happen before everything still to come. Raising the floor forgets them without a write to shadow memory.
#pragma once
#include "abi/address_space.h"

namespace heddle {

using Stamp = std::uint64_t;
using Time = std::uint32_t;

inline constexpr int kThreadShift = 19;
inline constexpr int kTimeShift = 29;
inline constexpr int kUnsetShift = 60;
inline constexpr int kRoleShift = 62;
inline constexpr Time kLastTime = (Time{1} << 31) - 1;
inline constexpr Stamp kSiteMask = (Stamp{1} << kThreadShift) - 1;
inline constexpr Stamp kBulkSites = 2;                    // the sites below this stand for a copy's write and its read
inline constexpr Stamp kUnset = Stamp{1} << kUnsetShift;  // the write left the bytes uninitialised
inline constexpr Stamp kAtomic = Stamp{1} << 61;

inline constexpr std::uint32_t kMostSites = kSiteMask + 1;

// The roles of a cell's first stamp. With none, it is the last write. Otherwise that write is settled, and both stamps
// are witnesses: reads, or atomics. Two witnesses may cover further ones, which then need no record.
// order/covering.h is the one place that decides a role. The checks below only copy and test it.
inline constexpr Stamp kWitness = Stamp{1} << kRoleShift;
inline constexpr Stamp kCoversEpoch = Stamp{2} << kRoleShift;   // covers its block, up to the next barrier
inline constexpr Stamp kCoversLaunch = Stamp{3} << kRoleShift;  // covers the whole launch
inline constexpr Stamp kRoleMask = kCoversLaunch;

inline constexpr Stamp kInitialised = 1;
inline constexpr Stamp kNeverWritten = kUnset | 1;

constexpr Stamp stampAt(Time time) { return Stamp{time} << kTimeShift; }
constexpr Time timeOf(Stamp stamp) { return static_cast<Time>(stamp >> kTimeShift) & kLastTime; }
constexpr std::uint32_t threadOf(Stamp stamp) { return (stamp >> kThreadShift) & 1023; }

constexpr Stamp stampOf(const Site& site) { return static_cast<Stamp>(site.id); }

// One for each four bytes. A first stamp of 0 means no memory, or memory that nothing has touched yet.
// Invariant: every access to the word that is not settled is one of the two stamps, is covered by them, or happens
// before one of them that is a write or of its own kind. The second stamp has no role and is never unset.
// memory/shadow.h has the three forms of cell that hold more.
struct Cell {
  Stamp first;
  Stamp second;  // a witness, or 0
};

// The first stamp of a word that is accessed in parts. Its second is then the address of a cell for each byte.
inline constexpr Stamp kSplit = stampAt(kLastTime) | 1;

inline Cell* cellOfWord(Address data) { return pointerTo<Cell>(data * kShadowScale + windows().shadowBias); }
inline Cell* cellAt(Address address) { return cellOfWord(dataAddress(address) & ~Address{3}); }

// A floor, shifted so that one comparison also rejects empty and unset cells.
struct Floor {
  std::uint64_t limit;

  static constexpr Floor at(Time time) { return {(stampAt(time) << 3) - 1}; }
  bool settledAndSet(Stamp stamp) const { return (stamp << 3) - 1 < limit; }
  bool settledOrNone(Stamp stamp) const { return stamp << 3 <= limit; }
};

// Records a read or a device-wide atomic. False means that the full check must decide.
inline bool tryWitness(Cell& cell, Stamp mine, Floor floor, const Stamp& pairRole) {
  const Stamp first = cell.first;
  if (((first ^ (mine | kCoversEpoch)) >> kTimeShift) == 0) return true;
  if (!floor.settledAndSet(first)) return ((first ^ (mine & ~kAtomic)) >> kThreadShift) == 0;
  const Stamp second = cell.second;
  if (floor.settledOrNone(second)) {
    cell.second = mine;
    return true;
  }
  if (((second ^ mine) >> kTimeShift) != 0) return false;
  if (((second ^ mine) >> kThreadShift) != 0) cell.first = mine | pairRole;
  return true;
}

inline bool coveredForLaunch(const Cell& cell, Stamp resumedAtAndKind) {
  const Stamp key = resumedAtAndKind | kCoversLaunch;
  return cell.first >= key && ((cell.first ^ key) >> kUnsetShift) == 0;
}

// Records a write of initialised bytes. False means that the full check must decide.
inline bool tryWrite(Cell& cell, Stamp mine, Floor floor) {
  const Stamp first = cell.first;
  const Stamp second = cell.second;
  if (!floor.settledAndSet(first & ~kUnset) && ((first ^ mine) >> kThreadShift) != 0) return false;
  if (!floor.settledOrNone(second) && ((second ^ mine) >> kThreadShift) != 0) return false;
  cell.first = mine;
  return true;
}

}  // namespace heddle
