// build: -arch=sm_90a
// wgmma in every type and layout. Shared memory is full of numbers, so any descriptor gives a product.
#include "hopper.h"
#include "numbers.h"

constexpr int kTileWords = 4096;

#define D4 "{%0, %1, %2, %3}"
#define D8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define REGISTERS "{%8, %9, %10, %11}"
#define SHARED "%12"
#define DENSE(types, D, A, rest) "wgmma.mma_async.sync.aligned." types " " D ", " A ", %13, " rest ";"
#define SPARSE(types, D, A, rest) "wgmma.mma_async.sp.sync.aligned." types " " D ", " A ", %13, %14, " rest ";"
#define FORMS(X) \
  X(0, kF16, kF16, kF32, DENSE("m64n16k16.f32.f16.f16", D8, SHARED, "1, 1, 1, 0, 0")) \
  X(1, kF16, kF16, kF32, DENSE("m64n16k16.f32.f16.f16", D8, SHARED, "1, -1, 1, 1, 1")) \
  X(2, kF16, kF16, kF16, DENSE("m64n16k16.f16.f16.f16", D4, REGISTERS, "1, 1, -1, 1")) \
  X(3, kBF16, kBF16, kF32, DENSE("m64n8k16.f32.bf16.bf16", D4, REGISTERS, "0, -1, -1, 0")) \
  X(4, kF32, kF32, kF32, DENSE("m64n16k8.f32.tf32.tf32", D8, SHARED, "1, 1, 1")) \
  X(5, kF32, kF32, kF32, DENSE("m64n16k8.f32.tf32.tf32", D8, REGISTERS, "1, -1, 1")) \
  X(6, kE4M3, kE4M3, kF32, DENSE("m64n16k32.f32.e4m3.e4m3", D8, SHARED, "1, 1, 1")) \
  X(7, kE5M2, kE4M3, kF32, DENSE("m64n16k32.f32.e5m2.e4m3", D8, REGISTERS, "1, 1, -1")) \
  X(8, kE4M3, kE5M2, kF16, DENSE("m64n16k32.f16.e4m3.e5m2", D4, SHARED, "1, 1, 1")) \
  X(9, kByte, kByte, kInt, DENSE("m64n16k32.s32.s8.u8", D8, SHARED, "1")) \
  X(10, kByte, kByte, kInt, DENSE("m64n16k32.satfinite.s32.u8.s8", D8, REGISTERS, "1")) \
  X(11, kByte, kByte, kInt, DENSE("m64n16k256.s32.b1.b1.and.popc", D8, SHARED, "1")) \
  X(12, kByte, kByte, kInt, DENSE("m64n16k256.s32.b1.b1.and.popc", D8, REGISTERS, "1")) \
  X(13, kF16, kF16, kF32, SPARSE("m64n16k32.f32.f16.f16", D8, SHARED, "0, 1, 1, 1, 0, 0")) \
  X(14, kBF16, kBF16, kF32, SPARSE("m64n16k32.f32.bf16.bf16", D8, REGISTERS, "1, 1, 1, 1, 1")) \
  X(15, kF32, kF32, kF32, SPARSE("m64n16k16.f32.tf32.tf32", D8, SHARED, "1, 1, 1, 1")) \
  X(16, kE4M3, kE4M3, kF32, SPARSE("m64n16k64.f32.e4m3.e4m3", D8, SHARED, "0, 1, 1, 1")) \
  X(17, kByte, kByte, kInt, SPARSE("m64n16k64.s32.s8.s8", D8, REGISTERS, "0, 1")) \
  X(18, kF16, kF16, kF32, SPARSE("m64n16k32.f32.f16.f16", D8, SHARED, "0, 1, 1, 1, 1, 1"))

struct Layout {
  int start, leading, stride, swizzle, baseOffset;
  __device__ uint64_t of(const unsigned* tile) const { return describe(tile + start / 4, leading, stride, swizzle) | uint64_t(baseOffset) << 49; }
};

__device__ const unsigned* stage(const unsigned* as, const unsigned* bs) {
  __shared__ __align__(1024) unsigned tiles[2 * kTileWords];
  for (int i = threadIdx.x; i < kTileWords / 4; i += 128) ((uint4*)tiles)[i] = ((uint4*)as)[i], ((uint4*)tiles)[kTileWords / 4 + i] = ((uint4*)bs)[i];
  fenceProxy();
  __syncthreads();
  return tiles;
}

#define AROUND(text) "wgmma.fence.sync.aligned;" text "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"

template <int Which>
__global__ void product(const unsigned* as, const unsigned* bs, unsigned* sums, const unsigned* sparsity, Layout layout) {
  const unsigned *tiles = stage(as, bs), *a = as + 4 * threadIdx.x;
  unsigned* d = sums + 8 * threadIdx.x;
#define ISSUE(which, A, B, C, text) \
  if constexpr (Which == which) \
    asm volatile(AROUND(text) : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7]) \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(layout.of(tiles)), "l"(layout.of(tiles + kTileWords)), "r"(sparsity[threadIdx.x]) : "memory");
  FORMS(ISSUE)
}

#define FOUR(p) "{d" #p "0, d" #p "1, d" #p "2, d" #p "3}"
#define LIST(p) ", d" #p "0, d" #p "1, d" #p "2, d" #p "3"
#define LATER(X) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25)
#define KEEP(p) "st.global.v4.b32 [to], " FOUR(p) "; add.u64 to, to, 16;"

// The widest shape, whose transposed B needs both of the descriptor's offsets.
__global__ void widest(const unsigned* as, const unsigned* bs, unsigned* sums, const unsigned*, Layout layout) {
  const unsigned* tiles = stage(as, bs);
  asm volatile("{ .reg .b32 d<260>; .reg .b64 to; mov.b64 to, %0;"
               AROUND("wgmma.mma_async.sync.aligned.m64n256k16.f16.f16.f16 {d100, d101, d102, d103" LATER(LIST) "}, %1, %2, 0, 1, 1, 0, 1;")
               KEEP(10) LATER(KEEP) "}" ::"l"(sums + 64 * threadIdx.x), "l"(layout.of(tiles)), "l"(layout.of(tiles + kTileWords)) : "memory");
}

void run(const char* label, decltype(&widest) kernel, Format a, Format b, Format c, size_t words) {
  const auto once = [&](int spread, Layout layout) {
    unsigned *as = randomWords(kTileWords, a, spread), *bs = randomWords(kTileWords, b, spread), *sums = randomWords(words, c, spread);
    kernel<<<1, 128>>>(as, bs, sums, randomSparsity(128, a.bytes == 4), layout);
    showDigest(sums, words);
  };
  std::printf("%s\n  layouts:", label);
  for (Layout layout : {Layout{16, 128, 384, 0, 0}, {32, 2048, 1024, 1, 0}, {0, 1024, 512, 2, 0}, {256, 512, 256, 3, 0}, {384, 2048, 1024, 1, 3}, {128, 1024, 512, 2, 1}, {128, 2048, 1024, 1, 0}})
    once(kExact, layout);
  std::printf("\n  sums:");
  for (int spread = 1; spread < kSpreads && kernel != widest; ++spread) once(spread, {0, 2048, 1024, 1, 0});
  std::puts("");
}

int main() {
#define RUN(which, A, B, C, text) run(text, product<which>, A, B, C, 1024);
  FORMS(RUN)
  run("m64n256k16", widest, kF16, kF16, kF16, 8192);
}
