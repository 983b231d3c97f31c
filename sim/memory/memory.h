// The device's memory: its allocations, and all that is kept beside their bytes.
#pragma once
#include "memory/allocations.h"
#include "memory/origins.h"
#include "memory/shadow.h"

namespace heddle {

struct Memory {
  // Makes a range memory that nothing has written.
  void paintUnset(Address address, std::uint64_t size);
  // Gives untouched cells of an allocation their first state.
  void materialise(const Allocation& allocation, Address address, std::uint64_t size);

  // Known without a look at its cells.
  bool isSurelySet(const Allocation& allocation) const { return allocation.filled && !origins.anyStored(); }

  Windows windows;
  Allocations allocations{windows};
  Shadow shadow;
  SiteTable sites;
  Origins origins{sites};
  std::vector<const Padding*> paddings;  // of the structs that the program's kernels use
};

}  // namespace heddle
