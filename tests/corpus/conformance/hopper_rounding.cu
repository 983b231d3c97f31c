// How tensor cores round, and in what order they sum. Each digest is of one kind of operands, from numbers.h.
#include <mma.h>

#include "numbers.h"

constexpr int kThreads = 256, kWords = 16 * kThreads;

#define V1(a) "{%" #a "}"
#define V2(a, b) "{%" #a ", %" #b "}"
#define V4(a, b, c, d) "{%" #a ", %" #b ", %" #c ", %" #d "}"
#define D2 V2(0, 1)
#define D4 V4(0, 1, 2, 3)
#define A1 V1(4)
#define A2 V2(4, 5)
#define A4 V4(4, 5, 6, 7)
#define B1 V1(8)
#define B2 V2(8, 9)
#define B4 V4(8, 9, 10, 11)
#define DENSE(shape, types, D, A, B) "mma.sync.aligned." shape ".row.col." types " " D ", " A ", " B ", " D ";"
#define SPARSE(shape, types, D, A, B) "mma.sp::ordered_metadata.sync.aligned." shape ".row.col." types " " D ", " A ", " B ", " D ", %12, 0;"
#define PRODUCTS(X) \
  X(0, kF16, kF16, kF32, DENSE("m16n8k16", "f32.f16.f16.f32", D4, A4, B2)) \
  X(1, kF16, kF16, kF32, DENSE("m16n8k8", "f32.f16.f16.f32", D4, A2, B1)) \
  X(2, kF16, kF16, kF16, DENSE("m16n8k16", "f16.f16.f16.f16", D2, A4, B2)) \
  X(3, kBF16, kBF16, kF32, DENSE("m16n8k16", "f32.bf16.bf16.f32", D4, A4, B2)) \
  X(4, kF32, kF32, kF32, DENSE("m16n8k8", "f32.tf32.tf32.f32", D4, A4, B2)) \
  X(5, kF32, kF32, kF32, DENSE("m16n8k4", "f32.tf32.tf32.f32", D4, A2, B1)) \
  X(6, kE4M3, kE4M3, kF32, DENSE("m16n8k32", "f32.e4m3.e4m3.f32", D4, A4, B2)) \
  X(7, kE5M2, kE4M3, kF32, DENSE("m16n8k32", "f32.e5m2.e4m3.f32", D4, A4, B2)) \
  X(8, kE4M3, kE5M2, kF16, DENSE("m16n8k32", "f16.e4m3.e5m2.f16", D2, A4, B2)) \
  X(9, kE4M3, kE4M3, kF32, DENSE("m16n8k16", "f32.e4m3.e4m3.f32", D4, A2, B1)) \
  X(10, kByte, kByte, kInt, DENSE("m16n8k32", "s32.s8.u8.s32", D4, A4, B2)) \
  X(11, kByte, kByte, kInt, DENSE("m16n8k32", "satfinite.s32.s8.u8.s32", D4, A4, B2)) \
  X(12, kByte, kByte, kInt, DENSE("m16n8k256", "s32.b1.b1.s32.and.popc", D4, A4, B2)) \
  X(13, kByte, kByte, kInt, DENSE("m8n8k128", "s32.b1.b1.s32.xor.popc", D2, A1, B1)) \
  X(14, kF16, kF16, kF32, SPARSE("m16n8k32", "f32.f16.f16.f32", D4, A4, B4)) \
  X(15, kF32, kF32, kF32, SPARSE("m16n8k16", "f32.tf32.tf32.f32", D4, A4, B4)) \
  X(16, kE4M3, kE4M3, kF32, SPARSE("m16n8k64", "f32.e4m3.e4m3.f32", D4, A4, B4)) \
  X(17, kF16, kF16, kF16, "mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 " D4 ", " A2 ", " B2 ", " D4 ";") \
  X(18, kF16, kF16, kF16, "{ .reg .f32 e<4>; mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f16 {%0, %1, %2, %3, e0, e1, e2, e3}, " A2 ", " B2 ", " D4 "; }")

template <int Which>
__global__ void byPtx(const uint4* as, const uint4* bs, uint4* sums, const unsigned* sparsity) {
  const uint4 a = as[threadIdx.x], b = bs[threadIdx.x];
  uint4 d = sums[threadIdx.x];
#define ISSUE(which, A, B, C, text) \
  if constexpr (Which == which) \
    asm(text : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w) : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w), "r"(sparsity[threadIdx.x]));
  PRODUCTS(ISSUE)
  sums[threadIdx.x] = d;
}

__global__ void doubles(const uint4* as, const uint4* bs, uint4* sums, const unsigned*) {
  const double *a = (const double*)as + 8 * threadIdx.x, *b = (const double*)bs + 8 * threadIdx.x;
  double* d = (double*)sums + 6 * threadIdx.x;
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"(d[4]), "+d"(d[5]) : "d"(a[0]), "d"(b[0]));
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 " D4 ", " A4 ", " B2 ", " D4 ";"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3]) : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}

template <int M, int N, int K, class Precision, class Element, class Sum>
__global__ void byFragments(const uint4* as, const uint4* bs, uint4* sums, const unsigned*) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, M, N, K, Precision, row_major> a;
  fragment<matrix_b, M, N, K, Precision, col_major> b;
  fragment<accumulator, M, N, K, Sum> d;
  const int first = threadIdx.x / 32 * 512;
  load_matrix_sync(a, (const Element*)as + first, K);
  load_matrix_sync(b, (const Element*)bs + first, K);
  load_matrix_sync(d, (Sum*)sums + first / 2, N, mem_row_major);
  mma_sync(d, a, b, d);
  store_matrix_sync((Sum*)sums + first / 2, d, N, mem_row_major);
}

void run(const char* label, void (*kernel)(const uint4*, const uint4*, uint4*, const unsigned*), Format a, Format b, Format c, size_t words) {
  std::printf("%.*s:", int(std::strcspn(label + 18 * (*label == '{'), "{")) - 1, label + 18 * (*label == '{'));
  for (int spread = 0; spread < kSpreads; ++spread) {
    unsigned *as = randomWords(kWords, a, spread), *bs = randomWords(kWords, b, spread), *sums = randomWords(kWords, c, spread);
    kernel<<<1, kThreads>>>((uint4*)as, (uint4*)bs, (uint4*)sums, randomSparsity(kThreads, a.bytes == 4));
    showDigest(sums, words);
  }
  std::puts("");
}

__global__ void convert(const unsigned* floats, unsigned* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, halves = i * 0x20002 + 0x10000;
  unsigned short r[6], pair = i * 0x0203;
  asm("cvt.rn.satfinite.e4m3x2.f16x2 %0, %6; cvt.rn.satfinite.relu.e5m2x2.f16x2 %1, %6; cvt.rn.satfinite.e5m2x2.f16x2 %2, %6;"
      "cvt.rn.satfinite.e4m3x2.f32 %3, %7, %8; cvt.rn.satfinite.e5m2x2.f32 %4, %7, %8; cvt.rn.satfinite.relu.e4m3x2.f32 %5, %7, %8;"
      : "=h"(r[0]), "=h"(r[1]), "=h"(r[2]), "=h"(r[3]), "=h"(r[4]), "=h"(r[5]) : "r"(halves), "r"(floats[i]), "r"(halves));
  for (int k = 0; k < 6; ++k) out[k * 32768 + i] = r[k];
  asm("cvt.rn.f16x2.e4m3x2 %0, %3; cvt.rn.f16x2.e5m2x2 %1, %3; cvt.rn.relu.f16x2.e4m3x2 %2, %3;"
      : "=r"(out[6 * 32768 + i]), "=r"(out[7 * 32768 + i]), "=r"(out[8 * 32768 + i]) : "h"(pair));
}

int main() {
#define RUN(which, A, B, C, text) run(text, byPtx<which>, A, B, C, 4 * kThreads);
  PRODUCTS(RUN)
  run("f64 ", doubles, kF64, kF64, kF64, 12 * kThreads);
  run("wmma f16 ", byFragments<16, 16, 16, half, half, float>, kF16, kF16, kF32, 2048);
  run("wmma f16 to f16 ", byFragments<32, 8, 16, half, half, half>, kF16, kF16, kF16, 1024);
  run("wmma bf16 ", byFragments<8, 32, 16, nv_bfloat16, nv_bfloat16, float>, kBF16, kBF16, kF32, 2048);
  run("wmma tf32 ", byFragments<16, 16, 8, nvcuda::wmma::precision::tf32, float, float>, kF32, kF32, kF32, 2048);
  unsigned* out = filled<unsigned>(9 * 32768);
  convert<<<128, 256>>>(randomWords(32768, kF32, kWide), out);
  std::printf("fp8 conversions:");
  for (int k = 0; k < 9; ++k) showDigest(out + k * 32768, 32768);
  std::puts("");
}
