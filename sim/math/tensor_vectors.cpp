// TensorCore's sums in vector registers, with a column in each element.
//
// No factor has more than 11 bits, so a float holds a product exactly, unless it is subnormal. Such a one lies so far
// below any greatest exponent that is allowed here that all of it is cut off.
#include <algorithm>
#include <cstring>

#include "abi/atomic_ops.h"
#include "math/tensor_core.h"
#include "math/vectors.h"

namespace heddle {
namespace {

struct Summing {
  unsigned block;
  int keptBits;
  std::int16_t leastOfA;
  std::int16_t leastOfB;
  std::int16_t leastOfSum;
  bool toHalves;
};

template <unsigned Columns>
struct Strip {
  using Floats = VectorOf<float, Columns>::Type;
  using Ints = VectorOf<std::int32_t, Columns>::Type;
  using Words = VectorOf<std::uint32_t, Columns>::Type;
  using Exponents = VectorOf<std::int16_t, Columns>::Type;
  static constexpr std::int16_t kLeastTop = -100;
  static constexpr std::int16_t kGreatestTop = 120;

  [[gnu::always_inline]] static Floats load(const float* from) {
    Floats values;
    std::memcpy(&values, from, sizeof values);
    return values;
  }
  [[gnu::always_inline]] static Ints bitsOf(Floats values) { return __builtin_bit_cast(Ints, values); }
  [[gnu::always_inline]] static Floats floatsOf(Ints bits) { return __builtin_bit_cast(Floats, bits); }
  [[gnu::always_inline]] static Exponents greater(Exponents a, Exponents b) { return a > b ? a : b; }
  [[gnu::always_inline]] static Words cut(Floats values) {
    return __builtin_bit_cast(Words, __builtin_convertvector(values, Ints));
  }
  template <class Truths>
  [[gnu::always_inline]] static bool anyNegative(Truths truths) {
    auto all = truths[0];
    for (unsigned i = 1; i < Columns; ++i) all |= truths[i];
    return all < 0;
  }

  [[gnu::always_inline]] static Exponents exponentsOf(Floats values, std::int16_t least) {
    const Ints size = bitsOf(values) & 0x7fffffff;
    const Exponents field = __builtin_convertvector(size >> 23 | (size == 0), Exponents);
    const Exponents exponent = greater(field - 127, Exponents{} + least);
    return field < 0 ? Exponents{} + kOfZero : field == 255 ? Exponents{} + kNotFinite : exponent;
  }

  // From a float that has been rounded to odd.
  [[gnu::always_inline]] static Floats toHalves(Floats size) {
    const Ints bits = bitsOf(size);
    return size < 0x1p-14F ? (size + 0.5F) - 0.5F : floatsOf((bits + 0xfff + (bits >> 13 & 1)) & ~0x1fff);
  }

  // The sum that a total stands for, in units of 2 to this power. A rare one sets the sign in `isRare`.
  [[gnu::always_inline]] static Floats finish(const Summing& how, Ints total, Ints unit, Ints& isRare) {
    const Ints size =
        __builtin_bit_cast(Ints, total < 0 ? -__builtin_bit_cast(Words, total) : __builtin_bit_cast(Words, total));
    isRare |= size;
    // With the first of the bits that do not fit cleared, to round to the nearest is to round towards zero.
    Ints bits = bitsOf(__builtin_convertvector(size & ~(size >> 24), Floats));
    if (how.toHalves) {
      bits |= (__builtin_convertvector(floatsOf(bits), Ints) != size) & 1;
    } else {
      bits &= -(1 << (23 - std::min(how.keptBits, 23)));
    }
    Floats sum = floatsOf(bits) * floatsOf((unit + 127) << 23);
    if (how.toHalves) isRare |= (sum = toHalves(sum)) > 65504.0F;
    return floatsOf(bitsOf(sum) | (total & INT32_MIN)) + 0.0F;
  }

  // The greatest exponent among a row's terms.
  [[gnu::always_inline]] static Exponents topOf(Exponents top, const std::int16_t* ofA, const Exponents* ofB,
                                                unsigned count) {
    for (std::size_t k = 0; k < count; k += 4) {
      top = greater(top, greater(greater(ofB[k] + ofA[k], ofB[k + 1] + ofA[k + 1]),
                                 greater(ofB[k + 2] + ofA[k + 2], ofB[k + 3] + ofA[k + 3])));
    }
    return top;
  }

  // Each term is below 2^27, so sixteen fit in an integer. There are more only where fewer bits are kept.
  [[gnu::always_inline]] static Words termsOf(const float* a, const Floats* b, unsigned count, Floats scale) {
    Words terms{};
    for (std::size_t k = 0; k < count; k += 4) {
      terms += (cut(b[k] * a[k] * scale) + cut(b[k + 1] * a[k + 1] * scale)) +
               (cut(b[k + 2] * a[k + 2] * scale) + cut(b[k + 3] * a[k + 3] * scale));
    }
    return terms;
  }

  // The columns from `first` on. Each step is taken for all rows, so that the processor has several in hand.
  [[gnu::always_inline]] static bool add(const FloatProduct& product, const Summing how, const std::int16_t* ofA,
                                         unsigned first, float* sums) {
    const auto [rows, columns, depth, a, b] = product;
    std::array<Floats, FloatProduct::kDeepest> strip;
    std::array<Exponents, FloatProduct::kDeepest> ofB;
    for (std::size_t k = 0; k < depth; ++k)
      ofB[k] = exponentsOf(strip[k] = load(b + k * columns + first), how.leastOfB);
    sums += first;
    Ints isRare{};
    for (unsigned begin = 0; begin < depth; begin += how.block) {
      const unsigned count = std::min(depth - begin, how.block);
      std::array<Ints, FloatProduct::kMostRows> units;
      Exponents isExtreme{};
      for (std::size_t row = 0; row < rows; ++row) {
        const Exponents top = topOf(exponentsOf(load(sums + row * columns), how.leastOfSum), ofA + row * depth + begin,
                                    &ofB[begin], count);
        isExtreme |= (top > kGreatestTop) | ((top < kLeastTop) & (top > std::int16_t{kOfZero / 2}));
        units[row] = __builtin_convertvector(greater(top, Exponents{} + kLeastTop), Ints) - how.keptBits;
      }
      if (anyNegative(isExtreme)) return false;
      std::array<Words, FloatProduct::kMostRows> totals;
      for (std::size_t row = 0; row < rows; ++row) {
        const Floats scale = floatsOf((127 - units[row]) << 23);
        const Words terms = termsOf(a + row * depth + begin, &strip[begin], count, scale);
        const Words start = cut(load(sums + row * columns) * scale);
        const Words total = totals[row] = terms + start;
        isRare |= __builtin_bit_cast(Ints, (total ^ terms) & (total ^ start));
      }
      for (std::size_t row = 0; row < rows; ++row) {
        const Floats sum = finish(how, __builtin_bit_cast(Ints, totals[row]), units[row], isRare);
        std::memcpy(sums + row * columns, &sum, sizeof sum);
      }
    }
    return !anyNegative(isRare);
  }
};

[[gnu::always_inline]] inline bool addStrips(const FloatProduct& product, const Summing& how, float* sums) {
  std::array<std::int16_t, std::size_t{FloatProduct::kMostRows} * FloatProduct::kDeepest> ofA;
  for (unsigned at = 0; at < product.rows * product.depth; at += 16) {
    const Strip<16>::Exponents own = Strip<16>::exponentsOf(Strip<16>::load(product.a + at), how.leastOfA);
    std::memcpy(&ofA[at], &own, sizeof own);
  }
  unsigned first = 0;
  for (; first + 16 <= product.columns; first += 16) {
    if (!Strip<16>::add(product, how, ofA.data(), first, sums)) return false;
  }
  return first == product.columns || Strip<8>::add(product, how, ofA.data(), first, sums);
}

[[gnu::always_inline]] inline void multiplyStrips(const FloatProduct& product, float* sums) {
  const auto [rows, columns, depth, a, b] = product;
  for (std::size_t row = 0; row < rows; row += 8) {
    for (std::size_t first = 0; first < columns; first += 8) {
      std::array<Strip<8>::Floats, 8> own{};
      for (std::size_t k = 0; k < depth; ++k) {
        for (std::size_t i = 0; i < own.size(); ++i)
          own[i] += Strip<8>::load(b + k * columns + first) * a[(row + i) * depth + k];
      }
      for (std::size_t i = 0; i < own.size(); ++i)
        std::memcpy(sums + (row + i) * columns + first, &own[i], sizeof own[i]);
    }
  }
}

HEDDLE_FOR_EACH_PROCESSOR bool addFloats(const FloatProduct& product, const Summing& how, float* sums) {
  return addStrips(product, how, sums);
}

HEDDLE_FOR_EACH_PROCESSOR void multiplyIntegers(const FloatProduct& product, float* sums) {
  multiplyStrips(product, sums);
}

}  // namespace

bool TensorCore::addQuickly(const FloatProduct& product, Type a, Type b, float* sums) const {
  return (sum_ == Type::F32 || sum_ == Type::F16) && how_ != Multiplying::InQuads && !widensBytes_ &&
         product.depth % 4 == 0 &&
         addFloats(product,
                   {block_, keptBits_, leastExponent(a), leastExponent(b), leastExponent(sum_), sum_ == Type::F16},
                   sums);
}

bool TensorCore::multiplyQuickly(const FloatProduct& product, float* sums) const {
  if (isFloat(sum_) || how_ >= Multiplying::AndBits) return false;
  return multiplyIntegers(product, sums), true;
}

}  // namespace heddle
