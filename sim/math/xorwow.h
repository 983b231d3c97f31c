// Marsaglia's (2003) xorwow generator is linear over GF(2), so it can jump ahead by powers of its matrix.
#pragma once
#include <array>
#include <cstdint>

namespace heddle {

using XorwowWords = std::array<std::uint32_t, 5>;

// A subsequence is 2^67 steps.
XorwowWords skipXorwow(XorwowWords words, std::uint64_t subsequences, std::uint64_t steps);

}  // namespace heddle
