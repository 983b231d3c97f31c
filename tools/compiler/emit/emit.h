// From an instrumented module to an object file.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

// Moves variables into device memory, gives each kernel its entry, and writes the module's table.
void publish(Unit& unit);
// The list of Paddings, for the module's table.
llvm::Constant* describePaddings(Unit& unit);
// For -G.
void showDeviceVariables(Unit& unit);
void keepVariablesVisible(llvm::Function& function);
// Inlines the fast paths, optimises, and writes the object.
void emit(Unit& unit, const std::string& path);
// Writes wide code as a shared library.
void emitLibrary(Unit& unit, const std::string& path);

}  // namespace heddle::lower
