// The device's memory: its allocations, and all that is kept beside their bytes.
#pragma once
#include "memory/allocations.h"
#include "memory/origins.h"
#include "memory/shadow.h"

namespace heddle {

struct Memory {
  // Makes a range memory that nothing has written.
  void paintUnset(Address address, std::uint64_t size);
  // Gives cells to the pages of an allocation that a range meets.
  void materialise(const Allocation& allocation, Address address, std::uint64_t size);
  // Turns a page's cells back into its compact form. False if they hold more than that can: a time from the floor up,
  // or where an unset value came from.
  bool compact(const Allocation& allocation, std::uint32_t number, Time floor) const;
  // The heap's allocations share their pages, which are always in cells.
  static Page& pageOf(const Allocation& allocation, std::uint32_t number);
  // Visits the parts of a range: the page, its number, where in it the part begins, and its length.
  template <class Visit>
  static void inPages(const Allocation& allocation, Address address, std::uint64_t size, Visit visit) {
    auto offset = static_cast<std::uint64_t>(allocation.offsetOf(address));
    for (const std::uint64_t end = offset + size; offset < end; offset = roundDown(offset, kPage) + kPage) {
      const auto number = static_cast<std::uint32_t>(offset / kPage);
      const unsigned begin = offset % kPage;
      visit(pageOf(allocation, number), number, begin, static_cast<unsigned>(std::min(end - offset, kPage - begin)));
    }
  }

  // Known without a look at its cells.
  bool isSurelySet(const Allocation& allocation) const { return allocation.filled && !origins.anyStored(); }

  Windows windows;
  Allocations allocations{windows};
  Shadow shadow;
  SiteTable sites;
  Origins origins{sites};
  std::vector<const Padding*> paddings;  // of the structs that the program's kernels use
  Time settledBelow = 0;                 // no higher than the floor
};

}  // namespace heddle
