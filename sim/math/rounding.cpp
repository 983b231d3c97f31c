// The libdevice functions that name a rounding: __nv_fadd_rz, __nv_float2int_ru and the rest.
#include <bit>
#include <cmath>
#include <cstring>

#include "math/formats.h"

using namespace heddle;

namespace {

template <class To, class From>
To convert(From value, Type from, Type to, Rounding rounding) {
  unsigned long long bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = __heddle_sim_convert(bits, from, to, rounding);
  To result;
  std::memcpy(&result, &bits, sizeof result);
  return result;
}

}  // namespace

#define HEDDLE_ROUNDINGS(define, name, ...)                                                                         \
  define(name##_rn, Nearest, __VA_ARGS__) define(name##_rz, Zero, __VA_ARGS__) define(name##_rd, Down, __VA_ARGS__) \
      define(name##_ru, Up, __VA_ARGS__)
#define HEDDLE_CONVERSION(name, mode, From, from, To, to) \
  To __nv_##name(From x) { return convert<To>(x, Type::from, Type::to, Rounding::mode); }
#define HEDDLE_OPERATION(name, mode, T, expression, ...)               \
  T __nv_##name(T first, ##__VA_ARGS__) {                              \
    const volatile T a = first;                                        \
    return rounded(Rounding::mode, [&]() -> T { return expression; }); \
  }
#define HEDDLE_INTEGER(name, Integer, type)                                      \
  HEDDLE_ROUNDINGS(HEDDLE_CONVERSION, float2##name, float, F32, Integer, type)   \
  HEDDLE_ROUNDINGS(HEDDLE_CONVERSION, double2##name, double, F64, Integer, type) \
  HEDDLE_ROUNDINGS(HEDDLE_CONVERSION, name##2float, Integer, type, float, F32)   \
  HEDDLE_ROUNDINGS(HEDDLE_CONVERSION, name##2double, Integer, type, double, F64)
#define HEDDLE_ARITHMETIC(prefix, T, fused)                         \
  HEDDLE_ROUNDINGS(HEDDLE_OPERATION, prefix##add, T, a + b, T b)    \
  HEDDLE_ROUNDINGS(HEDDLE_OPERATION, prefix##sub, T, a - b, T b)    \
  HEDDLE_ROUNDINGS(HEDDLE_OPERATION, prefix##mul, T, a* b, T b)     \
  HEDDLE_ROUNDINGS(HEDDLE_OPERATION, prefix##div, T, a / b, T b)    \
  HEDDLE_ROUNDINGS(HEDDLE_OPERATION, prefix##rcp, T, 1 / a)         \
  HEDDLE_ROUNDINGS(HEDDLE_OPERATION, prefix##sqrt, T, std::sqrt(a)) \
  HEDDLE_ROUNDINGS(HEDDLE_OPERATION, fused, T, std::fma(a, b, c), T b, T c)

extern "C" {
HEDDLE_INTEGER(int, int, S32)
HEDDLE_INTEGER(uint, unsigned, U32)
HEDDLE_INTEGER(ll, long long, S64)
HEDDLE_INTEGER(ull, unsigned long long, U64)
HEDDLE_ROUNDINGS(HEDDLE_CONVERSION, double2float, double, F64, float, F32)
HEDDLE_CONVERSION(float2half_rn, Nearest, float, F32, unsigned short, F16)
HEDDLE_CONVERSION(half2float, Nearest, unsigned short, F16, float, F32)
HEDDLE_ARITHMETIC(f, float, fmaf)
HEDDLE_ARITHMETIC(d, double, fma)
HEDDLE_ROUNDINGS(HEDDLE_OPERATION, fmaf_ieee, float, std::fma(a, b, c), float b, float c)
}
