// The driver's description of a copy, and the runtime's.
#pragma once
#include "driver/entry.h"

namespace heddle::driver {

// A null one gives a copy that fails.
cudaMemcpy3DParms twinOf(const CUDA_MEMCPY3D* copy);
CUDA_MEMCPY3D twinOf(const cudaMemcpy3DParms& copy);

}  // namespace heddle::driver
