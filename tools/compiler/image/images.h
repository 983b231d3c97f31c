// Modules that arrive while a program runs: what heddle cc writes for one, and how any is read back.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

// Clang's bitcode with its settings, as the text that stands in for PTX.
std::string pack(llvm::Module& module, const Settings& settings);

// Links all the parts of an image into the module, and takes the settings that they call for. PTX is kept as text in
// the folder, for findings to cite. Throws ptx::Invalid or ptx::Unsupported.
void unpack(std::string_view image, const std::string& folder, llvm::Module& module, Settings& settings);

}  // namespace heddle::lower
