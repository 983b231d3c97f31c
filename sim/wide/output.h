// Device printf. A warp's lanes print in their order, as on a GPU, and the blocks in theirs for any number of workers.
#pragma once
#include <map>
#include <string>

#include "abi/wide.h"

namespace heddle::wide {

struct Fiber;

// The text of each thread's call, by its group of blocks.
using Prints = std::multimap<std::uint32_t, std::string>;

void print(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t size);

}  // namespace heddle::wide
