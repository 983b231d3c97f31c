// The shapes of the accesses to words, each stored once.
//
// Neighbouring words are mostly accessed alike: by the same lines, from threads that stand in the same relation to each
// other. Counted from a word's newest stamp, their stamps are equal. So a cell can hold that stamp and a number,
// however many accesses it stands for.
#pragma once
#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "abi/cell.h"

namespace heddle {

// A short list of stamps. Those of copies, those with no time and those with the last are constants that no shift
// changes.
class Pattern {
 public:
  static constexpr std::size_t kCapacity = 72;

  // False if they do not fit.
  bool add(std::span<const Stamp> more) {
    if (size_ + more.size() > kCapacity) return false;
    for (const Stamp stamp : more) stamps_[size_++] = stamp;
    return true;
  }
  std::span<const Stamp> stamps() const { return {stamps_.data(), size_}; }
  // Returns the time and thread that it now counts from, or 0 if none of its stamps has a time.
  Stamp makeRelative();
  // Counts the stamps back from this one. Doing so twice restores them.
  void reflect(Stamp origin);

 private:
  std::array<Stamp, kCapacity> stamps_;
  std::size_t size_ = 0;
};

// Invariant: no two ids have equal stamps, and an id stays valid until `clear`.
class Patterns {
 public:
  using Id = std::uint32_t;

  // Null when the table is full, which only irregular accesses make it.
  std::optional<Id> idOf(const Pattern& relative);
  Pattern at(Id id, Stamp origin) const;
  void clear();

 private:
  std::span<const Stamp> stampsOf(Id id) const { return std::span(stamps_).subspan(id + 1, stamps_[id]); }

  std::vector<Stamp> stamps_;  // for each pattern, its length and then its stamps; its id is where that starts
  std::unordered_multimap<std::uint64_t, Id> byDigest_;
  std::optional<Id> latest_;
};

}  // namespace heddle
