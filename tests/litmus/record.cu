// Runs the classic litmus shapes on a real GPU, and prints the outcomes that it saw, as in gpu.txt:
//   nvcc -std=c++20 -O3 -arch=sm_90 record.cu && ./a.out
//
// Threads are parted by |. W stores its digit, R loads, f is fence.acq_rel and F is fence.sc. All accesses are relaxed.
// An outcome is the loads in the order of the text, and then the last values of x and y.
#include <cstdio>
#include <cuda/atomic>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr unsigned kCopies = 1 << 16;
constexpr unsigned kRounds = 400;
constexpr unsigned kSlots = 4;

// Multiplying by an odd number permutes the copies, so a copy's threads and words lie far apart.
__host__ __device__ unsigned wordOf(unsigned copy, char name, unsigned round) {
  const unsigned place = name == 'x' ? copy : kCopies + (copy * (2 * round + 4099)) % kCopies;
  return place << round % 6;
}

template <class S, unsigned At = 0, unsigned Role = 0, unsigned Slot = 0>
__device__ void play(int* words, int (&seen)[kSlots], unsigned role, unsigned copy, unsigned round) {
  constexpr char kStep = S::kText[At];
  if constexpr (kStep != 0) {
    if (role == Role) {
      constexpr char kName = S::kText[At + 1];
      constexpr int kValue = kStep == 'W' ? S::kText[At + 2] - '0' : 0;
      const cuda::atomic_ref<int, cuda::thread_scope_device> word(words[wordOf(copy, kName, round)]);
      if constexpr (kStep == 'W') word.store(kValue, cuda::memory_order_relaxed);
      if constexpr (kStep == 'R') seen[Slot] = word.load(cuda::memory_order_relaxed);
      if constexpr (kStep == 'f') asm volatile("fence.acq_rel.gpu;" ::: "memory");
      if constexpr (kStep == 'F') asm volatile("fence.sc.gpu;" ::: "memory");
    }
    play<S, At + 1, Role + (kStep == '|'), Slot + (kStep == 'R')>(words, seen, role, copy, round);
  }
}

template <class S>
__global__ void run(int* words, int* results, unsigned roles, unsigned round) {
  const unsigned role = blockIdx.x % roles;
  const unsigned rank = blockIdx.x / roles * blockDim.x + threadIdx.x;
  const unsigned copy = round % 2 == 0 ? rank : rank ^ (role * round % 1024);
  int seen[kSlots] = {-1, -1, -1, -1};
  play<S>(words, seen, role, copy, round);
  for (unsigned slot = 0; slot < kSlots; ++slot) {
    if (seen[slot] >= 0) results[copy * (kSlots + 2) + slot] = seen[slot];
  }
}

__global__ void gather(const int* words, int* results, unsigned round) {
  const unsigned copy = blockIdx.x * blockDim.x + threadIdx.x;
  for (const char name : {'x', 'y'})
    results[copy * (kSlots + 2) + kSlots + name - 'x'] = words[wordOf(copy, name, round)];
}

template <class S>
void record(const char* name, int* words, int* results) {
  unsigned roles = 1;
  unsigned loads = 0;
  for (const char step : S::kText) roles += step == '|' ? 1 : 0, loads += step == 'R' ? 1 : 0;
  std::vector<int> values(std::size_t{kCopies} * (kSlots + 2));
  std::map<unsigned, unsigned> counts;
  for (unsigned round = 0; round < kRounds; ++round) {
    cudaMemset(words, 0, sizeof(int) * 2 * kCopies << 5);
    run<S><<<kCopies / 128 * roles, 128>>>(words, results, roles, round);
    gather<<<kCopies / 128, 128>>>(words, results, round);
    cudaMemcpy(values.data(), results, values.size() * sizeof(int), cudaMemcpyDeviceToHost);
    for (unsigned copy = 0; copy < kCopies; ++copy) {
      unsigned digits = 1;
      for (unsigned slot = 0; slot < kSlots + 2; ++slot) {
        if (slot < loads || slot >= kSlots) digits = 10 * digits + values[copy * (kSlots + 2) + slot];
      }
      ++counts[digits];
    }
  }
  std::printf("%s %s", name, S::kText);
  for (const auto& [digits, count] : counts) std::printf(" %s:%u", std::to_string(digits).c_str() + 1, count);
  std::puts("");
}

}  // namespace

// clang-format off
#define SHAPES(X) \
  X(MP, "Wx1Wy1|RyRx") \
  X(MP_release, "Wx1fWy1|RyRx") \
  X(MP_acquire, "Wx1Wy1|RyfRx") \
  X(MP_fences, "Wx1fWy1|RyfRx") \
  X(SB, "Wx1Ry|Wy1Rx") \
  X(SB_fences, "Wx1fRy|Wy1fRx") \
  X(SB_sc, "Wx1FRy|Wy1FRx") \
  X(LB, "RxWy1|RyWx1") \
  X(LB_fences, "RxfWy1|RyfWx1") \
  X(S, "Wx2Wy1|RyWx1") \
  X(R, "Wx1Wy1|Wy2Rx") \
  X(WW, "Wx1Wy2|Wy1Wx2") \
  X(WW_sc, "Wx1FWy2|Wy1FWx2") \
  X(CoRR, "Wx1|RxRx") \
  X(CoWR, "Wx1Rx|Wx2Rx") \
  X(WRC, "Wx1|RxWy1|RyRx") \
  X(WRC_fences, "Wx1|RxfWy1|RyfRx") \
  X(RWC, "Wx1|RxRy|Wy1Rx") \
  X(IRIW, "Wx1|Wy1|RxRy|RyRx") \
  X(IRIW_fences, "Wx1|Wy1|RxfRy|RyfRx") \
  X(IRIW_sc, "Wx1|Wy1|RxFRy|RyFRx")
// clang-format on
#define DEFINE(name, text)                \
  struct name {                           \
    static constexpr char kText[] = text; \
  };
#define RECORD(name, text) record<name>(#name, words, results);
SHAPES(DEFINE)

int main() {
  int* words = nullptr;
  int* results = nullptr;
  cudaMalloc(&words, sizeof(int) * 2 * kCopies << 5);
  cudaMalloc(&results, sizeof(int) * kCopies * (kSlots + 2));
  SHAPES(RECORD)
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
