// Replaces each inline assembly statement by IR. Registers become local variables, which SROA then removes.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

void translatePtx(Unit& unit);

}  // namespace heddle::lower
