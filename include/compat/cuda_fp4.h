// The floating-point format of 4 bits.
#pragma once
#include "cuda_fp6.h"

typedef unsigned char __nv_fp4_storage_t;
typedef unsigned char __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;
typedef enum __nv_fp4_interpretation_t { __NV_E2M1 } __nv_fp4_interpretation_t;

#ifdef __cplusplus
#define __CUDA_FP4_TYPES_EXIST__

namespace __heddle {
typedef Tiny<2, 1, 7> Fp4;
__HEDDLE_BOTH TinyFormat formatOf(__nv_fp4_interpretation_t) { return Fp4::format(); }
}  // namespace __heddle

__HEDDLE_TINY_TYPES(fp4, e2m1, __heddle::Fp4)

__HEDDLE_BOTH unsigned char __nv_cvt_double_to_fp4(double x, __nv_fp4_interpretation_t kind, cudaRoundMode mode) {
  return __heddle::formatOf(kind).encode(x, true, mode);
}
__HEDDLE_TINY_CONVERSIONS(fp4, 4, __nv_fp4_interpretation_t, cudaRoundMode)
#endif
