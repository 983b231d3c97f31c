// What a run has learnt of its kernels, which decides the engine of each later launch. None of it depends on the
// machine.
#pragma once
#include <map>

#include "abi/tables.h"
#include "base/ids.h"

namespace heddle::wide {

struct Experience {
  std::uint64_t heat = 0;
  unsigned failures = 0;  // in a row
  unsigned toSkip = 0;
  const char* whyNot = "";
};

// By kernel and shape of block.
template <class Value>
using ByKernel = std::map<std::pair<const Kernel*, Dim>, Value>;

}  // namespace heddle::wide
