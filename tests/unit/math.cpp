#include <rapidcheck/gtest.h>

#include <bit>
#include <cmath>

#include "abi/hooks.h"

namespace heddle {
namespace {

Bits fromFloat(float value, Type to, Rounding rounding) {
  return __heddle_sim_convert(std::bit_cast<std::uint32_t>(value), Type::F32, to, rounding);
}

TEST(Formats, RoundAndSaturate) {
  EXPECT_EQ(fromFloat(2049, Type::F16, Rounding::Nearest), 0x6800U);
  EXPECT_EQ(fromFloat(2049, Type::F16, Rounding::Up), 0x6801U);
  EXPECT_EQ(fromFloat(1e9, Type::F16, Rounding::Zero), 0x7bffU);
  EXPECT_EQ(fromFloat(1e20, Type::S32, Rounding::Zero), 0x7fffffffU);
}

RC_GTEST_PROP(Formats, WidenHalvesExactly, (std::uint16_t half)) {
  const double wide = __heddle_sim_widen(half, Type::F16);
  RC_PRE(!std::isnan(wide));
  RC_ASSERT(__heddle_sim_convert(std::bit_cast<Bits>(wide), Type::F64, Type::F16, Rounding::Nearest) == half);
}

}  // namespace
}  // namespace heddle
