// The wide engine's checks on generated programs: it must find what the scalar engine does, and leave the same memory.
// It needs HEDDLE_OPTIONS=--show-engines, to tell that it has not left them all to that one.
#include <cuda_pipeline.h>
#include <heddle/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <set>

namespace {

enum Action { kRead, kWrite, kAdd, kReadOnly, kBarrier, kSyncWarp, kSyncHalves, kCopy, kWait, kActions };
constexpr unsigned kShared = 4096;
constexpr unsigned kGlobal = 3 * 4096 + 48;
constexpr unsigned kSteps = 7;
constexpr unsigned kThreads = 80;
constexpr unsigned kBlocks = 3;

// The threads whose numbers have `wanted` among the bits of `mask` access element start + (thread ^ flip) * stride.
struct Step {
  int action, shared, size, start, blockStart, flip, stride, mask, wanted, blocks;
};
struct Program {
  Step steps[kSteps];
  int clearsShared;
};

std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (const Step& step : program.steps) {
    for (const int field : std::bit_cast<std::array<int, 10>>(step)) out << field << ' ';
    out << '\n';
  }
  return out << program.clearsShared << '\n';
}

template <class T>
__device__ unsigned access(int action, char* at, unsigned value) {
  T held{};
  if (action == kWrite) {
    memset(&held, value, sizeof held);
    *reinterpret_cast<T*>(at) = held;
    return 0;
  }
  held = *reinterpret_cast<T*>(at);
  unsigned char last = 0;
  memcpy(&last, reinterpret_cast<char*>(&held) + sizeof held - 1, 1);
  return last;
}

// Only the plain kind can run wide while other work is unsettled.
template <bool kPlain>
__global__ void interpret(Program program, char* global, unsigned* seen) {
  __shared__ __align__(16) char shared[kShared];
  for (unsigned i = threadIdx.x; i < kShared / 16 * program.clearsShared; i += kThreads)
    reinterpret_cast<int4*>(shared)[i] = {};
  __syncthreads();
  unsigned total = threadIdx.x;
  for (unsigned number = 0; number < kSteps; ++number) {
    const Step step = program.steps[number];
    if (step.action == kBarrier) __syncthreads();
    if (step.action == kSyncWarp) __syncwarp();
    if (step.action == kSyncHalves) __syncwarp(threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000);
    const bool acts = (threadIdx.x & step.mask) == step.wanted && (step.blocks >> blockIdx.x & 1) != 0;
    const unsigned element = step.start + (threadIdx.x ^ step.flip) * step.stride;
    char* inShared = shared + element * step.size;
    char* inGlobal = global + (element + blockIdx.x * step.blockStart) * step.size;
    if constexpr (!kPlain) {
      if (step.action == kWait) __pipeline_wait_prior(0);
      if (step.action == kCopy && acts) __pipeline_memcpy_async(inShared, inGlobal, 4);
      if (step.action == kCopy) __pipeline_commit();
      if (step.action == kReadOnly && acts) total += __ldg(reinterpret_cast<unsigned*>(inGlobal));
    }
    char* at = step.shared ? inShared : inGlobal;
    if (!acts || step.action > kAdd) continue;
    if (step.action == kAdd) {
      atomicAdd(reinterpret_cast<unsigned*>(at), number + 1);
    } else {
      total += step.size == 1   ? access<char>(step.action, at, total)
               : step.size == 2 ? access<short>(step.action, at, total)
               : step.size == 4 ? access<int>(step.action, at, total)
               : step.size == 8 ? access<long>(step.action, at, total)
                                : access<__int128>(step.action, at, total);
    }
  }
  if constexpr (!kPlain) __pipeline_wait_prior(0);
  seen[blockIdx.x * kThreads + threadIdx.x] = total;
}

int among(std::vector<int> choices) { return *rc::gen::resize(100, rc::gen::elementOf(std::move(choices))); }

// Steps mostly resemble the one before, so that their accesses meet.
Program pickProgram() {
  Program program{.clearsShared = among({1, 1, 1, 0})};
  Step last{};
  for (Step& step : program.steps) {
    const Step fresh{among({kRead, kRead, kRead, kWrite, kWrite, kAdd, kReadOnly, kBarrier, kBarrier, kSyncWarp,
                            kSyncHalves, kCopy, kWait}),
                     among({0, 1}),
                     among({1, 2, 4, 4, 4, 8, 16}),
                     among({0, 0, 0, 1, 3, 32, 90, 170}),
                     among({256, 256, 128, 80, 79, 0}),
                     among({0, 0, 0, 1, 16, 32}),
                     among({1, 1, 1, 1, 2, 0}),
                     among({0, 0, 1, 16, 96, 127}),
                     among({0, 0, 127}),
                     among({7, 7, 1, 2})};
    auto fields = std::bit_cast<std::array<int, 10>>(fresh);
    for (std::size_t i = 1; i < fields.size() && last.size != 0; ++i) {
      if (among({0, 0, 0, 1}) == 0) fields[i] = std::bit_cast<std::array<int, 10>>(last)[i];
    }
    last = step = std::bit_cast<Step>(fields);
    step.wanted &= step.mask;
    if (step.action > kWrite) step.size = 4;
  }
  return program;
}

struct Result {
  std::vector<char> memory;
  std::vector<unsigned> seen;
  std::set<std::pair<heddle::Kind, heddle::Severity>> findings;
  bool ranWide = false;
};

// The second launch follows the first, or is in another stream.
Result run(heddle::Engine engine, const std::array<Program, 2>& programs, unsigned cleared, int streams) {
  Result result;
  const heddle::Report report = heddle::run({.engine = engine}, [&] {
    const heddle::Buffer<char> global(kGlobal);
    const heddle::Buffer<unsigned> seen(2 * kBlocks * kThreads, 0);
    cudaMemset(global.get(), 1, cleared);
    cudaDeviceSynchronize();
    std::array<cudaStream_t, 2> own{};
    for (cudaStream_t& stream : own) cudaStreamCreate(&stream);
    (streams == 2 ? interpret<true> : interpret<false>)<<<kBlocks, kThreads, 0, streams == 2 ? own[0] : nullptr>>>(
        programs[0], global.get(), seen.get());
    if (streams != 0)
      interpret<true><<<kBlocks, kThreads, 0, streams == 2 ? own[1] : nullptr>>>(programs[1], global.get(),
                                                                                 seen.get() + kBlocks * kThreads);
    result.seen = seen.read();
    result.memory = global.read();
  });
  RC_LOG() << report;
  for (const heddle::Finding& finding : report.findings) result.findings.emplace(finding.kind, finding.severity);
  // A race hides the unset values that it may explain, and which lines it names depends on what the shadow has kept.
  if (report.find(heddle::Kind::DataRace) != nullptr)
    result.findings.erase({heddle::Kind::UninitializedRead, heddle::Severity::Error});
  result.ranWide =
      std::ranges::any_of(report.notices, [](const std::string& notice) { return notice.ends_with("ran wide."); });
  return result;
}

TEST(Wide, AgreesWithTheScalarEngine) {
  unsigned cases = 0;
  unsigned wide = 0;
  unsigned wrong = 0;
  EXPECT_TRUE(rc::check([&] {
    const std::array programs{pickProgram(), pickProgram()};
    const auto cleared = static_cast<unsigned>(among({kGlobal, kGlobal, kGlobal, 1030, 0}));
    const int streams = among({0, 0, 1, 2});
    RC_LOG() << programs[0] << programs[1] << cleared << " bytes, " << streams << " streams\n";
    const Result scalar = run(heddle::Engine::Scalar, programs, cleared, streams);
    const Result own = run(heddle::Engine::AlwaysWide, programs, cleared, streams);
    RC_ASSERT(own.findings == scalar.findings);
    RC_ASSERT(own.seen == scalar.seen);
    RC_ASSERT(own.memory == scalar.memory);
    ++cases;
    wide += own.ranWide ? 1 : 0;
    wrong += scalar.findings.empty() ? 0 : 1;
  }));
  std::cout << wide << " of " << cases << " ran wide, and " << wrong << " had findings\n";
  EXPECT_GT(wide, cases / 4);
  EXPECT_GT(wrong, cases / 4);
}

}  // namespace
