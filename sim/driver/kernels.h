// A kernel's arguments, as the runtime takes them.
#pragma once
#include "driver/entry.h"

namespace heddle::driver {

// The driver takes a pointer to each, or else one buffer in `extra`.
class Arguments {
 public:
  Arguments(const void* kernel, void** each, void** extra);

  void** pointers() { return unpacked_.empty() ? each_ : unpacked_.data(); }
  cudaError_t error = cudaSuccess;

 private:
  void** each_;
  std::vector<void*> unpacked_;
};

}  // namespace heddle::driver
