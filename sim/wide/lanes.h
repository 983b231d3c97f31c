// A word for each lane of a warp, in as few vector registers as the processor allows.
#pragma once
#include <cstring>

#include "abi/wide.h"

// Such a function takes the instruction set of the routine that it is inlined into.
#define HEDDLE_WIDE [[gnu::always_inline]] inline

namespace heddle::wide {

using Lanes [[gnu::vector_size(sizeof(Row))]] = std::uint32_t;
using Truths [[gnu::vector_size(sizeof(Row))]] = std::int32_t;
using LaneBits = bool __attribute__((ext_vector_type(kWarpSize)));

inline constexpr Lanes kLaneNumbers{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

HEDDLE_WIDE Lanes load(const void* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}
HEDDLE_WIDE Lanes load(const Row& row) { return load(row.data()); }
HEDDLE_WIDE void store(void* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof lanes); }
HEDDLE_WIDE void store(Row& row, Lanes lanes) { store(row.data(), lanes); }
HEDDLE_WIDE Lanes all(std::uint32_t value) { return Lanes{} + value; }

HEDDLE_WIDE std::uint32_t where(Truths truths) {
  return __builtin_bit_cast(std::uint32_t, __builtin_convertvector(truths, LaneBits));
}
HEDDLE_WIDE Truths among(std::uint32_t lanes) { return (lanes & 1 << kLaneNumbers) != 0; }

template <class Visit>
HEDDLE_WIDE void forEachLane(std::uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) [[clang::always_inline]]
    visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

// A lane's value that takes two rows.
inline std::uint64_t joined(const Row* rows, unsigned lane) {
  return std::uint64_t{rows[1][lane]} << 32 | rows[0][lane];
}

}  // namespace heddle::wide
