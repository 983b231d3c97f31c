// Shared memory that other blocks of a cluster use.
//
// The blocks of a cluster take turns, and within a turn tags tell all. Turns of the same phase of the cluster's barrier
// are ordered by nothing, and bits say which bytes each has used.
#pragma once
#include <algorithm>
#include <span>

#include "wide/arena.h"
#include "wide/tags.h"

namespace heddle::wide {

struct Exposure {
  static Exposure* make(std::uint32_t size, Arena& arena);

  // False if an earlier turn has made a rival access. Those of earlier phases count unless the access follows them.
  bool add(Class own, std::uint32_t offset, unsigned size, bool followsPhases);
  void clear() { std::ranges::fill(words, Word{}), isVisited = false; }
  void endTurn();
  void endPhase(bool followedPhases);

  static constexpr std::array kKinds{Class::Read, Class::Write, Class::Atomic};
  struct Word {
    std::array<std::uint64_t, kKinds.size()> inPhases;
    std::array<std::uint64_t, kKinds.size()> earlier;
    std::array<std::uint64_t, kKinds.size()> current;
  };
  std::span<Word> words;  // for 64 bytes each
  bool isUsed;            // in this turn
  bool isVisited;         // by another block, in this phase
};

}  // namespace heddle::wide
