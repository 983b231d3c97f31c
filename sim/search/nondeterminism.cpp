// A run without a race can differ from another only by the order of its atomic and volatile accesses, or of its streams
// and host threads. So two runs are compared word by word, from the first launch on. The order at a word has mattered
// if it has left another value there, or if threads have been given other values and their launch has stored other
// results.
#include "search/nondeterminism.h"

#include <fmt/format.h>

#include "abi/atomic_ops.h"
#include "base/digest.h"
#include "base/inputs.h"
#include "check/describe.h"
#include "math/formats.h"

namespace heddle {
namespace {

struct Suspect {
  std::uint64_t launch;
  bool leavesTheSame;
  std::size_t order;
  std::uint64_t word;
};

// The likeliest first.
std::vector<Suspect> suspectsOf(Observations& one, Observations& other) {
  std::map<std::pair<std::uint64_t, std::uint64_t>, const WordSummary*> others;
  for (const WordSummary& summary : other.words) others[{summary.launch, summary.word}] = &summary;
  std::vector<Suspect> suspects;
  std::vector<Suspect> unlikely;
  for (const auto& [word, launch, left, given] : one.words) {
    const WordSummary* twin = others[{launch, word}];
    if (twin == nullptr || (twin->left == left && twin->given == given)) continue;
    const bool mayMatter = twin->left != left || one.plainStores[launch] != other.plainStores[launch];
    (mayMatter ? suspects : unlikely).push_back({launch, twin->left == left, suspects.size(), word});
  }
  std::ranges::sort(suspects, {}, [](const Suspect& x) { return std::tuple(x.launch, x.leavesTheSame, x.order); });
  // A thread may have printed what it was given.
  std::ranges::copy(unlikely, std::back_inserter(suspects));
  return suspects;
}

struct Swap {
  std::size_t first;  // where the two orders part
  std::size_t end;    // where the same accesses have been made in both
};

// The first that changes the word's value, or else the very first.
std::optional<Swap> swapIn(const std::vector<WordUpdate>& one, const std::vector<WordUpdate>& other) {
  std::optional<Swap> earliest;
  std::size_t first = 0;
  std::uint64_t balance = 0;
  for (std::size_t i = 0; i < std::min(one.size(), other.size()); ++i) {
    if (balance == 0 && one[i].who == other[i].who) continue;
    if (balance == 0) first = i;
    if (!earliest) earliest = {i, i};
    balance += one[i].who - other[i].who;
    if (balance == 0 && one[i].left != other[i].left) return Swap{first, i};
  }
  return earliest;
}

std::string valueOf(const Observations& seen, std::uint64_t bits) {
  static constexpr Frame kSomewhere{};
  const auto type = static_cast<Type>(seen.type);
  return describeValue({.frame = &kSomewhere, .type = type}, &bits, sizeOf(type));
}

Finding describe(const std::array<Observations, 2>& seen, const Swap& swap) {
  Finding finding = seen[0].sites.at(seen[0].updates[swap.first].site);
  finding.message = "the result depends on the order of two accesses to" + finding.message;
  finding.locations.clear();
  for (const Observations& own : seen) {
    const WordUpdate& update = own.updates[swap.first];
    Location& at = finding.locations.emplace_back(own.sites.at(update.site).locations.front());
    std::tie(at.thread, at.block) = std::tie(update.thread, update.block);
  }
  const std::array left{valueOf(seen[0], seen[0].updates[swap.end].left),
                        valueOf(seen[1], seen[1].updates[swap.end].left)};
  if (swap.end != swap.first)
    finding.notes.push_back(fmt::format("the same {} accesses leave {} with the one first, and {} with the other",
                                        swap.end + 1, left[0], left[1]));
  finding.help =
      isFloat(static_cast<Type>(seen[0].type))
          ? "a sum of floats depends on its order: have each block store its part, and add the parts up in a "
            "fixed order; or add integers"
          : "threads come to it in any order: work out each one's place by a scan, or sort what they leave";
  return finding;
}

}  // namespace

Nondeterminism::Result::Result(const RunResult& run, Plan plan, std::uint64_t index)
    : inputs(run.inputs),
      plan(std::move(plan)),
      index(index),
      output(mixText(run.exit, run.output)),
      results(run.observations.results) {}

bool Nondeterminism::note(const Result& result) {
  const Result& first = first_.try_emplace(result.inputs, result).first->second;
  const auto rankOf = [](const Result& a, const Result& b) {
    return a.results != b.results ? 2 : a.output != b.output ? 1 : 0;
  };
  const int known = differing_ ? rankOf((*differing_)[0], (*differing_)[1]) : 0;
  const int rank = rankOf(first, result);
  if (rank > known || (rank == known && differing_ && isSmaller(result.inputs, (*differing_)[0].inputs)))
    differing_ = {first, result};
  return rank == 2;
}

void Nondeterminism::explain(Runner& runner, Tally& tally, bool isError) const {
  constexpr std::size_t kMostSuspects = 4;
  if (!differing_) return;
  const std::array<Result, 2>& runs = *differing_;
  const bool givesOtherBytes = runs[0].results != runs[1].results;
  bool repeats = true;
  const auto observe = [&](std::uint64_t word) {
    std::array<Observations, 2> seen;
    for (unsigned i = 0; i < 2; ++i) {
      RunResult run =
          runner.run({.plan = runs[i].plan, .checks = {.words = true, .word = word}, .inputs = runs[i].inputs});
      repeats = repeats && Result(run, {}, 0).output == runs[i].output;
      seen[i] = std::move(run.observations);
    }
    return seen;
  };
  std::array<Observations, 2> seen = observe(0);
  // It prints the time, or the like.
  if (!repeats && !givesOtherBytes) return;
  std::optional<Finding> finding;
  const std::vector<Suspect> suspects = suspectsOf(seen[0], seen[1]);
  for (std::size_t i = 0; i < std::min(kMostSuspects, suspects.size()) && !finding; ++i) {
    seen = observe(suspects[i].word);
    if (const std::optional<Swap> swap = swapIn(seen[0].updates, seen[1].updates)) finding = describe(seen, *swap);
  }
  if (!finding && !givesOtherBytes) return;
  if (!finding) {
    finding = {.message = "two schedules give the host different bytes",
               .help = "no atomic is to blame: look at streams, host threads, queries, clocks and the device's heap"};
  }
  finding->kind = Kind::Nondeterminism;
  finding->severity = isError ? Severity::Error : Severity::Warning;
  finding->notes.push_back(
      fmt::format("the other run is --replay {}", tally.token(runs[0].plan, std::nullopt, runs[0].inputs)));
  tally.add({.findings = {std::move(*finding)}, .inputs = runs[1].inputs, .isExtra = true}, runs[1].plan, runs[1].index,
            true);
}

}  // namespace heddle
