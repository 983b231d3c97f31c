// What cuda_fp16.h and cuda_bf16.h have in common. Every result is computed exactly and rounded once.
#pragma once
#include <math.h>

#include <type_traits>

#include "../cuda_runtime.h"
#include "hooks.h"

namespace __heddle {
template <class T>
__HEDDLE_BOTH unsigned long long convert(T value, Type from, Type to, Rounding rounding) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value < 8 ? sizeof value : 8);
  return __heddle_sim_convert(bits, from, to, rounding);
}

// A scalar, or a pair with this in both places.
template <class T, class Scalar>
__HEDDLE_BOTH T filledWith(Scalar value) {
  const Scalar both[] = {value, value};
  T filled;
  __builtin_memcpy(&filled, both, sizeof filled);
  return filled;
}

template <class T>
using IfNumber = typename std::enable_if<std::is_arithmetic<T>::value || std::is_enum<T>::value, int>::type;
template <class T>
using IfInteger =
    typename std::enable_if<std::is_integral<T>::value && !std::is_same<T, bool>::value && sizeof(T) <= 8, int>::type;

template <Type Format, class Raw>
class Narrow {
 public:
  Narrow() = default;
  __host__ __device__ constexpr Narrow(const Raw& raw) : __x(raw.x) {}
  template <class T, IfNumber<T> = 0>
  __host__ __device__ Narrow(T value)
      : Narrow(std::is_integral<T>::value && sizeof(T) == 8
                   ? Raw{static_cast<unsigned short>(
                         convert(value, std::is_signed<T>::value ? Type::S64 : Type::U64, Format, Rounding::Nearest))}
                   : fused(static_cast<double>(value), 1, -0.0)) {}
  template <Type Other, class OtherRaw>
  __host__ __device__ explicit Narrow(const Narrow<Other, OtherRaw>& other) : Narrow(float(other)) {}
  __host__ __device__ operator Raw() const { return Raw{__x}; }
  __host__ __device__ operator float() const { return widened(__x); }
  __host__ __device__ operator float() const volatile { return widened(__x); }
  // A cast saturates.
  template <class T, IfInteger<T> = 0>
  __host__ __device__ explicit operator T() const {
    constexpr unsigned kind = (sizeof(T) == 8 ? 6 : sizeof(T) / 2 * 2) + (T(-1) < 0);
    return static_cast<T>(__heddle_sim_convert(__x, Format, static_cast<Type>(kind), Rounding::Zero));
  }

  static __host__ __device__ float widened(unsigned short bits) {
    return filledWith<float>(static_cast<unsigned>(__heddle_sim_convert(bits, Format, Type::F32, Rounding::Nearest)));
  }
  static __host__ __device__ Raw fused(double a, double b, double c) {
    return Raw{static_cast<unsigned short>(__heddle_sim_fused(a, b, c, Format, Rounding::Nearest))};
  }

  unsigned short __x;
};
}  // namespace __heddle

// In these, H is the scalar type, H2 the pair, `half` the word for H in function names, and F its format.
#define __HEDDLE_NARROW_ROUNDING(H, half, F, mode, Mode)                                                         \
  __HEDDLE_BOTH H __float2##half##_##mode(float x) {                                                             \
    return H##_raw{                                                                                              \
        (unsigned short)__heddle::convert(x, __heddle::Type::F32, __heddle::Type::F, __heddle::Rounding::Mode)}; \
  }                                                                                                              \
  __HEDDLE_NARROW_INTEGER(H, half, F, mode, Mode, short, short, S16)                                             \
  __HEDDLE_NARROW_INTEGER(H, half, F, mode, Mode, ushort, unsigned short, U16)                                   \
  __HEDDLE_NARROW_INTEGER(H, half, F, mode, Mode, int, int, S32)                                                 \
  __HEDDLE_NARROW_INTEGER(H, half, F, mode, Mode, uint, unsigned, U32)                                           \
  __HEDDLE_NARROW_INTEGER(H, half, F, mode, Mode, ll, long long, S64)                                            \
  __HEDDLE_NARROW_INTEGER(H, half, F, mode, Mode, ull, unsigned long long, U64)
#define __HEDDLE_NARROW_INTEGER(H, half, F, mode, Mode, name, T, I)                                            \
  __HEDDLE_BOTH H __##name##2##half##_##mode(T x) {                                                            \
    return H##_raw{                                                                                            \
        (unsigned short)__heddle::convert(x, __heddle::Type::I, __heddle::Type::F, __heddle::Rounding::Mode)}; \
  }                                                                                                            \
  __HEDDLE_BOTH T __##half##2##name##_##mode(H x) {                                                            \
    return (T)__heddle_sim_convert(x.__x, __heddle::Type::F, __heddle::Type::I, __heddle::Rounding::Mode);     \
  }
#define __HEDDLE_NARROW_BYTE(H, half, name, T, I)                                                            \
  __HEDDLE_BOTH T __##half##2##name##_rz(H x) {                                                              \
    return (T)__heddle::convert(float(x), __heddle::Type::F32, __heddle::Type::I, __heddle::Rounding::Zero); \
  }
#define __HEDDLE_NARROW_UNARY(H, H2, name, pairName, value) \
  __HEDDLE_BOTH H name(H h) {                               \
    const float a = h;                                      \
    return value;                                           \
  }                                                         \
  __HEDDLE_BOTH H2 pairName(H2 a) { return H2(name(a.x), name(a.y)); }
#define __HEDDLE_NARROW_MATH(H, H2, name, value) __HEDDLE_NARROW_UNARY(H, H2, h##name, h2##name, value)
#define __HEDDLE_NARROW_BINARY(H, H2, name, suffix, value)               \
  __HEDDLE_BOTH H __h##name##suffix(H x, H y) {                          \
    const double a = float(x), b = float(y);                             \
    return value;                                                        \
  }                                                                      \
  __HEDDLE_BOTH H2 __h##name##2##suffix(H2 a, H2 b) {                    \
    return H2(__h##name##suffix(a.x, b.x), __h##name##suffix(a.y, b.y)); \
  }
#define __HEDDLE_NARROW_FUSED(H, H2, suffix, value)                          \
  __HEDDLE_BOTH H __hfma##suffix(H a, H b, H c) {                            \
    const H r = H::fused(float(a), float(b), float(c));                      \
    return value;                                                            \
  }                                                                          \
  __HEDDLE_BOTH H2 __hfma2##suffix(H2 a, H2 b, H2 c) {                       \
    return H2(__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)); \
  }
// A program that defines its own operators asks for these to be left out.
#define __HEDDLE_NARROW_OPERATORS(T, H, pair)         \
  __HEDDLE_NARROW_OPERATOR(T, +, __hadd##pair)        \
  __HEDDLE_NARROW_OPERATOR(T, -, __hsub##pair)        \
  __HEDDLE_NARROW_OPERATOR(T, *, __hmul##pair)        \
  __HEDDLE_NARROW_OPERATOR(T, /, __hdiv##pair)        \
  __HEDDLE_NARROW_STEP(T, H, ++, +=)                  \
  __HEDDLE_NARROW_STEP(T, H, --, -=)                  \
  __HEDDLE_NARROW_COMPARISON(T, pair, eq, ==)         \
  __HEDDLE_NARROW_COMPARISON(T, pair, neu, !=)        \
  __HEDDLE_NARROW_COMPARISON(T, pair, lt, <)          \
  __HEDDLE_NARROW_COMPARISON(T, pair, le, <=)         \
  __HEDDLE_NARROW_COMPARISON(T, pair, gt, >)          \
  __HEDDLE_NARROW_COMPARISON(T, pair, ge, >=)         \
  __HEDDLE_BOTH T operator+(const T& a) { return a; } \
  __HEDDLE_BOTH T operator-(const T& a) { return __hneg##pair(a); }
#define __HEDDLE_NARROW_COMPARISON(T, pair, name, op) \
  __HEDDLE_BOTH bool operator op(const T& a, const T& b) { return __HEDDLE_NARROW_ALL##pair(name)(a, b); }
#define __HEDDLE_NARROW_ALL(name) __h##name
#define __HEDDLE_NARROW_ALL2(name) __hb##name##2
#define __HEDDLE_NARROW_STEP(T, H, op, by)                                           \
  __HEDDLE_BOTH T& operator op(T & a) { return a by __heddle::filledWith<T>(H(1)); } \
  __HEDDLE_BOTH T operator op(T& a, int) {                                           \
    const T old = a;                                                                 \
    op a;                                                                            \
    return old;                                                                      \
  }
#define __HEDDLE_NARROW_OPERATOR(T, op, function)                                \
  __HEDDLE_BOTH T operator op(const T& a, const T& b) { return function(a, b); } \
  __HEDDLE_BOTH T& operator op##=(T & a, const T & b) { return a = function(a, b); }
#define __HEDDLE_NARROW_ARITHMETIC(H, H2, name, value) \
  __HEDDLE_NARROW_BINARY(H, H2, name, , value)         \
  __HEDDLE_NARROW_BINARY(H, H2, name, _rn, value)      \
  __HEDDLE_NARROW_BINARY(H, H2, name, _sat, fminf(fmaxf(H(value), 0.0F), 1.0F))
#define __HEDDLE_NARROW_TEST(H, H2, name, holds)                                                     \
  __HEDDLE_BOTH bool __h##name(H x, H y) {                                                           \
    const float a = x, b = y;                                                                        \
    return holds;                                                                                    \
  }                                                                                                  \
  __HEDDLE_BOTH H2 __h##name##2(H2 a, H2 b) { return H2(__h##name(a.x, b.x), __h##name(a.y, b.y)); } \
  __HEDDLE_BOTH unsigned __h##name##2_mask(H2 a, H2 b) {                                             \
    return (__h##name(a.x, b.x) ? 0xffff : 0) | (__h##name(a.y, b.y) ? 0xffff0000 : 0);              \
  }                                                                                                  \
  __HEDDLE_BOTH bool __hb##name##2(H2 a, H2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define __HEDDLE_NARROW_RELATION(H, H2, name, op)               \
  __HEDDLE_NARROW_TEST(H, H2, name, a == a && b == b && a op b) \
  __HEDDLE_NARROW_TEST(H, H2, name##u, a != a || b != b || a op b)

#ifdef __CUDA__
#define __HEDDLE_NARROW_ON_DEVICE(H, H2, F) \
  __HEDDLE_SHUFFLES(H)                      \
  __HEDDLE_SHUFFLES(H2)                     \
  __HEDDLE_NARROW_ATOMICS(H, H2, F)
#if __HEDDLE_FROM(700)
#define __HEDDLE_NARROW_ATOMICS(H, H2, F) \
  __HEDDLE_ATOMIC(atomicAdd, Add, H, F)   \
  __HEDDLE_ATOMIC(atomicAdd, Add, H2, F##x2)
#elif __HEDDLE_FROM(600)
#define __HEDDLE_NARROW_ATOMICS(H, H2, F) __HEDDLE_ATOMIC(atomicAdd, Add, H2, F##x2)
#else
#define __HEDDLE_NARROW_ATOMICS(H, H2, F)
#endif
#else
#define __HEDDLE_NARROW_ON_DEVICE(H, H2, F)
#endif

#define __HEDDLE_NARROW(H, H2, half, F, infinity)                                                               \
  struct H##_raw {                                                                                              \
    unsigned short x;                                                                                           \
  };                                                                                                            \
  struct __align__(4) H2##_raw {                                                                                \
    unsigned short x, y;                                                                                        \
  };                                                                                                            \
  struct H : __heddle::Narrow<__heddle::Type::F, H##_raw> {                                                     \
    using Narrow::Narrow;                                                                                       \
    H() = default;                                                                                              \
    template <class = void>                                                                                     \
    __host__ __device__ void operator=(const H& other) volatile {                                               \
      __x = other.__x;                                                                                          \
    }                                                                                                           \
  };                                                                                                            \
  struct __align__(4) H2 {                                                                                      \
    H x, y;                                                                                                     \
    H2() = default;                                                                                             \
    __host__ __device__ constexpr H2(const H& x, const H& y) : x(x), y(y) {}                                    \
    __host__ __device__ H2(const H2##_raw& raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {}                       \
    __host__ __device__ operator H2##_raw() const { return {x.__x, y.__x}; }                                    \
  };                                                                                                            \
  __HEDDLE_NARROW_ROUNDING(H, half, F, rn, Nearest)                                                             \
  __HEDDLE_NARROW_ROUNDING(H, half, F, rz, Zero)                                                                \
  __HEDDLE_NARROW_ROUNDING(H, half, F, rd, Down)                                                                \
  __HEDDLE_NARROW_ROUNDING(H, half, F, ru, Up)                                                                  \
  __HEDDLE_BOTH H __float2##half(float x) { return x; }                                                         \
  __HEDDLE_BOTH H __double2##half(double x) { return x; }                                                       \
  __HEDDLE_BOTH float __##half##2float(H x) { return x; }                                                       \
  __HEDDLE_BOTH unsigned short __##half##_as_ushort(H x) { return x.__x; }                                      \
  __HEDDLE_BOTH short __##half##_as_short(H x) { return x.__x; }                                                \
  __HEDDLE_BOTH H __ushort_as_##half(unsigned short x) { return H##_raw{x}; }                                   \
  __HEDDLE_BOTH H __short_as_##half(short x) { return __ushort_as_##half(x); }                                  \
  __HEDDLE_BOTH H2 make_##half##2(H x, H y) { return H2(x, y); }                                                \
  __HEDDLE_BOTH H2 __halves2##half##2(H x, H y) { return H2(x, y); }                                            \
  __HEDDLE_BOTH H2 __floats2##half##2_rn(float x, float y) { return H2(x, y); }                                 \
  __HEDDLE_BOTH H2 __float2##half##2_rn(float x) { return H2(x, x); }                                           \
  __HEDDLE_BOTH H2 __float22##half##2_rn(float2 v) { return H2(v.x, v.y); }                                     \
  __HEDDLE_BOTH float2 __##half##22float2(H2 v) { return make_float2(v.x, v.y); }                               \
  __HEDDLE_BOTH H2 __##half##2##half##2(H x) { return H2(x, x); }                                               \
  __HEDDLE_BOTH H2 __lowhigh2highlow(H2 v) { return H2(v.y, v.x); }                                             \
  __HEDDLE_NARROW_END(H, H2, half, low, x)                                                                      \
  __HEDDLE_NARROW_END(H, H2, half, high, y)                                                                     \
  __HEDDLE_NARROW_ARITHMETIC(H, H2, add, H::fused(a, 1, b))                                                     \
  __HEDDLE_NARROW_ARITHMETIC(H, H2, sub, H::fused(a, 1, -b))                                                    \
  __HEDDLE_NARROW_ARITHMETIC(H, H2, mul, a* b)                                                                  \
  __HEDDLE_NARROW_ARITHMETIC(H, H2, div, a / b)                                                                 \
  __HEDDLE_BOTH H2 __h2div(H2 a, H2 b) { return __hdiv2(a, b); }                                                \
  __HEDDLE_NARROW_BINARY(H, H2, min, , fmin(a, b))                                                              \
  __HEDDLE_NARROW_BINARY(H, H2, min, _nan, a != a || b != b ? a + b : fmin(a, b))                               \
  __HEDDLE_NARROW_BINARY(H, H2, max, , fmax(a, b))                                                              \
  __HEDDLE_NARROW_BINARY(H, H2, max, _nan, a != a || b != b ? a + b : fmax(a, b))                               \
  __HEDDLE_NARROW_FUSED(H, H2, , r)                                                                             \
  __HEDDLE_NARROW_FUSED(H, H2, _sat, fminf(fmaxf(r, 0.0F), 1.0F))                                               \
  __HEDDLE_NARROW_FUSED(H, H2, _relu, float(r) <= 0 ? H(0) : r)                                                 \
  __HEDDLE_NARROW_RELATION(H, H2, eq, ==)                                                                       \
  __HEDDLE_NARROW_RELATION(H, H2, ne, !=)                                                                       \
  __HEDDLE_NARROW_RELATION(H, H2, lt, <)                                                                        \
  __HEDDLE_NARROW_RELATION(H, H2, le, <=)                                                                       \
  __HEDDLE_NARROW_RELATION(H, H2, gt, >)                                                                        \
  __HEDDLE_NARROW_RELATION(H, H2, ge, >=)                                                                       \
  __HEDDLE_NARROW_UNARY(H, H2, __hneg, __hneg2, -a)                                                             \
  __HEDDLE_NARROW_UNARY(H, H2, __habs, __habs2, fabsf(a))                                                       \
  __HEDDLE_BOTH H2 __hcmadd(H2 a, H2 b, H2 c) {                                                                 \
    return H2(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));        \
  }                                                                                                             \
  __HEDDLE_NARROW_BYTE(H, half, char, signed char, S8)                                                          \
  __HEDDLE_NARROW_BYTE(H, half, uchar, unsigned char, U8)                                                       \
  __HEDDLE_BOTH bool __hisnan(H x) { return (x.__x & 0x7fff) > (infinity); }                                    \
  __HEDDLE_BOTH H2 __hisnan2(H2 v) { return H2(__hisnan(v.x), __hisnan(v.y)); }                                 \
  __HEDDLE_BOTH int __hisinf(H x) { return (x.__x & 0x7fff) != (infinity) ? 0 : x.__x == (infinity) ? 1 : -1; } \
  __HEDDLE_NARROW_MATH(H, H2, sqrt, sqrtf(a))                                                                   \
  __HEDDLE_NARROW_MATH(H, H2, rsqrt, 1 / sqrtf(a))                                                              \
  __HEDDLE_NARROW_MATH(H, H2, rcp, 1 / a)                                                                       \
  __HEDDLE_NARROW_MATH(H, H2, exp, expf(a))                                                                     \
  __HEDDLE_NARROW_MATH(H, H2, exp2, exp2f(a))                                                                   \
  __HEDDLE_NARROW_MATH(H, H2, exp10, exp10f(a))                                                                 \
  __HEDDLE_NARROW_MATH(H, H2, log, logf(a))                                                                     \
  __HEDDLE_NARROW_MATH(H, H2, log2, log2f(a))                                                                   \
  __HEDDLE_NARROW_MATH(H, H2, log10, log10f(a))                                                                 \
  __HEDDLE_NARROW_MATH(H, H2, sin, sinf(a))                                                                     \
  __HEDDLE_NARROW_MATH(H, H2, cos, cosf(a))                                                                     \
  __HEDDLE_NARROW_MATH(H, H2, tanh, tanhf(a))                                                                   \
  __HEDDLE_NARROW_MATH(H, H2, tanh_approx, tanhf(a))                                                            \
  __HEDDLE_NARROW_MATH(H, H2, ceil, ceilf(a))                                                                   \
  __HEDDLE_NARROW_MATH(H, H2, floor, floorf(a))                                                                 \
  __HEDDLE_NARROW_MATH(H, H2, trunc, truncf(a))                                                                 \
  __HEDDLE_NARROW_MATH(H, H2, rint, rintf(a))                                                                   \
  __HEDDLE_NARROW_ON_DEVICE(H, H2, F)
#define __HEDDLE_NARROW_END(H, H2, half, end, field)                          \
  __HEDDLE_BOTH H __##end##2##half(H2 v) { return v.field; }                  \
  __HEDDLE_BOTH float __##end##2float(H2 v) { return v.field; }               \
  __HEDDLE_BOTH H2 __##end##2##half##2(H2 v) { return H2(v.field, v.field); } \
  __HEDDLE_BOTH H2 __##end##s2##half##2(H2 a, H2 b) { return H2(a.field, b.field); }
