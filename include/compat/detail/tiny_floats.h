// What the floating-point formats of 8 bits and less have in common.
#pragma once
#include "../cuda_bf16.h"

namespace __heddle {

// The magnitudes above `largest` are infinity, if the format has one, and then NaN.
struct TinyFormat {
  int exponent, fraction;
  unsigned largest;
  bool hasInfinity;

  __host__ __device__ constexpr unsigned sign() const { return 1U << (exponent + fraction); }
  __host__ __device__ constexpr int bias() const { return (1 << (exponent - 1)) - 1; }

  __host__ __device__ unsigned encode(double value, bool saturates = true,
                                      cudaRoundMode mode = cudaRoundNearest) const {
    if (value != value) return sign() - 1;
    const unsigned long long bits = __builtin_bit_cast(unsigned long long, value);
    const int own = int(bits >> 52 & 2047) - 1023;
    const int scale = own < 1 - bias() ? 1 - bias() : own > 100 ? 100 : own;
    const double steps = __builtin_fmin(__builtin_fabs(value) * power(fraction - scale), 4096.0);
    const double whole = mode == cudaRoundZero ? __builtin_trunc(steps) : __builtin_rint(steps);
    // A carry out of the fraction raises the exponent by itself.
    const unsigned magnitude = ((scale + bias() - 1) << fraction) + unsigned(whole);
    return (bits >> 63 != 0 ? sign() : 0) | (magnitude <= largest ? magnitude : saturates ? largest : largest + 1);
  }

  __host__ __device__ float decode(unsigned bits) const {
    const unsigned magnitude = bits & (sign() - 1), high = magnitude >> fraction, low = magnitude - (high << fraction);
    if (magnitude > largest + hasInfinity) return __builtin_bit_cast(float, 0x7fffffff);
    const float value = magnitude > largest ? __builtin_inff()
                        : high == 0         ? low * power(1 - bias() - fraction)
                                            : (low | 1U << fraction) * power(int(high) - bias() - fraction);
    return (bits & sign()) != 0 ? -value : value;
  }

  static __host__ __device__ double power(int exponent) {
    return __builtin_bit_cast(double, (1023ULL + exponent) << 52);
  }
};

template <int Exponent, int Fraction, unsigned Largest, bool HasInfinity = false>
struct Tiny {
  static constexpr unsigned kStride = Exponent + Fraction < 4 ? 4 : 8;
  static __host__ __device__ constexpr TinyFormat format() { return {Exponent, Fraction, Largest, HasInfinity}; }
  static __host__ __device__ unsigned encode(double value) { return format().encode(value); }
  static __host__ __device__ float decode(unsigned bits) { return format().decode(bits); }
};

template <class Format>
struct TinyScalar {
  unsigned char __x;

  TinyScalar() = default;
  template <class T, IfNumber<T> = 0>
  __host__ __device__ explicit TinyScalar(T value) : __x(Format::encode(static_cast<double>(value))) {}
  __host__ __device__ explicit TinyScalar(__half value) : TinyScalar(float(value)) {}
  __host__ __device__ explicit TinyScalar(__nv_bfloat16 value) : TinyScalar(float(value)) {}
  __host__ __device__ explicit operator float() const { return Format::decode(__x); }
  __host__ __device__ explicit operator double() const { return Format::decode(__x); }
  __host__ __device__ explicit operator bool() const { return Format::decode(__x) != 0; }
  __host__ __device__ explicit operator __half() const { return Format::decode(__x); }
  __host__ __device__ explicit operator __nv_bfloat16() const { return Format::decode(__x); }
  template <class T, IfInteger<T> = 0>
  __host__ __device__ explicit operator T() const {
    return static_cast<T>(__nv_bfloat16(Format::decode(__x)));
  }
};

template <class Format, class Storage>
struct TinyPair {
  Storage __x;

  TinyPair() = default;
  __host__ __device__ explicit TinyPair(double2 v)
      : __x(Format::encode(v.x) | Format::encode(v.y) << Format::kStride) {}
  __host__ __device__ explicit TinyPair(float2 v) : TinyPair(double2{v.x, v.y}) {}
  __host__ __device__ explicit TinyPair(__half2 v) : TinyPair(__half22float2(v)) {}
  __host__ __device__ explicit TinyPair(__nv_bfloat162 v) : TinyPair(__bfloat1622float2(v)) {}
  __host__ __device__ explicit operator float2() const {
    return {Format::decode(__x), Format::decode(__x >> Format::kStride)};
  }
  __host__ __device__ explicit operator __half2() const { return __float22half2_rn(operator float2()); }
  __host__ __device__ explicit operator __nv_bfloat162() const { return __float22bfloat162_rn(operator float2()); }
};

template <class Format, class Storage>
struct TinyQuad {
  Storage __x;

  TinyQuad() = default;
  __host__ __device__ explicit TinyQuad(double4_16a v) : __x(at(v.x, 0) | at(v.y, 1) | at(v.z, 2) | at(v.w, 3)) {}
  __host__ __device__ explicit TinyQuad(double4_32a v) : TinyQuad(double4_16a{v.x, v.y, v.z, v.w}) {}
  __host__ __device__ explicit TinyQuad(double4 v) : TinyQuad(double4_16a{v.x, v.y, v.z, v.w}) {}
  __host__ __device__ explicit TinyQuad(float4 v) : TinyQuad(double4_16a{v.x, v.y, v.z, v.w}) {}
  __host__ __device__ explicit TinyQuad(__half2 low, __half2 high) : TinyQuad(float4{low.x, low.y, high.x, high.y}) {}
  __host__ __device__ explicit TinyQuad(__nv_bfloat162 low, __nv_bfloat162 high)
      : TinyQuad(float4{low.x, low.y, high.x, high.y}) {}
  __host__ __device__ explicit operator float4() const { return {part(0), part(1), part(2), part(3)}; }

 private:
  static __host__ __device__ unsigned at(double value, int index) {
    return Format::encode(value) << index * Format::kStride;
  }
  __host__ __device__ float part(int index) const { return Format::decode(__x >> index * Format::kStride); }
};

}  // namespace __heddle

#define __HEDDLE_TINY_TYPE(name, Base, ...)   \
  struct name : __heddle::Base<__VA_ARGS__> { \
    using Base::Base;                         \
    name() = default;                         \
  };
#define __HEDDLE_TINY_TYPES(family, name, ...)                                                     \
  __HEDDLE_TINY_TYPE(__nv_##family##_##name, TinyScalar, __VA_ARGS__)                              \
  __HEDDLE_TINY_TYPE(__nv_##family##x2_##name, TinyPair, __VA_ARGS__, __nv_##family##x2_storage_t) \
  __HEDDLE_TINY_TYPE(__nv_##family##x4_##name, TinyQuad, __VA_ARGS__, __nv_##family##x4_storage_t)

// The functions that follow from a conversion of one double. Their last two parameters are passed on to it.
#define __HEDDLE_TINY_CONVERSIONS(family, stride, First, Second)                                                    \
  __HEDDLE_BOTH unsigned char __nv_cvt_float_to_##family(float x, First a, Second b) {                              \
    return __nv_cvt_double_to_##family(x, a, b);                                                                    \
  }                                                                                                                 \
  __HEDDLE_BOTH unsigned char __nv_cvt_halfraw_to_##family(__half_raw x, First a, Second b) {                       \
    return __nv_cvt_float_to_##family(__half(x), a, b);                                                             \
  }                                                                                                                 \
  __HEDDLE_BOTH unsigned char __nv_cvt_bfloat16raw_to_##family(__nv_bfloat16_raw x, First a, Second b) {            \
    return __nv_cvt_float_to_##family(__nv_bfloat16(x), a, b);                                                      \
  }                                                                                                                 \
  __HEDDLE_BOTH __nv_##family##x2_storage_t __nv_cvt_double2_to_##family##x2(double2 v, First a, Second b) {        \
    return __nv_cvt_double_to_##family(v.x, a, b) | __nv_cvt_double_to_##family(v.y, a, b) << (stride);             \
  }                                                                                                                 \
  __HEDDLE_BOTH __nv_##family##x2_storage_t __nv_cvt_float2_to_##family##x2(float2 v, First a, Second b) {          \
    return __nv_cvt_double2_to_##family##x2({v.x, v.y}, a, b);                                                      \
  }                                                                                                                 \
  __HEDDLE_BOTH __nv_##family##x2_storage_t __nv_cvt_halfraw2_to_##family##x2(__half2_raw v, First a, Second b) {   \
    return __nv_cvt_float2_to_##family##x2(__half22float2(v), a, b);                                                \
  }                                                                                                                 \
  __HEDDLE_BOTH __nv_##family##x2_storage_t __nv_cvt_bfloat16raw2_to_##family##x2(__nv_bfloat162_raw v, First a,    \
                                                                                  Second b) {                       \
    return __nv_cvt_float2_to_##family##x2(__bfloat1622float2(v), a, b);                                            \
  }                                                                                                                 \
  __HEDDLE_BOTH __half_raw __nv_cvt_##family##_to_halfraw(unsigned char x, __nv_##family##_interpretation_t kind) { \
    return __half(__heddle::formatOf(kind).decode(x));                                                              \
  }                                                                                                                 \
  __HEDDLE_BOTH __half2_raw __nv_cvt_##family##x2_to_halfraw2(__nv_##family##x2_storage_t v,                        \
                                                              __nv_##family##_interpretation_t kind) {              \
    return {__nv_cvt_##family##_to_halfraw(v, kind).x, __nv_cvt_##family##_to_halfraw(v >> (stride), kind).x};      \
  }
