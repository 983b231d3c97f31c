// PTX that Triton has made. heddle's Python package says so in its first line, with the name and type of each argument.
#pragma once
#include "ir/unit.h"
#include "syntax/module.h"

namespace heddle::lower {

// It does nothing to any other.
void adaptIfFromTriton(std::string_view text, ptx::ModuleText& module, Settings& settings);

}  // namespace heddle::lower
