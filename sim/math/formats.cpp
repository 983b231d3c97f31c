#include "math/formats.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "abi/formats.h"

using namespace heddle;

namespace {

// It holds every double and every 64-bit integer exactly.
using Exact = long double;

Exact toWhole(Exact value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Nearest: return std::rint(value);
    case Rounding::Zero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    default: return std::ceil(value);
  }
}

std::uint64_t narrow(Exact value, Type type, Rounding rounding) {
  const Format format = formatOf(type);
  const std::uint64_t signBit = std::uint64_t{1} << (format.fraction + format.exponent);
  if (std::isnan(value)) return type == Type::F64 ? 0xfff8000000000000 : (signBit - 1) << format.padding;
  const bool negative = std::signbit(value);
  std::uint64_t magnitude = format.infinity();
  if (!std::isinf(value)) {
    const int exponent = std::clamp(value != 0 ? std::ilogb(value) : INT16_MIN, 1 - format.bias(), format.bias());
    const Exact steps = std::fabs(toWhole(std::ldexp(value, format.fraction - exponent), rounding));
    // A carry out of the fraction raises the exponent by itself.
    magnitude = (static_cast<std::uint64_t>(exponent + format.bias() - 1) << format.fraction) +
                static_cast<std::uint64_t>(std::min(steps, std::ldexp(Exact{2}, format.fraction)));
    const bool inward = rounding == Rounding::Zero || rounding == (negative ? Rounding::Up : Rounding::Down);
    if (magnitude == format.infinity() && inward) --magnitude;
  }
  return (magnitude | (negative ? signBit : 0)) << format.padding;
}

// The formats of a byte are made only to the nearest, and never infinite. E4M3 has numbers in place of infinity.
std::uint64_t narrowToByte(double value, Type type) {
  if (std::isnan(value)) return 0x7f;
  const Format format = formatOf(type);
  const double size = std::min(std::fabs(value), type == Type::E4M3 ? 448.0 : 57344.0);
  const int exponent = std::max(size != 0 ? std::ilogb(size) : INT16_MIN, 1 - format.bias());
  return (std::signbit(value) ? 128 : 0) + ((exponent + format.bias() - 1) << format.fraction) +
         std::lrint(std::ldexp(size, format.fraction - exponent));
}

std::uint64_t saturate(Exact value, Type from, Type to) {
  // As the PTX manual says of cvt: NaN gives 0, but the sign bit alone where either type has 64 bits.
  if (std::isnan(value)) return from == Type::F64 || sizeOf(to) == 8 ? maskOf(to) / 2 + 1 : 0;
  const auto most = static_cast<Exact>(isSigned(to) ? maskOf(to) >> 1 : maskOf(to));
  value = std::clamp(value, isSigned(to) ? -most - 1 : 0, most);
  return (value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                    : static_cast<std::uint64_t>(value)) &
         maskOf(to);
}

}  // namespace

double __heddle::__heddle_sim_widen(unsigned long long bits, Type type) { return widen(bits, type); }

unsigned long long __heddle::__heddle_sim_convert(unsigned long long bits, Type from, Type to, Rounding rounding) {
  // Even a NaN stays as it is.
  if (from == Type::BF16 && to == Type::F32) return static_cast<std::uint32_t>(bits << 16);
  if (from == Type::F16 && to == Type::F32) return std::bit_cast<std::uint32_t>(toFloat(widenHalf(bits)));
  if (to >= Type::E4M3) return narrowToByte(__heddle_sim_widen(bits, from), to);
  if (const auto quick = isFloat(from) ? narrowQuickly(__heddle_sim_widen(bits, from), to, rounding) : std::nullopt)
    return *quick;
  const Exact value = isFloat(from)    ? __heddle_sim_widen(bits, from)
                      : isSigned(from) ? static_cast<Exact>(signExtend(bits, from))
                                       : static_cast<Exact>(bits & maskOf(from));
  return isFloat(to) ? narrow(value, to, rounding) : saturate(toWhole(value, rounding), from, to);
}

unsigned long long __heddle::__heddle_sim_fused(double a, double b, double c, Type to, Rounding rounding) {
  const volatile double factor = a;
  const auto sum = [&](Rounding way) { return rounded(way, [&] { return std::fma(factor, b, c); }); };
  if (to == Type::F64) return std::bit_cast<std::uint64_t>(sum(rounding));
  // The product of two narrower numbers is exact. Rounding the sum to odd then keeps the second rounding right.
  const double product = a * b;
  double result = rounding == Rounding::Nearest ? product + c : sum(rounding);
  const double part = result - product;
  const double error = (product - (result - part)) + (c - part);
  if (rounding == Rounding::Nearest && std::isfinite(result) && error != 0 &&
      std::bit_cast<std::uint64_t>(result) % 2 == 0) {
    result = std::nextafter(result, error * INFINITY);
  }
  const std::optional<std::uint64_t> quick = narrowQuickly(result, to, rounding);
  return quick ? *quick : narrow(result, to, rounding);
}
