// A seeded schedule. The seed first picks a temperament, because bugs differ in what they need: some a warp that lags
// far behind, some a single lane preempted between two accesses.
#include <algorithm>

#include "schedule/block_order.h"
#include "schedule/plan.h"

namespace heddle {
namespace {

constexpr std::uint64_t kLongLaunch = 1 << 18;

class RandomScheduler : public Scheduler {
 public:
  explicit RandomScheduler(const Plan& plan) : random_(plan.seed), orderOnly_(plan.kind == Plan::Kind::Shuffled) {}

  void launchStarted(Grid& grid) override {
    order_.restart();
    grid_ = &grid;
  }
  void launchEnded(Grid& grid) override { earlierSteps_ += grid.steps(); }

  void arrange(Block& block) override {
    // Shuffled threads miss the cache, so a long launch shuffles only now and then.
    if (grid_->steps() > kLongLaunch && !random_.oneIn(8)) return;
    const std::span<Thread*> queue = block.ready();
    const std::size_t unit = grid_->options().lockstep || queue.size() <= kWarpSize ? 1 : kWarpSize;
    // Rotating first lets a short last warp go anywhere too.
    const std::size_t whole = queue.size() / unit;
    for (std::size_t left = whole; left > 1; --left) {
      const std::span<Thread*> chosen = queue.subspan(random_.below(left) * unit, unit);
      if (chosen.data() != &queue[(left - 1) * unit])
        std::swap_ranges(chosen.begin(), chosen.end(), &queue[(left - 1) * unit]);
    }
    for (std::size_t warp = 0; mixesLanes_ && unit > 1 && warp < whole; ++warp) {
      Thread** lanes = &queue[warp * unit];
      std::rotate(lanes, lanes + random_.below(unit), lanes + unit);
      if (random_.oneIn(2)) std::reverse(lanes, lanes + unit);
    }
    if (whole * unit < queue.size())
      std::rotate(&queue[random_.below(whole + 1) * unit], &queue[whole * unit], queue.data() + queue.size());
  }

  Turn next(Grid& grid, Thread* last, bool canGoOn) override {
    if (canGoOn) setBack(*last);
    while (grid.canAdmit() && grid.resident().size() < crowd_) order_.admitNext(grid, random_);
    Block* chosen = nullptr;
    std::uint32_t candidates = 0;
    for (Block* block : grid.resident()) {
      if (block->hasReady() && random_.oneIn(++candidates)) chosen = block;
    }
    if (chosen == nullptr) chosen = &order_.admitNext(grid, random_);
    const std::span<Thread*> queue = chosen->ready();
    if (!random_.oneIn(lagOdds_)) std::swap(queue.front(), queue[random_.below(queue.size())]);
    return {chosen, orderOnly_ ? kUnlimitedSteps : turnLength(grid.steps())};
  }

  std::uint32_t choose(Choice choice, std::uint32_t options) override {
    if (choice == Choice::Diverge) return divergeOdds_ != 0 && random_.oneIn(divergeOdds_) ? 1 : 0;
    return random_.below(options);
  }

 private:
  // Sends the thread to the back of its queue, and perhaps the lanes of its warp that were to follow it.
  void setBack(Thread& thread) {
    Block& block = *thread.block;
    const bool wholeWarp = random_.oneIn(lagOdds_);
    std::size_t left = std::min<std::size_t>(block.ready().size(), kWarpSize);
    do block.pushBack(block.popFront());
    while (wholeWarp && --left != 0 && block.front().warp() == thread.warp());
  }

  // Turns lengthen as a launch goes on. A small test is finely interleaved, and a large one stays fast.
  std::int64_t turnLength(std::uint64_t steps) {
    constexpr std::uint64_t kLongestMean = 4096;
    const std::uint64_t mean =
        random_.oneIn(4) ? grain_ : std::min(kLongestMean, grain_ + steps / 256 + earlierSteps_ / 4096);
    return random_.below(2 * mean);
  }

  RandomNumbers random_;
  const bool orderOnly_;
  const std::uint32_t grain_ = random_.pick(std::array{1, 1, 2, 4, 16, 64, 512});
  const std::uint32_t lagOdds_ = random_.pick(std::array{1, 2, 16});
  const std::uint32_t crowd_ = random_.pick(std::array{1, 2, 3, 4, 4, 6});
  const std::uint32_t divergeOdds_ = random_.pick(std::array{0, 0, 4, 32});
  const bool mixesLanes_ = !random_.oneIn(3);
  const Grid* grid_ = nullptr;
  std::uint64_t earlierSteps_ = 0;
  BlockOrder order_;
};

}  // namespace

std::unique_ptr<Scheduler> makeRandomScheduler(const Plan& plan) { return std::make_unique<RandomScheduler>(plan); }

}  // namespace heddle
