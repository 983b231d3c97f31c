// cp.async. The bytes land at once, with tags that no access follows until the copy has been waited for.
#pragma once
#include "wide/worker.h"

namespace heddle::wide {

void copyAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t size);
void commitAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);
void waitAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t groupsLeft);
void attachAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);

}  // namespace heddle::wide
