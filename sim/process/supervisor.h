// The process that reports on a run, or on a search, which other processes carry out.
#pragma once
#include "process/fork_runner.h"
#include "process/invocation.h"

namespace heddle {

// Writes the report of one run from its journal. Returns the status that the verdict calls for, if it calls for one.
std::optional<int> reportRun(Invocation& invocation, const Journal& journal, Ending ending, bool isLate = false);

// For `heddle run`. It returns only in the child, which is to run the program.
void superviseRun(Invocation& invocation, const Journal& journal);
// For explore and shrink. Each child jumps to where `orders` say.
[[noreturn]] void superviseSearch(Invocation& invocation, ChildOrders& orders);

}  // namespace heddle
