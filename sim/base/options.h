// The options of run, explore, shrink, merge and fix. They come from the command line, from HEDDLE_OPTIONS or from
// heddle.toml.
//
// A row is X(type, field, first value, flag, verbs, help, syntax). options.cpp has the kinds of syntax.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/gpus.h"
#include "base/token_rules.h"

namespace heddle {

enum Verb : std::uint8_t { kRun = 1, kExplore = 2, kShrink = 4, kMerge = 8, kFix = 16 };

// Makes the simulator take at once the paths that it otherwise takes rarely. None changes a run or its findings.
enum Stress : std::uint8_t { kFullCheck = 1, kPackShadow = 2, kRestartTimes = 4, kPauseOften = 8, kStressWide = 16 };

// When a schedule has a say in how launches, copies and host threads interleave, and in what a query answers.
enum Overlap : std::uint8_t {
  kOverlapIfSeveral,  // once the program has used a second stream or host thread
  kOverlapAlways,
  kOverlapIfStalled,  // never: an operation runs until it ends or stalls. Tokens of version 1 mean this.
};

// Which launches run a warp as one.
enum EngineKind : std::uint8_t {
  kScalar,
  kWide,  // those that are large enough to be worth compiling again
  kAlwaysWide,
};

inline constexpr unsigned kMostDevices = 32;
inline constexpr std::uint32_t kMostWarpSeed = (1 << 20) - 1;
constexpr std::uint32_t warpSeedFor(std::uint64_t seed) { return 1 + seed % kMostWarpSeed; }
inline constexpr std::uint64_t kUsualSchedules = 200;

// One of `count` parts of a search, counted from 0.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

// clang-format off
// What a run takes the hardware to be. Tokens hold these by their row's number, so new rows go at the end. A row
// without verbs is no option.
#define HEDDLE_MACHINE_OPTIONS(X) \
  X(bool, lockstep, false, "--warps", kRun | kExplore | kFix, "Volta and later, or the older hardware (independent)", OneOf{{"independent", "lockstep"}}) \
  X(std::uint32_t, multiprocessors, 8, "--sms", kRun | kExplore | kFix, "The device's multiprocessors (8)", Number{1, 128}) \
  X(std::uint64_t, maxSteps, 4'000'000'000, "--max-steps", kRun | kExplore | kFix, "Steps without a thread exiting that count as a livelock (4000000000)", Number{1, std::uint64_t{1} << 60}) \
  X(std::uint64_t, memory, 8192, "--memory", kRun | kExplore | kFix, "The device's memory in MiB (8192)", Number{1, 1 << 18}) \
  X(std::uint32_t, devices, 1, "--devices", kRun | kExplore | kFix, "How many devices there are (1)", Number{1, kMostDevices}) \
  X(bool, weak, false, "--memory-model", kRun | kExplore | kFix, "Whether a load may return an older store (sc; both when sampling)", OneOf{{"sc", "weak"}}) \
  X(bool, mildlyWeak, false, "", 0, "Weak memory leaves alone plain accesses, and volatile loads of what was released", Number{0, 1}) \
  X(std::uint32_t, overlap, kOverlapIfSeveral, "", 0, "An Overlap", Number{0, 2}) \
  X(std::uint32_t, engine, kScalar, "--engine", kRun | kExplore | kFix, "Whether a warp runs as one (wide)", OneOf{{"scalar", "wide", "always-wide"}}) \
  X(bool, isBeforeVersion4, false, "", 0, "It is from such a token", Number{0, 1}) \
  X(bool, variesSchedule, false, "", 0, "A launch runs wide only if no schedule could change what it does", Number{0, 1}) \
  X(std::uint32_t, card, 0, "--gpu", kRun | kExplore | kFix, "The card whose properties and limits the device has (h100)", OneOf{gpuNames()}) \
  X(bool, leaks, false, "--leaks", kRun | kExplore | kFix, "Memory that was never freed is a finding", Switch{}) \
  X(bool, isBeforeVersion5, false, "", 0, "It is from such a token", Number{0, 1}) \
  X(std::uint32_t, warpSeed, 0, "", 0, "Unless it is 0, a launch whose atomics' order matters runs wide too, in an order drawn from it", Number{0, kMostWarpSeed})

#define HEDDLE_OUTPUT_OPTIONS(X) \
  X(std::string, json, , "--report", kRun | kExplore | kShrink | kMerge | kFix, "Write the report as JSON", Text{"FILE"}) \
  X(std::string, html, , "--html", kRun | kExplore | kShrink | kMerge | kFix, "Write the report as one self-contained page", Text{"FILE"}) \
  X(std::string, sarif, , "--sarif", kRun | kExplore | kShrink | kMerge | kFix, "Write the report as SARIF 2.1.0", Text{"FILE"}) \
  X(std::string, junit, , "--junit", kRun | kExplore | kShrink | kMerge | kFix, "Write the report as JUnit XML", Text{"FILE"}) \
  X(std::string, lcov, , "--coverage", kRun | kExplore, "Write the device lines and branches that ran, for genhtml", Text{"FILE.lcov"})

#define HEDDLE_OTHER_OPTIONS(X) \
  X(std::vector<std::string>, includes, , "-I", kRun | kExplore | kShrink | kFix, "For a FILE.cu: look for headers here", Repeated{"DIR"}) \
  X(std::vector<std::string>, macros, , "-D", kRun | kExplore | kShrink | kFix, "For a FILE.cu: define this macro", Repeated{"NAME[=VALUE]"}) \
  X(std::string, compiler, , "--nvcc-flags", kRun | kExplore | kShrink | kFix, "For a FILE.cu: more of nvcc's flags, as one word", Text{"FLAGS"}) \
  X(std::string, replay, , "--replay", kRun | kShrink, "Repeat the run that a report names", Text{"TOKEN"}) \
  X(std::optional<std::uint64_t>, seed, , "--seed", kRun | kExplore, "Interleave the warps, the same way for the same N", Number{0, ~std::uint64_t{0}}) \
  X(bool, advise, false, "--advise", kRun, "Also list needless barriers, unshared shared memory, and offsets that will overflow", Switch{}) \
  X(std::vector<std::string>, kernels, , "--kernel", kRun | kExplore | kShrink | kFix, "Check only the kernels whose names match", Repeated{"PATTERN"}) \
  X(bool, showEngines, false, "--show-engines", kRun, "Say which engine ran each kernel, and why", Switch{}) \
  X(bool, runsRepeats, false, "--run-repeats", kRun | kExplore, "Run a launch even if it only repeats an earlier one", Switch{}) \
  X(bool, gdb, false, "--gdb", kRun, "Run under gdb, and stop at each error in the guilty thread", Switch{}) \
  X(std::optional<std::uint64_t>, schedules, , "--schedules", kExplore | kFix, "How many to run (200; 100000 for an exhaustive search)", Number{1, 1'000'000'000'000}) \
  X(std::vector<std::string>, varied, , "--vary", kExplore | kFix, "Search LOW..HIGH, LOW..HIGH:STEP or A,B,C as {NAME} in the program's arguments", Repeated{"NAME=VALUES"}) \
  X(std::string, earlier, , "--same-inputs", kExplore, "With --vary: run the inputs of this JSON report, and no others", Text{"FILE"}) \
  X(bool, deterministic, false, "--deterministic", kExplore, "It is an error if the schedule changes a result", Switch{}) \
  X(std::string, strategy, "random", "--strategy", kExplore, "How to choose them (random)", Text{"NAME"}) \
  X(std::uint32_t, depth, 3, "--depth", kExplore, "For pct: the most orderings that a bug may need (3)", Number{1, 100}) \
  X(std::optional<std::uint32_t>, preemptions, , "--preemptions", kExplore, "For exhaustive: the most in one schedule (no bound)", Number{0, 1'000'000}) \
  X(unsigned, jobs, 1, "--jobs", kRun | kExplore | kFix, "Run this many blocks (all cores), or schedules (1), at once", Number{1, 1024}) \
  X(Shard, shard, , "--shard", kExplore, "Run one of N shares; count I from 0 or from 1", Fraction{}) \
  X(bool, failFast, false, "--fail-fast", kExplore, "Stop at the first schedule that fails", Switch{}) \
  X(double, timeLimit, 0, "--time-limit", kRun | kExplore, "Stop after this long, and write the report", Seconds{}) \
  X(std::vector<std::string>, suppressions, , "--suppress", kRun | kExplore | kShrink | kFix, "Accept the findings that this file lists", Repeated{"FILE"}) \
  X(std::vector<std::string>, entries, , "--accept", kRun | kExplore | kShrink | kFix, "The same for one such entry", Repeated{"ENTRY"}) \
  X(std::string, baseline, , "--baseline", kRun | kExplore | kShrink | kFix, "Fail only on findings that this JSON report lacks", Text{"FILE"}) \
  X(std::string, project, , "--project", kRun | kExplore | kShrink | kFix, "Take options from this file (the nearest heddle.toml)", Text{"FILE"}) \
  X(bool, strict, false, "--strict", kRun | kExplore | kShrink | kMerge | kFix, "Warnings fail too", Switch{}) \
  X(unsigned, stress, 0, "--stress", kRun | kExplore, "For heddle's own tests: take the rare paths; see docs/architecture.md", Number{0, 31})
// clang-format on

#define HEDDLE_FIELD(type, field, first, ...) type field{first};

struct Machine {
  HEDDLE_MACHINE_OPTIONS(HEDDLE_FIELD)

  friend bool operator==(const Machine&, const Machine&) = default;
  const Gpu& gpu() const { return kGpus.at(card); }
  const TokenRules& rules() const {
    return isBeforeVersion4 ? kRulesOfVersion3 : isBeforeVersion5 ? kRulesOfVersion4 : kTodaysRules;
  }
  // Whether each field is one that its option accepts.
  bool isValid() const;
};

// Where a report goes, besides stderr.
struct Outputs {
  HEDDLE_OUTPUT_OPTIONS(HEDDLE_FIELD)
};

struct Options {
  Verb verb = kRun;
  Machine machine;
  Outputs outputs;
  HEDDLE_OTHER_OPTIONS(HEDDLE_FIELD)

  std::vector<std::string> given;      // the flags that were named
  std::vector<std::string> operands;   // the words that are no options
  std::vector<std::string> arguments;  // those after "--"
  std::string help;                    // set if it was asked for

  std::string directory;               // where the command was given, if not in the current one
  std::vector<std::string> ofProject;  // the suppression files and entries that heddle.toml has added

  bool has(std::string_view flag) const;
  void requireStrategyFitsInputs() const;
  // The files that are read, which no report may replace.
  std::vector<std::string> inputs() const;
};

#undef HEDDLE_FIELD

inline constexpr const char* kOptionsVariable = "HEDDLE_OPTIONS";

// `words` override HEDDLE_OPTIONS, and that overrides heddle.toml. After BadInput, `options` still holds the outputs
// that were named, and the operands.
void parseOptions(Options& options, const std::vector<std::string>& words, bool withAmbient = true);

}  // namespace heddle
