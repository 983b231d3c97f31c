// The vector types, with the sizes and alignments that the Programming Guide lists, and their make_ functions.
#pragma once
#include "host_defines.h"

#define __HEDDLE_VECTOR4(name, T, alignment)           \
  typedef struct __align__(alignment) name {           \
    T x, y, z, w;                                      \
  } name;                                              \
  __HEDDLE_BOTH name make_##name(T x, T y, T z, T w) { \
    name v = {x, y, z, w};                             \
    return v;                                          \
  }
#define __HEDDLE_VECTORS(name, T)                             \
  typedef struct name##1 { T x; }                             \
  name##1;                                                    \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } \
  name##2;                                                    \
  typedef struct name##3 { T x, y, z; }                       \
  name##3;                                                    \
  __HEDDLE_BOTH name##1 make_##name##1(T x) {                 \
    name##1 v = {x};                                          \
    return v;                                                 \
  }                                                           \
  __HEDDLE_BOTH name##2 make_##name##2(T x, T y) {            \
    name##2 v = {x, y};                                       \
    return v;                                                 \
  }                                                           \
  __HEDDLE_BOTH name##3 make_##name##3(T x, T y, T z) {       \
    name##3 v = {x, y, z};                                    \
    return v;                                                 \
  }                                                           \
  __HEDDLE_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)
#define __HEDDLE_WIDE_VECTORS(name, T) \
  __HEDDLE_VECTORS(name, T)            \
  __HEDDLE_VECTOR4(name##4_16a, T, 16) \
  __HEDDLE_VECTOR4(name##4_32a, T, 32)

__HEDDLE_VECTORS(char, signed char)
__HEDDLE_VECTORS(uchar, unsigned char)
__HEDDLE_VECTORS(short, short)
__HEDDLE_VECTORS(ushort, unsigned short)
__HEDDLE_VECTORS(int, int)
__HEDDLE_VECTORS(uint, unsigned int)
__HEDDLE_VECTORS(float, float)
__HEDDLE_WIDE_VECTORS(long, long)
__HEDDLE_WIDE_VECTORS(ulong, unsigned long)
__HEDDLE_WIDE_VECTORS(longlong, long long)
__HEDDLE_WIDE_VECTORS(ulonglong, unsigned long long)
__HEDDLE_WIDE_VECTORS(double, double)

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned int x = 1, unsigned int y = 1, unsigned int z = 1) : x(x), y(y), z(z) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
