// Many numbers of one format at once.
#pragma once
#include <cstddef>

#include "abi/tables.h"

namespace heddle {

// For a format that a float holds exactly: one of at most 16 bits, TF32 or F32. A NaN gives some NaN.
void widenToFloats(const unsigned char* bytes, Type type, std::size_t count, float* floats);

}  // namespace heddle
