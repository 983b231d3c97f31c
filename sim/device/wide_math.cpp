// What wide code inlines in place of a call for each lane. This file becomes bitcode. A function's name is that of the
// one that it stands for, with a prefix, and it gives the same bits.
#include "abi/address_space.h"
#include "abi/formats.h"
#include "detail/hooks.h"
#pragma clang fp contract(on)
#include "abi/quick_math.h"
#pragma clang fp contract(off)

using namespace heddle;

namespace {

constexpr std::uint32_t kNan = 0x7fffffff;

// It tells a NaN by its bits, because LLVM would compare halves one at a time.
std::uint32_t floatOfHalf(std::uint16_t bits, std::uint32_t ofNan) {
  return (bits & 0x7fff) > 0x7c00 ? ofNan
                                  : std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<_Float16>(bits)));
}

bool narrowsFloats(Type to, Rounding rounding) {
  return rounding == Rounding::Nearest && (to == Type::BF16 || to == Type::F16);
}

// With no branch, so subnormal numbers and infinities are as quick as the others.
std::uint16_t narrowFloat(float value, Type to) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint16_t narrowed = to == Type::F16 ? std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))
                                                 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return __builtin_isnan(value) ? 0x7fff : narrowed;
}

}  // namespace

extern "C" {

// LLVM calls these two where the processor cannot convert halves.
[[gnu::used]] float __extendhfsf2(_Float16 half) { return widenHalf(std::bit_cast<std::uint16_t>(half)); }
[[gnu::used]] _Float16 __truncsfhf2(float value) {
  const std::uint16_t bits =
      __heddle_sim_convert(std::bit_cast<std::uint32_t>(value), Type::F32, Type::F16, Rounding::Nearest);
  return std::bit_cast<_Float16>(bits);
}

double __wide__heddle_sim_widen(Bits bits, Type type) {
  // Of a NaN, only the sign can show.
  return type == Type::F16 ? std::bit_cast<float>(floatOfHalf(bits, bits << 16 | kNan)) : widen(bits, type);
}

Bits __wide__heddle_sim_convert(Bits bits, Type from, Type to, Rounding rounding) {
  if (from == Type::BF16 && to == Type::F32) return static_cast<std::uint32_t>(bits << 16);
  if (from == Type::F16 && to == Type::F32) return floatOfHalf(bits, kNan);
  if (from == Type::F32 && narrowsFloats(to, rounding))
    return narrowFloat(std::bit_cast<float>(static_cast<std::uint32_t>(bits)), to);
  const auto quick = isFloat(from) && to < Type::E4M3
                         ? narrowQuickly(__wide__heddle_sim_widen(bits, from), to, rounding)
                         : std::nullopt;
  return quick ? *quick : __heddle_sim_convert(bits, from, to, rounding);
}

Bits __wide__heddle_sim_fused(double a, double b, double c, Type to, Rounding rounding) {
  const double product = a * b;
  const double sum = product + c;
  // What is not finite passes for equal.
  const auto differ = [](double one, double other) { return __builtin_islessgreater(one, other); };
  const bool isExact = c == 0 || !(differ(sum - product, c) || differ(sum - c, product));
  if (narrowsFloats(to, rounding)) {
    // To round twice goes wrong only if the first result is halfway between two narrow numbers, and has as few bits.
    const auto near = static_cast<float>(sum);
    const bool isSure = std::bit_cast<std::uint32_t>(near) % 4096 != 0 || (isExact && !differ(near, sum));
    return isSure ? narrowFloat(near, to) : __heddle_sim_fused(a, b, c, to, rounding);
  }
  const auto quick = isExact ? narrowQuickly(sum, to, rounding) : std::nullopt;
  return quick ? *quick : __heddle_sim_fused(a, b, c, to, rounding);
}

int __wide__heddle_sim_in_space(const void* pointer, Space space) {
  return spaceOf(addressOf(pointer)) == (space == Space::ClusterShared ? Space::Shared : space) ? 1 : 0;
}

#define HEDDLE_QUICKLY(name, function)                 \
  float __nv_##name(float x);                          \
  float __wide__nv_##name(float x) {                   \
    const auto [value, isSure] = quickly::function(x); \
    return isSure ? value : __nv_##name(x);            \
  }
HEDDLE_QUICKLY(expf, exp)
HEDDLE_QUICKLY(fast_expf, exp)
HEDDLE_QUICKLY(exp2f, exp2)
HEDDLE_QUICKLY(tanhf, tanh)
HEDDLE_QUICKLY(sinf, sin)
HEDDLE_QUICKLY(fast_sinf, sin)
HEDDLE_QUICKLY(cosf, cos)
HEDDLE_QUICKLY(fast_cosf, cos)
HEDDLE_QUICKLY(logf, log)
HEDDLE_QUICKLY(fast_logf, log)
HEDDLE_QUICKLY(rsqrtf, rsqrt)
}
