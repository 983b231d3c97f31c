// The floating-point formats, and arithmetic under a given rounding.
#pragma once
#include <cfenv>

#include "abi/tables.h"
#include "detail/hooks.h"

namespace heddle {

// Calls `compute` with the processor rounding that way. The operands must be volatile, or the compiler may hoist the
// work.
template <class Compute>
auto rounded(Rounding rounding, Compute compute) {
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD,
                            FE_TONEAREST};  // NOLINT(modernize-avoid-c-arrays)
  if (rounding == Rounding::Nearest) return compute();
  const int before = std::fegetround();
  std::fesetround(kModes[static_cast<unsigned>(rounding)]);
  const volatile auto result = compute();
  std::fesetround(before);
  return +result;
}

}  // namespace heddle
