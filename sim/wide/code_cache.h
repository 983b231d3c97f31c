// Wide code for a kernel and a shape of block. heddle-lower makes it, and the user's cache keeps it for later runs.
#pragma once
#include <string>

#include "abi/wide.h"

namespace heddle::wide {

struct Code {
  WideEntry* entry = nullptr;  // null if the kernel has no wide form
  std::string trouble;         // set if that is for want of something on this machine
};

Code codeFor(const WideSource& source, const WideVariant& variant);

}  // namespace heddle::wide
