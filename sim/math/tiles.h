// The operands of a warp's tensor-core product, and its result.
#pragma once
#include <memory>

#include "math/tensor_core.h"

namespace heddle {

struct Tiles {
  static constexpr unsigned kLines = 32;
  static constexpr unsigned kLength = 128;
  static constexpr unsigned kPitch = kLength + 8;  // keeps the lines in different sets of the cache
  static constexpr unsigned kResult = 4;
  // By Tile, and then the result. A line is a row, or a column of B.
  template <class Element>
  using All = std::array<std::array<std::array<Element, kPitch>, kLines>, kResult + 1>;

  // In elements, from the start of the tile.
  static unsigned placeOf(unsigned tile, unsigned row, unsigned column) {
    const bool isB = tile == static_cast<unsigned>(__heddle::Tile::B);
    return (isB ? column : row) % kLines * kPitch + (isB ? row : column) % kLength;
  }
  template <class Element>
  static Element& at(All<Element>& all, unsigned tile, unsigned row, unsigned column) {
    const unsigned place = placeOf(tile, row, column);
    return all[tile][place / kPitch][place % kPitch];
  }
  void multiply(const __heddle::TileProduct& product);

  All<double> matrices;
  std::unique_ptr<All<Origin>> origins;  // null until an element is unset
};

}  // namespace heddle
