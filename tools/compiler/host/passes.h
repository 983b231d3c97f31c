// heddle's passes over host code.
#pragma once
#include "ir/hooks.h"

namespace heddle::lower {

// Registers kernels with their module, gives __managed__ variables their one address, and marks the runtime's calls
// from an object whose default stream is per thread.
void connectToRuntime(llvm::Module& module);
// Leaves a note with a digest of the user's own source, which ties replay tokens to a program.
void noteDigest(llvm::Module& module);
// Guards each access with a test for the device's windows and the host's registered memory.
void guardAccesses(llvm::Function& function);

}  // namespace heddle::lower
