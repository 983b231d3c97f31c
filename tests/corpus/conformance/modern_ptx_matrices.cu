// Each shape and type of mma.sync, and the instructions that move its fragments. A line is a digest of the warp's results.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "case.h"

// Small whole numbers, so that every sum is exact.
__device__ int small(int salt) { return int((threadIdx.x * 37 + salt * 101 + 7) * 2654435761u >> 29) - 3; }
__device__ unsigned f16(int n) { return __half_as_ushort(small(n)) | __half_as_ushort(small(n + 50)) << 16; }
__device__ unsigned bf16(int n) { return __bfloat16_as_ushort(small(n)) | __bfloat16_as_ushort(small(n + 50)) << 16; }
__device__ unsigned f32(int n) { return __float_as_uint(small(n)); }
__device__ unsigned bytes(int n) { return (threadIdx.x + 32 * n + 1) * 2654435761u; }
__device__ unsigned long long f64(int n) { return __double_as_longlong(small(n)); }

// Two ascending indices in each nibble. Those of tf32 choose halves of a word, so they go in pairs.
__device__ unsigned metadata(bool words) {
  unsigned all = 0;
  for (int i = 0; i < 8; ++i) all = all << 4 | ((words ? 0x4e4e4e : 0x489cde) >> (bytes(70 + 9 * i) >> 13) % 6 * 4 & 15);
  return all;
}
__device__ unsigned fp8(int n) { return (bytes(n) & 0x87878787) | 0x38383838; }

#define D2 "{%0,%1},"
#define D4 "{%0,%1,%2,%3},"
#define A1 "{%4},"
#define A2 "{%4,%5},"
#define A4 "{%4,%5,%6,%7},"
#define A8 "{%4,%5,%6,%7,%8,%9,%10,%11},"
#define B1 "{%8},"
#define B2 "{%8,%9},"
#define B4 "{%8,%9,%10,%11},"
#define C2 "{%0,%1};"
#define C4 "{%0,%1,%2,%3};"
#define MMA(kind, in, sum, shape, types, operands) X(kind, in, sum, "mma.sync.aligned." shape ".row.col." types " " operands)
#define SPARSE(in, sum, shape, types, operands, selector) \
  X("r", in, sum, "mma.sp::ordered_metadata.sync.aligned." shape ".row.col." types " " operands selector ";")
#define VOLTA(layouts) \
  X("r", f16, f16, "mma.sync.aligned.m8n8k4." layouts ".f16.f16.f16.f16 " D4 A2 B2 C4) \
  X("r", f16, f32, "{ .reg .b32 e,f,g,h; mma.sync.aligned.m8n8k4." layouts ".f32.f16.f16.f32 {%0,%1,%2,%3,e,f,g,h}," A2 B2 \
    "{%0,%1,%2,%3,%3,%2,%0,%1}; fma.rn.f32 %0,e,0f45000000,%0; fma.rn.f32 %1,f,0f45000000,%1; fma.rn.f32 %2,g,0f45000000,%2; fma.rn.f32 %3,h,0f45000000,%3; }")
#define SHARED(text) X("r", bytes, bytes, "{ .reg .b32 row; mad.lo.u32 row, %13, 16, %12; " text " }")
#define CASES \
  MMA("r", f16, f32, "m16n8k16", "f32.f16.f16.f32", D4 A4 B2 C4) MMA("r", f16, f16, "m16n8k16", "f16.f16.f16.f16", D2 A4 B2 C2) \
  MMA("r", f16, f32, "m16n8k8", "f32.f16.f16.f32", D4 A2 B1 C4) MMA("r", f16, f16, "m16n8k8", "f16.f16.f16.f16", D2 A2 B1 C2) \
  MMA("r", bf16, f32, "m16n8k16", "f32.bf16.bf16.f32", D4 A4 B2 C4) MMA("r", bf16, f32, "m16n8k8", "f32.bf16.bf16.f32", D4 A2 B1 C4) \
  MMA("r", f32, f32, "m16n8k8", "f32.tf32.tf32.f32", D4 A4 B2 C4) MMA("r", f32, f32, "m16n8k4", "f32.tf32.tf32.f32", D4 A2 B1 C4) \
  MMA("r", bytes, bytes, "m8n8k16", "s32.u8.s8.s32", D2 A1 B1 C2) MMA("r", bytes, bytes, "m16n8k16", "s32.s8.s8.s32", D4 A2 B1 C4) \
  MMA("r", bytes, bytes, "m16n8k32", "satfinite.s32.u8.u8.s32", D4 A4 B2 C4) MMA("l", f64, f64, "m8n8k4", "f64.f64.f64.f64", D2 A1 B1 C2) \
  MMA("l", f64, f64, "m16n8k4", "f64.f64.f64.f64", D4 A2 B1 C4) MMA("l", f64, f64, "m16n8k8", "f64.f64.f64.f64", D4 A4 B2 C4) \
  MMA("l", f64, f64, "m16n8k16", "f64.f64.f64.f64", D4 A8 B4 C4) \
  MMA("r", bytes, bytes, "m8n8k32", "s32.s4.u4.s32", D2 A1 B1 C2) MMA("r", bytes, bytes, "m16n8k32", "s32.u4.s4.s32", D4 A2 B1 C4) \
  MMA("r", bytes, bytes, "m16n8k64", "satfinite.s32.s4.s4.s32", D4 A4 B2 C4) \
  MMA("r", fp8, f32, "m16n8k32", "f32.e4m3.e5m2.f32", D4 A4 B2 C4) MMA("r", fp8, f32, "m16n8k32", "f32.e5m2.e4m3.f32", D4 A4 B2 C4) \
  VOLTA("row.col") VOLTA("row.row") VOLTA("col.col") VOLTA("col.row") \
  SPARSE(f16, f32, "m16n8k16", "f32.f16.f16.f32", D4 A2 B2 D4, "%14, 2") SPARSE(bf16, f32, "m16n8k32", "f32.bf16.bf16.f32", D4 A4 B4 D4, "%14, 1") \
  SPARSE(f16, f16, "m16n8k32", "f16.f16.f16.f16", D2 A4 B4 D2, "%14, 0") SPARSE(f32, f32, "m16n8k8", "f32.tf32.tf32.f32", D4 A2 B2 D4, "%15, 3") \
  SPARSE(f32, f32, "m16n8k16", "f32.tf32.tf32.f32", D4 A4 B4 D4, "%15, 1") SPARSE(bytes, bytes, "m16n8k32", "s32.s8.u8.s32", D4 A2 B2 D4, "%14, 1") \
  SPARSE(bytes, bytes, "m16n8k64", "s32.s8.s8.s32", D4 A4 B4 D4, "%14, 0") SPARSE(bytes, bytes, "m16n8k64", "s32.u4.s4.s32", D4 A2 B2 D4, "%14, 1") \
  SPARSE(bytes, bytes, "m16n8k128", "s32.s4.s4.s32", D4 A4 B4 D4, "%14, 0") SPARSE(fp8, f32, "m16n8k64", "f32.e4m3.e4m3.f32", D4 A4 B4 D4, "%14, 0") \
  SHARED("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [row];") SHARED("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [row];") \
  SHARED("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [row];") SHARED("movmatrix.sync.aligned.m8n8.trans.b16 %0, %4;") \
  SHARED("stmatrix.sync.aligned.m8n8.x4.shared.b16 [row], {%4,%5,%6,%7}; bar.warp.sync -1; ld.shared.v4.u32 {%0,%1,%2,%3}, [row];") \
  SHARED("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [row], {%8,%9}; bar.warp.sync -1; ld.shared.v4.u32 {%0,%1,%2,%3}, [row];")

__global__ void compute(unsigned long long* digests) {
  __shared__ __align__(16) unsigned tile[128];
  for (int i = 0; i < 4; ++i) tile[threadIdx.x * 4 + i] = bytes(i);
#define X(kind, in, sum, text) { \
    __syncwarp(); \
    decltype(sum(0)) d[] = {sum(20), sum(21), sum(22), sum(23)}; \
    asm volatile(text : "+" kind(d[0]), "+" kind(d[1]), "+" kind(d[2]), "+" kind(d[3]) \
                 : kind(in(0)), kind(in(1)), kind(in(2)), kind(in(3)), kind(in(4)), kind(in(5)), kind(in(6)), kind(in(7)), \
                   "r"(unsigned(__cvta_generic_to_shared(tile))), "r"(threadIdx.x), "r"(metadata(false)), "r"(metadata(true)) : "memory"); \
    for (int i = 0; i < 4; ++i) atomicAdd(digests, (d[i] ^ d[i] >> 21) * ((threadIdx.x * 4 + i) * 0x9e3779b97f4a7c16ull + 1)); \
    ++digests; }
  CASES
#undef X
}

int main() {
  auto* digests = filled<unsigned long long>(64);
  compute<<<1, 32>>>(digests);
#define X(kind, in, sum, text) std::printf("%016llx %s\n", first(digests++), text);
  CASES
}
