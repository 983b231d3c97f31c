// Each arithmetic instruction of the PTX table, over awkward operands. A line is a digest of 4096 results.
#include "case.h"

#define W(text) X(text, unsigned, "r", words)
#define L(text) X(text, unsigned long long, "l", longs)
#define F(text) X(text, unsigned, "r", floats)
#define D(text) X(text, unsigned long long, "l", doubles)
#define P(text) "{ .reg .pred p, q; .reg .b32 t, u; .reg .b16 h, g; .reg .b64 w; " text " }"
#define CASES \
  W("add.s32 %0,%1,%2;") W("add.sat.s32 %0,%1,%2;") W("sub.u32 %0,%1,%2;") W("mul.lo.s32 %0,%1,%2;") W("mul.hi.s32 %0,%1,%2;") \
  W("mad.hi.u32 %0,%1,%2,%3;") W(P("mul.wide.s32 w,%1,%2; mov.b64 {t,u},w; xor.b32 %0,t,u;")) L("mul.hi.u64 %0,%1,%2;") \
  W(P("add.cc.u32 t,%1,%2; addc.u32 %0,%3,0;")) W(P("sub.cc.u32 t,%1,%2; subc.u32 %0,%3,0;")) \
  W(P("mad.lo.cc.u32 t,%1,%2,%3; madc.hi.u32 %0,%1,%2,0;")) W(P("or.b32 t,%2,1; div.u32 %0,%1,t;")) W(P("or.b32 t,%2,1; rem.s32 %0,%1,t;")) \
  W("and.b32 %0,%1,%2;") W("not.b32 %0,%1;") W("neg.s32 %0,%1;") W("abs.s32 %0,%1;") W("min.s32 %0,%1,%2;") W("max.u32 %0,%1,%2;") \
  W("shl.b32 %0,%1,%2;") W("shr.s32 %0,%1,%2;") W("shr.u32 %0,%1,%2;") W("popc.b32 %0,%1;") W("clz.b32 %0,%1;") L("brev.b64 %0,%1;") \
  W("bfind.s32 %0,%1;") W("bfind.shiftamt.u32 %0,%1;") W("bfe.u32 %0,%1,%2,%3;") W("bfe.s32 %0,%1,%2,%3;") W("bfi.b32 %0,%1,0x1234567,%2,%3;") \
  W("bmsk.clamp.b32 %0,%1,%2;") W("bmsk.wrap.b32 %0,%1,%2;") W("prmt.b32 %0,%1,%2,%3;") W("lop3.b32 %0,%1,%2,%3,0x1e;") \
  W("shf.l.wrap.b32 %0,%1,%2,%3;") W("shf.r.clamp.b32 %0,%1,%2,%3;") W("dp4a.s32.u32 %0,%1,%2,%3;") \
  W(P("setp.lt.s32 p,%1,%2; setp.hs.and.u32 p|q,%1,%3,!p; selp.u32 t,1,2,p; @q add.u32 t,t,4; mov.u32 %0,t;")) \
  W(P("mov.u32 t,0; and.b32 u,%1,7; AGAIN: add.u32 t,t,%2; sub.s32 u,u,1; setp.gt.s32 p,u,0; @p bra AGAIN; mov.u32 %0,t;")) \
  W("cvt.sat.s8.s32 %0,%1;") W("cvt.s32.s16 %0,%1;") W("cvt.rz.f32.u32 %0,%1;") L("cvt.rp.f64.s64 %0,%1;") \
  F("add.f32 %0,%1,%2;") F("add.rm.f32 %0,%1,%2;") F("sub.rz.ftz.f32 %0,%1,%2;") F("mul.rp.f32 %0,%1,%2;") F("fma.rn.f32 %0,%1,%2,%3;") \
  F("mad.rn.sat.f32 %0,%1,%2,%3;") F("div.rn.f32 %0,%1,%2;") F("rcp.rz.f32 %0,%1;") F("sqrt.rp.f32 %0,%1;") F("min.f32 %0,%1,%2;") \
  F("max.f32 %0,%1,%2;") F("neg.f32 %0,%1;") F("abs.f32 %0,%1;") F(P("setp.ltu.f32 p,%1,%2; selp.u32 %0,1,0,p;")) \
  F("cvt.rni.s32.f32 %0,%1;") F("cvt.rzi.u32.f32 %0,%1;") F("cvt.rmi.f32.f32 %0,%1;") F("cvt.rn.f16x2.f32 %0,%1,%2;") \
  F("cvt.rz.bf16x2.f32 %0,%1,%2;") F(P("cvt.rzi.s64.f32 w,%1; mov.b64 {t,%0},w;")) \
  W("add.f16x2 %0,%1,%2;") W("fma.rn.f16x2 %0,%1,%2,%3;") W("fma.rn.bf16x2 %0,%1,%2,%3;") \
  W("mul24.lo.s32 %0,%1,%2;") W("mul24.hi.u32 %0,%1,%2;") W("mad24.hi.s32 %0,%1,%2,%3;") W("sad.s32 %0,%1,%2,%3;") W("sad.u32 %0,%1,%2,%3;") \
  W("cnot.b32 %0,%1;") W(P("and.b32 t,%2,31; and.b32 u,%3,7; sub.s32 u,u,3; fns.b32 %0,%1,t,u;")) W("szext.clamp.s32 %0,%1,%2;") \
  W("szext.wrap.u32 %0,%1,%2;") W("vabsdiff4.u32.u32.u32.add %0,%1,%2,%3;") W("dp2a.lo.s32.s32 %0,%1,%2,%3;") W("dp2a.hi.u32.s32 %0,%1,%2,%3;") \
  W("prmt.b32.f4e %0,%1,%2,%3;") W("prmt.b32.b4e %0,%1,%2,%3;") W("prmt.b32.rc8 %0,%1,%2,%3;") W("prmt.b32.ecl %0,%1,%2,%3;") \
  W("prmt.b32.ecr %0,%1,%2,%3;") W("prmt.b32.rc16 %0,%1,%2,%3;") W("max.relu.s32 %0,%1,%2;") W("slct.u32.s32 %0,%1,%2,%3;") \
  W("set.lt.u32.s32 %0,%1,%2;") W("set.hi.f32.u32 %0,%1,%2;") W("cvt.pack.sat.s16.s32 %0,%1,%2;") W("cvt.pack.sat.u8.s32.b32 %0,%1,%2,%3;") \
  W("cvt.pack.sat.s4.s32.b32 %0,%1,%2,%3;") W("cvt.pack.sat.u2.s32.b32 %0,%1,%2,%3;") \
  L("add.s64 %0,%1,%2;") L("mad.hi.s64 %0,%1,%2,%3;") L("min.u64 %0,%1,%2;") L(P("cvt.u32.u64 t,%2; shr.s64 %0,%1,t;")) \
  L(P("cvt.u32.u64 t,%2; cvt.u32.u64 u,%3; and.b32 t,t,255; and.b32 u,u,255; bfe.s64 %0,%1,t,u;")) L(P("popc.b64 t,%1; clz.b64 u,%2; mov.b64 %0,{t,u};")) \
  W(P("mov.b32 {h,g},%1; mad.wide.s16 %0,h,g,%2;")) W(P("mov.b32 {h,g},%1; shr.s16 h,h,%2; min.u16 g,g,h; mov.b32 %0,{h,g};")) \
  W(P("setp.lt.u32 p,%1,%2; setp.lt.u32 q,%1,%3; xor.pred p,p,q; not.pred q,p; mov.pred p,q; selp.s32 %0,-1,5,p;")) \
  F("slct.ftz.f32.f32 %0,%1,%2,%3;") F("set.geu.ftz.s32.f32 %0,%1,%2;") F("copysign.f32 %0,%1,%2;") F("min.NaN.f32 %0,%1,%2;") \
  F("max.xorsign.abs.f32 %0,%1,%2;") F("cvt.rna.tf32.f32 %0,%1;") F("cvt.rn.relu.f16x2.f32 %0,%1,%2;") F("cvt.rn.satfinite.f16x2.f32 %0,%1,%2;") \
  F(P("testp.normal.f32 p,%1; testp.subnormal.f32 q,%2; selp.u32 t,1,0,p; selp.u32 %0,t,7,q; testp.finite.f32 p,%3; @p add.u32 %0,%0,16;")) \
  F(P("testp.normal.f32 p,%1; selp.u32 %0,1,0,p;")) F("cvt.sat.f32.f32 %0,%1;") F("cvt.rpi.u16.f32 %0,%1;") F("add.sat.f32 %0,%1,%2;") \
  F(P("cvt.rn.f16.f32 h,%1; cvt.f32.f16 %0,h;")) F(P("cvt.rn.bf16.f32 h,%1; cvt.rni.s32.bf16 %0,h;")) F(P("cvt.f64.f32 w,%1; cvt.rz.f32.f64 %0,w;")) \
  W("mul.f16x2 %0,%1,%2;") W("sub.sat.f16x2 %0,%1,%2;") W("fma.rn.relu.f16x2 %0,%1,%2,%3;") W("max.f16x2 %0,%1,%2;") W("min.NaN.bf16x2 %0,%1,%2;") \
  W("neg.f16x2 %0,%1;") W("abs.bf16x2 %0,%1;") W("mul.bf16x2 %0,%1,%2;") W("set.lt.f16x2.f16x2 %0,%1,%2;") W("set.neu.u32.bf16x2 %0,%1,%2;") \
  W(P("setp.gt.f16x2 p|q,%1,%2; selp.u32 t,1,0,p; selp.u32 %0,t,5,q;")) W(P("mov.b32 {h,g},%1; add.f16 h,h,g; mov.b32 %0,{h,g};")) \
  D("add.rz.f64 %0,%1,%2;") D("mul.f64 %0,%1,%2;") D("rcp.rn.f64 %0,%1;") D("min.f64 %0,%1,%2;") D("cvt.rni.f64.f64 %0,%1;") \
  D("fma.rm.f64 %0,%1,%2,%3;") D("div.rp.f64 %0,%1,%2;") L("cvt.rzi.s64.f64 %0,%1;") L(P("cvt.rzi.s32.f64 t,%1; cvt.u64.u32 %0,t;"))

__device__ unsigned words[] = {0, 1, 2, 5, 8, 31, 32, 33, 255, 0x8000, 0x3c00bc01, 0x12f45678, 0x7fffffff, 0x80000000, 0xdeadbeef, ~0u};
__device__ unsigned floats[] = {0, 1, 0x80000000, 0x007fffff, 0x3f800000, 0x3f800001, 0xbfc00000, 0x40200000,
                                0x3dcccccd, 0x33800000, 0x477ff000, 0x4f000000, 0xcf800000, 0x7f7fffff, 0xff800000, 0x7fffffff};
__device__ unsigned long long longs[16], doubles[16];

__global__ void widen() {
  longs[threadIdx.x] = 1ull * words[threadIdx.x] << 32 | words[15 - threadIdx.x];
  doubles[threadIdx.x] = __double_as_longlong((int(words[threadIdx.x]) + 0.5) / 7);
}

__global__ void compute(unsigned long long* digests) {
  const unsigned long long weight = (blockIdx.x * 256 + threadIdx.x) * 0x9e3779b97f4a7c16ull + 1;
#define X(text, T, kind, values) { \
    T result; \
    asm volatile(text : "=" kind(result) : kind(values[blockIdx.x]), kind(values[threadIdx.x / 16]), kind(values[threadIdx.x % 16])); \
    atomicAdd(digests++, (result ^ result >> 15) * weight); }
  CASES
#undef X
}

__global__ void approximate(float x, float* out) {
#define A(text) asm(text " %0, %1;" : "=f"(*out++) : "f"(x));
  A("rsqrt.approx.f32") A("ex2.approx.ftz.f32") A("lg2.approx.f32") A("sin.approx.f32") A("cos.approx.f32") A("tanh.approx.f32")
}

int main() {
  auto* digests = filled<unsigned long long>(256);
  widen<<<1, 16>>>();
  compute<<<16, 256>>>(digests);
#define X(text, ...) std::printf("%016llx %s\n", first(digests++), text);
  CASES
  float* out = filled<float>(6);
  approximate<<<1, 1>>>(0.7f, out);
  for (float value : download(out, 6)) std::printf("%.3g\n", value);
}
