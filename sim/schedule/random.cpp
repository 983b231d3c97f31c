// A seeded schedule. The seed first picks its settings, because bugs differ in what they need: some a warp that lags
// far behind, some a single lane preempted between two accesses.
#include <algorithm>

#include "schedule/agent_choices.h"
#include "schedule/steering.h"

namespace heddle {
namespace {

constexpr std::uint64_t kLongLaunch = 1 << 18;

// What lasts from one launch to the next. The order of the fields is the order in which the seed decides them.
struct RandomSettings {
  RandomNumbers random;
  const bool orderOnly;
  const Variation variation;
  Steering steering{variation.steers};
  const std::uint32_t grain = random.pick(std::array{1, 1, 2, 4, 16, 64, 512});
  const std::uint32_t lagOdds = random.pick(std::array{1, 2, 16});
  const std::uint32_t crowd = random.pick(std::array{1, 2, 3, 4, 4, 6});
  const std::uint32_t divergeOdds = random.pick(std::array{0, 0, 4, 32});
  const bool mixesLanes = !random.oneIn(3);
  std::uint64_t earlierSteps = 0;
};

class RandomScheduler : public Scheduler {
 public:
  RandomScheduler(Launch& launch, RandomSettings& run) : launch_(launch), run_(run) {}

  void launchEnded() override { run_.earlierSteps += launch_.steps(); }

  void raced(const Site& one, const Site& other) override { run_.steering.noteRace(one, other); }

  void arrange(Block& block) override {
    // Shuffled threads miss the cache, so a long launch shuffles only now and then.
    if (launch_.steps() > kLongLaunch && !random_.oneIn(8)) return;
    const std::span<Thread*> queue = block.ready();
    const std::size_t unit = launch_.lockstep() || queue.size() <= kWarpSize ? 1 : kWarpSize;
    // Rotating first lets a short last warp go anywhere too.
    const std::size_t whole = queue.size() / unit;
    for (std::size_t left = whole; left > 1; --left) {
      const std::span<Thread*> chosen = queue.subspan(random_.below(left) * unit, unit);
      if (chosen.data() != &queue[(left - 1) * unit])
        std::swap_ranges(chosen.begin(), chosen.end(), &queue[(left - 1) * unit]);
    }
    for (std::size_t warp = 0; run_.mixesLanes && unit > 1 && warp < whole; ++warp) {
      Thread** lanes = &queue[warp * unit];
      std::rotate(lanes, lanes + random_.below(unit), lanes + unit);
      if (random_.oneIn(2)) std::reverse(lanes, lanes + unit);
    }
    if (whole * unit < queue.size())
      std::rotate(&queue[random_.below(whole + 1) * unit], &queue[whole * unit], queue.data() + queue.size());
  }

  Turn next(Thread* last, bool canGoOn) override {
    const bool isContended = launch_.spec().isContended && launch_.steps() < kLongLaunch;
    const bool steers = isContended || run_.steering.isOn(run_.earlierSteps + launch_.steps());
    const std::uint32_t crowd = isContended ? std::max(run_.crowd, 4U) : run_.crowd;
    if (steers && canGoOn && !(run_.steering.matters(launch_, *last) && random_.oneIn(2))) return {last->block, 0};
    if (canGoOn) setBack(*last);
    while (launch_.canAdmit() && launch_.residents().blocks().size() < crowd) order_.admitNext(launch_, random_);
    Block* chosen = nullptr;
    std::uint32_t candidates = 0;
    for (Block* block : launch_.residents().blocks()) {
      if (block->hasReady() && random_.oneIn(++candidates)) chosen = block;
    }
    if (chosen == nullptr) chosen = &order_.admitNext(launch_, random_);
    const std::span<Thread*> queue = chosen->ready();
    if (!random_.oneIn(run_.lagOdds)) std::swap(queue.front(), queue[random_.below(queue.size())]);
    return {chosen, steers ? 0 : run_.orderOnly ? kUnlimitedSteps : turnLength(launch_.steps())};
  }

 private:
  // Sends the thread to the back of its queue, and perhaps the lanes of its warp that were to follow it.
  void setBack(Thread& thread) {
    Block& block = *thread.block;
    const bool wholeWarp = random_.oneIn(run_.lagOdds);
    std::size_t left = std::min<std::size_t>(block.ready().size(), kWarpSize);
    do block.pushBack(block.popFront());
    while (wholeWarp && --left != 0 && block.front().warp() == thread.warp());
  }

  // Turns lengthen as a launch goes on. A small test is finely interleaved, and a large one stays fast.
  std::int64_t turnLength(std::uint64_t steps) {
    constexpr std::uint64_t kLongestMean = 4096;
    const std::uint64_t mean =
        random_.oneIn(4) ? run_.grain : std::min(kLongestMean, run_.grain + steps / 256 + run_.earlierSteps / 4096);
    return random_.below(2 * mean);
  }

  Launch& launch_;
  RandomSettings& run_;
  RandomNumbers& random_ = run_.random;
  BlockOrder order_{launch_.spec(), run_.variation.blocks};
};

class RandomRun : public RunScheduler {
 public:
  RandomRun(const Plan& plan, Variation variation)
      : run_{RandomNumbers(plan.numbers[0]), plan.strategy == kShuffled, variation}, agentChoices_(plan.numbers[0]) {}

  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override {
    return std::make_unique<RandomScheduler>(launch, run_);
  }
  std::uint32_t choose(Choice choice, std::uint32_t options) override {
    if (choice == Choice::Diverge) return run_.divergeOdds != 0 && run_.random.oneIn(run_.divergeOdds) ? 1 : 0;
    return choice == Choice::Stream ? run_.random.below(options) : agentChoices_.choose(choice, options);
  }

 private:
  RandomSettings run_;
  AgentChoices agentChoices_;
};

// The numbers are the seed, and perhaps a variation.
std::unique_ptr<RunScheduler> makeRandom(const Plan& plan) {
  const std::optional<Variation> variation = Variation::of(plan.numbers, 1);
  return variation ? std::make_unique<RandomRun>(plan, *variation) : nullptr;
}

constexpr StrategyKind kRandomKind{kRandom, makeRandom, "random",
                                   [](const Sample& sample) { return Variation::added({sample.seed}, sample.index); }};
constexpr StrategyKind kShuffledKind{kShuffled, makeRandom};
HEDDLE_REGISTER_IN(strategyKinds, kRandomKind);
HEDDLE_REGISTER_IN(strategyKinds, kShuffledKind);

}  // namespace
}  // namespace heddle
