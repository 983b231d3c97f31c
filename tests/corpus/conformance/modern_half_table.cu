// The functions of cuda_fp16.h and cuda_bf16.h whose results are exact. A line is a digest over all 65536 first operands.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "case.h"

#define CASES(half) \
  X(a + b) X(a - b) X(a * b) X(__hfma(a, b, c)) X(__hfma_relu(a, b, c)) X(__hadd_sat(a, b)) X(__hmul_sat(a, b)) X(__hmin(a, b)) \
  X(__hmax_nan(a, b)) X(-a) X(__habs(a)) X(++a) X(hceil(a)) X(hrint(a)) X(htrunc(a)) X(a < b) X(a != b) X(__hgeu(a, b)) X(__hisinf(a)) \
  X(__##half##2int_rn(a)) X(__##half##2uint_ru(a)) X(__##half##2short_rd(a)) X(__##half##2ll_rz(a)) X(__##half##2char_rz(a)) \
  X(__int2##half##_rz(n * n)) X(__uint2##half##_rn(n * 77u)) X(__float2##half(wide)) X(__float2##half##_rd(wide)) X(__double2##half(fmax(wide * 1.0000001, -1e50))) \
  X(p + q) X(__hfma2(p, q, p)) X(__hcmadd(p, q, p)) X(__hlt2(p, q)) X(__hne2_mask(p, q)) X(__hbgt2(p, q)) X(p == q) X(p != q) X(__hisnan2(p)) \
  X(__lowhigh2highlow(p)) X(__highs2##half##2(p, q))

template <class T>
__device__ void add(unsigned long long* digest, T result, unsigned n) {
  unsigned long long bits = 0;
  memcpy(&bits, &result, sizeof result);
  atomicAdd(digest, (bits ^ bits >> 7) * (n * 0x9e3779b97f4a7c16ull + 1));
}

#define KERNEL(half, H, H2) \
  __global__ void half##Table(unsigned long long* digests) { \
    const unsigned n = blockIdx.x * 256 + threadIdx.x; \
    const H first = __ushort_as_##half(n), b = __ushort_as_##half(n * 40503 + 11), c = __ushort_as_##half(n * 811 >> 1); \
    const H2 p(first, b), q(c, first); \
    const float wide = __uint_as_float(n * 65537 + (n >> 3 << 12)); \
    CASES(half) \
  }
#define X(value) { [[maybe_unused]] auto a = first; add(digests++, value, n); }
KERNEL(half, __half, __half2)
KERNEL(bfloat16, __nv_bfloat16, __nv_bfloat162)
#undef X

int main() {
  auto* digests = filled<unsigned long long>(128);
  halfTable<<<256, 256>>>(digests);
#define X(value) std::printf("%016llx %s\n", first(digests++), #value);
  CASES(half)
  bfloat16Table<<<256, 256>>>(digests);
  CASES(bfloat16)
}
