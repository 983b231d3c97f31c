// libdevice's transcendental functions. Each is computed in a wider type and rounded once, so that the result does not
// depend on which variant of the C library's code the processor selects.
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "abi/formats.h"

namespace {

using Wide = long double;
constexpr Wide kPi = std::numbers::pi_v<Wide>;
constexpr Wide kRootTwo = std::numbers::sqrt2_v<Wide>;

using heddle::toFloat;

Wide sinPi(Wide x) {
  const Wide turn = std::remainder(x, 2);
  if (turn == std::trunc(turn)) return std::copysign(Wide{0}, x);
  return std::sin(kPi * (std::fabs(turn) > 0.5 ? std::copysign(Wide{1}, turn) - turn : turn));
}

Wide cosPi(Wide x) { return sinPi(0.5 - std::fabs(std::remainder(x, 2))); }

// Beyond 100, erfc underflows, and its asymptotic series has converged.
Wide scaledErfc(Wide x) {
  if (x < 100) return std::exp(x * x) * std::erfc(x);
  Wide sum = 1;
  for (int n = 6; n > 0; --n) sum = 1 - sum * (2 * n - 1) / (2 * x * x);
  return sum / (x * std::sqrt(kPi));
}

// Newton's method on log erfc, which is concave, so it converges from any start.
Wide inverseErfc(Wide y) {
  if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
  if (y >= 1) return y == 1 ? 0 : -inverseErfc(2 - y);
  Wide x = std::sqrt(-std::log(y));
  for (int i = 0; i < 8; ++i) x += std::log(std::erfc(x) / y) * scaledErfc(x) * std::sqrt(kPi) / 2;
  return x;
}

Wide inverseErf(Wide y) {
  if (!(std::fabs(y) < 0.25)) return std::copysign(inverseErfc(1 - std::fabs(y)), y);
  Wide x = y;
  for (int i = 0; i < 6 && y != 0; ++i) x -= (std::erf(x) - y) * std::exp(x * x) * std::sqrt(kPi) / 2;
  return x;
}

Wide besselI(int order, Wide x) {
  Wide term = order == 0 ? 1 : x / 2;
  Wide sum = term;
  for (int k = 1; k < 2000 && std::fabs(term) > std::fabs(sum) * 1e-21L; ++k)
    sum += term *= x * x / (4 * k * (k + order));
  return sum;
}

Wide norm(Wide a, Wide b, Wide c = 0, Wide d = 0) { return std::hypot(std::hypot(a, b), std::hypot(c, d)); }

}  // namespace

#define HEDDLE_UNARY(name, expression)      \
  double __nv_##name(double in) {           \
    const Wide x = in;                      \
    return static_cast<double>(expression); \
  }                                         \
  float __nv_##name##f(float in) {          \
    const double x = in;                    \
    return toFloat(expression);             \
  }
#define HEDDLE_STANDARD(name) HEDDLE_UNARY(name, std::name(x))
#define HEDDLE_GENERAL(name, expression, ...)                                   \
  namespace wide_##name {                                                       \
    using Real = double;                                                        \
    double __nv_##name(__VA_ARGS__) { return static_cast<double>(expression); } \
  }                                                                             \
  namespace narrow_##name {                                                     \
    using Real = float;                                                         \
    float __nv_##name##f(__VA_ARGS__) { return toFloat(expression); }           \
  }
#define HEDDLE_FAST(name) \
  float __nv_fast_##name(float x) { return __nv_##name(x); }

extern "C" {
HEDDLE_STANDARD(acos)
HEDDLE_STANDARD(acosh)
HEDDLE_STANDARD(asin)
HEDDLE_STANDARD(asinh)
HEDDLE_STANDARD(atan)
HEDDLE_STANDARD(atanh)
HEDDLE_STANDARD(cbrt)
HEDDLE_STANDARD(cos)
HEDDLE_STANDARD(cosh)
HEDDLE_STANDARD(erf)
HEDDLE_STANDARD(erfc)
HEDDLE_STANDARD(exp)
HEDDLE_STANDARD(exp2)
HEDDLE_STANDARD(expm1)
HEDDLE_STANDARD(lgamma)
HEDDLE_STANDARD(log)
HEDDLE_STANDARD(log10)
HEDDLE_STANDARD(log1p)
HEDDLE_STANDARD(log2)
HEDDLE_STANDARD(logb)
HEDDLE_STANDARD(sin)
HEDDLE_STANDARD(sinh)
HEDDLE_STANDARD(tan)
HEDDLE_STANDARD(tanh)
HEDDLE_STANDARD(tgamma)
HEDDLE_UNARY(exp10, exp10l(x))
HEDDLE_UNARY(rsqrt, 1 / std::sqrt(x))
HEDDLE_UNARY(rcbrt, 1 / std::cbrt(x))
HEDDLE_UNARY(sinpi, sinPi(x))
HEDDLE_UNARY(cospi, cosPi(x))
HEDDLE_UNARY(erfinv, inverseErf(x))
HEDDLE_UNARY(erfcinv, inverseErfc(x))
HEDDLE_UNARY(erfcx, scaledErfc(x))
HEDDLE_UNARY(normcdf, std::erfc(-x / kRootTwo) / 2)
HEDDLE_UNARY(normcdfinv, 0 - kRootTwo * inverseErfc(2 * x))
HEDDLE_UNARY(j0, j0l(x))
HEDDLE_UNARY(j1, j1l(x))
HEDDLE_UNARY(y0, y0l(x))
HEDDLE_UNARY(y1, y1l(x))
HEDDLE_UNARY(cyl_bessel_i0, besselI(0, x))
HEDDLE_UNARY(cyl_bessel_i1, besselI(1, x))
HEDDLE_GENERAL(atan2, std::atan2(Wide{a}, Wide{b}), Real a, Real b)
HEDDLE_GENERAL(powi, std::pow(Wide{a}, n), Real a, int n)
HEDDLE_GENERAL(fmod, std::fmod(a, b), Real a, Real b)
HEDDLE_GENERAL(fdim, std::fdim(a, b), Real a, Real b)
HEDDLE_GENERAL(remainder, std::remainder(a, b), Real a, Real b)
HEDDLE_GENERAL(nextafter, std::nextafter(a, b), Real a, Real b)
HEDDLE_GENERAL(ldexp, std::ldexp(a, n), Real a, int n)
HEDDLE_GENERAL(scalbn, std::scalbn(a, n), Real a, int n)
HEDDLE_GENERAL(jn, n < 0 ? NAN : jnl(n, a), int n, Real a)
HEDDLE_GENERAL(yn, n < 0 ? NAN : ynl(n, a), int n, Real a)
HEDDLE_GENERAL(hypot, norm(a, b), Real a, Real b)
HEDDLE_GENERAL(rhypot, 1 / norm(a, b), Real a, Real b)
HEDDLE_GENERAL(norm3d, norm(a, b, c), Real a, Real b, Real c)
HEDDLE_GENERAL(rnorm3d, 1 / norm(a, b, c), Real a, Real b, Real c)
HEDDLE_GENERAL(norm4d, norm(a, b, c, d), Real a, Real b, Real c, Real d)
HEDDLE_GENERAL(rnorm4d, 1 / norm(a, b, c, d), Real a, Real b, Real c, Real d)
HEDDLE_FAST(cosf)
HEDDLE_FAST(sinf)
HEDDLE_FAST(tanf)
HEDDLE_FAST(expf)
HEDDLE_FAST(exp10f)
HEDDLE_FAST(logf)
HEDDLE_FAST(log2f)
HEDDLE_FAST(log10f)

double __nv_pow(double a, double b) { return static_cast<double>(std::pow(Wide{a}, Wide{b})); }
float __nv_powf(float a, float b) { return toFloat(std::pow(double{a}, double{b})); }
float __nv_fast_powf(float a, float b) { return toFloat(std::exp2(b * std::log2(double{a}))); }
float __nv_frsqrt_rn(float x) { return __nv_rsqrtf(x); }
double __nv_rcp64h(double x) { return std::bit_cast<double>(std::bit_cast<std::uint64_t>(1 / x) >> 32 << 32); }
int __nv_ilogb(double x) { return std::ilogb(x); }
int __nv_ilogbf(float x) { return std::ilogb(x); }

int __nv_heddle_quotient(double a, double b) {
  int quotient = 0;
  std::remquo(a, b, &quotient);
  return quotient;
}
}
