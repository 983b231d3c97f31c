// What clang leaves for the GPU's back end. llvm.nvvm.a.b becomes a call of __heddle_nvvm_a_b, and any that is not
// defined here is refused by name. This file becomes bitcode, which the compiler links in before it instruments.
#include <cstddef>
#include <cstdint>

#include "detail/hooks.h"

using namespace __heddle;

namespace {

// NOLINTNEXTLINE(modernize-use-using): the attribute needs a typedef
typedef std::uint32_t __attribute__((may_alias)) Word;

[[gnu::always_inline]] inline unsigned amongConverged(WarpOp op, bool predicate) {
  return __heddle_sim_warp(__heddle_site(), op, __heddle_sim_warp(__heddle_site(), WarpOp::ActiveMask, 0, 0, 1),
                           predicate ? 1 : 0, 0);
}

bool wordsFit(const void* a, const void* b, std::size_t size) {
  return (reinterpret_cast<std::uintptr_t>(a) | reinterpret_cast<std::uintptr_t>(b) | size) % sizeof(Word) == 0;
}

template <class T>
void copy(void* to, const void* from, std::size_t size) {
  for (std::size_t i = 0; i < size / sizeof(T); ++i) static_cast<T*>(to)[i] = static_cast<const T*>(from)[i];
}

template <class T>
void fill(void* to, unsigned char byte, std::size_t size) {
  for (std::size_t i = 0; i < size / sizeof(T); ++i) static_cast<T*>(to)[i] = static_cast<T>(byte * 0x01010101U);
}

}  // namespace

#define HEDDLE_REGISTER(name, value) \
  unsigned __heddle_nvvm_read_ptx_sreg_##name() { return value; }
#define HEDDLE_AXES(name, which)                                   \
  HEDDLE_REGISTER(name##_x, __heddle_register(Register::which##X)) \
  HEDDLE_REGISTER(name##_y, __heddle_register(Register::which##Y)) \
  HEDDLE_REGISTER(name##_z, __heddle_register(Register::which##Z))
#define HEDDLE_CLUSTER_AXIS(axis, AXIS)                                                                       \
  HEDDLE_REGISTER(clusterid_##axis,                                                                           \
                  __heddle_register(Register::Block##AXIS) / __heddle_register(Register::ClusterDim##AXIS))   \
  HEDDLE_REGISTER(nclusterid_##axis,                                                                          \
                  __heddle_register(Register::GridDim##AXIS) / __heddle_register(Register::ClusterDim##AXIS)) \
  HEDDLE_REGISTER(cluster_ctaid_##axis,                                                                       \
                  __heddle_register(Register::Block##AXIS) % __heddle_register(Register::ClusterDim##AXIS))

extern "C" {
HEDDLE_AXES(tid, Thread)
HEDDLE_AXES(ctaid, Block)
HEDDLE_AXES(ntid, BlockDim)
HEDDLE_AXES(nctaid, GridDim)
HEDDLE_AXES(cluster_nctaid, ClusterDim)
HEDDLE_CLUSTER_AXIS(x, X)
HEDDLE_CLUSTER_AXIS(y, Y)
HEDDLE_CLUSTER_AXIS(z, Z)
HEDDLE_REGISTER(cluster_ctarank, __heddle_register(Register::ClusterRank))
HEDDLE_REGISTER(cluster_nctarank, __heddle_register(Register::ClusterDimX) * __heddle_register(Register::ClusterDimY) *
                                      __heddle_register(Register::ClusterDimZ))
HEDDLE_REGISTER(is_explicit_cluster, __heddle_register(Register::ClusterIsGiven))
HEDDLE_REGISTER(warpsize, 32)
HEDDLE_REGISTER(laneid, __heddle_register(Register::Lane))
HEDDLE_REGISTER(warpid, __heddle_register(Register::Warp))
HEDDLE_REGISTER(nwarpid, 64)
HEDDLE_REGISTER(smid, __heddle_register(Register::Multiprocessor))
HEDDLE_REGISTER(nsmid, __heddle_register(Register::Multiprocessors))
HEDDLE_REGISTER(dynamic_smem_size, __heddle_register(Register::DynamicSharedSize))
HEDDLE_REGISTER(lanemask_eq, 1U << __heddle_register(Register::Lane))
HEDDLE_REGISTER(lanemask_lt, (1U << __heddle_register(Register::Lane)) - 1)
HEDDLE_REGISTER(lanemask_le, (2U << __heddle_register(Register::Lane)) - 1)
HEDDLE_REGISTER(lanemask_ge, ~0U << __heddle_register(Register::Lane))
HEDDLE_REGISTER(lanemask_gt, ~1U << __heddle_register(Register::Lane))
HEDDLE_REGISTER(clock, __heddle_sim_clock())
HEDDLE_REGISTER(clock_hi, __heddle_sim_clock() >> 32)
HEDDLE_REGISTER(globaltimer_lo, __heddle_sim_clock())
HEDDLE_REGISTER(globaltimer_hi, __heddle_sim_clock() >> 32)
HEDDLE_REGISTER(total_smem_size, __heddle_sim_driver_register(kSharedSizeRegister))
HEDDLE_REGISTER(aggr_smem_size, __heddle_sim_driver_register(kSharedSizeRegister) + 1024)
Bits __heddle_nvvm_read_ptx_sreg_gridid() { return __heddle_sim_driver_register(kGridIdRegister); }
Bits __heddle_nvvm_read_ptx_sreg_clock64() { return __heddle_sim_clock(); }
Bits __heddle_nvvm_read_ptx_sreg_globaltimer() { return __heddle_sim_clock(); }

void __heddle_nvvm_barrier0() { __heddle_barrier(); }
unsigned __heddle_nvvm_barrier0_popc(int predicate) {
  return __heddle_sim_barrier_vote(__heddle_site(), BarrierVote::Count, predicate);
}
unsigned __heddle_nvvm_barrier0_and(int predicate) {
  return __heddle_sim_barrier_vote(__heddle_site(), BarrierVote::And, predicate);
}
unsigned __heddle_nvvm_barrier0_or(int predicate) {
  return __heddle_sim_barrier_vote(__heddle_site(), BarrierVote::Or, predicate);
}
void __heddle_nvvm_barrier_sync_cnt(unsigned number, unsigned threads) {
  __heddle_sim_warp(__heddle_site(), WarpOp::BarrierSync, ~0U, number, threads);
}
void __heddle_nvvm_barrier_sync(unsigned number) {
  number == 0 ? __heddle_sim_barrier_anywhere(__heddle_site()) : __heddle_nvvm_barrier_sync_cnt(number, 0);
}
// The same, as LLVM 21 and later name them. Only __syncthreads() and its kin make the aligned ones.
void __heddle_nvvm_barrier_cta_sync_aligned_all(unsigned /*number*/) { __heddle_barrier(); }
unsigned __heddle_nvvm_barrier_cta_red_popc_aligned_all(unsigned /*number*/, bool predicate) {
  return __heddle_nvvm_barrier0_popc(predicate ? 1 : 0);
}
bool __heddle_nvvm_barrier_cta_red_and_aligned_all(unsigned /*number*/, bool predicate) {
  return __heddle_nvvm_barrier0_and(predicate ? 1 : 0) != 0;
}
bool __heddle_nvvm_barrier_cta_red_or_aligned_all(unsigned /*number*/, bool predicate) {
  return __heddle_nvvm_barrier0_or(predicate ? 1 : 0) != 0;
}
void __heddle_nvvm_barrier_cta_sync_all(unsigned number) { __heddle_nvvm_barrier_sync(number); }
void __heddle_nvvm_barrier_cta_sync_count(unsigned number, unsigned threads) {
  __heddle_nvvm_barrier_sync_cnt(number, threads);
}

void __heddle_nvvm_bar_warp_sync(unsigned mask) { __heddle_sim_warp(__heddle_site(), WarpOp::Sync, mask, 0, 0); }
void __heddle_nvvm_membar_cta() { __heddle_sim_fence(__heddle_site(), Order::Sequential, Scope::Block); }
void __heddle_nvvm_membar_gl() { __heddle_sim_fence(__heddle_site(), Order::Sequential, Scope::Device); }
void __heddle_nvvm_membar_sys() { __heddle_sim_fence(__heddle_site(), Order::Sequential, Scope::System); }

// These serve code from before Volta, so no seed splits the converged lanes.
unsigned __heddle_nvvm_activemask() { return __heddle_sim_warp(__heddle_site(), WarpOp::ActiveMask, 0, 0, 1); }
bool __heddle_nvvm_vote_all(bool predicate) { return amongConverged(WarpOp::All, predicate) != 0; }
bool __heddle_nvvm_vote_any(bool predicate) { return amongConverged(WarpOp::Any, predicate) != 0; }
unsigned __heddle_nvvm_vote_ballot(bool predicate) { return amongConverged(WarpOp::Ballot, predicate); }

unsigned __heddle_nvvm_fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return (mask >> base & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0 && (offset -= step) == 0) return bit;
  }
  return ~0U;
}

// CCCL copies this way on sm_90 of its own accord. TokenRules says when that is as cp.async.
void __heddle_library_copy(char* to, const char* from, unsigned size, void* barrier) {
  if (__heddle_register(Register::HasPeersOrProxy) != 0)
    return __heddle_sim_library_copy(__heddle_site(), to, from, size, barrier);
  for (unsigned done = 0; done < size; done += 16)
    __heddle_sim_async_copy(__heddle_site(), to + done, from + done, 16, 16);
  __heddle_sim_async_attach(__heddle_site(), barrier);
  __heddle_atomic(barrier, AtomicOp::BarrierArrive, Type::U64, Order::Release, Scope::Block, 0, -Bits{size});
}

// tensormap.cp_fenceproxy, whose lanes copy a word each.
void __heddle_publish_map(Word* to, const Word* from) {
  const unsigned lane = __heddle_register(Register::Lane);
  __heddle_sim_warp(__heddle_site(), WarpOp::Sync, ~0U, 0, 0);
  to[lane] = from[lane];
  __heddle_sim_warp(__heddle_site(), WarpOp::Sync, ~0U, 0, 0);
  __heddle_sim_release_maps();
}

void __heddle_exit() { __heddle_sim_exit(); }
void __heddle_trap() { __heddle_sim_trap(__heddle_site()); }
void __heddle_assertfail(const char* condition, const char* file, unsigned line, const char* function,
                         std::size_t /*letterSize*/) {
  __heddle_sim_assert(__heddle_site(), condition, file, line, function);
}
void* __heddle_malloc(std::size_t size) { return __heddle_sim_malloc(__heddle_site(), size, 16); }
void __heddle_free(void* address) { __heddle_sim_free(__heddle_site(), address); }
void __heddle_cxa_pure_virtual() { __heddle_sim_trap(__heddle_site()); }

// Copies become loops of loads and stores, so that they are checked, and carry uninitialised bytes along, like any
// other.
void __heddle_copy_words(void* to, const void* from, std::size_t size) { copy<Word>(to, from, size); }
void __heddle_copy_bytes(void* to, const void* from, std::size_t size) { copy<char>(to, from, size); }
void __heddle_copy_any(void* to, const void* from, std::size_t size) {
  wordsFit(to, from, size) ? copy<Word>(to, from, size) : copy<char>(to, from, size);
}
void __heddle_fill_words(void* to, unsigned char byte, std::size_t size) { fill<Word>(to, byte, size); }
void __heddle_fill_bytes(void* to, unsigned char byte, std::size_t size) { fill<char>(to, byte, size); }
void __heddle_fill_any(void* to, unsigned char byte, std::size_t size) {
  wordsFit(to, to, size) ? fill<Word>(to, byte, size) : fill<char>(to, byte, size);
}

void __heddle_move(char* to, const char* from, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) to[to < from ? i : size - 1 - i] = from[to < from ? i : size - 1 - i];
}
}
