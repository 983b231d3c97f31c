#include "math/tensor_core.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "abi/atomic_ops.h"
#include "math/formats.h"

namespace heddle {
namespace {

std::int16_t exponentOf(double value, Type type) {
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 2047) - 1023;
  return static_cast<std::int16_t>(exponent == -1023  ? kOfZero
                                   : exponent == 1024 ? kNotFinite
                                                      : std::max<int>(exponent, leastExponent(type)));
}

double powerOfTwo(int exponent) { return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52); }

double cutTo(double value, int fractionBits) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) >> (52 - fractionBits) << (52 - fractionBits));
}

double fusedKeepingNan(double a, double b, double c) {
  for (const double operand : {b, c, a}) {
    if (std::isnan(operand))
      return std::bit_cast<double>(std::bit_cast<std::uint64_t>(operand) | std::uint64_t{1} << 51);
  }
  const double sum = std::fma(a, b, c);
  return std::isnan(sum) ? -static_cast<double>(NAN) : sum;
}

}  // namespace

void Factors::set(unsigned index, double value, Type type) {
  values[index] = value;
  exponents[index] = exponentOf(value, type);
}

TensorCore::TensorCore(Type factor, Type sum, Multiplying how)
    : sum_(sum),
      how_(how),
      widensBytes_(factor >= Type::E4M3 && how != Multiplying::ByWarpgroup),
      block_(factor == Type::TF32 && how == Multiplying::Fragments ? 4 : 32 / sizeOf(typeOf(factor))),
      keptBits_(typeOf(factor) >= Type::E4M3 ? 13 : 25) {}

double TensorCore::round(double value, Rounding rounding) const {
  return __heddle_sim_widen(__heddle_sim_convert(std::bit_cast<Bits>(value), Type::F64, sum_, rounding), sum_);
}

double TensorCore::sumOfBlock(const Factors& a, const Factors& b, unsigned begin, unsigned end, double start) const {
  std::int16_t top = exponentOf(start, sum_);
  for (unsigned k = begin; k < end; ++k)
    top = std::max(top, static_cast<std::int16_t>(a.exponents[k] + b.exponents[k]));
  if (top > kNotFinite / 2) {
    for (unsigned k = begin; k < end; ++k) start += a.values[k] * b.values[k];
    return round(start, Rounding::Nearest);
  }
  top = std::max<std::int16_t>(top, -133);
  const double scale = powerOfTwo(keptBits_ - top);
  std::int64_t total = static_cast<std::int32_t>(start * scale);
  for (unsigned k = begin; k < end; ++k) total += static_cast<std::int32_t>(a.values[k] * b.values[k] * scale);
  const double exact = static_cast<double>(total) * powerOfTwo(top - keptBits_);
  if (sum_ == Type::F16) return round(exact, Rounding::Nearest) + 0.0;
  const double size = std::fabs(exact);
  if (size >= 0x1p128) return std::copysign(INFINITY, exact);
  const double cut = cutTo(exact, std::min(keptBits_, 23));
  return size >= 0x1p-126 || size == 0 ? cut : round(cut, Rounding::Zero) + 0.0;
}

// mma has no 8-bit floats of its own. It multiplies them as halves, the low pairs of each register and then the high
// ones, and adds the sum so far last.
double TensorCore::sumOfBytes(const Factors& a, const Factors& b, unsigned depth, double start) const {
  Factors ofA;
  Factors ofB;
  double total = 0;
  for (const unsigned pair : {0, 2}) {
    for (unsigned k = 0; k < depth / 2; ++k) {
      ofA.copy(k, a, k / 2 * 4 + pair + k % 2);
      ofB.copy(k, b, k / 2 * 4 + pair + k % 2);
    }
    total = sumOfBlock(ofA, ofB, 0, depth / 2, total);
  }
  return __heddle_sim_widen(__heddle_sim_fused(total, 1, start, sum_, Rounding::Nearest), sum_);
}

double TensorCore::sum(const Factors& a, const Factors& b, unsigned depth, double start) const {
  if (how_ >= Multiplying::AndBits) {
    for (unsigned k = 0; k < depth; ++k) {
      const auto x = static_cast<std::uint32_t>(a.values[k]);
      const auto y = static_cast<std::uint32_t>(b.values[k]);
      start += std::popcount(how_ == Multiplying::AndBits ? x & y : x ^ y);
    }
  } else if (!isFloat(sum_)) {
    for (unsigned k = 0; k < depth; ++k) start += a.values[k] * b.values[k];
  } else if (sum_ == Type::F64) {
    for (unsigned k = 0; k < depth; ++k) start = fusedKeepingNan(a.values[k], b.values[k], start);
  } else if (how_ == Multiplying::InQuads) {
    float total = sum_ == Type::F16 ? -0.0F : 0.0F;
    for (unsigned k = 0; k < depth; ++k) total += static_cast<float>(a.values[k] * b.values[k]);
    start = round(total + static_cast<float>(start), Rounding::Nearest);
  } else if (widensBytes_) {
    start = sumOfBytes(a, b, depth, start);
  } else {
    for (unsigned k = 0; k < depth; k += block_) start = sumOfBlock(a, b, k, std::min(depth, k + block_), start);
  }
  return start;
}

}  // namespace heddle
