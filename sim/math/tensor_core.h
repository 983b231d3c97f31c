// How an H100's tensor cores sum, to the bit. Fasi, Higham, Mikaitis and Pranesh (2021) found the scheme on older GPUs.
// The figures here are fitted to an H100, and tests/corpus/conformance/hopper_rounding.cu holds them to it.
//
// Products are exact, and are summed a block at a time, with the sum so far. Each is cut off below a fixed number of
// bits from the greatest exponent in the block, where a product's exponent is the sum of its factors'.
#pragma once
#include <array>

#include "abi/tables.h"

namespace heddle {

using __heddle::Multiplying;

// In place of an exponent. Any sum of two that has the second is above half of it.
inline constexpr std::int16_t kOfZero = -4000;
inline constexpr std::int16_t kNotFinite = 12000;

// A subnormal number has that of the least normal one.
constexpr std::int16_t leastExponent(Type type) {
  return type == Type::E4M3 ? -6 : type == Type::F16 || type == Type::E5M2 ? -14 : -126;
}

// A row of A or a column of B.
struct Factors {
  static constexpr unsigned kMost = 128;

  void set(unsigned index, double value, Type type);
  void copy(unsigned index, const Factors& from, unsigned at) {
    values[index] = from.values[at];
    exponents[index] = from.exponents[at];
  }

  std::array<double, kMost> values;
  std::array<std::int16_t, kMost> exponents;
};

// Factors that floats hold exactly. Each matrix lies row after row, with no gaps.
struct FloatProduct {
  static constexpr unsigned kMostRows = 32;
  static constexpr unsigned kDeepest = 64;

  unsigned rows;     // a multiple of 8
  unsigned columns;  // likewise
  unsigned depth;
  const float* a;
  const float* b;
};

class TensorCore {
 public:
  TensorCore(Type factor, Type sum, Multiplying how);

  // The type in which the factors are multiplied.
  Type typeOf(Type factor) const { return widensBytes_ ? Type::F16 : factor; }
  // A floating-point result is a number of the sum's type. An integer is exact.
  double sum(const Factors& a, const Factors& b, unsigned depth, double start) const;

  // These give what `sum` does, many columns at a time. False for what they leave to it: rare kinds of product, and
  // floats that are not finite, or near the ends of their range. The sums then hold anything.
  bool addQuickly(const FloatProduct& product, Type a, Type b, float* sums) const;
  // For integers. A float holds each sum exactly, since there is no start.
  bool multiplyQuickly(const FloatProduct& product, float* sums) const;

 private:
  double sumOfBlock(const Factors& a, const Factors& b, unsigned begin, unsigned end, double start) const;
  double sumOfBytes(const Factors& a, const Factors& b, unsigned depth, double start) const;
  double round(double value, Rounding rounding) const;

  Type sum_;
  Multiplying how_;
  bool widensBytes_;
  unsigned block_;
  int keptBits_;
};

}  // namespace heddle
