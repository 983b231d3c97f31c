// Where the elements of a tensor-core product lie in its tiles.
#pragma once
#include "abi/wide.h"

namespace heddle {

struct TileLayout {
  static constexpr unsigned kLines = 32;
  static constexpr unsigned kLength = 128;
  static constexpr unsigned kPitch = kLength + 8;  // keeps the lines in different sets of the cache

  // In elements, from the start of the tile. It takes one lane's numbers, or every lane's.
  template <class Number>
  [[gnu::always_inline]] static Number placeOf(unsigned tile, Number row, Number column) {
    return tile % __heddle::kToHighWords == static_cast<unsigned>(__heddle::Tile::B)
               ? row % kLength * kLines + column % kLines
               : row % kLines * kPitch + column % kLength;
  }
};

// Where a warp puts or takes an element for each lane. The compiler mostly knows that.
struct TileAccess {
  enum class Kind : std::uint8_t {
    Any,        // each lane gives its row and column
    InRows,     // each quad of lanes has every other element of a row of A or C
    InColumns,  // each quad has a column of B, in rows that are `step` elements apart
  };

  static TileAccess of(std::uint8_t tile, const Row& rows, const Row& columns) {
    const auto placeOf = [&](unsigned lane) { return TileLayout::placeOf(tile, rows[lane], columns[lane]); };
    const auto first = static_cast<std::uint16_t>(placeOf(0));
    const auto liesInQuads = [&](std::uint64_t betweenQuads, std::uint64_t withinQuad) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        if (placeOf(lane) != first + lane / 4 * betweenQuads + lane % 4 * withinQuad) return false;
      }
      return true;
    };
    if (liesInQuads(TileLayout::kPitch, 2)) return {tile, Kind::InRows, first};
    const std::uint32_t step = placeOf(1) - first;
    return step >= 8 && liesInQuads(1, step) ? TileAccess{tile, Kind::InColumns, first, step} : TileAccess{tile};
  }

  std::uint8_t tile;
  Kind kind = Kind::Any;
  std::uint16_t first = 0;  // lane 0's place
  std::uint32_t step = 0;
};

}  // namespace heddle
