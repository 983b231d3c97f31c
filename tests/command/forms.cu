// One large kernel with each of the things that have a wide form, right or with one mistake.
// usage: forms NAME [wrong|beside]. It prints a digest of its results.
#include <cooperative_groups.h>
#include <cuda.h>
#include <heddle/annotate.h>

#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace cg = cooperative_groups;

constexpr int kThreads = 128;
constexpr int kBlocks = 512;
constexpr int kItems = kThreads * kBlocks;

struct Data {
  int *in, *out, *words;  // the last are all zero at first
  cudaTextureObject_t line, plane;
  bool wrong;

  __device__ bool errs() const { return wrong && blockIdx.x == 300; }
};

__device__ int item() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }
__device__ unsigned inShared(const void* pointer) { return static_cast<unsigned>(__cvta_generic_to_shared(pointer)); }

__device__ void initialise(unsigned long& barrier, unsigned count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(inShared(&barrier)), "r"(count) : "memory");
}
__device__ void arrive(unsigned long& barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(inShared(&barrier)) : "memory");
}
__device__ void expect(unsigned long& barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(inShared(&barrier)), "r"(bytes) : "memory");
}
__device__ bool hasEnded(unsigned long& barrier, unsigned parity) {
  unsigned isOver = 0;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(isOver)
               : "r"(inShared(&barrier)), "r"(parity)
               : "memory");
  return isOver != 0;
}
__device__ void await(unsigned long& barrier, unsigned parity) {
  while (!hasEnded(barrier, parity)) continue;
}

__global__ void tiles(Data d) {
  __shared__ int tile[kThreads];
  const auto group = cg::tiled_partition<8>(cg::this_thread_block());
  tile[threadIdx.x] = d.in[item()];
  group.sync();
  d.out[item()] = tile[threadIdx.x ^ (d.errs() ? 8 : 7)];
}

__global__ void halves(Data d) {
  __shared__ int tile[kThreads];
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = d.in[item()] + round;
    asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64) : "memory");
    d.out[item()] += tile[(threadIdx.x & 64) ^ (d.errs() ? 64 : 0)];
    asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64) : "memory");
  }
}

// The last warp's first lane brings each stage, and the other warps sum them.
__global__ void pipeline(Data d) {
  constexpr int kUsers = kThreads - 32;
  __shared__ __align__(16) int stages[2][kUsers];
  __shared__ unsigned long full[2], empty[2];
  if (threadIdx.x < 2) initialise(full[threadIdx.x], 1), initialise(empty[threadIdx.x], kUsers);
  __syncthreads();
  for (int round = 0; round < 6; ++round) {
    const int stage = round % 2;
    if (threadIdx.x == kUsers) {
      if (round >= 2) await(empty[stage], (round / 2 - 1) % 2);
      expect(full[stage], sizeof stages[0]);
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                       inShared(stages[stage])),
                   "l"(d.in + blockIdx.x * kThreads + 4 * round), "n"(sizeof stages[0]), "r"(inShared(&full[stage]))
                   : "memory");
    } else if (threadIdx.x < kUsers) {
      await(full[stage], round / 2 % 2);
      if (d.errs()) arrive(empty[stage]);
      d.out[item()] += stages[stage][threadIdx.x];
      if (!d.errs()) arrive(empty[stage]);
    }
  }
}

__global__ void boxes(Data d, const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to) {
  __shared__ __align__(128) int tile[kThreads];
  __shared__ unsigned long full;
  const int x = blockIdx.x % 8 * 32;
  const int y = blockIdx.x / 8 * 4;
  if (threadIdx.x == 0) initialise(full, 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    expect(full, sizeof tile);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
            inShared(tile)),
        "l"(&from), "r"(x - 4), "r"(y), "r"(inShared(&full))
        : "memory");
  }
  await(full, 0);
  tile[threadIdx.x] *= 3;
  if (!d.errs()) asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %3}], [%1];" ::"l"(&to),
               "r"(inShared(tile)), "r"(x), "r"(y)
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__global__ void __cluster_dims__(4) cluster(Data d) {
  __shared__ int bins[kThreads];
  const auto all = cg::this_cluster();
  bins[threadIdx.x] = 0;
  all.sync();
  atomicAdd(all.map_shared_rank(&bins[d.in[item()] % kThreads], threadIdx.x % 4), 1);
  if (d.errs()) d.out[item()] = *all.map_shared_rank(&bins[0], 1);
  all.sync();
  d.out[item()] = bins[threadIdx.x];
}

__device__ unsigned inBlock(const void* pointer, unsigned rank) {
  unsigned address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(inShared(pointer)), "r"(rank));
  return address;
}

// The blocks of a cluster never meet.
__global__ void __cluster_dims__(2) strangers(Data d) { d.out[item() + (d.errs() ? kThreads : 0)] = d.in[item()]; }

__global__ void __cluster_dims__(2) split(Data d) {
  __shared__ int tile[kThreads];
  const auto all = cg::this_cluster();
  const int* theirs = all.map_shared_rank(&tile[threadIdx.x], all.block_rank() ^ 1);
  all.sync();
  tile[threadIdx.x] = d.in[item()];
  all.barrier_arrive();
  const int early = d.errs() ? *theirs : d.in[item() ^ 1];
  all.barrier_wait();
  d.out[item()] = early + *theirs;
  all.sync();
}

// Each of two blocks brings half of each stage to both, and each block's users free it in both.
__global__ void __cluster_dims__(2) multicast(Data d) {
  constexpr int kUsers = kThreads - 32;
  constexpr int kRounds = 6;
  __shared__ __align__(16) int stages[2][kUsers];
  __shared__ unsigned long full[2], empty[2];
  const unsigned half = blockIdx.x % 2 * kUsers / 2;
  if (threadIdx.x < 2) initialise(full[threadIdx.x], 1), initialise(empty[threadIdx.x], 2 * kUsers / 32);
  asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;" ::: "memory");
  int sum = d.in[item()];
  asm volatile("barrier.cluster.wait;" ::: "memory");
  for (int round = 0; round < kRounds + 2; ++round) {
    const int stage = round % 2;
    if (threadIdx.x == kUsers && round >= 2) await(empty[stage], (round / 2 - 1) % 2);
    if (threadIdx.x == kUsers && round < kRounds) {
      expect(full[stage], sizeof stages[0]);
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], "
          "3;" ::"r"(inShared(&stages[stage][half])),
          "l"(d.in + blockIdx.x * kThreads + 4 * round), "n"(sizeof stages[0] / 2), "r"(inShared(&full[stage]))
          : "memory");
    } else if (threadIdx.x < kUsers && round < kRounds) {
      await(full[stage], round / 2 % 2);
      const auto leave = [&](unsigned rank) {
        __syncwarp();
        if (threadIdx.x % 32 == 0)
          asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(inBlock(&empty[stage], rank)) : "memory");
      };
      if (d.errs()) leave(~blockIdx.x % 2);
      sum += stages[stage][threadIdx.x];
      if (!d.errs()) leave(~blockIdx.x % 2);
      leave(blockIdx.x % 2);
    }
  }
  d.out[item()] = sum;
}

__global__ void __cluster_dims__(2) sent(Data d) {
  __shared__ int tile[kThreads];
  __shared__ unsigned long full;
  const unsigned other = ~blockIdx.x % 2;
  if (threadIdx.x == 0) initialise(full, 1), expect(full, sizeof tile);
  cg::this_cluster().sync();
  asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(
                   inBlock(&tile[threadIdx.x], other)),
               "r"(d.in[item()]), "r"(inBlock(&full, other))
               : "memory");
  if (d.errs()) tile[threadIdx.x] = -1;
  await(full, 0);
  d.out[item()] = tile[threadIdx.x ^ 1];
}

// The sums of floats depend on their order.
__global__ void reductions(Data d) {
  __shared__ __align__(16) float tile[kThreads];
  tile[threadIdx.x] = 1.f / static_cast<float>(1 + d.in[item()]);
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (d.errs()) d.words[threadIdx.x] = d.out[threadIdx.x];
  if (threadIdx.x != 0) return;
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16 [%0], [%1], %2;" ::"l"(
                   d.out + blockIdx.x % 4 * kThreads),
               "r"(inShared(tile)), "n"(sizeof tile)
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// As CuTe wraps an instruction: it is passed as a pointer, and its operands lie in a view of an array.
struct View {
  int* words;
};
__device__ void swapThrough(int* tile, int& word, bool meets) {
  tile[threadIdx.x] = word;
  if (meets) __syncthreads();
  word = tile[threadIdx.x ^ 32];
  __syncthreads();
}
__device__ void apply(void (*instruction)(int*, int&, bool), int* tile, View view, bool meets) {
  for (int i = 0; i < 2; ++i) instruction(tile, view.words[i], meets);
}
__global__ void wrapped(Data d) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = 0;
  __syncthreads();
  int words[] = {d.in[item()], item()};
  apply(swapThrough, tile, {words}, !d.errs());
  d.out[item()] = words[0] * words[1];
}

__global__ void primary(Data d) {
  cudaTriggerProgrammaticLaunchCompletion();
  d.words[item()] = d.in[item()] + 1;
}
__global__ void dependent(Data d) {
  const int early = (d.errs() ? d.words : d.in)[item()];
  if (threadIdx.x == 0) cudaGridDependencySynchronize();
  __syncthreads();
  d.out[item()] = early + d.words[item() ^ 1];
}

__global__ void prints(Data d) {
  const int value = d.in[item() + (d.errs() ? kItems : 0)];
  if (threadIdx.x % 50 == 0) d.out[item()] = printf("%s %d %c %.1f %llx\n", "at", item(), 'x', value / 2., 1ULL << 40);
}

__global__ void grid(Data d) {
  const auto all = cg::this_grid();
  const int threads = static_cast<int>(all.size());
  for (int i = item(); i < kItems; i += threads) d.words[i] = d.in[i];
  if (d.wrong && blockIdx.x == 3) d.out[item()] = d.words[0];
  all.sync();
  for (int i = item(); i < kItems; i += threads) d.out[i] = d.words[kItems - 1 - i];
}

__global__ void largeTiles(Data d) {
  const auto group = cg::tiled_partition<64>(cg::this_thread_block());
  d.out[item() + (d.errs() ? kItems : 0)] = group.shfl(d.in[item()], 40);
}

__global__ void attached(Data d) {
  __shared__ int tile[kThreads];
  __shared__ unsigned long full;
  if (threadIdx.x == 0) initialise(full, kThreads);
  __syncthreads();
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(inShared(&tile[threadIdx.x])), "l"(d.in + item()),
               "r"(threadIdx.x % 5)
               : "memory");
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(inShared(&full)) : "memory");
  if (!d.errs()) await(full, 0);
  d.out[item()] = tile[threadIdx.x ^ 33];
  await(full, 0);
}

__global__ void lastBlock(Data d) {
  __shared__ bool isLast;
  d.out[item()] = d.in[item()];
  if (!d.errs()) __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) isLast = atomicAdd(d.words, 1) == kBlocks - 1;
  __syncthreads();
  if (!isLast) return;
  __threadfence();
  for (int block = 0; block < kBlocks - 1; ++block) d.out[item()] += d.out[block * kThreads + threadIdx.x];
  if (threadIdx.x == 0) *d.words = 0;
}

__global__ void lock(Data d) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(d.words, 0, 1) != 0) continue;
  __threadfence();
  *d.out += d.in[item()];
  d.errs() ? __threadfence_block() : __threadfence();
  atomicExch(d.words, 0);
}

// The first warp waits for the last.
__global__ void flag(Data d) {
  __shared__ int value;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == kThreads - 1) {
    value = d.in[item()];
    if (!d.errs()) __threadfence_block();
    ready = 1;
  } else if (threadIdx.x < 32) {
    while (ready == 0) continue;
    __threadfence_block();
    d.out[item()] = value;
  }
}

__global__ void blockAtomics(Data d) { atomicAdd_block(&d.out[blockIdx.x - (d.errs() ? 1 : 0)], d.in[item()]); }

__global__ void textures(Data d) {
  const float x = static_cast<float>(item() % 300) * 0.9F;
  d.out[item()] = tex1Dfetch<int>(d.line, item() + 5) + tex2D<int>(d.plane, x, static_cast<float>(blockIdx.x));
  if (d.errs()) d.in[7] = -1;
}

__global__ void surfaces(Data d, cudaSurfaceObject_t surface) {
  const int x = 4 * static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(blockIdx.x);
  surf2Dwrite(d.in[item()], surface, x, y);
  if (!d.errs()) __syncthreads();
  d.out[item()] = surf2Dread<int>(surface, x + 4, y, cudaBoundaryModeClamp) +
                  surf2Dread<int>(surface, x - 4, y, cudaBoundaryModeZero);
}

// Each warp counts in bins of its own.
__global__ void bins(Data d) {
  __shared__ int counts[kThreads];
  int* own = counts + threadIdx.x / 32 * 32;
  counts[threadIdx.x] = 0;
  __syncwarp();
  atomicAdd(own + d.in[item()] % 32 + (d.errs() && threadIdx.x < 32 ? 1 : 0), 1);
  __syncwarp();
  d.out[item()] = counts[threadIdx.x];
}

// The same, where the mistake is within a warp.
__global__ void binsInWarp(Data d) {
  __shared__ int counts[kThreads];
  counts[threadIdx.x] = 0;
  __syncwarp();
  atomicAdd(counts + threadIdx.x / 32 * 32 + d.in[item()] % 32, 1);
  if (!d.errs()) __syncwarp();
  d.out[item()] = counts[threadIdx.x];
}

// Each half of a warp writes a run, as in a radix sort. One block reads its own again.
__global__ void runs(Data d) {
  int* own = d.out + threadIdx.x / 16 % 2 * (kItems / 2) + blockIdx.x * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 16;
  *own = d.in[item()];
  if (blockIdx.x == 300) d.words[item()] = own[d.errs() && threadIdx.x == 100 ? 1 : 0];
}

struct Pair {
  int count;
  long sum;
};
struct Step {
  __device__ virtual Pair of(int* value) const { return {1, *value}; }
};
struct Split : Step {
  __device__ Pair of(int* value) const override {
    if (*value < 2) return Step::of(value);
    int parts[2] = {*value / 2, *value / 3};
    const Pair one = of(&parts[0]);
    const Pair other = of(&parts[*value == 1000 ? 2 : 1]);
    return {one.count + other.count, one.sum + 2 * other.sum};
  }
};
__global__ void calls(Data d) {
  const Step step;
  const Split split;
  int value = d.errs() ? 1000 : d.in[item()] % 9;
  const Pair result = (threadIdx.x % 3 == 0 ? &step : &split)->of(&value);
  d.out[item()] = result.count * 100 + static_cast<int>(result.sum);
}

struct alignas(8) Padded {
  int first, second;
};
__global__ void spread(Data d, Padded* padded) {
  Padded own;
  own.first = d.in[item()];
  padded[item()] = own;
}
__global__ void gather(Padded* to, const Padded* from) { to[item()] = from[item() ^ 1]; }
__global__ void unset(Data d, const Padded* padded) {
  const Padded own = padded[item()];
  d.out[item()] = own.first + (d.errs() ? own.second : 0);
}

__global__ void pool(Data d, int* piece) { d.out[item()] = piece[item() + (d.errs() ? kItems / 2 : 0)] = item(); }

__global__ void clocks(Data d) {
  const long long start = clock64();
  while (clock64() - start < 1000) continue;
  d.out[item()] = d.in[item() + (d.errs() ? kItems : 0)];
}

__global__ void few(Data d) { d.in[threadIdx.x] += 1; }
__global__ void company(Data d) { d.out[item() + (d.errs() ? 1 : 0)] = __ldg(&d.in[item() / 2]); }

int* upload(const std::vector<int>& values) {
  int* device = nullptr;
  cudaMalloc(&device, values.size() * sizeof(int));
  cudaMemcpy(device, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
  return device;
}

cudaTextureObject_t textureOf(const cudaResourceDesc& resource) {
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}

CUtensorMap mapOf(int* data) {
  const cuuint64_t sizes[] = {256, kItems / 256};
  const cuuint64_t stride = 256 * sizeof(int);
  const cuuint32_t box[] = {32, 4};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map{};
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, data, sizes, &stride, box, steps,
                         CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                         CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

// A thread that never waits for the device leaves all work unsettled.
void startIdleThread() {
  std::thread([] { std::this_thread::sleep_for(std::chrono::hours(1)); }).detach();
}

void launch(const std::string& name, const Data& d) {
  char* spare = nullptr;
  cudaMalloc(&spare, std::size_t{2} * kItems * sizeof(Padded));
  if (auto* padded = reinterpret_cast<Padded*>(spare); name == "unset") {
    spread<<<kBlocks, kThreads>>>(d, padded);
    gather<<<kBlocks, kThreads>>>(padded + kItems, padded);
    unset<<<kBlocks, kThreads>>>(d, padded + kItems);
  } else if (name == "pool") {
    heddle::mark_pool(spare, std::size_t{2} * kItems * sizeof(int));
    heddle::mark_allocated(spare + 64, kItems * sizeof(int));
    pool<<<kBlocks, kThreads>>>(d, reinterpret_cast<int*>(spare + 64));
  } else if (Data own = d; name == "grid") {
    void* arguments[] = {&own};
    cudaLaunchCooperativeKernel(reinterpret_cast<void*>(grid), 64, kThreads, arguments);
  } else if (name == "surfaces") {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource{cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &format, kThreads, kBlocks, cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t surface = 0;
    cudaCreateSurfaceObject(&surface, &resource);
    surfaces<<<kBlocks, kThreads>>>(d, surface);
  } else if (name == "boxes") {
    boxes<<<kBlocks, kThreads>>>(d, mapOf(d.in), mapOf(d.out));
  } else if (name == "dependent") {
    cudaLaunchAttribute overlaps{cudaLaunchAttributeProgrammaticStreamSerialization};
    overlaps.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t shape{kBlocks, kThreads, 0, nullptr, &overlaps, 1};
    primary<<<kBlocks, kThreads>>>(d);
    cudaLaunchKernelEx(&shape, dependent, d);
  } else if (name == "company") {
    startIdleThread();
    few<<<1, 32>>>(d);
    company<<<kBlocks, kThreads>>>(d);
  } else {
    const std::map<std::string, void (*)(Data)> kernels{{"tiles", tiles},
                                                        {"halves", halves},
                                                        {"pipeline", pipeline},
                                                        {"cluster", cluster},
                                                        {"strangers", strangers},
                                                        {"split", split},
                                                        {"multicast", multicast},
                                                        {"sent", sent},
                                                        {"reductions", reductions},
                                                        {"prints", prints},
                                                        {"wrapped", wrapped},
                                                        {"lastBlock", lastBlock},
                                                        {"lock", lock},
                                                        {"flag", flag},
                                                        {"blockAtomics", blockAtomics},
                                                        {"textures", textures},
                                                        {"calls", calls},
                                                        {"clocks", clocks},
                                                        {"largeTiles", largeTiles},
                                                        {"attached", attached},
                                                        {"bins", bins},
                                                        {"binsInWarp", binsInWarp},
                                                        {"runs", runs}};
    kernels.at(name)<<<kBlocks, kThreads>>>(d);
  }
}

int main(int count, char** words) {
  const std::string how = count > 2 ? words[2] : "";
  if (how == "beside") startIdleThread();
  std::vector<int> values(kItems);
  Data d{.out = upload(values), .words = upload(values), .wrong = how == "wrong"};
  for (int i = 0; i < kItems; ++i) values[i] = i * 7 % 1001;
  d.in = upload(values);
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {d.in, cudaCreateChannelDesc<int>(), kItems * sizeof(int)};
  d.line = textureOf(resource);
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {d.in, cudaCreateChannelDesc<int>(), 256, kItems / 256, 256 * sizeof(int)};
  d.plane = textureOf(resource);
  launch(words[1], d);
  cudaMemcpy(values.data(), d.out, kItems * sizeof(int), cudaMemcpyDeviceToHost);
  unsigned digest = 0;
  for (const int value : values) digest = digest * 31 + value;
  std::printf("%u\n", digest);
}
