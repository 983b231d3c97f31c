// Where a whole warp's lanes access memory, relative to the first of them. At most sites that is the same every time,
// so all that follows from it is worked out once, and one comparison shows that it holds again.
#pragma once
#include "math/vectors.h"
#include "wide/lanes.h"

namespace heddle::wide {

struct alignas(64) LanePattern {
  enum class Kind : std::uint8_t {
    Straight,
    SameEights,      // each eight lanes have one place
    StraightEights,  // or consecutive ones
    OneWindow,       // or keep to 32 bytes
    TwoWindows,      // or to two such stretches
    Scattered,
  };
  static constexpr unsigned kWindow = 32;
  static constexpr std::int32_t kFarthest = 1 << 20;

  // From these offsets of elements of this size. It fits nothing if the lanes are too far apart, or not aligned alike.
  void learn(const Row& offsets, SiteWord word, unsigned size);

  Row given;  // as wide code gives them
  // Each lane's byte in its window, with the sign bit set for the second. The windows begin so far from the first lane.
  Row places;
  std::array<std::int32_t, 2 * kWarpSize / 8> windows;
  std::int32_t least;  // in bytes
  std::int32_t most;
  std::uint32_t word;  // a SiteWord
  Kind kind;
  bool isInHalves;  // each half of the warp is straight
};

// These read at most a word for each lane.
template <class Element, bool IsStraight>
HEDDLE_WIDE void readEights(const unsigned char* first, const LanePattern& pattern, Row& words) {
  using Eight = VectorOf<std::uint32_t, 8>::Type;
#pragma GCC unroll 4
  for (std::size_t group = 0; group < kWarpSize / 8; ++group) {
    std::conditional_t<IsStraight, typename VectorOf<Element, 8>::Type, Element> given;
    std::memcpy(&given, first + pattern.windows[2 * group], sizeof given);
    Eight taken{};
    if constexpr (IsStraight) {
      taken = __builtin_convertvector(given, Eight);
    } else {
      taken += given;
    }
    std::memcpy(&words[8 * group], &taken, sizeof taken);
  }
}

template <unsigned Size, bool HasTwo>
HEDDLE_WIDE void readWindows(const unsigned char* first, const LanePattern& pattern, Row& words) {
  using Eight [[gnu::vector_size(LanePattern::kWindow)]] = std::int32_t;
#pragma GCC unroll 4
  for (std::size_t group = 0; group < kWarpSize / 8; ++group) {
    Eight places;
    std::memcpy(&places, &pattern.places[8 * group], sizeof places);
    Eight taken;
    std::memcpy(&taken, first + pattern.windows[2 * group], sizeof taken);
    taken = HEDDLE_PERMUTE(taken, places >> 2 & 7);
    if (HasTwo) {
      Eight second;
      std::memcpy(&second, first + pattern.windows[2 * group + 1], sizeof second);
      taken = places < 0 ? HEDDLE_PERMUTE(second, places >> 2 & 7) : taken;
    }
    if (Size < 4) taken = taken >> ((places & 3) << 3) & ((1 << 8 * (Size % 4)) - 1);
    std::memcpy(&words[8 * group], &taken, sizeof taken);
  }
}

}  // namespace heddle::wide
