// The ways that a thread can take through a function, from one position to another.
#pragma once
#include <optional>
#include <vector>

#include "abi/outline.h"
#include "heddle/report.h"

namespace heddle {

using Signs = std::uint32_t;
template <class... Each>
constexpr Signs signs(Each... each) {
  return ((1U << static_cast<unsigned>(each)) | ...);
}
inline constexpr Signs kGaps = signs(Sign::Statement, Sign::LoopEnd);

using Landmarks = std::vector<const Landmark*>;

// Those with such signs whose positions lie strictly between these, whether or not a way leads past them.
Landmarks landmarksIn(const Outline& outline, Signs wanted, std::uint32_t after = 0, std::uint32_t before = ~0U);
bool isUniform(const Outline& outline, std::uint32_t position);
Landmarks uniformOf(const Outline& outline, Landmarks gaps);
// Those in the fewest loops come first, and of those the last.
Landmarks cheapestFirst(const Outline& outline, const Landmarks& gaps);
Location placeOf(const Outline& outline, const Landmark& landmark);

// All the ways from one position to another that pass no landmark of some signs.
struct Ways {
  // Null if there is none.
  static std::optional<Ways> between(const Outline& outline, std::uint32_t from, std::uint32_t to, Signs closed);

  Landmarks onShortest;  // in the order in which a thread comes to them
  Landmarks onAll;       // likewise
  bool goesRound;        // the shortest needs another pass of a loop
};

Landmarks only(Landmarks landmarks, Signs wanted);

}  // namespace heddle
