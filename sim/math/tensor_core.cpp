#include "math/tensor_core.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "abi/atomic_ops.h"
#include "math/formats.h"

namespace heddle {
namespace {

// In place of an exponent. Any sum of two that has the second is above half of it.
constexpr std::int16_t kOfZero = -4000;
constexpr std::int16_t kNotFinite = 12000;

// A subnormal number has that of the least normal one.
constexpr int leastExponent(Type type) {
  return type == Type::E4M3 ? -6 : type == Type::F16 || type == Type::E5M2 ? -14 : -126;
}
[[gnu::always_inline]] inline std::int16_t exponentOf(double value, int least) {
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 2047) - 1023;
  return static_cast<std::int16_t>(exponent == -1023  ? kOfZero
                                   : exponent == 1024 ? kNotFinite
                                                      : std::max(exponent, least));
}
std::int16_t exponentOf(double value, Type type) { return exponentOf(value, leastExponent(type)); }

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

// TensorCore::sumOfBlock for eight columns at once, in loops that become vector code.
[[gnu::target_clones("avx2", "default")]] bool sumEightColumns(unsigned rows, unsigned depth, int least,
                                                               const double* a, const double* b, const double* c,
                                                               double* d, std::size_t pitch) {
  constexpr unsigned kColumns = 8;
  constexpr unsigned kDeepest = 16;
  constexpr int kKeptBits = 25;
  std::array<std::array<double, kColumns>, kDeepest> ofB;
  std::array<std::array<std::int16_t, kColumns>, kDeepest> exponentsOfB;
  for (unsigned k = 0; k < depth; ++k) {
    for (unsigned j = 0; j < kColumns; ++j) ofB[k][j] = b[j * pitch + k];
    for (unsigned j = 0; j < kColumns; ++j) exponentsOfB[k][j] = exponentOf(ofB[k][j], least);
  }
  bool isUsual = true;
  for (unsigned row = 0; row < rows; ++row, a += pitch, c += pitch, d += pitch) {
    using Shorts [[gnu::vector_size(kColumns * 2)]] = std::int16_t;
    using Ints [[gnu::vector_size(kColumns * 4)]] = std::int32_t;
    using Longs [[gnu::vector_size(kColumns * 8)]] = std::int64_t;
    using Doubles [[gnu::vector_size(kColumns * 8)]] = double;
    std::array<std::int16_t, kDeepest> exponentsOfA;
    for (unsigned k = 0; k < kDeepest; ++k) exponentsOfA[k] = exponentOf(a[k], least);
    Shorts top;
    for (unsigned j = 0; j < kColumns; ++j)
      top[j] = std::max<std::int16_t>(exponentOf(c[j], leastExponent(Type::F32)), -133);
    for (unsigned k = 0; k < depth; ++k) {
      const Shorts own = __builtin_bit_cast(Shorts, exponentsOfB[k]) + exponentsOfA[k];
      top = own > top ? own : top;
    }
    for (unsigned j = 0; j < kColumns; ++j) isUsual &= top[j] < kNotFinite / 2;
    if (!isUsual) return false;
    const Longs shift = kKeptBits - __builtin_convertvector(top, Longs);
    const auto scale = __builtin_bit_cast(Doubles, (1023 + shift) << 52);
    Doubles start;
    std::memcpy(&start, c, sizeof start);
    // Each term is below 2^27, so half of them fit in an integer.
    std::array<Ints, 2> totals{__builtin_convertvector(start * scale, Ints)};
    for (unsigned k = 0; k < depth; k += 2) {
      for (unsigned half = 0; half < 2; ++half)
        totals[half] += __builtin_convertvector(a[k + half] * __builtin_bit_cast(Doubles, ofB[k + half]) * scale, Ints);
    }
    const Doubles total = __builtin_convertvector(totals[0], Doubles) + __builtin_convertvector(totals[1], Doubles);
    const auto exact = __builtin_bit_cast(Longs, total * __builtin_bit_cast(Doubles, (1023 - shift) << 52));
    const Longs cut = exact >> (52 - 23) << (52 - 23);
    std::memcpy(d, &cut, sizeof cut);
    const Longs exponent = exact >> 52 & 2047;
    const Longs isRare = exponent > 1023 + 127 || (exponent < 1023 - 126 && exponent != 0);
    for (unsigned j = 0; j < kColumns; ++j) isUsual &= isRare[j] == 0;
  }
  return isUsual;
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

bool TensorCore::multiplyQuickly(const __heddle::TileProduct& product, const double* a, const double* b,
                                 const double* c, double* d, std::size_t pitch) const {
  const bool isUsual = sum_ == Type::F32 && (how_ == Multiplying::Numbers || how_ == Multiplying::Fragments) &&
                       product.a < Type::E4M3 && product.a == product.b && !product.sparse && product.depth <= block_ &&
                       product.depth % 2 == 0 && product.columns % 8 == 0;
  bool isDone = isUsual;
  for (unsigned first = 0; isDone && first < product.columns; first += 8)
    isDone = sumEightColumns(product.rows, product.depth, leastExponent(product.a), a, b + first * pitch, c + first,
                             d + first, pitch);
  return isDone;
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
