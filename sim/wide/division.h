// The blocks of a launch that wide code leaves to run a thread at a time, once it has run all the others. A
// cluster is left as a whole.
//
// CUDA promises no order of blocks, so that is a schedule like any other. The others leave traces, which become cells
// when a block that was left comes to their pages, so a race between the two kinds is found as any race is.
//
// Two blocks whose threads make the same accesses to shared memory, and meet and wait in the same ways, race in the
// same ways, unless flags order them. So of the blocks that race there, only the first with each signature is left.
// Likewise, where one line alone writes a page and its stores of one value race, only the first such block is left.
// recurrences.h has the same for other races in global memory, and for unset values.
#pragma once
#include <map>

#include "abi/wide.h"
#include "exec/launch_spec.h"
#include "wide/recurrences.h"

namespace heddle::wide {

// What has kept a block or a launch from running wide.
struct Doubt {
  Reason reason;
  const Site* site = nullptr;
  std::uint32_t block = 0;
  std::uint32_t import = 0;  // the site's number
  bool hasPartner = false;   // it may race with another block
};

struct Division {
  // Whether it would be quicker to run the whole launch a thread at a time, now that wide code has come so far.
  bool isHopeless(std::uint32_t group, std::uint32_t groupSize) const {
    constexpr std::uint32_t kFew = 8;
    return remainder.blocks.size() / groupSize > kFew + group / 4;
  }

  Remainder remainder;
  bool signs = false;  // that takes time, so it waits until a block races while another has been left
  std::map<std::uint64_t, std::uint32_t> bySignature;  // the block that was left
  std::map<Reason, unsigned> doubts;                   // how many there have been
  bool countsRaces = false;                            // in global memory; it then keeps no clocks
  Recurrences recurrences;
};

}  // namespace heddle::wide
