// What wide code inlines in place of a call for each lane. This file becomes bitcode. A function's name is that of the
// one that it stands for, with a prefix, and it gives the same bits.
#include "abi/address_space.h"
#include "abi/formats.h"
#include "abi/quick_math.h"
#include "detail/hooks.h"

using namespace heddle;

extern "C" {

[[gnu::flatten]] double __wide__heddle_sim_widen(Bits bits, Type type) { return widen(bits, type); }

[[gnu::flatten]] Bits __wide__heddle_sim_convert(Bits bits, Type from, Type to, Rounding rounding) {
  const auto quick = isFloat(from) && to < Type::E4M3 ? narrowQuickly(widen(bits, from), to, rounding) : std::nullopt;
  return quick ? *quick : __heddle_sim_convert(bits, from, to, rounding);
}

[[gnu::flatten]] Bits __wide__heddle_sim_fused(double a, double b, double c, Type to, Rounding rounding) {
  const double product = a * b;
  const double sum = product + c;
  const bool isExact = sum - product == c && sum - c == product;
  const auto quick = isExact ? narrowQuickly(sum, to, rounding) : std::nullopt;
  return quick ? *quick : __heddle_sim_fused(a, b, c, to, rounding);
}

int __wide__heddle_sim_in_space(const void* pointer, Space space) {
  return spaceOf(addressOf(pointer)) == (space == Space::ClusterShared ? Space::Shared : space) ? 1 : 0;
}

#define HEDDLE_QUICKLY(name, function)                 \
  float __nv_##name(float x);                          \
  [[gnu::flatten]] float __wide__nv_##name(float x) {  \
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

float __wide__nv_rsqrtf(float x) { return toFloat(1 / __builtin_sqrt(x)); }
}
