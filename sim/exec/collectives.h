// What the lanes of a warp get from a shuffle, a vote, a match, a reduction or a tensor-core product.
#pragma once
#include "exec/block.h"
#include "memory/origins.h"

namespace heddle {

// The lanes at one operation.
struct Party {
  Block& block;
  unsigned warp;
  std::uint32_t lanes;

  Meeting& of(unsigned lane) const { return block.lane(warp, lane).meeting; }
  Meeting& first() const { return of(std::countr_zero(lanes)); }
  template <class Predicate>
  std::uint32_t where(Predicate holds) const {
    std::uint32_t found = 0;
    forEachBit(lanes, [&](unsigned lane) { found |= holds(of(lane)) ? 1U << lane : 0; });
    return found;
  }
};

// Fills in each lane's result, and which of its bits are unset.
void computeCollective(const Party& party, Origins& origins);

}  // namespace heddle
