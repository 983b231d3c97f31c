// Complex numbers in single and double precision.
#pragma once
#include <math.h>

#include "vector_types.h"

#define CU_COMPLEX_H_

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

#define __HEDDLE_COMPLEX(C, T, f)                                                                        \
  __HEDDLE_BOTH C make_##C(T real, T imaginary) {                                                        \
    C z = {real, imaginary};                                                                             \
    return z;                                                                                            \
  }                                                                                                      \
  __HEDDLE_BOTH T cuCreal##f(C z) { return z.x; }                                                        \
  __HEDDLE_BOTH T cuCimag##f(C z) { return z.y; }                                                        \
  __HEDDLE_BOTH T cuCabs##f(C z) { return hypot##f(z.x, z.y); }                                          \
  __HEDDLE_BOTH C cuConj##f(C z) { return make_##C(z.x, -z.y); }                                         \
  __HEDDLE_BOTH C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }                         \
  __HEDDLE_BOTH C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }                         \
  __HEDDLE_BOTH C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
  __HEDDLE_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                     \
  __HEDDLE_BOTH C cuCdiv##f(C a, C b) {                                                                  \
    const T scale = fabs##f(b.x) + fabs##f(b.y); /* keeps the squares in range */                        \
    const C top = cuCmul##f(make_##C(a.x / scale, a.y / scale), make_##C(b.x / scale, -b.y / scale));    \
    const T bottom = (b.x / scale) * (b.x / scale) + (b.y / scale) * (b.y / scale);                      \
    return make_##C(top.x / bottom, top.y / bottom);                                                     \
  }
__HEDDLE_COMPLEX(cuFloatComplex, float, f)
__HEDDLE_COMPLEX(cuDoubleComplex, double, )

__HEDDLE_BOTH cuComplex make_cuComplex(float real, float imaginary) { return make_cuFloatComplex(real, imaginary); }
__HEDDLE_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_cuDoubleComplex(z.x, z.y); }
__HEDDLE_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return make_cuFloatComplex((float)z.x, (float)z.y);
}
