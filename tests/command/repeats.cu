// Timing loops in which something changes along the way. They print all that a launch could have an effect on.
// usage: repeats NAME, or repeats SEED for a generated loop.
#include <cublas_v2.h>
#include <heddle/annotate.h>

#include <cstdio>
#include <functional>
#include <future>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kThreads = 128;
constexpr int kBlocks = 96;
constexpr int kItems = kThreads * kBlocks;
constexpr std::size_t kBytes = kItems * sizeof(int);
constexpr int kPasses = 12;
constexpr int kTurn = 8;  // the pass in which something changes

__constant__ int factor = 3;
__device__ int addend = 1;
__device__ int* target;

__device__ int item() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }

__global__ void scale(const int* in, int* out) { out[item()] = in[item()] % 1000 * factor + addend; }
__global__ void add(const int* in, int* out) { out[item()] = (out[item()] + in[item()]) % 1000; }
__global__ void move(const int* in, int* out) { out[item()] = in[item()]; }
__global__ void gather(const int* in, int* out) { out[item()] = in[static_cast<unsigned>(in[item()]) % kItems]; }
__global__ void count(const int* in, int* out) { atomicAdd(&out[in[item()] & 63], 1); }
__global__ void list(const int* in, int* out) { out[1 + static_cast<unsigned>(atomicAdd(out, 1)) % 999] = in[0]; }
__global__ void follow(const int* in, int*) { target[item()] = in[item()]; }
__global__ void prints(const int* in, int* out) {
  if ((out[item()] = in[item()]) % 2 == 0 && item() % 4000 == 0) printf("%d has %d\n", item(), in[item()]);
}
__global__ void races(const int* in, int* out) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = -1;
  __syncthreads();
  tile[threadIdx.x] = in[item()];
  if (blockIdx.x != 5) __syncthreads();
  out[item()] = tile[kThreads - 1 - threadIdx.x];
}
__global__ void drops(const int* in, int* out) {
  __shared__ int tile[kThreads];
  if (threadIdx.x % 2 == 0) tile[threadIdx.x] = in[item()];
  const int own = tile[threadIdx.x];
  out[item()] = in[item()] >= 0 && threadIdx.x % 2 != 0 ? 0 : own;
}
__global__ void ticks(const int* in, int* out) { out[item()] = in[item()] + static_cast<int>(clock64() % 9973); }
__global__ void numbered(const int* in, int* out) {
  long grid = 0;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(grid));
  out[item()] = in[item()] + static_cast<int>(grid);
}
__global__ void allocates(const int* in, int* out) {
  out[item()] = in[item()] + (item() == 0 ? static_cast<int>(reinterpret_cast<long>(malloc(64)) % 65536) : 0);
}
__global__ void samples(cudaTextureObject_t texture, int* out) { out[item()] = tex1Dfetch<int>(texture, item()); }

template <class Call>
int* filled(Call allocate, int step) {
  std::vector<int> values(kItems);
  for (int i = 0; i < kItems; ++i) values[i] = i * step % 1001;
  int* words = nullptr;
  allocate(reinterpret_cast<void**>(&words), kBytes);
  if (step >= 0) cudaMemcpy(words, values.data(), kBytes, cudaMemcpyDefault);
  return words;
}
int* device(int step) {
  return filled([](void** to, std::size_t size) { cudaMalloc(to, size); }, step);
}
int* managed(int step) {
  return filled([](void** to, std::size_t size) { cudaMallocManaged(to, size); }, step);
}
int* pinned(int step) {
  return filled([](void** to, std::size_t size) { cudaMallocHost(to, size); }, step);
}

void show(const int* words) {
  std::vector<unsigned> values(kItems);
  unsigned digest = cudaDeviceSynchronize();
  digest += cudaMemcpy(values.data(), words, kBytes, cudaMemcpyDefault);
  for (const unsigned value : values) digest = digest * 31 + value;
  std::printf("%x\n", digest);
}

using Kernel = void (*)(const int*, int*);
void launch(Kernel kernel, const int* in, int* out, cudaStream_t stream = nullptr) {
  kernel<<<kBlocks, kThreads, 0, stream>>>(in, out);
}
void poke(int* word, int value) { cudaMemcpy(word, &value, sizeof value, cudaMemcpyDefault); }

cudaStream_t newStream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  return stream;
}

void loop(const std::function<void()>& pass, const int* shown, const std::function<void()>& turn = {}) {
  for (int i = 0; i < kPasses; ++i) {
    if (i == kTurn && turn) turn();
    pass();
    show(shown);
  }
}
void loop(Kernel kernel, int* in, int* out, const std::function<void()>& turn = {}) {
  loop([&] { launch(kernel, in, out); }, out, turn);
}

void multiply(int* in, int* out) {
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  const std::vector<float> ones(kItems, 1);
  cudaMemcpy(in, ones.data(), kBytes, cudaMemcpyDefault);
  const auto* a = reinterpret_cast<float*>(in);
  const float one = 1;
  const float zero = 0;
  const auto pass = [&] {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 96, 96, 96, &one, a, 96, a, 96, &zero, reinterpret_cast<float*>(out),
                96);
  };
  loop(pass, out, [&] { poke(in + 500, 0); });
}

void replayGraph(int* in, int* out) {
  cudaStream_t stream = newStream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(out, 0, kBytes, stream);
  launch(count, in, out, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  loop([&] { cudaGraphLaunch(ready, stream); }, out, [&] { poke(in + 9, 64); });
}

void sample(int* in, int* out) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {in, cudaCreateChannelDesc<int>(), kBytes};
  const cudaTextureDesc how{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);
  const auto pass = [&] { samples<<<kBlocks, kThreads>>>(texture, out); };
  loop(pass, out, [&] { poke(in + 9, 1); });
  loop(pass, out, [&] { cudaDestroyTextureObject(texture); });
}

void loseOrder(int* in, int* out) {
  cudaStream_t first = newStream();
  cudaStream_t second = newStream();
  int* spare = device(0);
  bool waits = true;
  const auto pass = [&] {
    launch(scale, in, spare, first);
    if (waits) cudaStreamSynchronize(first);
    launch(move, spare, out, second);
  };
  loop(pass, out, [&] { waits = false; });
}

// Another thread comes to the output while the loop is still in its stream.
void surprise(int* in, int* out) {
  std::promise<void> begun;
  std::thread other([&] {
    cudaStream_t own = nullptr;
    cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
    begun.get_future().wait();
    launch(move, in, out, own);
  });
  for (int i = 0; i < kPasses; ++i) launch(scale, in, out), launch(gather, in, out);
  begun.set_value();
  other.join();
  show(out);
}

void time(int* in, int* out) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaEventRecord(start);
  for (int i = 0; i < kPasses; ++i) launch(scale, in, out);
  cudaEventRecord(stop), cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  std::printf("%a\n", milliseconds);
}

// clang-format off
#define CASE(name, ...) {#name, []([[maybe_unused]] int* in, [[maybe_unused]] int* out) { __VA_ARGS__; }}
const std::map<std::string, void (*)(int*, int*)> kCases{
    CASE(same_input, loop(scale, in, out, [&] { poke(in + kItems - 1, 5); })),
    CASE(same_output, loop(scale, in, out, [&] { poke(out + 7, 5); })),
    CASE(same_constant, const int five = 5; loop(scale, in, out, [&] { cudaMemcpyToSymbol(factor, &five, 4); })),
    CASE(same_variable, const int five = 5; loop(scale, in, out, [&] { cudaMemcpyToSymbol(addend, &five, 4); })),
    CASE(same_managed, int* own = managed(7); loop(scale, own, out, [&] { own[4000] = 5; })),
    CASE(same_pinned, int* own = pinned(7); loop(scale, own, out, [&] { memset(own + 4000, 0, 4); })),
    CASE(same_pointer, int* own = device(0); cudaMemcpyToSymbol(target, &out, 8); loop(follow, in, own, [&] { cudaMemcpyToSymbol(target, &own, 8); })),
    CASE(same_cleared, loop([&] { cudaMemset(out, 0, kBytes), launch(count, in, out); }, out, [&] { poke(in, 9); })),
    CASE(same_restored, int* own = device(3); loop([&] { cudaMemcpy(out, own, kBytes, cudaMemcpyDefault), launch(add, in, out); }, out, [&] { poke(own, 9); })),
    CASE(same_printed, loop(prints, in, out, [&] { poke(in + 4000, 8); })),
    CASE(same_unset_dropped, loop(drops, in, out)),
    CASE(same_product, multiply(in, out)),
    CASE(same_graph, replayGraph(in, out)),
    CASE(same_time, time(in, out)),

    CASE(wrong_race, loop(races, in, out)),
    CASE(wrong_order, loseOrder(in, out)),
    CASE(wrong_thread, surprise(in, out)),
    CASE(wrong_freed, loop(scale, in, out, [&] { cudaFree(in); })),
    CASE(wrong_texture, sample(in, out)),
    CASE(wrong_unset, int* own = device(-1); loop(gather, in, out, [&] { cudaMemcpy(in + 100, own, 4, cudaMemcpyDefault); })),
    CASE(wrong_piece, heddle::mark_pool(in, kBytes); heddle::mark_allocated(in, kBytes); cudaMemset(in, 0, kBytes); loop(scale, in, out, [&] { heddle::mark_freed(in); })),

    CASE(never_sums, loop(add, in, out)),
    CASE(never_clock, loop(ticks, in, out)),
    CASE(never_grid, loop(numbered, in, out)),
    CASE(never_heap, loop(allocates, in, out))};
// clang-format on

// A few operations, again and again, with others thrown in now and then.
void generate(unsigned seed) {
  std::mt19937 random(seed);
  // A thread that never waits for the device leaves all work unsettled.
  if (seed % 5 < 2) std::thread([] { std::this_thread::sleep_for(std::chrono::hours(1)); }).detach();
  const std::vector<int*> buffers{device(7), device(3), device(0), managed(5), device(seed % 4 == 0 ? -1 : 1)};
  const std::vector<cudaStream_t> streams{nullptr, newStream(), seed % 3 == 0 ? newStream() : nullptr};
  const std::vector<Kernel> kernels{scale, scale, move, gather, add, count, list, prints, races, drops, ticks};
  const auto pick = [&]() -> std::function<void()> {
    const std::size_t from = random() % buffers.size();
    int* in = buffers[from];
    int* out = buffers[(from + 1 + random() % (buffers.size() - 1)) % buffers.size()];
    cudaStream_t stream = streams[random() % streams.size()];
    const Kernel kernel = kernels[random() % kernels.size()];
    const std::size_t size = random() % 2 == 0 ? kBytes : 4 + random() % 9000;
    const int value = static_cast<int>(random() % 2);
    switch (random() % 9) {
      case 0: return [=] { cudaMemsetAsync(out, value, size, stream); };
      case 1: return [=] { cudaMemcpyAsync(out, in, size, cudaMemcpyDefault, stream); };
      case 2: return [=] { poke(out + size / 4 - 1, value); };
      case 3: return [=] { cudaStreamSynchronize(stream); };
      default: return [=] { launch(kernel, in, out, stream); };
    }
  };
  std::vector<std::function<void()>> body(1 + random() % 4);
  for (auto& operation : body) operation = pick();
  for (int pass = 0; pass < 2 * kPasses; ++pass) {
    for (const auto& operation : body) operation();
    if (random() % 6 == 0) pick()();
    if (random() % 8 == 0) show(buffers[random() % 4]);
  }
  for (const int* buffer : buffers) show(buffer);
}

}  // namespace

int main(int count, char** words) {
  if (count == 1) {
    for (const auto& [name, run] : kCases) std::puts(name.c_str());
  } else if (kCases.contains(words[1])) {
    kCases.at(words[1])(device(7), device(0));
  } else {
    generate(std::stoul(words[1]));
  }
}
