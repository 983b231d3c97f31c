// Checks an access that no kernel makes against a compact page.
#pragma once
#include "memory/pages.h"
#include "order/operations.h"

namespace heddle {

// Adds the trace, unless its stamp is 0. False, with no change, if the access may race, or needs cells for some other
// reason. It follows what `known` says, and its own time.
bool addTrace(Page& page, const Trace& trace, const Knowledge& known, const Operations& operations);

}  // namespace heddle
