// bfloat16, on the host and the device.
#pragma once
#ifdef __cplusplus
#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__
__HEDDLE_NARROW(__nv_bfloat16, __nv_bfloat162, bfloat16, BF16, 0x7f80)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif
