// The routines for mma: each lane hands over one element of a tile at a time, and takes the sums back likewise.
#pragma once
#include "wide/worker.h"

namespace heddle::wide {

using EightWords [[gnu::vector_size(32)]] = std::uint32_t;

HEDDLE_WIDE EightWords loadEight(const std::uint32_t* from) {
  EightWords words;
  std::memcpy(&words, from, sizeof words);
  return words;
}
HEDDLE_WIDE void storeEight(std::uint32_t* to, EightWords words) { std::memcpy(to, &words, sizeof words); }

template <unsigned Parity>
HEDDLE_WIDE void putInRows(std::uint32_t* row, const Row& words) {
  constexpr unsigned kOwn = Parity == 0 ? 8 : 0;
  constexpr unsigned kOther = 8 - kOwn;
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < kWarpSize; lane += 8, row += std::size_t{2} * Tiles::kPitch) {
    const EightWords own = loadEight(&words[lane]);
    const std::array spread{__builtin_shufflevector(own, own, 0, 0, 1, 1, 2, 2, 3, 3),
                            __builtin_shufflevector(own, own, 4, 4, 5, 5, 6, 6, 7, 7)};
    for (std::size_t half = 0; half < 2; ++half) {
      std::uint32_t* to = row + half * Tiles::kPitch;
      storeEight(to, __builtin_shufflevector(loadEight(to), spread[half], kOwn, kOther + 1, kOwn + 2, kOther + 3,
                                             kOwn + 4, kOther + 5, kOwn + 6, kOther + 7));
    }
  }
}

template <std::size_t... Member>
HEDDLE_WIDE void putInColumns(std::uint32_t* row, std::size_t step, Lanes words,
                              std::index_sequence<Member...> /*of a quad*/) {
  (storeEight(row + Member * step, __builtin_shufflevector(words, words, Member, Member + 4, Member + 8, Member + 12,
                                                           Member + 16, Member + 20, Member + 24, Member + 28)),
   ...);
}

HEDDLE_WIDE void putTile(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t access) {
  const auto& [words, rows, columns] = firstRows<3>(me);
  const auto [tile, kind, first, step] = std::bit_cast<TileAccess>(access);
  if (lanes != kAllLanes) me.worker->leave(Reason::Divergence);
  std::uint32_t* matrix = me.worker->tiles().matrices[tile].data();
  if (kind == TileAccess::Kind::InRows)
    return first % 2 == 0 ? putInRows<0>(matrix + first, words) : putInRows<1>(matrix + first - 1, words);
  if (kind == TileAccess::Kind::InColumns)
    return putInColumns(matrix + first, step, load(words), std::make_index_sequence<4>());
  scatter(matrix, Tiles::placeOf(tile, load(rows), load(columns)), load(words), kAllLanes);
}

HEDDLE_WIDE void getTile(Fiber& me, std::uint32_t /*lanes*/, SiteWord /*word*/, std::uint64_t access) {
  const auto& [rows, columns] = firstRows<2>(me);
  const auto [tile, kind, first, step] = std::bit_cast<TileAccess>(access);
  const std::uint32_t* matrix = me.worker->tiles().matrices[tile].data();
  if (kind != TileAccess::Kind::InRows)
    return store(me.results[0], gather(matrix, Tiles::placeOf(tile, load(rows), load(columns))));
  const std::uint32_t* row = matrix + first;
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < kWarpSize; lane += 8, row += std::size_t{2} * Tiles::kPitch)
    storeEight(&me.results[0][lane],
               __builtin_shufflevector(loadEight(row), loadEight(row + Tiles::kPitch), 0, 2, 4, 6, 8, 10, 12, 14));
}

HEDDLE_WIDE void multiply(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t product) {
  if (lanes != kAllLanes) me.worker->leave(Reason::Divergence);
  me.worker->tiles().multiply(std::bit_cast<__heddle::TileProduct>(product));
}

}  // namespace heddle::wide
