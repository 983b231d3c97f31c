// Texture fetches, whose reads nothing in the launch may race with.
#pragma once
#include "abi/wide.h"

namespace heddle::wide {

struct Fiber;

void fetchTexels(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t argument);
void findInSurface(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);

}  // namespace heddle::wide
