// Which bytes a tensor copy moves. Where the manual is silent, this does as an H100 does.
#pragma once
#include <optional>
#include <string>

#include "math/bulk_copy.h"

namespace heddle {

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
