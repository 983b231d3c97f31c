// Which blocks the host's malloc has handed out. It is called from malloc itself, so it takes no lock and no memory of
// the heap's.
#pragma once
#include <optional>

#include "abi/address_space.h"

namespace heddle::host_heap {

void add(Range block);
void remove(Address begin);

// Every block of the process is added. The heap that grows by sbrk begins here.
void watchFrom(Address firstBreak);
bool isWatched();

// The live block that holds the address, or ends just before it.
std::optional<Range> blockAt(Address address);
// Whether the address can only be malloc's, whether or not a block holds it.
bool isWithin(Address address);

}  // namespace heddle::host_heap
