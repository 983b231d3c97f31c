// A context is a device and what has been made under it. All of a device's contexts share its memory and its default
// stream.
#pragma once
#include "driver/entry.h"

namespace heddle::driver {

struct Context {
  std::uint32_t device = 0;
  unsigned flags = 0;
  unsigned references = 0;
  std::set<void*> allocations;
  std::set<CUmodule> modules;
};

// These need the baton. They give null if there is no such context, or it has been destroyed.
Context* contextFor(CUcontext handle);
Context* currentContext();
// The one that has this allocation, or else the device's primary one.
CUcontext ownerOf(const Allocation& allocation);

// -1 if the handle is not a context's.
int deviceOf(CUcontext handle);

}  // namespace heddle::driver
