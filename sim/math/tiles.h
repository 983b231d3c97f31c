// The operands of a warp's tensor-core product, and its result.
#pragma once
#include <memory>

#include "abi/tile_places.h"
#include "math/tensor_core.h"

namespace heddle {

struct Tiles : TileLayout {
  static constexpr unsigned kResult = static_cast<unsigned>(__heddle::Tile::Result);
  // By Tile.
  template <class Element>
  using All = std::array<std::array<Element, std::size_t{kLines} * kPitch>, kResult + __heddle::kToHighWords + 1>;

  template <class Element>
  static Element& at(All<Element>& all, unsigned tile, unsigned row, unsigned column) {
    return all[tile][placeOf(tile, row, column)];
  }

  void multiply(const __heddle::TileProduct& product);

  alignas(64) All<std::uint32_t> matrices;
  std::unique_ptr<All<Origin>> origins;  // null until an element is unset
};

}  // namespace heddle
