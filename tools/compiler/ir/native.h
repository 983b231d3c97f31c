// The host's target, LLVM's own passes, and the device's libraries: all that needs LLVM's heaviest headers.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

// Before any of the others. The usual one suits this machine.
void chooseProcessor(llvm::StringRef name);
// Makes the module one for the host's processor, and finds its kernels.
void retarget(Unit& unit);
void linkLibrary(Unit& unit, llvm::StringRef file);
void runPasses(llvm::Module& module, llvm::StringRef pipeline);
void runPasses(llvm::Function& function, llvm::StringRef pipeline);
void writeObject(Unit& unit, const std::string& path, bool optimise);

}  // namespace heddle::lower
