// The libdevice functions that are worth inlining, or that write through a pointer and so must be checked like a
// kernel. This file becomes bitcode, which the compiler links in before it instruments. sim/math has the other
// functions.
#include <bit>
#include <climits>
#include <cstdint>

using Long = long long;
using ULong = unsigned long long;

#define HEDDLE_BUILTIN(name, ...)                                                                     \
  namespace wide_##name {                                                                             \
    using Real = double;                                                                              \
    double __nv_##name(HEDDLE_PARAMETERS(__VA_ARGS__)) { return __builtin_##name(__VA_ARGS__); }      \
  }                                                                                                   \
  namespace narrow_##name {                                                                           \
    using Real = float;                                                                               \
    float __nv_##name##f(HEDDLE_PARAMETERS(__VA_ARGS__)) { return __builtin_##name##f(__VA_ARGS__); } \
  }
#define HEDDLE_PARAMETERS(first, ...) Real first __VA_OPT__(, HEDDLE_SECOND(__VA_ARGS__))
#define HEDDLE_SECOND(second, ...) Real second __VA_OPT__(, Real __VA_ARGS__)

#define HEDDLE_REAL(T, f)                                                                                           \
  T __nv_sin##f(T), __nv_cos##f(T), __nv_sinpi##f(T), __nv_cospi##f(T), __nv_ldexp##f(T, int), __nv_hypot##f(T, T), \
      __nv_remainder##f(T, T);                                                                                      \
  int __nv_ilogb##f(T);                                                                                             \
  void __nv_sincos##f(T x, T* sine, T* cosine) { *sine = __nv_sin##f(x), *cosine = __nv_cos##f(x); }                \
  void __nv_sincospi##f(T x, T* sine, T* cosine) { *sine = __nv_sinpi##f(x), *cosine = __nv_cospi##f(x); }          \
  T __nv_modf##f(T x, T* whole) {                                                                                   \
    const T integral = __builtin_trunc##f(x);                                                                       \
    *whole = integral;                                                                                              \
    return __builtin_copysign##f(__builtin_isinf(x) ? 0 : x - integral, x);                                         \
  }                                                                                                                 \
  T __nv_frexp##f(T x, int* exponent) {                                                                             \
    const int power = x != 0 && __builtin_isfinite(x) ? __nv_ilogb##f(x) + 1 : 0;                                   \
    *exponent = power;                                                                                              \
    return __nv_ldexp##f(x, -power);                                                                                \
  }                                                                                                                 \
  T __nv_remquo##f(T a, T b, int* quotient) {                                                                       \
    return *quotient = __nv_heddle_quotient(a, b), __nv_remainder##f(a, b);                                         \
  }                                                                                                                 \
  T __nv_norm##f(int count, const T* values) {                                                                      \
    double length = 0;                                                                                              \
    for (int i = 0; i < count; ++i) length = __nv_hypot(length, values[i]);                                         \
    return static_cast<T>(length);                                                                                  \
  }                                                                                                                 \
  T __nv_rnorm##f(int count, const T* values) { return 1 / __nv_norm##f(count, values); }                           \
  /* On a GPU, -0 is less than +0. */                                                                               \
  T __nv_fmin##f(T a, T b) { return a == b && __builtin_signbit(a) ? a : a == b ? b : __builtin_fmin##f(a, b); }    \
  T __nv_fmax##f(T a, T b) { return a == b && __builtin_signbit(a) ? b : a == b ? a : __builtin_fmax##f(a, b); }    \
  T __nv_nan##f(const char*) { return __builtin_nan##f(""); }                                                       \
  Long __nv_llrint##f(T x) { return static_cast<Long>(__builtin_rint##f(x)); }                                      \
  Long __nv_llround##f(T x) { return static_cast<Long>(__builtin_round##f(x)); }

#define HEDDLE_EXTREMES(prefix, T)                         \
  T __nv_##prefix##min(T a, T b) { return a < b ? a : b; } \
  T __nv_##prefix##max(T a, T b) { return a < b ? b : a; }

extern "C" {
int __nv_heddle_quotient(double, double);

HEDDLE_BUILTIN(ceil, a)
HEDDLE_BUILTIN(floor, a)
HEDDLE_BUILTIN(trunc, a)
HEDDLE_BUILTIN(round, a)
HEDDLE_BUILTIN(rint, a)
HEDDLE_BUILTIN(nearbyint, a)
HEDDLE_BUILTIN(fabs, a)
HEDDLE_BUILTIN(sqrt, a)
HEDDLE_BUILTIN(copysign, a, b)
HEDDLE_BUILTIN(fma, a, b, c)
HEDDLE_REAL(double, )
HEDDLE_REAL(float, f)
HEDDLE_EXTREMES(, int)
HEDDLE_EXTREMES(u, unsigned)
HEDDLE_EXTREMES(ll, Long)
HEDDLE_EXTREMES(ull, ULong)

void __nv_fast_sincosf(float x, float* sine, float* cosine) { __nv_sincosf(x, sine, cosine); }
float __nv_fast_fdividef(float a, float b) {
  return __builtin_fabsf(b) > 0x1p126F ? a * __builtin_copysignf(0, b) : a / b;
}
float __nv_saturatef(float x) { return x > 0 ? __builtin_fminf(x, 1) : 0; }
int __nv_finitef(float x) { return __builtin_isfinite(x); }
int __nv_isfinited(double x) { return __builtin_isfinite(x); }
int __nv_isinff(float x) { return __builtin_isinf(x); }
int __nv_isinfd(double x) { return __builtin_isinf(x); }
int __nv_isnanf(float x) { return __builtin_isnan(x); }
int __nv_isnand(double x) { return __builtin_isnan(x); }
int __nv_signbitf(float x) { return static_cast<int>(std::bit_cast<unsigned>(x) >> 31); }
int __nv_signbitd(double x) { return static_cast<int>(std::bit_cast<ULong>(x) >> 63); }

int __nv_float_as_int(float x) { return std::bit_cast<int>(x); }
unsigned __nv_float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
float __nv_int_as_float(int x) { return std::bit_cast<float>(x); }
float __nv_uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
Long __nv_double_as_longlong(double x) { return std::bit_cast<Long>(x); }
double __nv_longlong_as_double(Long x) { return std::bit_cast<double>(x); }
int __nv_double2hiint(double x) { return static_cast<int>(std::bit_cast<ULong>(x) >> 32); }
int __nv_double2loint(double x) { return static_cast<int>(std::bit_cast<ULong>(x)); }
double __nv_hiloint2double(unsigned high, unsigned low) { return std::bit_cast<double>(ULong{high} << 32 | low); }

unsigned __nv_abs(int x) { return x < 0 ? 0U - x : x; }
ULong __nv_llabs(Long x) { return x < 0 ? 0ULL - x : x; }
unsigned __nv_brev(unsigned x) { return __builtin_bitreverse32(x); }
ULong __nv_brevll(ULong x) { return __builtin_bitreverse64(x); }
int __nv_clz(unsigned x) { return std::countl_zero(x); }
int __nv_clzll(ULong x) { return std::countl_zero(x); }
int __nv_ffs(int x) { return __builtin_ffs(x); }
int __nv_ffsll(Long x) { return __builtin_ffsll(x); }
int __nv_popc(unsigned x) { return std::popcount(x); }
int __nv_popcll(ULong x) { return std::popcount(x); }
int __nv_hadd(int a, int b) { return static_cast<int>((Long{a} + b) >> 1); }
int __nv_rhadd(int a, int b) { return static_cast<int>((Long{a} + b + 1) >> 1); }
unsigned __nv_uhadd(unsigned a, unsigned b) { return (ULong{a} + b) >> 1; }
unsigned __nv_urhadd(unsigned a, unsigned b) { return (ULong{a} + b + 1) >> 1; }
int __nv_mul24(int a, int b) { return static_cast<int>(Long{a << 8 >> 8} * (b << 8 >> 8)); }
unsigned __nv_umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
int __nv_mulhi(int a, int b) { return static_cast<int>(Long{a} * b >> 32); }
unsigned __nv_umulhi(unsigned a, unsigned b) { return ULong{a} * b >> 32; }
Long __nv_mul64hi(Long a, Long b) { return static_cast<Long>(__int128{a} * b >> 64); }
ULong __nv_umul64hi(ULong a, ULong b) { return static_cast<unsigned __int128>(a) * b >> 64; }
unsigned __nv_sad(int a, int b, unsigned c) { return c + __nv_llabs(Long{a} - b); }
unsigned __nv_usad(unsigned a, unsigned b, unsigned c) { return c + (a < b ? b - a : a - b); }

unsigned __nv_byte_perm(unsigned a, unsigned b, unsigned selector) {
  const auto pick = [=](unsigned i) {
    return static_cast<unsigned>((ULong{b} << 32 | a) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}
}
