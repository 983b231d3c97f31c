// The commonest float functions, without a call. Wide code inlines them.
//
// The math library rounds a double's result to a float. These work out that double to about 42 bits, and give a float
// only where that is far enough from halfway between two for the rest not to matter. Nor, then, does it matter whether
// a product is rounded before it is added.
#pragma once
#include <bit>
#include <cstdint>
#include <numbers>

namespace heddle::quickly {

struct Result {
  float value;
  bool isSure;
};

inline Result rounded(double value) {
  constexpr std::uint32_t kHalfway = 1 << 28;
  constexpr std::uint32_t kMargin = 1 << 14;
  const auto dropped = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value)) % (2 * kHalfway);
  return {static_cast<float>(value), dropped - (kHalfway - kMargin) > 2 * kMargin};
}

// 2 to the power of y is scale * (1 + rest).
struct Power {
  double scale;
  double rest;
};

inline Power powerOfTwo(double y) {
  constexpr double kShifter = 0x1.8p52 + 1023;
  const double shifted = y + kShifter;
  const double r = (y - (shifted - kShifter)) * std::numbers::ln2;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const double high = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880)) + r4 * (1.0 / 3628800);
  return {std::bit_cast<double>(std::bit_cast<std::uint64_t>(shifted) << 52), r + r2 * (low + r4 * high)};
}

inline Result exponential(float x, double log2OfBase, float least, float most) {
  const auto [scale, rest] = powerOfTwo(x * log2OfBase);
  const Result result = rounded(scale + scale * rest);
  const bool vanishes = x < 1.25F * least;
  return {vanishes ? 0 : result.value, static_cast<bool>(vanishes | (result.isSure & (x > least) & (x < most)))};
}

inline Result exp(float x) { return exponential(x, std::numbers::log2e, -87, 88); }
inline Result exp2(float x) { return exponential(x, 1, -125, 127); }

inline Result tanh(float x) {
  const float size = __builtin_fabsf(x);
  const auto [scale, rest] = powerOfTwo((size > 20 ? 20 : size) * (2 * std::numbers::log2e));
  const double less = scale * rest + (scale - 1);
  const Result result = rounded(less / (less + 2));
  return {__builtin_copysignf(result.value, x), static_cast<bool>(result.isSure & (size >= 0))};
}

// The sine of x and so many quarters of a turn.
inline Result turned(float x, unsigned quarters) {
  constexpr double kShifter = 0x1.8p52;
  constexpr double kHighOfQuarter = 0x1.921fb544p0;  // short enough for its multiples to be exact
  constexpr double kLowOfQuarter = 0x1.0b4611a626331p-34;
  const double shifted = x * (2 * std::numbers::inv_pi) + kShifter;
  const double r = (x - (shifted - kShifter) * kHighOfQuarter) - (shifted - kShifter) * kLowOfQuarter;
  const std::uint64_t quarter = std::bit_cast<std::uint64_t>(shifted) + quarters;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double sine = r * ((1 - r2 * (1.0 / 6)) + r4 * (1.0 / 120 - r2 * (1.0 / 5040)) +
                           r4 * r4 * ((1.0 / 362880 - r2 * (1.0 / 39916800)) + r4 * (1.0 / 6227020800)));
  const double cosine =
      (1 - r2 * 0.5) + r4 * (1.0 / 24 - r2 * (1.0 / 720)) +
      r4 * r4 * ((1.0 / 40320 - r2 * (1.0 / 3628800)) + r4 * (1.0 / 479001600 - r2 * (1.0 / 87178291200)));
  const double size = quarter % 2 == 0 ? sine : cosine;
  const Result result = rounded(quarter % 4 < 2 ? size : -size);
  return {result.value, static_cast<bool>(result.isSure & (__builtin_fabsf(x) < 1e5F))};
}
inline Result sin(float x) { return turned(x, 0); }
inline Result cos(float x) { return turned(x, 1); }

inline Result log(float x) {
  constexpr std::int32_t kRootOfHalf = 0x3f3504f3;
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const auto exponent = static_cast<std::int32_t>(bits - kRootOfHalf) >> 23;
  const double fraction = std::bit_cast<float>(bits - (static_cast<std::uint32_t>(exponent) << 23));
  const double s = (fraction - 1) / (fraction + 1);
  const double s2 = s * s;
  const double s4 = s2 * s2;
  const double series = (1 + s2 * (1.0 / 3)) + s4 * (1.0 / 5 + s2 * (1.0 / 7)) +
                        s4 * s4 * ((1.0 / 9 + s2 * (1.0 / 11)) + s4 * (1.0 / 13 + s2 * (1.0 / 15)));
  const Result result = rounded(exponent * std::numbers::ln2 + 2 * s * series);
  return {result.value, static_cast<bool>(result.isSure & (bits - 0x00800000 < 0x7f000000))};
}

// After Borges (2021): one step of Halley's method, from an error that fused products give exactly. It needs no margin.
inline Result rsqrt(float x) {
  const float reciprocal = 1 / x;
  const float root = __builtin_sqrtf(reciprocal);
  const float factor = -0.5F * x;
  const float error =
      __builtin_fmaf(factor, __builtin_fmaf(root, root, -reciprocal), __builtin_fmaf(reciprocal, factor, 0.5F));
  return {__builtin_fmaf(root, __builtin_fmaf(1.5F * error, error, error), root),
          std::bit_cast<std::uint32_t>(x) - (37U << 23) < 180U << 23};
}

}  // namespace heddle::quickly
