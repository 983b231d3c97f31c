// Reads and writes the accesses that a cell remembers, and keeps their lists short.
#pragma once
#include "memory/memory.h"
#include "order/covering.h"
#include "order/use.h"

namespace heddle {

class Histories {
 public:
  Histories(Memory& memory, const Operations& operations)
      : shadow_(memory.shadow), sites_(memory.sites), operations_(operations) {}

  const Covering& covering() const { return covering_; }
  Use useOf(Stamp stamp, bool shared) const {
    const Site& site = sites_.of(stamp);
    const bool mayBeFlag = (site.flags & (kVolatile | kWriteThrough)) != 0 && timeOf(stamp) >= operations_.floor();
    return heddle::useOf(site, mayBeFlag && operations_.operationAt(timeOf(stamp)).polls, shared);
  }
  // Witnesses of one class may stand for each other.
  Stamp classOf(Stamp stamp, bool shared, bool everySite) const {
    return everySite ? stamp & kSiteMask : static_cast<Stamp>(useOf(stamp, shared));
  }

  // The history of a cell: its own, or a passing one that holds the two stamps, until the next is opened.
  History& open(Cell& cell, Time floor);
  // Puts a history back, into the cell itself if it fits.
  void close(Cell& cell, History& history);
  // Drops the stamps that are settled, and the witnesses that others cover.
  void thin(History& history, Time floor, bool shared, bool everySite);

  // Removes the mark of an asynchronous copy that is about to land.
  void withdraw(Stamp mark, Address address, std::uint32_t size);
  // The writes to a byte that are not settled, as far as its cell remembers them.
  std::vector<Stamp> writesAt(Address address);

  // All the accesses to it that its cell remembers, settled or not. They hold until the next history is opened.
  std::span<const Stamp> stampsAt(Address address);

  void tidy() {
    if (shadow_.wantsCollection()) collect();
  }

 private:
  void collect();

  Shadow& shadow_;
  const SiteTable& sites_;
  const Operations& operations_;
  const Covering covering_{operations_};
  History scratch_;
  std::vector<Stamp> alike_;
  std::vector<Stamp> rest_;
};

}  // namespace heddle
