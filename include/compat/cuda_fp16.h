// IEEE half precision, on the host and the device.
#pragma once
#ifdef __cplusplus
#include "detail/narrow_floats.h"

#define __CUDA_FP16_TYPES_EXIST__
__HEDDLE_NARROW(__half, __half2, half, F16, 0x7c00)
typedef __half half;
typedef __half2 half2;
#endif
