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

class TensorCore {
 public:
  TensorCore(Type factor, Type sum, Multiplying how);

  // The type in which the factors are multiplied.
  Type typeOf(Type factor) const { return widensBytes_ ? Type::F16 : factor; }
  // A floating-point result is a number of the sum's type. An integer is exact.
  double sum(const Factors& a, const Factors& b, unsigned depth, double start) const;

  // The usual product, of one block into floats. The lines of its matrices lie `pitch` apart, and those of B are its
  // columns. False if it is another, or if any of its sums is not finite and normal.
  bool multiplyQuickly(const __heddle::TileProduct& product, const double* a, const double* b, const double* c,
                       double* d, std::size_t pitch) const;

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
