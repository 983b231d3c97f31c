// The floating-point formats of 8 bits.
#pragma once
#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

#ifdef __cplusplus
#include "detail/tiny_floats.h"
#define __CUDA_FP8_TYPES_EXIST__

namespace __heddle {
typedef Tiny<4, 3, 0x7e> Fp8Precise;
typedef Tiny<5, 2, 0x7b, true> Fp8Wide;
__HEDDLE_BOTH TinyFormat formatOf(__nv_fp8_interpretation_t kind) {
  return kind == __NV_E4M3 ? Fp8Precise::format() : Fp8Wide::format();
}

// A power of two, with no sign and no zero.
struct Fp8Scale {
  static constexpr unsigned kStride = 8;
  static __host__ __device__ unsigned encode(double value, bool saturates = true,
                                             cudaRoundMode mode = cudaRoundPosInf) {
    if (value != value) return 255;
    const unsigned long long bits = __builtin_bit_cast(unsigned long long, value);
    const int exponent = int(bits >> 52 & 2047) - 896 + (mode == cudaRoundPosInf && bits << 12 != 0);
    return exponent < 0 ? 0 : exponent < 255 ? exponent : saturates ? 254 : 255;
  }
  static __host__ __device__ float decode(unsigned bits) {
    return (bits & 255) == 255 ? __builtin_bit_cast(float, 0x7fffffff) : TinyFormat::power(int(bits & 255) - 127);
  }
};
}  // namespace __heddle

__HEDDLE_TINY_TYPES(fp8, e4m3, __heddle::Fp8Precise)
__HEDDLE_TINY_TYPES(fp8, e5m2, __heddle::Fp8Wide)
__HEDDLE_TINY_TYPES(fp8, e8m0, __heddle::Fp8Scale)

__HEDDLE_BOTH unsigned char __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturation,
                                                   __nv_fp8_interpretation_t kind) {
  return __heddle::formatOf(kind).encode(x, saturation == __NV_SATFINITE);
}
__HEDDLE_TINY_CONVERSIONS(fp8, 8, __nv_saturation_t, __nv_fp8_interpretation_t)

__HEDDLE_BOTH unsigned char __nv_cvt_double_to_e8m0(double x, __nv_saturation_t saturation, cudaRoundMode mode) {
  return __heddle::Fp8Scale::encode(x, saturation == __NV_SATFINITE, mode);
}
__HEDDLE_BOTH unsigned char __nv_cvt_float_to_e8m0(float x, __nv_saturation_t saturation, cudaRoundMode mode) {
  return __nv_cvt_double_to_e8m0(x, saturation, mode);
}
__HEDDLE_BOTH unsigned char __nv_cvt_bfloat16raw_to_e8m0(__nv_bfloat16_raw x, __nv_saturation_t saturation,
                                                         cudaRoundMode mode) {
  return __nv_cvt_float_to_e8m0(__nv_bfloat16(x), saturation, mode);
}
__HEDDLE_BOTH __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(unsigned char x) {
  return __nv_bfloat16(__heddle::Fp8Scale::decode(x));
}

__HEDDLE_BOTH unsigned short __nv_cvt_double2_to_e8m0x2(double2 x, __nv_saturation_t saturation, cudaRoundMode mode) {
  return __nv_cvt_double_to_e8m0(x.x, saturation, mode) | __nv_cvt_double_to_e8m0(x.y, saturation, mode) << 8;
}
__HEDDLE_BOTH unsigned short __nv_cvt_float2_to_e8m0x2(float2 x, __nv_saturation_t saturation, cudaRoundMode mode) {
  return __nv_cvt_double2_to_e8m0x2(double2{x.x, x.y}, saturation, mode);
}
__HEDDLE_BOTH unsigned short __nv_cvt_bfloat162raw_to_e8m0x2(__nv_bfloat162_raw x, __nv_saturation_t saturation,
                                                             cudaRoundMode mode) {
  return __nv_cvt_float2_to_e8m0x2(__bfloat1622float2(x), saturation, mode);
}
__HEDDLE_BOTH __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(unsigned short x) {
  return __nv_bfloat162_raw{__nv_cvt_e8m0_to_bf16raw(x & 255).x, __nv_cvt_e8m0_to_bf16raw(x >> 8).x};
}
#endif
