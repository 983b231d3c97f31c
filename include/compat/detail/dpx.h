// The DPX functions: minima and maxima with a sum, a floor at zero or a predicate, of words or of pairs of halves.
#pragma once

// T is the type of a word's operands, and Part that of each half.
#define __HEDDLE_DPX_WORDS(name, holds, s, T)                                                                     \
  __HEDDLE_BOTH T __vib##name##_##s##32(T a, T b, bool* first) { return (*first = a holds b) ? a : b; }           \
  __HEDDLE_BOTH T __vi##name##3_##s##32(T a, T b, T c) { return a holds b && a holds c ? a : b holds c ? b : c; } \
  __HEDDLE_BOTH T __viadd##name##_##s##32(T a, T b, T c) { return __vi##name##3_##s##32(T(unsigned(a) + b), c, c); }
#define __HEDDLE_DPX_PAIR(low, high) (unsigned((low) & 0xffff) | unsigned(high) << 16)
#define __HEDDLE_DPX_PAIRS(name, s, Part)                                                         \
  __HEDDLE_BOTH unsigned __vib##name##_##s##16x2(unsigned a, unsigned b, bool* high, bool* low) { \
    return __HEDDLE_DPX_PAIR(__vib##name##_s32(Part(a), Part(b), low),                            \
                             __vib##name##_s32(Part(a >> 16), Part(b >> 16), high));              \
  }                                                                                               \
  __HEDDLE_BOTH unsigned __vi##name##3_##s##16x2(unsigned a, unsigned b, unsigned c) {            \
    return __HEDDLE_DPX_PAIR(__vi##name##3_s32(Part(a), Part(b), Part(c)),                        \
                             __vi##name##3_s32(Part(a >> 16), Part(b >> 16), Part(c >> 16)));     \
  }                                                                                               \
  __HEDDLE_BOTH unsigned __viadd##name##_##s##16x2(unsigned a, unsigned b, unsigned c) {          \
    return __vi##name##3_##s##16x2(__HEDDLE_DPX_PAIR(a + b, (a >> 16) + (b >> 16)), c, c);        \
  }
#define __HEDDLE_DPX(name, holds)              \
  __HEDDLE_DPX_WORDS(name, holds, s, int)      \
  __HEDDLE_DPX_WORDS(name, holds, u, unsigned) \
  __HEDDLE_DPX_PAIRS(name, s, short)           \
  __HEDDLE_DPX_PAIRS(name, u, static_cast<unsigned short>)
__HEDDLE_DPX(max, >=)
__HEDDLE_DPX(min, <=)

#define __HEDDLE_DPX_RELU(name, form, T)                                                                \
  __HEDDLE_BOTH T __vi##name##3_##form##_relu(T a, T b, T c) {                                          \
    return __vimax3_##form(__vi##name##3_##form(a, b, c), 0, 0);                                        \
  }                                                                                                     \
  __HEDDLE_BOTH T __vi##name##_##form##_relu(T a, T b) { return __vi##name##3_##form##_relu(a, b, b); } \
  __HEDDLE_BOTH T __viadd##name##_##form##_relu(T a, T b, T c) {                                        \
    return __vimax3_##form(__viadd##name##_##form(a, b, c), 0, 0);                                      \
  }
__HEDDLE_DPX_RELU(max, s32, int)
__HEDDLE_DPX_RELU(min, s32, int)
__HEDDLE_DPX_RELU(max, s16x2, unsigned)
__HEDDLE_DPX_RELU(min, s16x2, unsigned)
