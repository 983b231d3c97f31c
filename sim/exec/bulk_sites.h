// The sites of the accesses that the simulator makes for a bulk copy or an asynchronous store.
#pragma once
#include "math/bulk_copy.h"
#include "memory/site_table.h"

namespace heddle {

inline const char* nameOf(const BulkCopy& copy) { return copy.isProxied ? "bulk copy" : "asynchronous store"; }

// Of its target if it `writes`, and otherwise of its source.
inline const Site& siteOfSide(SiteTable& sites, const BulkCopy& copy, bool writes) {
  const bool reduces = writes && copy.form.op != AtomicOp::Store;
  const std::uint16_t flags = kAsynchronous | (copy.isProxied ? kProxied : 0) | (copy.form.toBarrier ? 0 : kGrouped) |
                              (reduces ? kResultUnused : 0);
  const std::uint8_t alignment = copy.isProxied || copy.pieces.empty() ? 16 : copy.pieces.front().size;
  return sites.derived(*copy.site,
                       reduces  ? Action::Atomic
                       : writes ? Action::Write
                                : Action::Read,
                       alignment, flags, nameOf(copy));
}

}  // namespace heddle
