// Probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte 2010): random priorities, and
// depth - 1 random points at which the running thread's priority drops below all others.
//
// It departs from the paper in two ways. Half the seeds give priorities to warps and not threads. And with more than
// 64 threads, a thread that wakes in another block takes over only at the next few hundredth step.
//
// A run that steers also draws a new priority before an access that matters, as partial order sampling does (Yuan, Yang
// and Gu 2018).
#include <algorithm>
#include <map>

#include "schedule/agent_choices.h"
#include "schedule/steering.h"

namespace heddle {
namespace {

// What lasts from one launch to the next.
struct Priorities {
  RandomNumbers random;
  const Variation variation;
  Steering steering{variation.steers};
  const bool byWarps = random.oneIn(2);
  std::vector<std::uint64_t> changes;  // the steps at which one drops, latest first
  std::uint64_t earlierSteps = 0;
};

class PctScheduler : public Scheduler {
 public:
  PctScheduler(Launch& launch, Priorities& run) : launch_(launch), run_(run) {}

  void launchEnded() override { run_.earlierSteps += launch_.steps(); }

  void raced(const Site& one, const Site& other) override { run_.steering.noteRace(one, other); }

  void arrange(Block& block) override {
    std::ranges::sort(block.ready(), std::greater{}, [&](const Thread* thread) { return priority(*thread); });
  }

  Turn next(Thread* last, bool canGoOn) override {
    constexpr std::size_t kCrowd = 16;
    const std::uint64_t now = run_.earlierSteps + launch_.steps();
    const bool steers = run_.steering.isOn(now);
    if (steers && canGoOn && run_.steering.matters(launch_, *last) && !lowered_.contains(unitOf(*last))) {
      redrawn_[unitOf(*last)] = random_.next();
      arrange(*last->block);
    } else if (steers && canGoOn && (changes_.empty() || changes_.back() >= now)) {
      return {last->block, 0};
    }
    for (; last != nullptr && !changes_.empty() && changes_.back() < now; changes_.pop_back()) {
      lowered_[unitOf(*last)] = changes_.size();
      arrange(*last->block);
    }
    while (launch_.canAdmit() && launch_.residents().blocks().size() < kCrowd) order_.admitNext(launch_, random_);
    Thread* best = nullptr;
    for (Block* block : launch_.residents().blocks()) {
      for (Thread* thread : block->ready()) {
        if (best == nullptr || priority(*thread) > priority(*best)) best = thread;
      }
    }
    if (best == nullptr) best = &order_.admitNext(launch_, random_).front();
    best->block->bringToFront(*best);
    const std::uint64_t threads = launch_.residents().blocks().size() * volume(launch_.spec().block);
    const std::uint64_t untilChange = changes_.empty() || changes_.back() < now ? threads : changes_.back() - now;
    return {best->block, threads <= 64 || steers ? 0 : static_cast<std::int64_t>(std::min(untilChange, threads))};
  }

 private:
  std::uint64_t unitOf(const Thread& thread) const {
    return std::uint64_t{thread.block->id} << 10 | (warpsAreUnits_ ? thread.warp() : thread.rank);
  }
  // Distinct within a block, so that sorting has one result.
  std::uint64_t priority(const Thread& thread) const {
    const auto lowered = lowered_.find(unitOf(thread));
    const auto redrawn = redrawn_.find(unitOf(thread));
    const std::uint64_t drawn = redrawn != redrawn_.end() ? redrawn->second : mix(salt_, unitOf(thread));
    const std::uint64_t level = lowered != lowered_.end() ? lowered->second : drawn >> 11 | std::uint64_t{1} << 53;
    return level << 10 | (1023 - thread.rank);
  }

  Launch& launch_;
  Priorities& run_;
  RandomNumbers& random_ = run_.random;
  std::vector<std::uint64_t>& changes_ = run_.changes;
  const std::uint64_t salt_ = random_.next();
  const bool warpsAreUnits_ = run_.byWarps && volume(launch_.spec().block) > kWarpSize;
  std::map<std::uint64_t, std::uint64_t> lowered_;
  std::unordered_map<std::uint64_t, std::uint64_t> redrawn_;
  BlockOrder order_{launch_.spec(), run_.variation.blocks};
};

class PctRun : public RunScheduler {
 public:
  PctRun(std::uint64_t seed, std::uint64_t steps, std::uint64_t depth, Variation variation)
      : run_{RandomNumbers(seed), variation}, agentChoices_(seed) {
    for (std::uint64_t i = 1; i < depth; ++i)
      run_.changes.push_back(run_.random.next() % std::max<std::uint64_t>(steps, 1));
    std::ranges::sort(run_.changes, std::greater{});
  }

  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override {
    return std::make_unique<PctScheduler>(launch, run_);
  }
  std::uint32_t choose(Choice choice, std::uint32_t options) override {
    if (choice > Choice::Diverge) return agentChoices_.choose(choice, options);
    return choice == Choice::Diverge ? static_cast<std::uint32_t>(!run_.byWarps && run_.random.oneIn(16))
                                     : run_.random.below(options);
  }

 private:
  Priorities run_;
  AgentChoices agentChoices_;
};

// The numbers are the seed, the steps that the run is expected to take, the depth, and perhaps a variation.
std::unique_ptr<RunScheduler> makePct(const Plan& plan) {
  constexpr std::uint64_t kDeepest = 1 << 20;
  const Numbers& numbers = plan.numbers;
  const std::optional<Variation> variation = Variation::of(numbers, 3);
  if (!variation || numbers[2] > kDeepest) return nullptr;
  return std::make_unique<PctRun>(numbers[0], numbers[1], numbers[2], *variation);
}

constexpr StrategyKind kPctKind{
    StrategyId{2}, makePct, "pct", [](const Sample& sample) {
      return Variation::added({sample.seed, sample.steps, 1 + (sample.index - 1) % sample.options.depth}, sample.index);
    }};
HEDDLE_REGISTER_IN(strategyKinds, kPctKind);

}  // namespace
}  // namespace heddle
