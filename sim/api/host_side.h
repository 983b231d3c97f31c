// The host's side of a copy, where that is no memory of CUDA's.
#pragma once
#include "api/api.h"
#include "memory/host_objects.h"

namespace heddle {

// It is held to its heap block, local or global. `role` is such as "copy's source".
class HostSide {
 public:
  HostSide(const Call& call, Range range, const char* role);

  // If not, that has been reported, and the copy is to be left out.
  bool isValid() const { return isValid_; }
  // The same, when the copy runs.
  bool isStillValid(Device& device) const;

 private:
  HostObject object_;
  const char* role_;
  bool isValid_ = true;
};

}  // namespace heddle
