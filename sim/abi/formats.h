// The usual cases of conversion between number formats. Wide code inlines them.
#pragma once
#include <optional>

#include "abi/atomic_ops.h"

namespace heddle {

struct Format {
  int fraction;
  int exponent;
  int padding = 0;  // unused low bits

  int bias() const { return (1 << (exponent - 1)) - 1; }
  std::uint64_t infinity() const { return ((std::uint64_t{1} << exponent) - 1) << fraction; }
};

inline Format formatOf(Type type) {
  switch (type) {
    case Type::F16: return {10, 5};
    case Type::BF16: return {7, 8};
    case Type::TF32: return {10, 8, 13};
    case Type::F32: return {23, 8};
    case Type::E4M3: return {3, 4};
    case Type::E5M2: return {2, 5};
    default: return {52, 11};
  }
}

inline float widenHalf(std::uint32_t bits) {
  // Moved into a float, its exponent is 112 too low. A subnormal one is made by subtraction, which is quicker.
  const std::uint32_t moved = (bits & 0x7fff) << 13;
  const std::uint32_t exponent = bits & 0x7c00;
  const std::uint32_t size = exponent == 0x7c00 ? moved | 0x7f800000
                             : exponent != 0
                                 ? moved + (112 << 23)
                                 : std::bit_cast<std::uint32_t>(std::bit_cast<float>(moved + (113 << 23)) - 0x1p-14F);
  return std::bit_cast<float>(size | (bits & 0x8000) << 16);
}

inline double widen(std::uint64_t bits, Type type) {
  switch (type) {
    case Type::F64: return std::bit_cast<double>(bits);
    case Type::F16: return widenHalf(bits);
    // Both formats of a byte are halves with fewer bits.
    case Type::E5M2: return widenHalf((bits & 255) << 8);
    case Type::E4M3:
      return (bits & 127) == 127 ? __builtin_nanf("") : 256 * widenHalf((bits & 128) << 8 | (bits & 127) << 7);
    case Type::BF16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case Type::TF32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 13 << 13));
    default: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
}

// To the nearest, with a result that is normal in a format below double.
inline std::optional<std::uint64_t> narrowQuickly(double value, Type type, Rounding rounding) {
  if (rounding != Rounding::Nearest || !isFloat(type) || type == Type::F64) return std::nullopt;
  const Format format = formatOf(type);
  const int dropped = 52 - format.fraction;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = bits >> 63 << (format.fraction + format.exponent);
  if (value == 0) return sign << format.padding;
  const std::uint64_t magnitude = (bits << 1 >> 1) - (static_cast<std::uint64_t>(1023 - format.bias()) << 52);
  if (static_cast<std::int64_t>(magnitude) >> 52 < 1) return std::nullopt;
  const std::uint64_t rounded =
      (magnitude + (std::uint64_t{1} << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
  return rounded < format.infinity() ? std::optional((sign | rounded) << format.padding) : std::nullopt;
}

// A GPU's NaN has no sign and no payload.
template <class Real>
float toFloat(Real x) {
  return __builtin_isnan(x) ? std::bit_cast<float>(0x7fffffff) : static_cast<float>(x);
}

}  // namespace heddle
