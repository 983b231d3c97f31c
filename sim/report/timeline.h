// Reads a timeline: which warps were out of step.
#pragma once
#include "heddle/report.h"

namespace heddle {

// The barrier at which most of the block's lanes waited.
Timeline::Wait usualWait(const Timeline::Release& release);
// Where the warp's lanes waited instead.
std::vector<Timeline::Wait> strays(const Timeline::Release& release, unsigned warp);
// The first release at which some lanes strayed, or null.
const Timeline::Release* firstFall(const Timeline& timeline);
// Lower for a timeline that is easier to follow: one warp strays first, few do later, and each as a whole.
std::pair<unsigned, unsigned> clutterOf(const Timeline& timeline);

}  // namespace heddle
