// Where copies have left poison in the host's memory, in place of bytes that nothing had written.
#pragma once
#include <map>
#include <optional>
#include <vector>

#include "abi/address_space.h"
#include "base/host_stack.h"

namespace heddle {

struct Delivery {
  Range target;
  std::vector<bool> isUnset;  // for each of its bytes
  Address source;
  HostStack copiedAt;
  const Site* readAt;  // whose races explain why the bytes were unset
};

// The host may since have used the memory for something else. So a byte counts only while it still has its poison.
struct Deliveries {
  std::map<Address, Delivery> byEnd;
  // Where the host last took poison from without using it. From then on, a copy of that may lie anywhere.
  std::optional<Address> lastCopied;
  Address latest = 0;
};

}  // namespace heddle
