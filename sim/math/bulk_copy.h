// A bulk copy or an asynchronous store, piece by piece, and what it does to the bytes on their way.
#pragma once
#include <vector>

#include "abi/address_space.h"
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

  using Bytes = std::array<unsigned char, 16>;

  // What a piece brings. A tensor of tf32 is rounded on its way into shared memory.
  Bytes bytesOf(const void* from, std::uint32_t valid) const;
  // Stores them, or reduces what is there with them.
  void land(unsigned char* to, const Bytes& bytes, std::uint32_t size) const;
  // For a multicast: to the same offsets in the block of this rank. The other two are of the block that issues it.
  void moveTo(Address ownPointer, unsigned ownRank, unsigned rank);
  Type typeOfReduction() const { return form.type == Type::TF32 ? Type::F32 : form.type; }

  const Site* site;
  BulkForm form;
  Address barrier = 0;  // a pointer, as the pieces' are
  std::vector<Piece> pieces;
  Bytes fill{};
  bool flushes = false;  // subnormal floats
  bool isProxied = true;
};

}  // namespace heddle
