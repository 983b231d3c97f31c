// The accesses of copies and of the host to pages that have no cells.
#pragma once
#include "devices/device.h"

namespace heddle {

struct TracedAccess {
  Stamp stamp;  // 0 if it needs no trace
  Action action;
  const Knowledge& known;
};

// Checks an access to a compact page, and leaves its trace there. False if that takes cells. The page then has them,
// and the access is still to be checked.
bool traceOrMaterialise(Device& device, const Allocation& allocation, const PagePart& part, const TracedAccess& access);

}  // namespace heddle
