// The routines that wide code calls, and the instruction set that both use.
#pragma once
#include <string_view>

#include "abi/wide.h"

namespace heddle::wide {

inline constexpr const char* kProcessorVariable = "HEDDLE_PROCESSOR";

// LLVM's name for the best level that this processor has, or for a lower one that the environment names.
std::string_view processor();
// By Routine.
WideRoutine* const* routines();

}  // namespace heddle::wide
