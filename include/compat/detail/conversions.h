// Conversions between number formats, with the GPU's rounding. libheddle defines them, for host and device alike.
#pragma once
#include "operations.h"

#ifdef __CUDA__
#define __HEDDLE_PURE __attribute__((host, device, const))
#else
#define __HEDDLE_PURE __attribute__((const))
#endif

extern "C" {
// Exact, for every floating-point format.
__HEDDLE_PURE double heddle_widen(unsigned long long bits, __heddle::Type type);
// Between any two types. A floating-point number saturates when it becomes an integer.
__HEDDLE_PURE unsigned long long heddle_convert(unsigned long long bits, __heddle::Type from, __heddle::Type to,
                                                __heddle::Rounding rounding);
// a * b + c with one rounding, for every floating-point format.
__HEDDLE_PURE unsigned long long heddle_fused(double a, double b, double c, __heddle::Type to,
                                              __heddle::Rounding rounding);
}
