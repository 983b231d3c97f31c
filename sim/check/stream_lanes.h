// The work that led up to a race between two streams, or between a stream and the host.
#pragma once
#include "check/checked_access.h"

namespace heddle {

// One lane for each of the two.
std::vector<StreamLane> lanesOf(const Operations& operations, const Operation& earlier, const CheckedAccess& later);

}  // namespace heddle
