// Threads run in the order of their numbers or against it, and once in the run that order turns about, just before an
// access that matters. So every race goes one way up to there and the other way after it, and the threads at that
// access are split. It finds what needs a long stretch without a fault first, which random switches rarely leave.
#include <algorithm>

#include "schedule/agent_choices.h"
#include "schedule/steering.h"

namespace heddle {
namespace {

// What lasts from one launch to the next.
struct Course {
  RandomNumbers random;
  const std::uint64_t from;  // the step after which it looks for its place
  // The fast schedule has shown what begins in order.
  bool isBackwards = !random.oneIn(8);
  const bool byWarps = !random.oneIn(3);
  Steering steering{true};
  bool hasTurned = false;
  std::uint64_t earlierSteps = 0;
};

class TurnaboutScheduler : public Scheduler {
 public:
  TurnaboutScheduler(Launch& launch, Course& run) : launch_(launch), run_(run) {}

  void launchEnded() override { run_.earlierSteps += launch_.steps(); }
  void raced(const Site& one, const Site& other) override { run_.steering.noteRace(one, other); }
  void arrange(Block& block) override {
    std::ranges::sort(block.ready(), {}, [&](const Thread* thread) { return placeOf(thread->rank); });
  }

  Turn next(Thread* last, bool canGoOn) override {
    constexpr std::size_t kCrowd = 4;
    const std::uint64_t now = run_.earlierSteps + launch_.steps();
    const bool looks = !run_.hasTurned && now >= run_.from && run_.steering.isOn(now - run_.from);
    if (looks && canGoOn) {
      if (!turnsAt(*last)) return {last->block, 0};
      run_.hasTurned = true;
      run_.isBackwards = !run_.isBackwards;
      for (Block* block : launch_.residents().blocks()) arrange(*block);
    }
    while (launch_.canAdmit() && launch_.residents().blocks().size() < kCrowd) order_.admitNext(launch_, run_.random);
    Block* best = nullptr;
    for (Block* block : launch_.residents().blocks()) {
      if (block->hasReady() && (best == nullptr || placeOf(block->id) < placeOf(best->id))) best = block;
    }
    return {best != nullptr ? best : &order_.admitNext(launch_, run_.random),
            now < run_.from            ? static_cast<std::int64_t>(run_.from - now - 1)
            : looks && !run_.hasTurned ? 0
                                       : kUnlimitedSteps};
  }

 private:
  std::uint32_t placeOf(std::uint32_t number) const { return run_.isBackwards ? ~number : number; }

  // Some other thread, or warp, must have made such an access first.
  bool turnsAt(const Thread& actor) {
    if (!run_.steering.mattersMost(launch_, actor)) return false;
    const bool byWarps = launch_.lockstep() || (run_.byWarps && volume(launch_.spec().block) > kWarpSize);
    const std::pair unit{actor.block->id, byWarps ? actor.warp() : actor.rank};
    const std::uint32_t others = (volume(launch_.spec().block) - 1) / (byWarps ? kWarpSize : 1);
    return std::exchange(lastUnit_, unit).value_or(unit) != unit && run_.random.oneIn(std::max(1U, others / 2));
  }

  Launch& launch_;
  Course& run_;
  BlockOrder order_{launch_.spec(), BlockOrder::Kind::Resident};
  std::optional<std::pair<std::uint32_t, std::uint32_t>> lastUnit_;
};

class TurnaboutRun : public RunScheduler {
 public:
  TurnaboutRun(std::uint64_t seed, std::uint64_t from) : run_{RandomNumbers(seed), from}, agentChoices_(seed) {}

  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override {
    return std::make_unique<TurnaboutScheduler>(launch, run_);
  }
  std::uint32_t choose(Choice choice, std::uint32_t options) override {
    return choice == Choice::Diverge ? 0 : agentChoices_.choose(choice, options);
  }

 private:
  Course run_;
  AgentChoices agentChoices_;
};

// The numbers are the seed and the step.
std::unique_ptr<RunScheduler> makeTurnabout(const Plan& plan) {
  const Numbers& numbers = plan.numbers;
  return numbers.size() == 2 && numbers[1] < kUnlimitedSteps ? std::make_unique<TurnaboutRun>(numbers[0], numbers[1])
                                                             : nullptr;
}

// Multiples of the golden ratio spread a search's steps evenly. A run with no fault may be longer than the fast one.
Numbers sampleTurnabout(const Sample& sample) {
  const std::uint64_t fraction = (sample.seed * kGoldenRatio) >> 48;
  return {sample.seed, static_cast<std::uint64_t>(__uint128_t{sample.steps + sample.steps / 4} * fraction >> 16)};
}

constexpr StrategyKind kTurnaboutKind{StrategyId{6}, makeTurnabout, kTurnabout, sampleTurnabout};
HEDDLE_REGISTER_IN(strategyKinds, kTurnaboutKind);

}  // namespace
}  // namespace heddle
