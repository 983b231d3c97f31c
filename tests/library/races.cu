// The race checker on generated programs: against a naive happens-before graph, and its inlined check against its full
// one. tools/campaign runs many more of them.
#include <heddle/gtest.h>
#include <heddle/rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <cstring>

#include "race_graph.h"
#include "stress.h"

namespace generated {
namespace {

// Where a line accepts a finding, the checker lets no site stand in for another.
template <int kLevel, bool kShared>
__global__ void interpretKeepingEverySite(Program program, Memory* memory) {
  if (program.rows < 0) memory->counter = 0;  // heddle: accept misaligned
  interpret<kLevel, kShared>(program, memory);
}

template <int kLevel, bool kShared>
__global__ void interpretPlainly(Program program, Memory* memory) {
  interpret<kLevel, kShared>(program, memory);
}

template <int kLevel = 0>
auto kernelFor(int level, bool shared, bool everySite) -> void (*)(Program, Memory*) {
  if constexpr (kLevel + 1 < kLevels) {
    if (level != kLevel) return kernelFor<kLevel + 1>(level, shared, everySite);
  }
  if (everySite) return shared ? interpretKeepingEverySite<kLevel, true> : interpretKeepingEverySite<kLevel, false>;
  return shared ? interpretPlainly<kLevel, true> : interpretPlainly<kLevel, false>;
}

struct Result {
  Memory memory{};
  LinePairs races;
  std::size_t others = 0;
};

RC_GTEST_PROP(Races, AgreeWithAHappensBeforeGraphAndWithTheFullCheck,
              (const heddle::Schedule& schedule, bool shared, bool unsettled)) {
  const int level = below(kLevels);
  const bool everySite = below(4) == 0;
  const unsigned stress = 2 * below(8);
  const Program program = pickProgram(level);
  RC_LOG() << program;

  const auto run = [&](unsigned bits) {
    const Stressed stressed(bits);
    Result result;
    const heddle::Report report = heddle::run(schedule, [&] {
      const heddle::Buffer<Memory> memory(1, Memory{});
      // Work that waits in another stream keeps the memset's stamps alive while the kernel runs.
      cudaStream_t other = nullptr;
      cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
      const heddle::Buffer<int> unrelated(1);
      if (unsettled) cudaMemsetAsync(memory.get(), 0, offsetof(Memory, seen));
      kernelFor(level, shared, everySite)<<<2, 33>>>(program, memory.get());
      if (unsettled) cudaMemsetAsync(unrelated.get(), 0, sizeof(int), other);
      result.memory = memory.read().front();
    });
    for (const heddle::Finding& finding : report.findings) {
      if (finding.kind != heddle::Kind::DataRace) {
        ++result.others;
      } else {
        result.races.insert(std::minmax(finding.locations.at(0).line, finding.locations.at(1).line));
      }
    }
    return result;
  };
  const Result inlined = run(stress);
  const Result full = run(heddle::kFullCheck);
  RC_ASSERT(std::memcmp(&inlined.memory, &full.memory, sizeof(Memory)) == 0);

  const Graph graph(program, full.memory, shared);
  const LinePairs expected = graph.races();
  RC_TAG(level, !expected.empty());
  for (const Result* result : {&inlined, &full}) {
    RC_ASSERT(result->others == 0U);
    RC_ASSERT(result->races.empty() == expected.empty());
    RC_ASSERT(std::ranges::includes(expected, result->races));
    if (everySite && graph.isSimple()) RC_ASSERT(result->races == expected);
  }
  // With one write, and every read on one line, no covering can change which lines race.
  if (graph.isSimple()) RC_ASSERT(inlined.races == full.races);
}

}  // namespace
}  // namespace generated
