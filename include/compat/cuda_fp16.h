// IEEE half precision, on the host and the device.
#pragma once
#ifdef __cplusplus
#include "detail/narrow_floats.h"

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__
__HEDDLE_NARROW(__half, __half2, half, F16, 0x7c00)
typedef __half half;
typedef __half2 half2;
typedef __half __nv_half, nv_half;
typedef __half2 __nv_half2, nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#ifndef __CUDA_NO_HALF_OPERATORS__
__HEDDLE_NARROW_OPERATORS(__half, __half, )
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
__HEDDLE_NARROW_OPERATORS(__half2, __half, 2)
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#endif
