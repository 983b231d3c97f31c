// The math library and the intrinsics, on edge and random operands. For a function that is exactly defined, a line is a
// digest of every result. For the others it is a digest of which results are NaN on the edge operands.
// Given a file's name, it also writes all results there, so that two machines' can be compared one by one.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <string>

#include "case.h"

using Bits = unsigned long long;
constexpr int kEdges = 24, kCases = 2048;

#define REAL(X, name, ...) X(name##f(__VA_ARGS__(f))) X(name(__VA_ARGS__(d)))
#define ONE(t) t##0
#define TWO(t) t##0, t##1
#define THREE(t) t##0, t##1, t##2
#define FOUR(t) t##0, t##1, t##2, t##0
#define ROUNDED(X, name, ...) X(name##_rn(__VA_ARGS__)) X(name##_rz(__VA_ARGS__)) X(name##_ru(__VA_ARGS__)) X(name##_rd(__VA_ARGS__))
#define ARITHMETIC(X, p, t) \
  ROUNDED(X, __##p##add, TWO(t)) ROUNDED(X, __##p##sub, TWO(t)) ROUNDED(X, __##p##mul, TWO(t)) ROUNDED(X, __##p##div, TWO(t)) \
  ROUNDED(X, __##p##rcp, t##0) ROUNDED(X, __##p##sqrt, t##0) X(t##0 + t##1) X(t##0 - t##1) X(t##0 * t##1) X(t##0 / t##1) X(t##0 * t##1 + t##2) \
  X(int(t##0)) X(unsigned(t##0)) X((long long)t##0) X(Bits(t##0)) X(min(TWO(t))) X(max(TWO(t)))
#define TO_INTEGERS(X, real, t) \
  ROUNDED(X, __##real##2int, t##0) ROUNDED(X, __##real##2uint, t##0) ROUNDED(X, __##real##2ll, t##0) ROUNDED(X, __##real##2ull, t##0) \
  ROUNDED(X, __ll2##real, l0) ROUNDED(X, __ull2##real, l0)
#define SIMD(X, name, ...) X(__v##name##2(__VA_ARGS__)) X(__v##name##4(__VA_ARGS__))
#define SIGNS(X, name) SIMD(X, name##s, TWO(i)) SIMD(X, name##u, TWO(i))
#define RELATIONS(X, name) SIMD(X, name##eq, TWO(i)) SIMD(X, name##ne, TWO(i)) SIGNS(X, name##ge) SIGNS(X, name##gt) SIGNS(X, name##le) SIGNS(X, name##lt)
#define PAIRED(X, name, suffix, count, t) X(__h##name##suffix(count(t))) X(__h##name##2##suffix(count(t##t)))
#define HALF_MATH(X, name, t) X(h##name(t##0)) X(h2##name(t##t##0))
#define COMPARED(X, name, t) PAIRED(X, name, , TWO, t) X(__h##name##2_mask(TWO(t##t))) X(__hb##name##2(TWO(t##t)))
#define ORDERED(X, name, t) COMPARED(X, name, t) COMPARED(X, name##u, t)
#define FLAVOURS(X, name, t) PAIRED(X, name, , TWO, t) PAIRED(X, name, _rn, TWO, t) PAIRED(X, name, _sat, TWO, t)
#define NARROW(X, half, Half, t) \
  FLAVOURS(X, add, t) FLAVOURS(X, sub, t) FLAVOURS(X, mul, t) PAIRED(X, fma, , THREE, t) PAIRED(X, fma, _sat, THREE, t) \
  PAIRED(X, fma, _relu, THREE, t) PAIRED(X, min, , TWO, t) PAIRED(X, max, , TWO, t) PAIRED(X, min, _nan, TWO, t) PAIRED(X, max, _nan, TWO, t) \
  PAIRED(X, neg, , ONE, t) PAIRED(X, abs, , ONE, t) PAIRED(X, isnan, , ONE, t) X(__hisinf(t##0)) X(__hcmadd(THREE(t##t))) \
  ORDERED(X, eq, t) ORDERED(X, ne, t) ORDERED(X, lt, t) ORDERED(X, le, t) ORDERED(X, gt, t) ORDERED(X, ge, t) \
  HALF_MATH(X, ceil, t) HALF_MATH(X, floor, t) HALF_MATH(X, trunc, t) HALF_MATH(X, rint, t) \
  TO_INTEGERS(X, half, t) ROUNDED(X, __##half##2short, t##0) ROUNDED(X, __##half##2ushort, t##0) X(__##half##2char_rz(t##0)) X(__##half##2uchar_rz(t##0)) \
  ROUNDED(X, __int2##half, i0) ROUNDED(X, __uint2##half, i0) ROUNDED(X, __short2##half, i0) ROUNDED(X, __ushort2##half, i0) ROUNDED(X, __float2##half, f0) \
  X(__double2##half(d0)) X(__##half##2float(t##0)) X(__floats2##half##2_rn(TWO(f))) X(Half(int(i0))) X(Half(l0)) X(Half(Bits(l0))) X(Half(d0)) \
  X(int(t##0)) X(unsigned(t##0)) X(short(t##0)) X((unsigned char)t##0) X((long long)t##0) X(bool(t##0)) X(t##0 != t##1) X(t##t##0 != t##t##1) X(t##t##0 == t##t##1)
#define NARROW_INEXACT(X, t) \
  X(__hdiv(TWO(t))) X(__h2div(TWO(t##t))) HALF_MATH(X, sqrt, t) HALF_MATH(X, rsqrt, t) HALF_MATH(X, rcp, t) HALF_MATH(X, exp, t) HALF_MATH(X, exp2, t) \
  HALF_MATH(X, exp10, t) HALF_MATH(X, log, t) HALF_MATH(X, log2, t) HALF_MATH(X, log10, t) HALF_MATH(X, sin, t) HALF_MATH(X, cos, t) \
  HALF_MATH(X, tanh, t) HALF_MATH(X, tanh_approx, t)

#define EXACT(X) \
  ARITHMETIC(X, f, f) ARITHMETIC(X, d, d) ROUNDED(X, __fmaf, THREE(f)) ROUNDED(X, __fmaf_ieee, THREE(f)) ROUNDED(X, __fma, THREE(d)) X(__frsqrt_rn(f0)) \
  TO_INTEGERS(X, float, f) TO_INTEGERS(X, double, d) ROUNDED(X, __int2float, i0) ROUNDED(X, __uint2float, i0) ROUNDED(X, __double2float, d0) \
  X(__int2double_rn(i0)) X(__uint2double_rn(i0)) X(__saturatef(f0)) X(float(d0)) X(double(f0)) \
  REAL(X, ceil, ONE) REAL(X, floor, ONE) REAL(X, trunc, ONE) REAL(X, round, ONE) REAL(X, rint, ONE) REAL(X, nearbyint, ONE) REAL(X, sqrt, ONE) \
  REAL(X, lrint, ONE) REAL(X, llrint, ONE) REAL(X, lround, ONE) REAL(X, llround, ONE) REAL(X, fabs, ONE) REAL(X, logb, ONE) REAL(X, ilogb, ONE) \
  REAL(X, copysign, TWO) REAL(X, fmin, TWO) REAL(X, fmax, TWO) REAL(X, fdim, TWO) REAL(X, fmod, TWO) REAL(X, remainder, TWO) REAL(X, nextafter, TWO) \
  REAL(X, fma, THREE) X(ldexpf(f0, small)) X(ldexp(d0, small)) X(scalbnf(f0, int(i1))) X(scalbn(d0, int(i1))) X(scalblnf(f0, l1)) X(scalbln(d0, l1)) \
  X(frexpf(f0, &whole)) X(int(whole)) X(frexp(d0, &whole)) X(int(whole)) X(modff(f0, &f)) X(float(f)) X(modf(d0, &d)) X(double(d)) \
  X(remquof(TWO(f), &whole)) X(remquo(TWO(d), &whole)) X(isnan(f0)) X(isinf(d0)) X(isfinite(f0)) X(signbit(d0)) \
  X(__brev(i0)) X(__brevll(l0)) X(__clz(i0)) X(__clzll(l0)) X(__ffs(i0)) X(__ffsll(l0)) X(__popc(i0)) X(__popcll(l0)) X(__byte_perm(THREE(i))) \
  X(__hadd(int(i0), int(i1))) X(__rhadd(TWO(i))) X(__uhadd(TWO(i))) X(__urhadd(TWO(i))) X(__mul24(TWO(i))) X(__umul24(TWO(i))) X(__mulhi(TWO(i))) \
  X(__umulhi(TWO(i))) X(__mul64hi(TWO(l))) X(__umul64hi(TWO(l))) X(__sad(THREE(i))) X(__usad(THREE(i))) X(__fns(i0, i1 % 32, small % 33)) \
  X(__funnelshift_l(THREE(i))) X(__funnelshift_lc(THREE(i))) X(__funnelshift_r(THREE(i))) X(__funnelshift_rc(THREE(i))) \
  X(__dp4a(THREE(i))) X(__dp4a(int(i0), int(i1), int(i2))) X(__dp2a_lo(THREE(i))) X(__dp2a_hi(int(i0), int(i1), int(i2))) X(__nv_bswap32(i0)) \
  SIMD(X, abs, i0) SIMD(X, absss, i0) SIMD(X, neg, i0) SIMD(X, negss, i0) SIMD(X, add, TWO(i)) SIMD(X, sub, TWO(i)) SIMD(X, addss, TWO(i)) \
  SIMD(X, addus, TWO(i)) SIMD(X, subss, TWO(i)) SIMD(X, subus, TWO(i)) SIMD(X, haddu, TWO(i)) SIGNS(X, absdiff) SIGNS(X, avg) SIGNS(X, max) \
  SIGNS(X, min) SIGNS(X, sad) RELATIONS(X, cmp) RELATIONS(X, set) NARROW(X, half, __half, h) NARROW(X, bfloat16, __nv_bfloat16, b)

#define INEXACT(X) \
  REAL(X, acos, ONE) REAL(X, acosh, ONE) REAL(X, asin, ONE) REAL(X, asinh, ONE) REAL(X, atan, ONE) REAL(X, atanh, ONE) REAL(X, cbrt, ONE) \
  REAL(X, cos, ONE) REAL(X, cosh, ONE) REAL(X, cospi, ONE) REAL(X, sin, ONE) REAL(X, sinh, ONE) REAL(X, sinpi, ONE) REAL(X, tan, ONE) REAL(X, tanh, ONE) \
  REAL(X, erf, ONE) REAL(X, erfc, ONE) REAL(X, erfcx, ONE) REAL(X, erfinv, ONE) REAL(X, erfcinv, ONE) REAL(X, normcdf, ONE) REAL(X, normcdfinv, ONE) \
  REAL(X, exp, ONE) REAL(X, exp2, ONE) REAL(X, exp10, ONE) REAL(X, expm1, ONE) REAL(X, log, ONE) REAL(X, log2, ONE) REAL(X, log10, ONE) REAL(X, log1p, ONE) \
  REAL(X, lgamma, ONE) REAL(X, tgamma, ONE) REAL(X, j0, ONE) REAL(X, j1, ONE) REAL(X, y0, ONE) REAL(X, y1, ONE) REAL(X, cyl_bessel_i0, ONE) \
  REAL(X, cyl_bessel_i1, ONE) REAL(X, rsqrt, ONE) REAL(X, rcbrt, ONE) REAL(X, atan2, TWO) REAL(X, pow, TWO) REAL(X, hypot, TWO) REAL(X, rhypot, TWO) \
  REAL(X, norm3d, THREE) REAL(X, rnorm3d, THREE) REAL(X, norm4d, FOUR) REAL(X, rnorm4d, FOUR) X(jnf(3, fabsf(f0) + 1)) X(jn(3, fabs(d0) + 1)) X(ynf(3, f0)) X(yn(3, d0)) \
  X(__expf(f0)) X(__exp10f(f0)) X(__logf(f0)) X(__log2f(f0)) X(__log10f(f0)) X(__sinf(f0)) X(__cosf(f0)) X(__tanf(f0)) X(__tanhf(f0)) \
  X(__powf(TWO(f))) X(__fdividef(TWO(f))) NARROW_INEXACT(X, h) NARROW_INEXACT(X, b)

struct Operands {
  float f[3];
  double d[3];
  unsigned i[3];
  long long l[3];
  unsigned short h[3], b[3];
};

// Every NaN counts as the same, because CUDA does not define its bits.
template <class T>
__device__ Bits bitsOf(T value) {
  Bits bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}
__device__ Bits bitsOf(float value) { return value != value ? ~0ull : __float_as_uint(value); }
__device__ Bits bitsOf(double value) { return value != value ? ~0ull : __double_as_longlong(value); }
__device__ Bits bitsOf(__half value) { return __hisnan(value) ? ~0ull : __half_as_ushort(value); }
__device__ Bits bitsOf(__nv_bfloat16 value) { return __hisnan(value) ? ~0ull : __bfloat16_as_ushort(value); }
__device__ Bits bitsOf(__half2 value) { return bitsOf(value.x) << 32 | unsigned(bitsOf(value.y)); }
__device__ Bits bitsOf(__nv_bfloat162 value) { return bitsOf(value.x) << 32 | unsigned(bitsOf(value.y)); }

#define TAKE(n) \
  const float f##n = own.f[n]; const double d##n = own.d[n]; const unsigned i##n = own.i[n]; const long long l##n = own.l[n]; \
  const __half h##n = __ushort_as_half(own.h[n]); const __nv_bfloat16 b##n = __ushort_as_bfloat16(own.b[n]); \
  const __half2 hh##n(h##n, __ushort_as_half(own.h[(n + 1) % 3])); const __nv_bfloat162 bb##n(b##n, __ushort_as_bfloat16(own.b[(n + 1) % 3]));
#define COMPUTE(expression) case __COUNTER__: return bitsOf(expression);
#define NAME(expression) #expression,

__device__ Bits evaluate(int function, const Operands& own, int& whole, float& f, double& d) {
  TAKE(0) TAKE(1) TAKE(2)
  const int small = int(i1) % 300;
  switch (function) { EXACT(COMPUTE) INEXACT(COMPUTE) }
  return 0;
}

__global__ void compute(const Operands* operands, Bits* results, int functions) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  int whole = 0;
  float f = 0;
  double d = 0;
  for (int i = 0; i < functions; ++i) results[i * kCases + own] = evaluate(i, operands[own], whole, f, d);
}

Bits next() {
  static Bits state = 1;
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return (state ^ state >> 29) * 0xbf58476d1ce4e5b9ull ^ state >> 32;
}

// A number with these widths of exponent and fraction: an edge, any bits, or one of moderate size.
Bits realOf(int edge, int exponentBits, int fractionBits) {
  const Bits unit = 1ull << fractionBits, bias = (1ull << (exponentBits - 1)) - 1, infinity = (2 * bias + 1) * unit, sign = infinity + unit;
  const Bits edges[] = {0, 1, unit - 1, unit, (bias - 1) * unit, bias * unit, bias * unit + 1, bias * unit + unit / 2, (bias + 1) * unit + unit / 4,
                        infinity - 1, infinity, infinity + unit / 2};
  if (edge >= 0) return edges[edge / 2] | (edge % 2 ? sign : 0);
  const Bits any = next() >> (63 - exponentBits - fractionBits);
  return edge == -1 ? any : (any & (sign | (unit - 1))) | (bias - 6 + next() % (edge == -2 ? 12 : std::min<Bits>(bias, 72))) * unit;
}

Bits integerOf(int edge, int bits) {
  const Bits edges[] = {0, 1, 31, 32, 127, 255, 32767, 65519, (1 << 24) + 1, 0x7f80ff01, (1ull << (bits - 2)) + (1ull << (bits - 10)) + 1, (1ull << (bits - 1)) - 1};
  return edge >= 0 ? (edge % 2 ? ~edges[edge / 2] : edges[edge / 2]) : edge == -1 ? next() : Bits((long long)next() >> next() % 64);
}

int main(int count, char** arguments) {
  std::vector<Operands> operands(kCases);
  for (int i = 0; i < kCases; ++i) {
    for (int n = 0; n < 3; ++n) {
      const int edge = i >= kEdges * kEdges ? -1 - i % 3 : n == 0 ? i / kEdges : n == 1 ? i % kEdges : i * 7 / 3 % kEdges;
      const Bits single = realOf(edge, 8, 23), twice = realOf(edge, 11, 52);
      std::memcpy(&operands[i].f[n], &single, 4);
      std::memcpy(&operands[i].d[n], &twice, 8);
      operands[i].h[n] = realOf(edge, 5, 10);
      operands[i].b[n] = realOf(edge, 8, 7);
      operands[i].i[n] = integerOf(edge, 32);
      operands[i].l[n] = integerOf(edge, 64);
    }
  }
  const size_t exact = std::vector<const char*>{EXACT(NAME)}.size();
  const std::vector<const char*> names{EXACT(NAME) INEXACT(NAME)};
  Bits* device = filled<Bits>(names.size() * kCases);
  compute<<<kCases / 128, 128>>>(upload(operands), device, names.size());
  const std::vector<Bits> results = download(device, names.size() * kCases);
  for (size_t function = 0; function < names.size(); ++function) {
    Bits digest = 0;
    for (int i = 0; i < (function < exact ? kCases : kEdges * kEdges); ++i) {
      const Bits bits = results[function * kCases + i];
      digest = (digest ^ digest >> 31 ^ (function < exact ? bits : unsigned(bits) == ~0u && bits >> 32 == ~0u)) * 0x9e3779b97f4a7c15ull + 1;
    }
    std::printf("%08x %s\n", unsigned(digest >> 32), names[function]);
  }
  if (count > 1) {
    std::FILE* file = std::fopen(arguments[1], "wb");
    std::fwrite(operands.data(), sizeof(Operands), kCases, file);
    std::fwrite(results.data(), sizeof(Bits), results.size(), file);
    std::fclose(file);
  }
}
