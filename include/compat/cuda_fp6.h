// The floating-point formats of 6 bits.
#pragma once
#include "cuda_fp8.h"

typedef unsigned char __nv_fp6_storage_t;
typedef unsigned short __nv_fp6x2_storage_t;
typedef unsigned __nv_fp6x4_storage_t;
typedef enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 } __nv_fp6_interpretation_t;

#ifdef __cplusplus
#define __CUDA_FP6_TYPES_EXIST__

namespace __heddle {
typedef Tiny<2, 3, 31> Fp6Precise;
typedef Tiny<3, 2, 31> Fp6Wide;
__HEDDLE_BOTH TinyFormat formatOf(__nv_fp6_interpretation_t kind) {
  return kind == __NV_E2M3 ? Fp6Precise::format() : Fp6Wide::format();
}
}  // namespace __heddle

__HEDDLE_TINY_TYPES(fp6, e2m3, __heddle::Fp6Precise)
__HEDDLE_TINY_TYPES(fp6, e3m2, __heddle::Fp6Wide)

__HEDDLE_BOTH unsigned char __nv_cvt_double_to_fp6(double x, __nv_fp6_interpretation_t kind, cudaRoundMode mode) {
  return __heddle::formatOf(kind).encode(x, true, mode);
}
__HEDDLE_TINY_CONVERSIONS(fp6, 8, __nv_fp6_interpretation_t, cudaRoundMode)
#endif
