#include "wide/patterns.h"

#include <algorithm>
#include <span>
#include <utility>

namespace heddle::wide {

void LanePattern::learn(const Row& offsets, SiteWord own, unsigned size) {
  word = 0;
  std::array<std::int32_t, kWarpSize> bytes{};
  bool isStraight = true;
  bool hasSameEights = true;
  bool hasStraightEights = true;
  isInHalves = true;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    given[lane] = offsets[lane] - offsets[0];
    if (given[lane] + kFarthest > 2U * kFarthest) return;
    bytes[lane] = static_cast<std::int32_t>(given[lane] << own.strideLog);
    if (bytes[lane] % (1 << own.alignmentLog) != 0) return;
    isStraight = isStraight && std::cmp_equal(bytes[lane], lane * size);
    hasSameEights = hasSameEights && bytes[lane] == bytes[lane & ~7U];
    hasStraightEights = hasStraightEights && std::cmp_equal(bytes[lane] - bytes[lane & ~7U], lane % 8 * size);
    isInHalves = isInHalves && std::cmp_equal(bytes[lane] - bytes[lane & 16], lane % 16 * size);
  }
  least = std::ranges::min(bytes);
  most = std::ranges::max(bytes);
  word = std::bit_cast<std::uint32_t>(own);
  kind = isStraight ? Kind::Straight : size > 4 ? Kind::Scattered : Kind::OneWindow;
  for (std::size_t group = 0; group < kWarpSize / 8 && kind != Kind::Straight && kind != Kind::Scattered; ++group) {
    const std::span lanes = std::span(bytes).subspan(8 * group, 8);
    const std::int32_t first = std::ranges::min(lanes);
    const auto isIn = [](std::int32_t window, std::int32_t byte) { return byte - window < std::int32_t{kWindow}; };
    std::int32_t second = std::ranges::max(lanes);
    for (const std::int32_t byte : lanes) second = isIn(first, byte) ? second : std::min(second, byte);
    windows[2 * group] = first;
    windows[2 * group + 1] = second;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      const bool isInFirst = isIn(first, lanes[i]);
      places[8 * group + i] = isInFirst ? lanes[i] - first : (lanes[i] - second) | INT32_MIN;
      kind = std::max(kind, isInFirst ? Kind::OneWindow : isIn(second, lanes[i]) ? Kind::TwoWindows : Kind::Scattered);
    }
  }
  if (kind == Kind::OneWindow)
    kind = hasSameEights ? Kind::SameEights : hasStraightEights ? Kind::StraightEights : kind;
}

}  // namespace heddle::wide
