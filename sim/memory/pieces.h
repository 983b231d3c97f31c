// The pools within one allocation, and the pieces that the program's own allocator has handed out of them.
//
// Work runs later than it is issued, so each question is asked as of a moment: the number of operations issued before.
#pragma once
#include <map>

#include "abi/address_space.h"
#include "base/fingerprint.h"
#include "base/host_stack.h"

namespace heddle {

struct Piece : Range {
  std::uint64_t born;
  std::uint64_t died = ~std::uint64_t{0};
  HostStack madeAt;
  HostStack freedAt;

  bool isLive(std::uint64_t moment) const { return born <= moment && moment < died; }
};

class Pieces {
 public:
  void addPool(const Piece& pool) { pools_.push_back(pool); }
  bool isInPool(Range range) const;
  // A live piece that meets the range, or null.
  const Piece* meeting(Range range, std::uint64_t moment) const;
  // With `forgets`, no work is left that could ask of the pieces which it replaces.
  void add(const Piece& piece, bool forgets);
  // The latest that began here, or null.
  Piece* startingAt(Address address);

  // Tells one set of live pools and pieces from another.
  void describe(Fingerprint& fingerprint, std::uint64_t moment) const;
  bool allows(Range range, std::uint64_t moment) const;
  // Of an access that is not allowed: the piece that it was most likely meant for, or null.
  const Piece* nearest(Address address, std::uint64_t moment) const;

 private:
  // Visits the latest piece that each address has begun by then, downwards from this one, until `visit` is true.
  template <class Visit>
  const Piece* findBelow(Address address, std::uint64_t moment, Visit visit) const;

  std::vector<Piece> pools_;
  std::map<Address, std::vector<Piece>> pieces_;  // by where they begin, oldest first
  Address largest_ = 0;
};

}  // namespace heddle
