// Which bytes a tensor copy moves. Where the manual is silent, this does as an H100 does.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "abi/async_proxy.h"

namespace heddle {

struct BulkCopy {
  // Up to 16 bytes. Those past the valid ones come from `fill`.
  struct Piece {
    Address to;
    Address from;
    std::uint32_t size;
    std::uint32_t valid;

    friend bool operator==(const Piece&, const Piece&) = default;
  };

  const Site* site;
  BulkForm form;
  Address barrier = 0;  // a pointer, as the pieces' are
  std::vector<Piece> pieces;
  std::array<unsigned char, 16> fill{};
  bool flushes = false;  // subnormal floats
  bool isProxied = true;
};

struct TensorBox {
  TensorMap map;
  std::array<std::int64_t, TensorMap::kMostRank> start;
  std::array<std::uint16_t, 4> offsets;  // of an im2col load

  // Why the hardware stops at this copy, if it does.
  std::optional<std::string> whyIllegal(const BulkForm& form) const;
  // Gives the copy its pieces, its type and its fill. The tile is the box's place in shared memory.
  void describe(BulkCopy& copy, Address tile) const;
};

}  // namespace heddle
