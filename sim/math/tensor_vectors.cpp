// TensorCore's sums in vector registers, with a column in each element.
//
// No factor has more than 11 bits, so a float holds a product exactly, unless it is subnormal. Such a one lies so far
// below any greatest exponent that is allowed here that all of it is cut off.
#include <cstring>

#include "math/tensor_core.h"
#include "math/vectors.h"

namespace heddle {
namespace {

struct Summing {
  unsigned block;
  int keptBits;
  int leastOfA;
  int leastOfB;
  bool toHalves;
};

template <unsigned Columns>
struct Strip {
  using Floats = VectorOf<float, Columns>::Type;
  using Ints = VectorOf<std::int32_t, Columns>::Type;
  using Words = VectorOf<std::uint32_t, Columns>::Type;
  static constexpr int kLeastTop = -100;
  static constexpr int kGreatestTop = 120;

  [[gnu::always_inline]] static Floats load(const float* from) {
    Floats values;
    std::memcpy(&values, from, sizeof values);
    return values;
  }
  [[gnu::always_inline]] static Ints bitsOf(Floats values) { return __builtin_bit_cast(Ints, values); }
  [[gnu::always_inline]] static Floats floatsOf(Ints bits) { return __builtin_bit_cast(Floats, bits); }
  [[gnu::always_inline]] static Ints greater(Ints a, Ints b) { return a > b ? a : b; }
  [[gnu::always_inline]] static Words cut(Floats values) {
    return __builtin_bit_cast(Words, __builtin_convertvector(values, Ints));
  }
  [[gnu::always_inline]] static bool any(Ints truths) {
    std::int32_t all = 0;
    for (unsigned i = 0; i < Columns; ++i) all |= truths[i];
    return all != 0;
  }

  [[gnu::always_inline]] static Ints exponentsOf(Floats values, int least) {
    const Ints size = bitsOf(values) & 0x7fffffff;
    const Ints exponent = greater((size >> 23) - 127, Ints{} + least);
    return size == 0 ? Ints{} + kOfZero : exponent == 128 ? Ints{} + kNotFinite : exponent;
  }

  // From a float that has been rounded to odd.
  [[gnu::always_inline]] static Floats toHalves(Floats size) {
    const Ints bits = bitsOf(size);
    return size < 0x1p-14F ? (size + 0.5F) - 0.5F : floatsOf((bits + 0xfff + (bits >> 13 & 1)) & ~0x1fff);
  }

  // The sum that a total stands for, in units of 2 to this power.
  [[gnu::always_inline]] static Floats finish(const Summing& how, Ints total, Ints unit, Ints& isRare) {
    const Ints size =
        __builtin_bit_cast(Ints, total < 0 ? -__builtin_bit_cast(Words, total) : __builtin_bit_cast(Words, total));
    isRare |= size < 0;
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

  // The columns from `first` on.
  [[gnu::always_inline]] static bool add(const FloatProduct& product, const Summing& how, const std::int32_t* ofA,
                                         unsigned first, float* sums) {
    const auto [rows, columns, depth, a, b] = product;
    std::array<Floats, FloatProduct::kDeepest> strip;
    std::array<Ints, FloatProduct::kDeepest> ofB;
    for (std::size_t k = 0; k < depth; ++k)
      ofB[k] = exponentsOf(strip[k] = load(b + k * columns + first), how.leastOfB);
    Ints isRare{};
    for (std::size_t row = 0; row < rows; ++row) {
      Floats sum = load(sums + row * columns + first);
      for (unsigned begin = 0; begin < depth; begin += how.block) {
        const unsigned end = std::min(depth, begin + how.block);
        Ints top = exponentsOf(sum, leastExponent(how.toHalves ? Type::F16 : Type::F32));
        for (std::size_t k = begin; k < end; k += 4) {
          const std::int32_t* own = ofA + row * depth + k;
          top = greater(top, greater(greater(ofB[k] + own[0], ofB[k + 1] + own[1]),
                                     greater(ofB[k + 2] + own[2], ofB[k + 3] + own[3])));
        }
        if (any(top > kGreatestTop || (top < kLeastTop && top > kOfZero / 2))) return false;
        const Ints unit = greater(top, Ints{} + kLeastTop) - how.keptBits;
        const Floats scale = floatsOf((127 - unit) << 23);
        // Each term is below 2^27, so sixteen fit in an integer. There are more only where fewer bits are kept.
        Words terms{};
        for (std::size_t k = begin; k < end; k += 4) {
          const float* own = a + row * depth + k;
          terms += (cut(strip[k] * own[0] * scale) + cut(strip[k + 1] * own[1] * scale)) +
                   (cut(strip[k + 2] * own[2] * scale) + cut(strip[k + 3] * own[3] * scale));
        }
        const Words start = cut(sum * scale);
        const Words total = terms + start;
        isRare |= __builtin_bit_cast(Ints, (total ^ terms) & (total ^ start)) < 0;
        sum = finish(how, __builtin_bit_cast(Ints, total), unit, isRare);
      }
      std::memcpy(sums + row * columns + first, &sum, sizeof sum);
    }
    return !any(isRare);
  }
};

[[gnu::always_inline]] inline bool addStrips(const FloatProduct& product, const Summing& how, float* sums) {
  std::array<std::int32_t, std::size_t{FloatProduct::kMostRows} * FloatProduct::kDeepest> ofA;
  for (unsigned at = 0; at < product.rows * product.depth; at += 8) {
    const Strip<8>::Ints own = Strip<8>::exponentsOf(Strip<8>::load(product.a + at), how.leastOfA);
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
         addFloats(product, {block_, keptBits_, leastExponent(a), leastExponent(b), sum_ == Type::F16}, sums);
}

bool TensorCore::multiplyQuickly(const FloatProduct& product, float* sums) const {
  if (isFloat(sum_) || how_ >= Multiplying::AndBits) return false;
  return multiplyIntegers(product, sums), true;
}

}  // namespace heddle
