// Shrinks a failing schedule: records it as a script of switches, then removes switches by delta debugging (Zeller and
// Hildebrandt 2002). That finds a local minimum, so it also starts again from other schedules that fail the same way.
#include <fmt/format.h>

#include <algorithm>

#include "base/refusal.h"
#include "search/search.h"

namespace heddle {
namespace {

// Effort is counted in steps and runs, never in seconds, so that the result is the same everywhere.
constexpr std::uint64_t kMostSteps = 400'000'000;
constexpr std::uint64_t kMostRuns = 4000;
constexpr std::uint64_t kOtherSeeds = 200;
constexpr std::size_t kLongScript = 8;
// The numbers of a plan whose token still fits in a line.
constexpr std::size_t kMostNumbers = 60;

auto costOf(const Deviations& deviations) { return std::pair{deviations.preemptions, deviations.script.size()}; }

class Shrinker {
 public:
  Shrinker(Runner& runner, Tally& tally) : runner_(runner), tally_(tally) {}

  Kind aim(const Token& token) {
    machine_ = token.plan.machine;
    if (!machine_.variesSchedule) machine_.engine = kScalar;
    RunResult result = runner_.run({.plan = token.plan});
    if (result.interrupted) throw BadInput("shrinking was interrupted before it began");
    if (!result.refusal.empty()) throw BadInput(result.refusal);
    tally_.sift(result.findings);
    const Report report{.findings = result.findings};
    const Finding* target = token.goal ? report.find(*token.goal) : nullptr;
    for (const Finding& finding : report.findings) {
      // With no goal, the last error is the consequence, and the earlier ones its causes.
      if (!token.goal && finding.severity == Severity::Error) target = &finding;
    }
    if (target == nullptr) throw BadInput("the run that this token names does not fail, so there is nothing to shrink");
    target_ = *target;
    stepsOfRun_ = result.steps - (machine_.variesSchedule ? result.wideSteps : 0);
    return target_.kind;
  }

  // Null if no simpler plan was found that fails.
  std::optional<Plan> shrink(const Plan& given) {
    const Plan plan = byThreads(given).value_or(given);
    machine_.warpSeed = plan.machine.warpSeed;
    std::optional<Plan> best = simplify(plan);
    runs_ = steps_ = 0;
    if (best.value_or(plan).numbers.size() > kMostNumbers) {
      if (const std::optional<Plan> brief = findBrief(plan)) best = brief;
    }
    if (best && best->machine.weak) {
      Plan plain = *best;
      plain.machine.weak = plain.machine.mildlyWeak = false;
      if (attempt(plain)) best = plain;
    }
    return best;
  }

 private:
  // A script cannot say in which order wide code has run its warps.
  std::optional<Plan> byThreads(Plan plan) {
    if (std::exchange(plan.machine.warpSeed, 0) == 0) return std::nullopt;
    for (std::uint64_t seed = 1; steps_ < kMostSteps / 4 && seed <= kOtherSeeds && canGoOn(); ++seed) {
      if (attempt(plan)) return plan;
      plan = {plan.machine, kRandom, {seed}};
    }
    return std::nullopt;
  }

  // Of the seeds that fail too, one with few preemptions.
  std::optional<Plan> findBrief(const Plan& given) {
    std::optional<std::pair<std::uint32_t, Plan>> best;
    const auto consider = [&](const Plan& plan) {
      const std::optional<Deviations> found =
          plan.numbers.size() <= kMostNumbers && attempt(plan) ? attempt(plan, true) : std::nullopt;
      if (found && (!best || found->preemptions < best->first)) best = {found->preemptions, plan};
    };
    consider({machine_, given.strategy, given.numbers});
    const Options usual;
    for (std::uint64_t seed = 1; seed <= kOtherSeeds && canGoOn() && (!best || best->first > 1); ++seed) {
      for (const StrategyKind* kind : {&samplingStrategy(kTurnabout), &samplingStrategy("random")})
        consider({machine_, kind->id, kind->sample({usual, seed, seed, stepsOfRun_})});
    }
    return best ? std::optional(best->second) : std::nullopt;
  }

  std::optional<Plan> simplify(const Plan& plan) {
    std::optional<Deviations> best = attempt(Script{}.toPlan(machine_));
    // Often the order in which threads leave a barrier is enough. A seed then says it more briefly than a long script.
    for (std::uint64_t seed = 1; !best && seed <= kOtherSeeds && steps_ < kMostSteps / 4 && canGoOn(); ++seed) {
      const Plan other{machine_, kShuffled, {seed}};
      if (!attempt(other)) continue;
      runs_ = std::max(runs_, kMostRuns - 2 * kOtherSeeds);
      best = minimise(other);
      if (!best || best->script.size() > kLongScript) return other;
    }
    if (!best) best = minimise(plan);
    unsigned restarts = 0;
    for (std::uint64_t seed = 1; seed <= kOtherSeeds && restarts < 6 && canGoOn(); ++seed) {
      if (best && (best->preemptions == 0 || (best->preemptions == 1 && restarts >= 2))) break;
      const Plan other{machine_, kRandom, {seed}};
      if (!attempt(other)) continue;
      ++restarts;
      const std::optional<Deviations> found = minimise(other);
      if (found && (!best || costOf(*found) < costOf(*best))) best = found;
    }
    if (!best) return std::nullopt;
    return best->script.size() == 0 ? Plan{machine_} : best->script.toPlan(machine_);
  }

  bool canGoOn() const { return !interrupted_ && runs_ < kMostRuns && steps_ < kMostSteps; }

  std::optional<Deviations> attempt(const Plan& plan, bool record = false) {
    RunResult result = runner_.run({.plan = plan, .record = record});
    interrupted_ = result.interrupted;
    if (interrupted_) return std::nullopt;
    ++runs_;
    steps_ += 8 * result.steps;
    tally_.sift(result.findings);
    // A hang is the same hang whichever threads are caught in it.
    const bool anywhere = isHang(target_.kind);
    const bool fails = std::ranges::any_of(result.findings, [&](const Finding& finding) {
      return anywhere ? finding.kind == target_.kind
                      : identityOf(finding) == identityOf(target_) && finding.severity == target_.severity;
    });
    return fails && result.deviations.whole ? std::optional(std::move(result.deviations)) : std::nullopt;
  }

  std::optional<Deviations> minimise(const Plan& plan) {
    std::optional<Deviations> best = attempt(plan, true);
    if (best) best = attempt(best->script.toPlan(machine_));
    for (bool improved = best.has_value(); improved && canGoOn();) {
      improved = removeChunks(*best, &Script::switches);
      improved = removeChunks(*best, &Script::choices) || improved;
    }
    return best;
  }

  template <class Entries>
  bool removeChunks(Deviations& best, Entries Script::* entries) {
    bool improved = false;
    for (std::size_t chunk = (best.script.*entries).size(); chunk != 0; chunk /= 2) {
      // From the end, because late switches matter least.
      for (std::size_t end = (best.script.*entries).size(); end != 0 && canGoOn();) {
        const std::size_t begin = end - std::min(end, chunk);
        Script candidate = best.script;
        Entries& list = candidate.*entries;
        list.erase(std::next(list.begin(), static_cast<std::ptrdiff_t>(begin)),
                   std::next(list.begin(), static_cast<std::ptrdiff_t>(end)));
        std::optional<Deviations> found = attempt(candidate.toPlan(machine_));
        if (found && costOf(*found) < costOf(best)) {
          best = std::move(*found);
          improved = true;
        }
        end = std::min(begin, (best.script.*entries).size());
      }
    }
    return improved;
  }

  Runner& runner_;
  Tally& tally_;
  Machine machine_;
  Finding target_;
  std::uint64_t stepsOfRun_ = 0;
  std::uint64_t runs_ = 0;
  std::uint64_t steps_ = 0;
  bool interrupted_ = false;
};

}  // namespace

Report shrink(const Token& token, Runner& runner, Tally& tally, bool timelines) {
  Shrinker shrinker(runner, tally);
  const Kind goal = shrinker.aim(token);
  const std::optional<Plan> best = shrinker.shrink(token.plan);
  const Plan plan = best.value_or(token.plan);
  runner.resume();
  RunResult result = runner.run({.plan = plan, .record = true, .storyOf = goal, .checks = {.timelines = timelines}});
  if (result.interrupted) throw BadInput("shrinking was interrupted");
  const std::vector<std::string> story = std::move(result.story);
  const unsigned preemptions = result.deviations.preemptions;
  tally.sought = goal;
  tally.add(std::move(result), plan, 0, false);
  Report report = tally.finish();
  report.story = story;
  report.preemptions = preemptions;
  if (const Finding* finding = report.find(goal)) {
    report.story.push_back(fmt::format("The run ends in {}: {}.", name(goal), finding->message));
    report.shrunk = finding->replay;
  }
  if (!best)
    report.notices.emplace_back("The schedule could not be simplified: it switches threads too often to record.");
  return report;
}

}  // namespace heddle
