// The memory, warp and barrier instructions of the PTX table.
#include "case.h"

#define RUN(text) asm volatile("{ .reg .pred p; .reg .b32 t, u; .reg .b64 w; " text " }" : "=&r"(r) : "r"(me), "r"(shared), "l"(global) : "memory"); \
                  atomicAdd(out++, r * (2 * me + 1)), __syncthreads();

__global__ void run(unsigned* global, unsigned* out) {
  __shared__ __align__(16) unsigned tile[256];
  unsigned me = threadIdx.x, shared = __cvta_generic_to_shared(tile), r;
  for (int i = me; i < 256; i += 64) tile[i] = i * 0x01030507;
  __syncthreads();
  RUN("shfl.sync.idx.b32 %0, %1, 5, 0x181f, -1;") RUN("shfl.sync.down.b32 t|p, %1, 3, 31, -1; selp.u32 %0, t, 99, p;")
  RUN("shfl.sync.bfly.b32 %0, %1, 9, 31, -1;") RUN("setp.lt.u32 p, %1, 40; vote.sync.ballot.b32 %0, p, -1;")
  RUN("setp.lt.u32 p, %1, 40; vote.sync.uni.pred p, !p, -1; selp.u32 %0, 3, 4, p;") RUN("and.b32 t, %1, 3; match.any.sync.b32 %0, t, -1;")
  RUN("shr.u32 t, %1, 5; match.all.sync.b32 %0|p, t, -1;") RUN("sub.s32 t, 9, %1; redux.sync.min.s32 %0, t, -1;")
  RUN("elect.sync t|p, -1; selp.u32 %0, 1, 0, p;") RUN("activemask.b32 t; mov.u32 u, %%lanemask_eq; and.b32 %0, t, u;")
  RUN("setp.gt.u32 p, %1, 9; bar.red.popc.u32 %0, 0, p;") RUN("mov.u32 t, %%ntid.x; mov.u32 u, %%laneid; add.u32 %0, t, u;")
  RUN("ld.shared.v2.u32 {t, u}, [%2+8]; add.u32 %0, t, u;") RUN("ld.shared.s8 %0, [%2+161];") RUN("ld.global.nc.u32 %0, [%3+12];")
  RUN("red.global.add.u32 [%3], %1; atom.relaxed.gpu.global.max.u32 t, [%3+4], %1; membar.gl; bar.sync 0; ld.acquire.gpu.u32 %0, [%3];")
  RUN("atom.shared.inc.u32 t, [%2], 9; fence.acq_rel.cta; barrier.sync 2, 64; ld.volatile.shared.u32 %0, [%2];")
  RUN("mad.lo.u32 t, %1, 4, %2; st.shared.u32 [t], %1; bar.warp.sync -1; xor.b32 t, t, 4; ld.shared.u32 %0, [t];")
  RUN("cvt.u64.u32 w, %2; cvta.shared.u64 w, w; isspacep.shared p, w; @p ld.u32 %0, [w+20]; nanosleep.u32 1; prefetch.global.L2 [%3];")
  RUN("mad.lo.u32 t, %1, 8, %2; cp.async.ca.shared.global [t], [%3+16], 8, 4; cp.async.wait_all; ld.shared.v2.u32 {t, u}, [t]; add.u32 %0, t, u;")
  RUN("setp.lt.u32 p, %1, 32; @p st.shared.u32 [%2+600], 7; @p bar.arrive 3, 64; @!p bar.sync 3, 64; mov.u32 %0, 0; @!p ld.shared.u32 %0, [%2+600];")
  RUN("setp.eq.u32 p, %1, 0; @p mbarrier.init.shared.b64 [%2+800], 64; bar.sync 0; mad.lo.u32 t, %1, 4, %2; st.shared.u32 [t], t;"
      "mbarrier.arrive.shared.b64 w, [%2+800]; WAIT: mbarrier.try_wait.shared.b64 p, [%2+800], w; @!p bra WAIT; ld.shared.u32 t, [%2+252]; sub.u32 %0, t, %2;")
  RUN("mul.lo.u32 t, %1, 0x01f30507; not.b32 u, t; mov.u32 %0, 1; mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0, u}, {t}, {u}, {%0, %0};")
  RUN("setp.gt.u32 p, %1, 40; shr.u32 t, %1, 5; add.u32 t, t, 4; bar.red.popc.u32 %0, t, 32, p;")
  RUN("setp.gt.u32 p, %1, 3; barrier.red.and.pred p, 1, 64, p; selp.u32 %0, 3, 4, p;") RUN("setp.gt.u32 p, %1, 62; bar.red.or.pred p, 5, p; selp.u32 %0, 3, 4, p;")
  RUN("shfl.sync.up.b32 t|p, %1, 2, 0x1800, -1; selp.u32 %0, t, 99, p;") RUN("redux.sync.xor.b32 t, %1, -1; redux.sync.add.u32 u, %1, -1; add.u32 %0, t, u;")
  RUN("setp.lt.u32 p, %1, 40; vote.sync.all.pred p, p, -1; selp.u32 %0, 3, 4, p;") RUN("setp.gt.u32 p, %1, 40; vote.sync.any.pred p, p, -1; selp.u32 %0, 3, 4, p;")
  RUN("createpolicy.fractional.L2::evict_last.b64 w, 1.0; ld.global.L2::cache_hint.u32 t, [%3+20], w; ldu.global.u32 u, [%3+24]; add.u32 %0, t, u;")
  RUN("mad.lo.u32 t, %1, 8, %2; setp.gt.u32 p, %1, 7; createpolicy.fractional.L2::evict_first.b64 w; cp.async.ca.shared.global.L2::cache_hint [t], [%3+16], 4, w;"
      "cp.async.commit_group; cp.async.ca.shared.global [t+4], [%3+20], 4, p; cp.async.commit_group; cp.async.wait_group 0; ld.shared.v2.u32 {t, u}, [t]; mad.lo.u32 %0, t, 9, u;")
  RUN("mov.b32 t, 0f3f800000; mov.b32 u, 0f40000000; red.global.add.v2.f32 [%3+32], {t, u}; bar.sync 0; ld.global.v2.u32 {t, u}, [%3+32]; add.u32 %0, t, u;")
  RUN("mad.lo.u32 t, %1, 4, %2; st.release.cta.shared.u32 [t], 5; atom.shared.cas.b32 u, [t], 5, %1; atom.acq_rel.cta.shared.exch.b32 %0, [t], u; atom.shared.dec.u32 u, [t], 3; add.u32 %0, %0, u;")
  RUN("mad.lo.u32 t, %1, 4, %2; red.shared.or.b32 [t], %1; red.shared.xor.b32 [t], 0x3c003800; red.shared.and.b32 [t], -2; mov.b32 u, 0x3c004000; red.shared.add.noftz.f16x2 [t], u; red.shared.min.s32 [t], 9; fence.sc.sys; ld.relaxed.cta.shared.u32 %0, [t];")
  RUN("mad.lo.u32 t, %1, 8, %2; mbarrier.init.shared.b64 [t], 5; mbarrier.arrive.noComplete.shared.b64 w, [t], 2; mbarrier.pending_count.b64 %0, w; mbarrier.arrive_drop.shared.b64 w, [t];"
      "mbarrier.test_wait.shared.b64 p, [t], w; @p add.u32 %0, %0, 10; mbarrier.arrive.shared.b64 _, [t], 2; mbarrier.test_wait.parity.shared.b64 p, [t], 0; @p add.u32 %0, %0, 100; mbarrier.inval.shared.b64 [t];")
  RUN("griddepcontrol.wait; mov.u32 %0, 1; setp.gt.u32 p, %1, 31; @p exit;")
}

int main() {
  unsigned* out = filled<unsigned>(40);
  run<<<1, 64>>>(ramp<unsigned>(16), out);
  show("digests", out, 38);
}
