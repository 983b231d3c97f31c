// The intrinsics that work on the halves or the bytes of a word.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>

namespace {

template <class Lane, class Operation>
unsigned perLane(unsigned a, unsigned b, Operation operation) {
  constexpr unsigned kBits = 8 * sizeof(Lane);
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += kBits) {
    result |= (static_cast<unsigned>(operation(static_cast<Lane>(a >> shift), static_cast<Lane>(b >> shift))) &
               ((1U << kBits) - 1))
              << shift;
  }
  return result;
}

template <class Lane>
int saturate(int value) {
  return std::clamp<int>(value, std::numeric_limits<Lane>::min(), std::numeric_limits<Lane>::max());
}

}  // namespace

#define HEDDLE_LANES(name, Type, expression, ...)                                                  \
  unsigned __nv_##name(unsigned first, ##__VA_ARGS__) {                                            \
    using Lane = std::Type;                                                                        \
    return perLane<Lane>(first, second, [](int a, [[maybe_unused]] int b) { return expression; }); \
  }
#define HEDDLE_SIMD(name, sign, ...)             \
  HEDDLE_LANES(name##2, sign##16_t, __VA_ARGS__) \
  HEDDLE_LANES(name##4, sign##8_t, __VA_ARGS__)
#define HEDDLE_BINARY(name, sign, expression) HEDDLE_SIMD(name, sign, expression, unsigned second)
#define HEDDLE_EITHER_SIGN(name, expression) \
  HEDDLE_BINARY(name##s, int, expression)    \
  HEDDLE_BINARY(name##u, uint, expression)
#define HEDDLE_ORDER(name, op)                    \
  HEDDLE_EITHER_SIGN(vcmp##name, a op b ? -1 : 0) \
  HEDDLE_EITHER_SIGN(vset##name, a op b)
#define HEDDLE_EQUALITY(name, op)                 \
  HEDDLE_BINARY(vcmp##name, int, a op b ? -1 : 0) \
  HEDDLE_BINARY(vset##name, int, a op b)
#define HEDDLE_SUMS(sign)                                            \
  unsigned __nv_vsad##sign##2(unsigned a, unsigned b) {              \
    const unsigned d = __nv_vabsdiff##sign##2(a, b);                 \
    return (d & 0xffff) + (d >> 16);                                 \
  }                                                                  \
  unsigned __nv_vsad##sign##4(unsigned a, unsigned b) {              \
    const unsigned d = __nv_vabsdiff##sign##4(a, b);                 \
    return (d & 255) + (d >> 8 & 255) + (d >> 16 & 255) + (d >> 24); \
  }

constexpr unsigned second = 0;  // for those that take one operand

extern "C" {
HEDDLE_SIMD(vabs, int, std::abs(a))
HEDDLE_SIMD(vabsss, int, saturate<Lane>(std::abs(a)))
HEDDLE_SIMD(vneg, int, -a)
HEDDLE_SIMD(vnegss, int, saturate<Lane>(-a))
HEDDLE_BINARY(vadd, int, a + b)
HEDDLE_BINARY(vsub, int, a - b)
HEDDLE_BINARY(vaddss, int, saturate<Lane>(a + b))
HEDDLE_BINARY(vaddus, uint, saturate<Lane>(a + b))
HEDDLE_BINARY(vsubss, int, saturate<Lane>(a - b))
HEDDLE_BINARY(vsubus, uint, saturate<Lane>(a - b))
HEDDLE_BINARY(vhaddu, uint, (a + b) >> 1)
HEDDLE_EITHER_SIGN(vavg, (a + b + (a + b >= 0 ? 1 : 0)) >> 1)
HEDDLE_EITHER_SIGN(vabsdiff, std::abs(a - b))
HEDDLE_EITHER_SIGN(vmin, std::min(a, b))
HEDDLE_EITHER_SIGN(vmax, std::max(a, b))
HEDDLE_ORDER(lt, <)
HEDDLE_ORDER(le, <=)
HEDDLE_ORDER(gt, >)
HEDDLE_ORDER(ge, >=)
HEDDLE_EQUALITY(eq, ==)
HEDDLE_EQUALITY(ne, !=)
HEDDLE_SUMS(s)
HEDDLE_SUMS(u)
}
