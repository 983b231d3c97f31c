// Divergent barriers, bad warp masks and hangs: what the executor sees, put into findings.
#pragma once
#include "exec/launch.h"
#include "heddle/report.h"

namespace heddle {

// Where the threads of a launch that has not ended spin or wait.
std::vector<Location> whereItHangs(const Launch& launch);

// The finding of the barrier at which the running block, or one that hangs, fell out of step.
std::optional<std::uint32_t> divergenceBehind();

}  // namespace heddle
