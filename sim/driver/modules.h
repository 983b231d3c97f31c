// Modules and libraries, which are one thing here. A kernel's handle is the address of its table.
#pragma once
#include "driver/entry.h"

namespace heddle::driver {

// Where a load or a link is to leave its messages.
struct JitOptions {
  void report(const std::string& errors) const;

  unsigned count = 0;
  const CUjit_option* names = nullptr;
  void** values = nullptr;
};

cudaError_t unload(const Call& call, CUmodule handle);
// Null if it cannot be read.
std::optional<std::string> contentsOfFile(const char* path);

}  // namespace heddle::driver
