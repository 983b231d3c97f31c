// The SIMD, integer, conversion and rounding intrinsics over awkward operands. A line is a digest of 256 results.
#include "case.h"

#define S(name) X(name##2(a, b)) X(name##4(a, b))
#define R(name, ...) X(name##_rn(__VA_ARGS__)) X(name##_rz(__VA_ARGS__)) X(name##_ru(__VA_ARGS__)) X(name##_rd(__VA_ARGS__))
#define CASES \
  X(__vabs4(a)) X(__vabsss2(a)) X(__vneg2(a)) X(__vnegss4(a)) S(__vabsdiffs) S(__vabsdiffu) S(__vaddss) S(__vaddus) S(__vavgs) S(__vavgu) \
  S(__vcmpeq) S(__vcmpges) S(__vcmpltu) S(__vhaddu) S(__vmaxs) S(__vminu) S(__vsads) S(__vsadu) S(__vsetne) S(__vsetles) S(__vsub) S(__vsubss) \
  X(__byte_perm(a, b, a ^ b)) X(__mul24(a, b)) X(__usad(a, b, 3)) X(__urhadd(a, b)) X(__dp2a_hi(int(a), int(b), 1)) X(__funnelshift_lc(a, 7, b)) \
  R(__fadd, x, y) R(__fmaf, x, y, x) R(__fdiv, x, y) R(__fsqrt, x) R(__float2int, x) R(__float2ull, x) R(__ll2float, 1ll * a * int(b)) \
  R(__double2float, 0.1 * int(a)) R(__double2uint, double(x)) X(int(x)) X((long long)x) X(int(double(x))) X((unsigned char)x) X(short(x)) X(x / y) \
  X(fminf(x, y)) X(fmodf(x, y)) X(roundf(x)) X(ilogbf(x)) X(llroundf(x))

__device__ unsigned words[] = {0, 1, 0x80000000, 0x007fffff, 0x3f800001, 0xbfc00000, 0x40200000, 0x3dcccccd,
                               0x477ff000, 0x4f000000, 0xcf800000, 0x7f7fffff, 0xff800000, 0x7fffffff, 0x8081fe7f, 0x43968000};

__global__ void compute(unsigned long long* digests) {
  const unsigned a = words[threadIdx.x / 16], b = words[threadIdx.x % 16];
  const float x = __uint_as_float(a), y = __uint_as_float(b);
#define X(expression) { \
    const auto result = expression; \
    unsigned long long bits = 0; \
    memcpy(&bits, &result, sizeof result); \
    atomicAdd(digests++, (result != result ? 1 : bits ^ bits >> 15) * (threadIdx.x * 0x9e3779b97f4a7c16ull + 1)); }
  CASES
#undef X
}

int main() {
  auto* digests = filled<unsigned long long>(128);
  compute<<<1, 256>>>(digests);
#define X(expression) std::printf("%016llx %s\n", first(digests++), #expression);
  CASES
}
