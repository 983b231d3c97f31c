// The wide engine's checks on generated programs: it must find what the scalar engine does, and leave the same memory.
// It needs HEDDLE_OPTIONS="--show-engines --stress 16", to tell which form has run each launch and to take rare paths.
#include <heddle/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

#include "access_generator.h"

using namespace generated;

namespace {

// What else uses the memory, with no wait for the first launch.
enum Company { kNone, kNextLaunch, kDependent, kOtherStream, kCopyIn, kCopyOut, kHostReads, kHostWrites };

struct Case {
  std::array<Program, 2> programs;
  unsigned cleared;
  Company company;
  unsigned place;  // of a copy, or of the host's access
};

Case pickCase() {
  if (among({0, 0, 0, 0, 0, 0, 0, 1}) != 0) {
    const Program releaser = pickReleaser();
    return {{releaser, pickAcquirer(releaser)}, kGlobal, kOtherStream, 0};
  }
  return {{pickProgram(), pickProgram()},
          static_cast<unsigned>(among({kGlobal, kGlobal, kGlobal, kGlobal, kGlobal, 1030, 0})),
          static_cast<Company>(among({kNone, kNone, kNone, kNone, kNone, kNone, kNextLaunch, kDependent, kOtherStream,
                                      kOtherStream, kCopyIn, kCopyOut, kHostReads, kHostWrites})),
          static_cast<unsigned>(among({0, 4, 130, 320, 1024, 2100}))};
}

enum Ran { kWide, kDivided, kScalar };

struct Result {
  std::vector<char> memory;
  std::vector<unsigned> seen;
  std::set<std::pair<heddle::Kind, heddle::Severity>> findings;
  bool hasRace = false;
  std::set<Ran> forms;
  std::string said;

  bool fails() const {
    return std::ranges::any_of(findings, [](const auto& one) { return one.second == heddle::Severity::Error; });
  }
};

// The bytes that nothing has written must be the same ones too. To compare them in plain sight would be to use them.
int (*const volatile compareUnseen)(const void*, const void*, std::size_t) = std::memcmp;

void launch(const Program& program, cudaStream_t stream, bool isDependent, char* global, unsigned* seen,
            unsigned* flags) {
  constexpr std::array kKernels{interpret<kPlain>,  interpret<kCopies>, interpret<kClusters>, interpret<kGrid>,
                                interpret<kOrders>, interpret<kBulk>,   interpret<kPeers>};
  std::vector<cudaLaunchAttribute> how;
  const auto add = [&](cudaLaunchAttributeID id) -> auto& { return how.emplace_back(cudaLaunchAttribute{id}).val; };
  if (program.kind == kClusters || program.kind == kPeers)
    add(cudaLaunchAttributeClusterDimension).clusterDim = {kBlocks, 1, 1};
  if (program.kind == kGrid) add(cudaLaunchAttributeCooperative).cooperative = 1;
  if (isDependent) add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t shape{kBlocks, kThreads, 0, stream, how.data(), static_cast<unsigned>(how.size())};
  cudaLaunchKernelEx(&shape, kKernels[program.kind], program, global, seen, flags);
}

void play(const Case& given, Result& result) {
  constexpr unsigned kCopied = 8;
  char* global = nullptr;
  given.company >= kHostReads ? cudaMallocManaged(&global, kGlobal) : cudaMalloc(&global, kGlobal);
  const heddle::Buffer<unsigned> seen(2 * kBlocks * kThreads, 0);
  const heddle::Buffer<unsigned> flags(2 * kFlags, 0);
  const heddle::Buffer<char> spare(kCopied, 3);
  cudaMemset(global, 1, given.cleared);
  cudaDeviceSynchronize();
  std::array<cudaStream_t, 2> streams{};
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  launch(given.programs[0], streams[0], false, global, seen.get(), flags.get());
  char* place = global + given.place;
  if (given.company >= kNextLaunch && given.company <= kOtherStream)
    launch(given.programs[1], streams[given.company == kOtherStream ? 1 : 0], given.company == kDependent, global,
           seen.get() + kBlocks * kThreads, flags.get() + kFlags);
  if (given.company == kCopyIn) cudaMemcpyAsync(place, spare.get(), kCopied, cudaMemcpyDeviceToDevice, streams[1]);
  if (given.company == kCopyOut) cudaMemcpyAsync(spare.get(), place, kCopied, cudaMemcpyDeviceToDevice, streams[1]);
  if (given.company == kHostReads) result.seen.assign(1, *place);
  if (given.company == kHostWrites) *place = 5;
  result.seen = seen.read();
  result.memory.resize(kGlobal);
  cudaMemcpy(result.memory.data(), global, kGlobal, cudaMemcpyDefault);
  cudaFree(global);
}

Result run(const heddle::Schedule& schedule, const Case& given) {
  Result result;
  const heddle::Report report = heddle::run(schedule, [&] { play(given, result); });
  RC_LOG() << report;
  for (const heddle::Finding& finding : report.findings) result.findings.emplace(finding.kind, finding.severity);
  result.hasRace = std::ranges::count(report.findings, heddle::Kind::DataRace, &heddle::Finding::kind) != 0;
  // What a race lets a thread read depends on the schedule, and so whether that is unset or equals what it stores.
  if (report.find(heddle::Kind::DataRace) != nullptr &&
      result.findings.contains({heddle::Kind::DataRace, heddle::Severity::Error})) {
    std::erase_if(result.findings, [](const auto& finding) {
      return finding.first == heddle::Kind::UninitializedRead || finding.second != heddle::Severity::Error;
    });
  }
  for (const std::string& notice : report.notices) {
    if (notice.find(" ran ") == std::string::npos) continue;
    result.said = notice.substr(notice.find(" ran "));
    result.forms.insert(notice.ends_with("ran wide.")                  ? kWide
                        : notice.find("ran wide") != std::string::npos ? kDivided
                                                                       : kScalar);
  }
  return result;
}

// A launch that is wide in part runs its blocks in another order, and two verdicts depend on that. A read that follows
// one of two equal stores is an error only if the other comes after it. A store that follows its thread's atomic load
// races only with the atomics that the load has not seen.
bool isVerdictOfSomeSchedule(const Result& own, const Case& given) {
  for (std::uint64_t seed = 1; seed <= 500; ++seed) {
    if (run({.seed = seed, .engine = heddle::Engine::Scalar}, given).findings == own.findings) return true;
  }
  return false;
}

TEST(Wide, AgreesWithTheScalarEngine) {
  unsigned cases = 0;
  unsigned wrong = 0;
  unsigned divided = 0;
  unsigned demoted = 0;
  std::map<bool, unsigned> acquired;  // from a launch that has run wide, by whether there was a race
  std::map<Ran, unsigned> seeded;
  std::map<int, std::pair<unsigned, unsigned>> byAction;  // of the clean ones: how many had it, and ran wholly wide
  std::map<std::string, unsigned> doubts;                 // about those
  EXPECT_TRUE(rc::check([&] {
    const Case given = pickCase();
    RC_LOG() << given.programs[0] << given.programs[1] << given.cleared << " bytes, company " << given.company << " at "
             << given.place << '\n';
    const Result scalar = run({.engine = heddle::Engine::Scalar}, given);
    const Result own = run({.engine = heddle::Engine::AlwaysWide}, given);
    // Once a thread's own store has taken the place of its read, either engine sees only two stores of one value. Wide
    // code keeps such reads within a launch, and may run two streams' launches in another order.
    const auto isDemoted = [](const Result& one, const Result& other) {
      return one.findings.contains({heddle::Kind::DataRace, heddle::Severity::Warning}) &&
             other.findings.contains({heddle::Kind::DataRace, heddle::Severity::Error});
    };
    if (isDemoted(own, scalar) && given.company == kOtherStream) {
      ++demoted;
    } else if (!isDemoted(scalar, own) && own.findings != scalar.findings) {
      RC_ASSERT(own.forms.contains(kDivided) && isVerdictOfSomeSchedule(own, given));
    }
    RC_ASSERT(!own.forms.empty());
    if (!scalar.hasRace) RC_ASSERT(own.seen == scalar.seen);
    if (!scalar.hasRace) RC_ASSERT(compareUnseen(own.memory.data(), scalar.memory.data(), kGlobal) == 0);
    if (given.programs[1].heeds.action == kAwait && own.forms.contains(kWide)) ++acquired[own.hasRace];
    if (const std::uint64_t seed = *rc::gen::resize(100, rc::gen::inRange(1, 1 << 16)); seed % 8 == 0) {
      RC_LOG() << "seed " << seed << '\n';
      const Result varied = run({.seed = seed, .engine = heddle::Engine::AlwaysWide}, given);
      for (const Ran form : varied.forms) ++seeded[form];
      // Which of its errors a schedule shows may differ, but not whether it has any.
      if (varied.forms != std::set{kScalar} && varied.fails() != scalar.fails() && !isDemoted(scalar, varied))
        RC_ASSERT(isVerdictOfSomeSchedule(varied, given));
    }
    ++cases;
    wrong += scalar.findings.empty() ? 0 : 1;
    divided += own.forms.count(kDivided);
    std::set<int> actions;
    for (const Step& step : given.programs[0].steps) actions.insert(step.action);
    if (!scalar.findings.empty() || given.company != kNone || actions.contains(kLeave)) return;
    if (own.forms != std::set{kWide}) ++doubts[own.said];
    for (const int action : actions) {
      ++byAction[action].first;
      byAction[action].second += own.forms == std::set{kWide} ? 1 : 0;
    }
  }));
  std::cout << "Of " << cases << ", " << wrong << " had findings, and " << divided << " ran wide in part.\n";
  std::cout << demoted << " had a race of two streams that only the scalar engine took for an error.\n";
  for (const auto& [said, count] : doubts) std::cout << count << " clean ones" << said << '\n';
  std::cout << acquired[false] << " and " << acquired[true] << " with a race acquired from a wide launch.\n";
  std::cout << "Under a seed, " << seeded[kWide] << " ran wide, and " << seeded[kDivided] << " in part.\n";
  EXPECT_GT(std::min(acquired[false], acquired[true]), cases / 250);
  EXPECT_GT(std::min(seeded[kWide], seeded[kDivided]), cases / 200);
  EXPECT_GT(wrong, cases / 4);
  EXPECT_GT(divided, cases / 10);
  EXPECT_LE(demoted, cases / 5000);
  for (const auto& [action, counts] : byAction) {
    std::cout << "Action " << action << ": " << counts.second << " of " << counts.first << " clean ones ran wide.\n";
    EXPECT_GE(counts.second + 1, counts.first * 2 / 3) << "action " << action;
  }
}

}  // namespace
