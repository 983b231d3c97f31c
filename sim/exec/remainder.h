// What is left of a launch whose other blocks have run wide, and what those add to its findings.
#pragma once
#include <map>
#include <vector>

#include "abi/tables.h"
#include "memory/origins.h"

namespace heddle {

// A mistake that wide code is sure of. A block that makes it has been left, so threads mostly report it in full. But
// that block then runs last and may not make it again, so this is enough for a finding too.
struct Recurrence {
  const Site* site = nullptr;
  std::uint64_t count = 0;  // in the blocks that have run wide
  std::uint32_t block = 0;  // of the first of those
  std::uint32_t rank = 0;
};

// In global memory.
struct RecurringRace : Recurrence {
  Address address = 0;
  std::vector<const Site*> rivals;  // the earlier access is at one of these
  bool isOfOneBlock = false;
};

// Of an unset value.
struct RecurringUse : Recurrence {
  Provenance source;
  Decision decision{};
};

struct Remainder {
  // Each with the number of those others that have raced in shared memory just as it does.
  std::map<std::uint32_t, std::uint32_t> blocks;
  // How often those have stored, in global memory, the value that an unordered store at this site had left.
  std::map<const Site*, std::uint64_t> repeatedStores;
  std::vector<RecurringRace> races;
  std::vector<RecurringUse> uses;
};

}  // namespace heddle
