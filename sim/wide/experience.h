// What a run has learnt of its kernels, which decides the engine of each later launch. None of it depends on the
// machine.
#pragma once
#include <map>

#include "wide/division.h"

namespace heddle::wide {

struct Experience {
  std::uint64_t heat = 0;
  unsigned failures = 0;  // in a row
  unsigned toSkip = 0;
  Doubt doubt{};                 // of the last
  std::uint32_t readsUnset = 0;  // as in a WideVariant
};

// By kernel and shape of block.
template <class Value>
using ByKernel = std::map<std::pair<const Kernel*, Dim>, Value>;

}  // namespace heddle::wide
