// Rewrites each function so that all it does is seen by the simulator.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

void instrument(Unit& unit);

}  // namespace heddle::lower
