// build: -arch=sm_90a -lcuda
// libcu++'s own wrappers for clusters and the copy engine.
#include <cooperative_groups.h>

#include <cuda/barrier>
#include <cuda/ptx>

#include "hopper.h"
#include "numbers.h"
namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;
namespace experimental = cuda::device::experimental;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

__device__ void start(uint64_t* barrier, unsigned arrivals) {
  if (threadIdx.x == 0) ptx::mbarrier_init(barrier, arrivals);
  ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
  ptx::barrier_cluster_arrive(ptx::sem_relaxed);
  ptx::barrier_cluster_wait();
}

__device__ void await(uint64_t* barrier, unsigned parity) {
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, barrier, parity)) {}
}

__device__ void expect(uint64_t* barrier, unsigned bytes) {
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, barrier, bytes);
}

__global__ void __cluster_dims__(2, 2) registers(unsigned* out) {
  __shared__ int word;
  if (blockIdx.x != 3 || blockIdx.y != 0) return;
  for (unsigned value : {unsigned(ptx::get_sreg_is_explicit_cluster()), ptx::get_sreg_clusterid_x(), ptx::get_sreg_clusterid_y(), ptx::get_sreg_nclusterid_x(),
         ptx::get_sreg_nclusterid_z(), ptx::get_sreg_cluster_ctaid_x(), ptx::get_sreg_cluster_ctaid_y(), ptx::get_sreg_cluster_nctaid_y(),
         ptx::get_sreg_cluster_ctarank(), ptx::get_sreg_cluster_nctarank(), ptx::getctarank(ptx::space_cluster, &word)})
    *out++ = value;
  void* far;
  unsigned near, isShared, isOfCluster;
  asm("{ .reg .pred p; .reg .u64 a; mapa.u64 %0, %5, 2; getctarank.u64 %1, %0; isspacep.shared::cta p, %0; selp.u32 %2, 1, 0, p;"
      "mapa.shared::cluster.u32 %4, %6, 3; cvt.u64.u32 a, %4; cvta.shared::cluster.u64 a, a; isspacep.shared::cluster p, a; selp.u32 %3, 1, 0, p; }"
      : "=&l"(far), "=&r"(out[0]), "=&r"(isShared), "=&r"(isOfCluster), "=&r"(near) : "l"(&word), "r"(sharedAddress(&word)));
  out[1] = isShared, out[2] = isOfCluster, out[3] = near >> 24;
}

// Block 0 loads for blocks 1 and 3, by address and through a map.
__global__ void __cluster_dims__(4) multicast(const __grid_constant__ CUtensorMap map, const int* in, int* out) {
  __shared__ alignas(128) int tile[64];
  __shared__ uint64_t full;
  start(&full, 1);
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], 128;" ::"l"(in));
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, in + 8, 128, &full, uint16_t(0b1010));
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile + 32, &map, {4, 1}, &full, uint16_t(0b1010));
  }
  if (blockIdx.x % 2 == 1) {
    if (threadIdx.x == 0) expect(&full, sizeof tile);
    await(&full, 0);
    out[blockIdx.x / 2 * 64 + threadIdx.x] = tile[threadIdx.x];
  }
  cg::this_cluster().sync();
}

// Each block sends to the next in every way that there is, and then tells the one before that it has all.
__global__ void __cluster_dims__(3) ring(int* out) {
  __shared__ alignas(16) int mine[8], got[24];
  __shared__ uint64_t full, done;
  const auto cluster = cg::this_cluster();
  const unsigned rank = cluster.block_rank(), next = (rank + 1) % 3;
  if (threadIdx.x < 8) mine[threadIdx.x] = 10 * rank + threadIdx.x;
  got[threadIdx.x] = 13;
  ptx::fence_proxy_async(ptx::space_shared);
  start(&full, 1), start(&done, 1);
  cluster.sync();
  if (threadIdx.x == 0) {
    int* to = cluster.map_shared_rank(got, next);
    uint64_t* arrived = cluster.map_shared_rank(&full, next);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared, to, mine, 32, arrived);
    ptx::cp_reduce_async_bulk(ptx::space_cluster, ptx::space_shared, ptx::op_max, to + 8, mine, 32, arrived);
    ptx::st_async(to + 16, {1, 2, 3, int(rank)}, arrived);
    ptx::st_async((long*)(to + 20), -7L - rank, arrived);
    ptx::red_async(ptx::op_add, to + 22, int(rank), arrived);
    ptx::red_async(ptx::op_xor_op, (unsigned*)to + 23, 6U, arrived);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, arrived, sizeof got);
  }
  await(&full, 0);
  out[rank * 24 + threadIdx.x] = got[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, cluster.map_shared_rank(&done, (rank + 2) % 3));
  await(&done, 0);
}

__global__ void __cluster_dims__(2) counting(int* out) {
  __shared__ int count;
  const auto cluster = cg::this_cluster();
  if (threadIdx.x == 0) count = 0;
  cluster.sync();
  const unsigned remote = sharedAddress(cluster.map_shared_rank(&count, 0));
  asm volatile("red.relaxed.cluster.shared::cluster.add.u32 [%0], %1; fence.acq_rel.cluster;" ::"r"(remote), "r"(threadIdx.x) : "memory");
  cluster.sync();
  if (blockIdx.x == 1 && threadIdx.x == 0) asm volatile("ld.shared::cluster.u32 %0, [%1]; st.shared::cluster.u32 [%1], 0;" : "=&r"(*out) : "r"(remote) : "memory");
  cluster.sync();
}

__global__ void byBarrier(const __grid_constant__ CUtensorMap map, const int* in, int* out) {
  __shared__ alignas(128) int tile[64];
  __shared__ Barrier full;
  if (threadIdx.x == 0) init(&full, 64), experimental::fence_proxy_async_shared_cta();
  __syncthreads();
  if (threadIdx.x == 0) {
    experimental::cp_async_bulk_tensor_2d_global_to_shared(tile, &map, 0, 2, full);
    cuda::device::memcpy_async_tx(tile + 32, in, cuda::aligned_size_t<16>(64), full);
    cuda::device::barrier_expect_tx(full, 64);
    cuda::memcpy_async(tile + 48, in + 40, cuda::aligned_size_t<16>(64), full);
  }
  full.wait(threadIdx.x == 0 ? cuda::device::barrier_arrive_tx(full, 1, 128) : full.arrive());
  tile[threadIdx.x] += 100;
  experimental::fence_proxy_async_shared_cta();
  __syncthreads();
  if (threadIdx.x != 0) return;
  experimental::cp_async_bulk_shared_to_global(out, tile, sizeof tile);
  experimental::cp_async_bulk_commit_group();
  experimental::cp_async_bulk_wait_group_read<0>();
}

template <class T, class Op>
__global__ void reduce(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned staged[32];
  staged[threadIdx.x] = in[threadIdx.x];
  ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x != 0) return;
  ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, Op{}, (T*)out, (T*)staged, sizeof staged);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>{});
}

template <class T, class Op>
void reduces(Op, Format format, int spread) {
  unsigned *in = randomWords(32, format, spread), *out = randomWords(32, format, spread);
  reduce<T, Op><<<1, 32>>>(in, out);
  showDigest(out, 32);
}

// Every lane of a warp issues the same copies.
__global__ void __launch_bounds__(128) together(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ alignas(128) int tile[32];
  asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
  if (threadIdx.x >= 32) return;
  tile[threadIdx.x] = 1;
  ptx::fence_proxy_async();
  __syncwarp();
  ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &map, {0, 0}, tile);
  ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, out + 32, tile, 16);
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + 36, tile, 16);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>{});
}

#ifdef __clang__
#define LIBRARY_GRID_CONSTANT
#else
#define LIBRARY_GRID_CONSTANT __grid_constant__
#endif

// As CUTLASS passes its parameters, and widens an address.
__global__ void asCutlass(const LIBRARY_GRID_CONSTANT CUtensorMap map, int* out) {
  const uint64_t wide = 0;
  asm volatile("cvt.u64.u32 %0, %1;" ::"l"(wide), "r"(__isGridConstant(&map) + 6));
  asm volatile("cvt.u32.u64 %0, %1;" : "=r"(*out) : "l"(wide));
}

__global__ void spaces(const __grid_constant__ CUtensorMap map, int* out) {
  out[0] = __isGridConstant(&map), out[1] = __isLocal(&map), out[2] = __isGlobal(&map), out[3] = __isGridConstant(out);
}

int main() {
  int *in = ramp(256), *out = filled(128);
  const CUtensorMap map = tensorMap(in, 16, 16, 8, 4);
  registers<<<dim3(4, 2), 1>>>((unsigned*)out);
  show("registers", out, 15);
  spaces<<<1, 1>>>(map, out);
  asCutlass<<<1, 1>>>(map, out + 4);
  show("spaces", out, 5);
  multicast<<<4, 64>>>(map, in, out);
  show("multicast", out, 128);
  ring<<<3, 24>>>(out);
  show("ring", out, 72);
  counting<<<2, 32>>>(out);
  show("counting", out, 1);
  byBarrier<<<1, 64>>>(map, in, out);
  show("by barrier", out, 64);
  std::printf("reductions:");
  reduces<unsigned>(ptx::op_inc, kInt, kWide), reduces<unsigned>(ptx::op_dec, kInt, kWide), reduces<int>(ptx::op_min, kInt, kWide);
  reduces<uint64_t>(ptx::op_add, kInt, kWide), reduces<int64_t>(ptx::op_max, kInt, kWide), reduces<uint64_t>(ptx::op_or_op, kInt, kWide);
  reduces<float>(ptx::op_add, kF32, kWide), reduces<float>(ptx::op_add, kF32, kTiny), reduces<double>(ptx::op_add, kF64, kWide);
  reduces<__half>(ptx::op_add, kF16, kTiny), reduces<__half>(ptx::op_min, kF16, kZeros);
  std::puts("");
  out = filled(40);
  together<<<1, 128>>>(tensorMap(out, 8, 4, 8, 4), out);
  show("together", out + 28, 12);
}
