// bfloat16, on the host and the device.
#pragma once
#ifdef __cplusplus
#include "cuda_fp16.h"

#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__
__HEDDLE_NARROW(__nv_bfloat16, __nv_bfloat162, bfloat16, BF16, 0x7f80)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
__HEDDLE_NARROW_OPERATORS(__nv_bfloat16, __nv_bfloat16, )
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
__HEDDLE_NARROW_OPERATORS(__nv_bfloat162, __nv_bfloat16, 2)
#endif

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#endif
