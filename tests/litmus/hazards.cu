// Tries to make a GPU go wrong where the manual forbids what working kernels do. No wait here is unbounded.
// hazards.txt has what an H100 printed:
//   nvcc -O2 -gencode arch=compute_90a,code=sm_90a hazards.cu -lcuda && ./a.out
#include <cuda.h>

#include <cstdio>
#include <cstring>
#include <vector>
constexpr int W = 8192;  // words of a tile
__device__ unsigned sh(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
__device__ void init(unsigned long long* b) {
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(sh(b)) : "memory");
}
__device__ void fence() { asm volatile("fence.proxy.async;" ::: "memory"); }
__device__ void load(void* to, const void* from, int bytes, unsigned long long* b) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(sh(b)), "r"(bytes) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(sh(to)),
               "l"(from), "r"(bytes), "r"(sh(b))
               : "memory");
}
__device__ void store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(to),
               "r"(sh(from)), "r"(bytes)
               : "memory");
}
__device__ void done() { asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); }
__device__ bool wait(unsigned long long* b, int parity) {
  unsigned ok = 0;
  for (int i = 0; i < 2000 && !ok; ++i)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2, 1000; selp.u32 %0, 1, 0, p;}"
                 : "=r"(ok)
                 : "r"(sh(b)), "r"(parity)
                 : "memory");
  return ok;
}
#define TILE                                  \
  __shared__ __align__(128) unsigned tile[W]; \
  __shared__ unsigned long long bar;          \
  int t = threadIdx.x
__global__ void overwrite(const unsigned* in, unsigned* wrong, bool ownOnly) {
  TILE;
  if (t == 0) init(&bar), fence();
  __syncthreads();
  for (int r = 0; r < 200; ++r) {
    if (!ownOnly || t < 32)
      for (int k = 31; k >= 0; --k) ((volatile unsigned*)tile)[(t * 32 + k) % W] = 7;
    ownOnly ? __syncwarp() : __syncthreads();
    if (t == 0) load(tile, in, 4096, &bar);
    if (!wait(&bar, r & 1)) return;
    for (int i = t; i < 1024; i += blockDim.x)
      if (((volatile unsigned*)tile)[i] != 1) atomicAdd(wrong, 1);
    fence();
    __syncthreads();
  }
}
template <bool Async>
__global__ void feed(const unsigned* in, unsigned* out, unsigned* wrong) {
  TILE;
  unsigned* mine = out + blockIdx.x * W;
  for (int r = 0; r < 200; ++r) {
    for (int k = 31; k >= 0; --k) {
      if (Async)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(sh(tile + t * 32 + k)), "l"(in + r) : "memory");
      else
        ((volatile unsigned*)tile)[t * 32 + k] = r;
    }
    if (Async) asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    if (t == 0) store(mine, tile, 4 * W), done(), fence();
    __syncthreads();
    for (int i = t; i < W; i += blockDim.x)
      if (((volatile unsigned*)mine)[i] != r) atomicAdd(wrong, 1);
    fence();
    __syncthreads();
  }
}
__global__ void fromGlobal(unsigned* out, unsigned* wrong, bool fences) {
  TILE;
  unsigned* mine = out + blockIdx.x * W;
  if (t == 0) init(&bar), fence();
  __syncthreads();
  for (int r = 0; r < 200; ++r) {
    for (int k = 31; k >= 0; --k) mine[t * 32 + k] = r;
    if (fences) fence();
    __syncthreads();
    if (t == 0) load(tile, mine, 4 * W, &bar);
    if (!wait(&bar, r & 1)) return;
    for (int i = t; i < W; i += blockDim.x)
      if (((volatile unsigned*)tile)[i] != r) atomicAdd(wrong, 1);
    fence();
    __syncthreads();
  }
}
__global__ void toGlobal(unsigned* out, unsigned* wrong, bool fences) {
  TILE;
  unsigned* mine = out + blockIdx.x * W;
  for (int i = t; i < W; i += blockDim.x) tile[i] = 1;
  fence();
  __syncthreads();
  for (int r = 0; r < 200; ++r) {
    for (int k = 31; k >= 0; --k) mine[t * 32 + k] = 7;
    if (fences) fence();
    __syncthreads();
    if (t == 0) store(mine, tile, 4 * W), done(), fence();
    __threadfence();
    __syncthreads();
    for (int i = t; i < W; i += blockDim.x)
      if (((volatile unsigned*)mine)[i] != 1) atomicAdd(wrong, 1);
    __syncthreads();
  }
}
__global__ void leavesStore(unsigned* out, int copies, bool waits) {
  TILE;
  for (int i = t; i < W; i += blockDim.x) tile[i] = blockIdx.x;
  fence();
  __syncthreads();
  if (t == 0) {
    for (int c = 0; c < copies; ++c) store(out + (blockIdx.x * 8 + c) * (size_t)W, tile, 4 * W);
    if (waits) done();
  }
}
__global__ void leavesLoad(const unsigned* in, unsigned* wrong) {
  TILE;
  for (int i = t; i < W; i += blockDim.x) tile[i] = ~0u;
  __syncthreads();
  __nanosleep(2000);
  for (int i = t; i < W; i += blockDim.x)
    if (((volatile unsigned*)tile)[i] != ~0u) atomicAdd(wrong, 1);
  fence();
  __syncthreads();
  if (t == 0) init(&bar), fence(), load(tile, in + blockIdx.x * (size_t)W, 4 * W, &bar);
}
__global__ void look(const unsigned* data, int n, unsigned value, unsigned* wrong) {
  if (data[n - 1 - threadIdx.x] != value) atomicAdd(wrong, 1);
}
// The map is changed while copies that name it are still queued.
__global__ void editsMap(CUtensorMap* maps, const CUtensorMap* two, unsigned* wrong, bool waits) {
  TILE;
  CUtensorMap* map = maps + blockIdx.x;
  if (t == 0) init(&bar), fence();
  __syncthreads();
  for (int r = 0; r < 50; ++r) {
    if (t == 0) {
      for (int i = 0; i < 8; ++i) ((uint4*)map)[i] = ((const uint4*)two)[i];
      asm volatile(
          "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map)
          : "memory");
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(sh(&bar)), "r"(4 * W) : "memory");
      for (int c = 0; c < W / 256; ++c)
        asm volatile(
            "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2}], [%3];" ::"r"(
                sh(tile + 256 * c)),
            "l"(map), "r"(256 * c), "r"(sh(&bar))
            : "memory");
      if (waits) asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
      *(unsigned long long*)map = *(const unsigned long long*)(two + 1);
      asm volatile(
          "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map)
          : "memory");
    }
    if (!wait(&bar, r & 1)) return;
    for (int i = t; i < W; i += blockDim.x)
      if (((volatile unsigned*)tile)[i] != 1) atomicAdd(wrong, 1);
    fence();
    __syncthreads();
  }
}
// Block 0's neighbours on a multiprocessor load the sector; the reader has not.
__global__ void neighbour(unsigned* data, unsigned* flags, unsigned* wrong, unsigned* seen) {
  auto await = [&](unsigned* f, unsigned n) {
    for (int i = 0; i < 200000; ++i)
      if (*(volatile unsigned*)f >= n) return true;
    return false;
  };
  int b = blockIdx.x, half = gridDim.x / 2;
  if (b == 0) {
    if (await(flags, half - 1)) {
      data[0] = 1;
      __threadfence();
      *(volatile unsigned*)(flags + 64) = 1;
    }
  } else if (b < half) {
    unsigned v;
    asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(v) : "l"(data) : "memory");
    atomicAdd(flags, 1 + v);
  } else if (await(flags + 64, 1)) {
    unsigned v;
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(v) : "l"(data) : "memory");
    atomicAdd(seen, 1);
    if (v != 1) atomicAdd(wrong, 1);
  }
}
// The other block arrives as soon as the relaxed barrier lets it. The word was another mbarrier before.
__global__ void __cluster_dims__(2) unreleasedInit(unsigned* wrong, unsigned* seen) {
  TILE;
  unsigned theirs;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(theirs) : "r"(sh(&bar)), "r"(~blockIdx.x % 2));
  for (int r = 0; r < 200; ++r) {
    for (int k = 0; k < 32; ++k) ((volatile unsigned*)tile)[(t * 32 + k) % W] = r;
    if (t == 0) init(&bar);
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    if (t == 32) asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(theirs) : "memory");
    if (t == 64) atomicAdd(wait(&bar, 0) ? seen : wrong, 1);
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    if (t == 0) asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(sh(&bar)) : "memory");
  }
}
// The sums, and A in registers, are written right before the product. Every element of B is 1.
template <bool Fenced>
__global__ void unfencedProduct(const unsigned* ones, unsigned* wrong, unsigned* seen) {
  __shared__ __align__(128) unsigned b[512];
  for (int i = threadIdx.x; i < 512; i += 128) b[i] = 0x3c003c00;
  fence();
  __syncthreads();
  const unsigned long long descriptor = sh(b) >> 4 | 8ULL << 16 | 16ULL << 32;
  for (int r = 0; r < 200; ++r) {
    const unsigned one = ((const volatile unsigned*)ones)[threadIdx.x];
    const unsigned a = one * (r % 2 ? 0x3c003c00 : 0x40004000);
    float d[4];
    for (int i = 0; i < 4; ++i) d[i] = rintf(sqrtf(one * (r + i) * (r + i)));
    if (Fenced) asm volatile("wgmma.fence.sync.aligned;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]));
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a), "l"(descriptor)
        : "memory");
    bool isRight = true;
    for (int i = 0; i < 4; ++i) isRight &= d[i] == r + i + (r % 2 ? 16 : 32);
    if (!isRight || threadIdx.x == 0) atomicAdd(isRight ? seen : wrong, 1);
  }
}
unsigned* wrong;
void say(const char* what) {
  cudaError_t e = cudaDeviceSynchronize();
  unsigned n[2] = {};
  cudaMemcpy(n, wrong, 8, cudaMemcpyDeviceToHost);
  cudaMemset(wrong, 0, 8);
  cudaDeviceSynchronize();
  printf("%s: %u wrong (%u) %s\n", what, n[0], n[1], e ? cudaGetErrorName(e) : "");
  fflush(stdout);
}
int main() {
  const int B = 2048;
  size_t N = (size_t)B * 8 * W;
  unsigned *ones, *count, *out;
  cudaMalloc(&wrong, 8);
  cudaMemset(wrong, 0, 8);
  cudaMalloc(&ones, 4 * N);
  cudaMalloc(&count, 4096);
  cudaMalloc(&out, 4 * N);
  std::vector<unsigned> h(N, 1);
  cudaMemcpy(ones, h.data(), 4 * N, cudaMemcpyHostToDevice);
  for (int i = 0; i < 1024; ++i) h[i] = i;
  cudaMemcpy(count, h.data(), 4096, cudaMemcpyHostToDevice);
  overwrite<<<B, 256>>>(ones, wrong, false);
  say("shared write, barrier, bulk load over it");
  overwrite<<<B, 256>>>(ones, wrong, true);
  say("shared write, syncwarp, bulk load over it");
  feed<false><<<B, 256>>>(count, out, wrong);
  say("shared write, barrier, bulk store of it");
  feed<true><<<B, 256>>>(count, out, wrong);
  say("cp.async, barrier, bulk store of it");
  for (int f : {0, 1}) {
    fromGlobal<<<B, 256>>>(out, wrong, f);
    say(f ? " fenced" : "global write, barrier, bulk load of it");
  }
  for (int f : {0, 1}) {
    toGlobal<<<B, 256>>>(out, wrong, f);
    say(f ? " fenced" : "global write, barrier, bulk store over it");
  }
  for (int waits : {0, 1})
    for (int copies : {1, 8})
      for (int th : {32, 256}) {
        leavesStore<<<B, th>>>(out, copies, waits);
        cudaMemcpy(h.data(), out, 4 * N, cudaMemcpyDeviceToHost);
        size_t bad = 0;
        for (size_t i = 0; i < N; ++i) bad += i / W % 8 < copies && h[i] != i / W / 8;
        printf("exit during %d stores, waits %d, %d threads: %zu wrong %d\n", copies, waits, th, bad,
               cudaGetLastError());
      }
  cudaStream_t s;
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
  for (int n : {256, 4096, 16384, 1 << 18, 1 << 20, 1 << 24}) {
    for (unsigned r = 2; r < 102; ++r) {
      std::fill_n(h.begin(), n, r);
      cudaMemcpy(out, h.data(), 4 * n, cudaMemcpyHostToDevice);
      look<<<1, 1, 0, s>>>(out, n, r, wrong);
      cudaDeviceSynchronize();
    }
    printf("%d words: ", n);
    say("pageable copy, then a non-blocking stream");
  }
  for (int r = 0; r < 100; ++r) {
    cudaMemset(out, 0, 4096);
    neighbour<<<1056, 1>>>(out + 512, out, wrong, wrong + 1);
  }
  say("another block has loaded");
  unreleasedInit<<<B, 256>>>(wrong, wrong + 1);
  say("mbarrier init, relaxed arrival, another block's arrival");
  unfencedProduct<false><<<B, 128>>>(ones, wrong, wrong + 1);
  say("registers written, no wgmma.fence, wgmma");
  unfencedProduct<true><<<B, 128>>>(ones, wrong, wrong + 1);
  say(" fenced");
  CUtensorMap m[2], *two, *maps;
  cuuint64_t dim = W, stride = 0;
  cuuint32_t box = 256, one = 1;
  cudaMemset(out, 0, 4 * W);
  for (int i : {0, 1})
    if (cuTensorMapEncodeTiled(&m[i], CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, i ? out : ones, &dim, &stride, &box, &one,
                               CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))
      puts("no map");
  cudaMalloc(&two, 256);
  cudaMalloc(&maps, 128 * B);
  cudaMemcpy(two, m, 256, cudaMemcpyHostToDevice);
  for (int w : {1, 0}) {
    editsMap<<<B, 256>>>(maps, two, wrong, w);
    say(w ? "map changed after wait_group.read" : "map changed in use");
  }
  leavesLoad<<<B * 8, 256>>>(ones, wrong);
  say("exit during a load");
}
