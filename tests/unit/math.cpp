#include <rapidcheck/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "abi/hooks.h"
#include "abi/quick_math.h"
#include "math/tensor_core.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" float __nv_expf(float), __nv_exp2f(float), __nv_tanhf(float), __nv_logf(float), __nv_sinf(float),
    __nv_cosf(float), __nv_rsqrtf(float);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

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

TEST(Formats, WidenANanAsAnH100Does) {
  EXPECT_EQ(__heddle_sim_convert(0xfd00, Type::F16, Type::F32, Rounding::Nearest), 0x7fffffffU);
  EXPECT_EQ(__heddle_sim_convert(0xffa0, Type::BF16, Type::F32, Rounding::Nearest), 0xffa00000U);
}

RC_GTEST_PROP(Formats, WidenHalvesExactly, (std::uint16_t half)) {
  const double wide = __heddle_sim_widen(half, Type::F16);
  RC_PRE(!std::isnan(wide));
  RC_ASSERT(__heddle_sim_convert(std::bit_cast<Bits>(wide), Type::F64, Type::F16, Rounding::Nearest) == half);
}

TEST(QuickMath, IsSureOnlyOfTheLibrarysResult) {
  const std::uint64_t stride = std::getenv("HEDDLE_CAMPAIGN") != nullptr ? 1 : 9973;
  for (const auto& [quick, exact] : {std::pair(&quickly::exp, &__nv_expf), std::pair(&quickly::exp2, &__nv_exp2f),
                                     std::pair(&quickly::tanh, &__nv_tanhf), std::pair(&quickly::log, &__nv_logf),
                                     std::pair(&quickly::sin, &__nv_sinf), std::pair(&quickly::cos, &__nv_cosf),
                                     std::pair(&quickly::rsqrt, &__nv_rsqrtf)}) {
    std::uint64_t sure = 0;
    for (std::uint64_t bits = 0; bits <= UINT32_MAX; bits += stride) {
      const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
      const auto [value, isSure] = quick(x);
      if (!isSure) continue;
      ++sure;
      ASSERT_EQ(std::bit_cast<std::uint32_t>(value), std::bit_cast<std::uint32_t>(exact(x))) << std::hexfloat << x;
    }
    EXPECT_GT(sure * stride, UINT32_MAX / 3);
  }
}

// Numbers of the type whose exponents lie about `centre`, and some zeros.
std::vector<float> pickNumbers(std::mt19937& random, unsigned count, Type type, int centre, unsigned spread) {
  std::vector<float> numbers(count);
  for (float& number : numbers) {
    const float fraction = static_cast<float>(static_cast<int>(random() % (1 << 24)) - (1 << 23)) * 0x1p-23F;
    const float near = random() % 9 == 0 ? 0 : std::ldexp(fraction, centre - static_cast<int>(random() % spread));
    number = static_cast<float>(__heddle_sim_widen(fromFloat(near, type, Rounding::Zero), type));
  }
  return numbers;
}

TEST(TensorCores, GiveTheSameBitsInVectors) {
  constexpr unsigned kRows = 8;
  constexpr unsigned kColumns = 24;
  constexpr std::array kForms{std::tuple(Type::F16, Type::F32, 16U),  std::tuple(Type::F16, Type::F16, 16U),
                              std::tuple(Type::BF16, Type::F32, 16U), std::tuple(Type::TF32, Type::F32, 8U),
                              std::tuple(Type::E4M3, Type::F32, 32U), std::tuple(Type::E5M2, Type::F16, 32U)};
  std::mt19937 random(1);
  unsigned quick = 0;
  for (unsigned round = 0; round < 1200; ++round) {
    const auto [factor, sum, depth] = kForms[round % kForms.size()];
    const TensorCore core(factor, sum, sizeOf(factor) == 1 ? Multiplying::ByWarpgroup : Multiplying::Numbers);
    const int centre = std::array{0, 3, 7, -9, -18, -60}[random() % 6];
    const unsigned spread = std::array{1U, 3U, 12U, 40U}[random() % 4];
    const std::vector<float> a = pickNumbers(random, kRows * depth, factor, centre, spread);
    const std::vector<float> b = pickNumbers(random, depth * kColumns, factor, 1, spread);
    const std::vector<float> starts = pickNumbers(random, kRows * kColumns, sum, centre + 2, spread);
    std::vector<float> sums = starts;
    if (!core.addQuickly({kRows, kColumns, depth, a.data(), b.data()}, factor, factor, sums.data())) continue;
    ++quick;
    for (unsigned at = 0; at < sums.size(); ++at) {
      Factors row;
      Factors column;
      for (unsigned k = 0; k < depth; ++k) {
        row.set(k, a[at / kColumns * depth + k], factor);
        column.set(k, b[k * kColumns + at % kColumns], factor);
      }
      ASSERT_EQ(std::bit_cast<std::uint32_t>(sums[at]),
                std::bit_cast<std::uint32_t>(static_cast<float>(core.sum(row, column, depth, starts[at]))))
          << "round " << round << ", element " << at;
    }
  }
  EXPECT_GT(quick, 900U);
}

}  // namespace
}  // namespace heddle
