// Probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte 2010): random priorities, and
// depth - 1 random points at which the running thread's priority drops below all others.
//
// It departs from the paper in two ways. Half the seeds give priorities to warps and not threads. And with more than
// 64 threads, a thread that wakes in another block takes over only at the next few hundredth step.
#include <algorithm>

#include "schedule/block_order.h"
#include "schedule/plan.h"

namespace heddle {
namespace {

class PctScheduler : public Scheduler {
 public:
  explicit PctScheduler(const Plan& plan) : random_(plan.seed) {
    for (std::uint32_t i = 1; i < plan.depth; ++i)
      changes_.push_back(random_.next() % std::max<std::uint64_t>(plan.length, 1));
    std::ranges::sort(changes_, std::greater{});
  }

  void launchStarted(Grid& grid) override {
    order_.restart();
    lowered_.clear();
    salt_ = random_.next();
    warpsAreUnits_ = byWarps_ && volume(grid.launch().block) > kWarpSize;
  }
  void launchEnded(Grid& grid) override { earlierSteps_ += grid.steps(); }

  void arrange(Block& block) override {
    std::ranges::sort(block.ready(), std::greater{}, [&](const Thread* thread) { return priority(*thread); });
  }

  Turn next(Grid& grid, Thread* last, bool /*canGoOn*/) override {
    constexpr std::size_t kCrowd = 16;
    const std::uint64_t now = earlierSteps_ + grid.steps();
    for (; last != nullptr && !changes_.empty() && changes_.back() < now; changes_.pop_back()) {
      lowered_[unitOf(*last)] = changes_.size();
      arrange(*last->block);
    }
    while (grid.canAdmit() && grid.resident().size() < kCrowd) order_.admitNext(grid, random_);
    Thread* best = nullptr;
    for (Block* block : grid.resident()) {
      for (Thread* thread : block->ready()) {
        if (best == nullptr || priority(*thread) > priority(*best)) best = thread;
      }
    }
    if (best == nullptr) best = &order_.admitNext(grid, random_).front();
    best->block->bringToFront(*best);
    const std::uint64_t threads = grid.resident().size() * volume(grid.launch().block);
    const std::uint64_t untilChange = changes_.empty() || changes_.back() < now ? threads : changes_.back() - now;
    return {best->block, threads <= 64 ? 0 : static_cast<std::int64_t>(std::min(untilChange, threads))};
  }

  std::uint32_t choose(Choice choice, std::uint32_t options) override {
    return choice == Choice::Diverge ? static_cast<std::uint32_t>(!byWarps_ && random_.oneIn(16))
                                     : random_.below(options);
  }

 private:
  std::uint64_t unitOf(const Thread& thread) const {
    return std::uint64_t{thread.block->id} << 10 | (warpsAreUnits_ ? thread.warp() : thread.rank);
  }
  // Distinct within a block, so that sorting has one result.
  std::uint64_t priority(const Thread& thread) const {
    const auto lowered = lowered_.find(unitOf(thread));
    const std::uint64_t level =
        lowered != lowered_.end() ? lowered->second : mix(salt_, unitOf(thread)) >> 11 | std::uint64_t{1} << 53;
    return level << 10 | (1023 - thread.rank);
  }

  RandomNumbers random_;
  const bool byWarps_ = random_.oneIn(2);
  bool warpsAreUnits_ = false;
  std::vector<std::uint64_t> changes_;  // latest first
  std::map<std::uint64_t, std::uint64_t> lowered_;
  std::uint64_t salt_ = 0;
  std::uint64_t earlierSteps_ = 0;
  BlockOrder order_;
};

}  // namespace

std::unique_ptr<Scheduler> makePctScheduler(const Plan& plan) { return std::make_unique<PctScheduler>(plan); }

}  // namespace heddle
