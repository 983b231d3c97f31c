// The operands of a warp's tensor-core product, and its result.
#pragma once
#include <memory>

#include "math/tensor_core.h"

namespace heddle {

struct Tiles {
  static constexpr unsigned kLines = 32;
  static constexpr unsigned kLength = 128;
  static constexpr unsigned kPitch = kLength + 8;  // keeps the lines in different sets of the cache
  static constexpr unsigned kResult = static_cast<unsigned>(__heddle::Tile::Result);
  // By Tile.
  template <class Element>
  using All = std::array<std::array<Element, std::size_t{kLines} * kPitch>, kResult + __heddle::kToHighWords + 1>;

  // In elements, from the start of the tile. It takes one lane's numbers, or every lane's.
  template <class Number>
  [[gnu::always_inline]] static Number placeOf(unsigned tile, Number row, Number column) {
    return tile % __heddle::kToHighWords == static_cast<unsigned>(__heddle::Tile::B)
               ? row % kLength * kLines + column % kLines
               : row % kLines * kPitch + column % kLength;
  }
  template <class Element>
  static Element& at(All<Element>& all, unsigned tile, unsigned row, unsigned column) {
    return all[tile][placeOf(tile, row, column)];
  }

  void multiply(const __heddle::TileProduct& product);

  All<std::uint32_t> matrices;
  std::unique_ptr<All<Origin>> origins;  // null until an element is unset
};

}  // namespace heddle
