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

// The HostFlags of each atomic, volatile access, query and pause, as a value that holds there.
llvm::DenseMap<const llvm::Instruction*, llvm::Value*> describeSynchronising(llvm::Function& function);
bool readsClock(const llvm::Instruction& instruction);

}  // namespace heddle::lower
