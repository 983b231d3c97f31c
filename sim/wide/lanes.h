// A word for each lane of a warp, in as few vector registers as the processor allows.
#pragma once
#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "abi/wide.h"

// Such a function takes the instruction set of the routine that it is inlined into. The checked build has only one, and
// would take minutes over the copies.
#ifdef HEDDLE_CHECKED
#define HEDDLE_WIDE inline
#else
#define HEDDLE_WIDE [[gnu::always_inline]] inline
#endif
#ifdef __clang__
#define HEDDLE_INLINED [[clang::always_inline]]
#define HEDDLE_PERMUTE __builtin_shufflevector
#else
#define HEDDLE_INLINED
#define HEDDLE_PERMUTE __builtin_shuffle
#endif

namespace heddle::wide {

using Lanes [[gnu::vector_size(sizeof(Row))]] = std::uint32_t;
using Far [[gnu::vector_size(2 * sizeof(Row))]] = std::uint64_t;
using Truths [[gnu::vector_size(sizeof(Row))]] = std::int32_t;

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
#ifdef __clang__
  using Eight [[gnu::vector_size(32)]] = std::int32_t;
  using Bools __attribute__((ext_vector_type(8))) = bool;
  const auto parts = __builtin_bit_cast(std::array<Eight, 4>, truths);
  std::uint32_t lanes = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < parts.size(); ++i)
    lanes |= std::uint32_t{__builtin_bit_cast(std::uint8_t, __builtin_convertvector(parts[i] < 0, Bools))} << 8 * i;
  return lanes;
#else
  std::uint32_t lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= truths[lane] & 1U << lane;
  return lanes;
#endif
}
HEDDLE_WIDE Truths among(std::uint32_t lanes) { return (lanes & all(1) << kLaneNumbers) != 0; }

// The compiler then neither branches on the number, nor moves it into a vector.
HEDDLE_WIDE std::uint32_t opaque(std::uint32_t number) {
  asm("" : "+r"(number));
  return number;
}

template <class Visit>
HEDDLE_WIDE void forEachLane(std::uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) {
    HEDDLE_INLINED visit(static_cast<unsigned>(std::countr_zero(lanes)));
  }
}

// The same, where a whole warp is common and the visit short.
template <class Visit>
HEDDLE_WIDE void forEachOfMany(std::uint32_t lanes, Visit visit) {
  if (lanes != kAllLanes) return forEachLane(lanes, visit);
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    HEDDLE_INLINED visit(lane);
  }
}

HEDDLE_WIDE Lanes gather(const std::uint32_t* words, Lanes places) {
  Row at;
  store(at, places);
  // To take them out of their registers one by one would be slower.
  asm("" : "+m"(at));
  Lanes taken;
#pragma GCC unroll 32
  for (unsigned lane = 0; lane < kWarpSize; ++lane) taken[lane] = words[at[lane]];
  return taken;
}

// Where places are the same, the last lane's word stays.
HEDDLE_WIDE void scatter(std::uint32_t* words, Lanes places, Lanes values, std::uint32_t lanes) {
  std::array<Row, 2> rows;
  store(rows[0], places);
  store(rows[1], values);
  asm("" : "+m"(rows));
  forEachOfMany(lanes, [&](unsigned lane) { words[rows[0][lane]] = rows[1][lane]; });
}

// Each lane in turn leaves this number plus its own, and takes what was there.
HEDDLE_WIDE Lanes swapEach(std::uint32_t* words, Lanes places, std::uint32_t lanes, std::uint32_t first) {
  Row row;
  store(row, places);
  asm("" : "+m"(row));
  forEachOfMany(lanes, [&](unsigned lane) { row[lane] = std::exchange(words[row[lane]], first + lane); });
  return load(row);
}

// Undoes that.
HEDDLE_WIDE void putBack(std::uint32_t* words, Lanes places, Lanes taken, std::uint32_t lanes) {
  for (unsigned lane = kWarpSize; lane-- != 0;) {
    if ((lanes >> lane & 1) != 0) words[places[lane]] = taken[lane];
  }
}

// Each lane in turn stores one value if it finds what it expects, and else another.
HEDDLE_WIDE void exchange(std::uint32_t* words, Lanes places, std::uint32_t lanes, Lanes expected, Lanes ifSo,
                          Lanes ifNot) {
  std::array<Row, 4> rows;
  store(rows[0], places), store(rows[1], expected), store(rows[2], ifSo), store(rows[3], ifNot);
  asm("" : "+m"(rows));
  forEachOfMany(lanes, [&](unsigned lane) {
    std::uint32_t& word = words[rows[0][lane]];
    word = rows[word == rows[1][lane] ? 2 : 3][lane];
  });
}

// Visits each value that these lanes have in the row, with the lanes that have it.
template <class Visit>
HEDDLE_WIDE void forEachGroup(const Row& row, std::uint32_t lanes, Visit visit) {
  while (lanes != 0) {
    const std::uint32_t value = row[std::countr_zero(lanes)];
    const std::uint32_t group = lanes & where(load(row) == value);
    HEDDLE_INLINED visit(value, group);
    lanes &= ~group;
  }
}

// As `where(...) != 0`, and quicker.
template <class Vector>
HEDDLE_WIDE bool any(Vector vector) {
  using Quarter [[gnu::vector_size(32)]] = std::uint64_t;
  Quarter bits{};
#pragma GCC unroll 8
  for (std::size_t at = 0; at < sizeof vector; at += sizeof bits) {
    Quarter part;
    std::memcpy(&part, reinterpret_cast<const char*>(&vector) + at, sizeof part);
    bits |= part;
  }
#ifdef __clang__
  return __builtin_reduce_or(bits) != 0;
#else
  return (bits[0] | bits[1] | bits[2] | bits[3]) != 0;
#endif
}

// The least, the greatest and the union of the lanes' words.
struct Extremes {
  std::uint32_t least;
  std::uint32_t most;
  std::uint32_t bits;
};

template <class Words>
HEDDLE_WIDE Extremes extremesOf(Words least, Words most, Words bits) {
  if constexpr (sizeof(Words) == 2 * sizeof(std::uint32_t)) {
    return {std::min(least[0], least[1]), std::max(most[0], most[1]), bits[0] | bits[1]};
  } else {
    typedef std::uint32_t Half
        __attribute__((vector_size(sizeof(Words) / 2)));  // NOLINT(modernize-use-using): GCC needs it
    struct Halves {
      Half low;
      Half high;
    };
    const auto a = __builtin_bit_cast(Halves, least);
    const auto b = __builtin_bit_cast(Halves, most);
    const auto c = __builtin_bit_cast(Halves, bits);
    return extremesOf<Half>(a.low < a.high ? a.low : a.high, b.low > b.high ? b.low : b.high, c.low | c.high);
  }
}

template <std::size_t Count>
HEDDLE_WIDE auto firstRows(const WideWarp& warp) {
  return [&]<std::size_t... Each>(std::index_sequence<Each...>) {
    return std::tie(warp.operands[Each]...);
  }(std::make_index_sequence<Count>());
}

// A lane's value that takes two rows.
inline std::uint64_t joined(const Row* rows, unsigned lane) {
  return std::uint64_t{rows[1][lane]} << 32 | rows[0][lane];
}

}  // namespace heddle::wide
