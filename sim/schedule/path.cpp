#include "schedule/path.h"

#include <algorithm>

namespace heddle {
namespace {

constexpr std::uint64_t kAsleep = ~std::uint64_t{0};
constexpr std::size_t kMostReversals = 1 << 12;
constexpr std::uint64_t kMostWork = 1 << 24;
constexpr std::size_t kMostDecisions = 1 << 23;

}  // namespace

PathScheduler::PathScheduler(std::vector<Branch> branches, bool searching, bool bounded)
    : branches_(std::move(branches)), searching_(searching), bounded_(bounded) {}

void PathScheduler::launchStarted(Grid& grid) {
  reverse();
  grid_ = &grid;
  last_.reset();
  oversubscribed_ = grid.blockCount() > grid.launch().residency;
  unsettled_.clear();
  dependence_.startLaunch();
  for (Sleep& sleep : sleeps_) sleep.until = std::min<std::uint64_t>(sleep.until, decisions_.size());
}

void PathScheduler::blockStarted(Block& block) {
  for (auto thread = block.threads.rbegin(); thread != block.threads.rend(); ++thread) {
    if (&grid_->actorOf(*thread) == &*thread) unsettled_.push_back(&*thread);
  }
}

void PathScheduler::waited(std::span<Thread* const> waiters, std::span<Thread* const> awaited) {
  const auto ids = [&](std::span<Thread* const> threads) {
    std::vector<ThreadId> actors;
    for (const Thread* thread : threads) {
      const ThreadId id = grid_->idOf(grid_->actorOf(*thread));
      if (actors.empty() || actors.back() != id) actors.push_back(id);
    }
    return actors;
  };
  if (searching_) dependence_.wait(ids(waiters), ids(awaited));
  for (auto thread = waiters.rbegin(); thread != waiters.rend(); ++thread)
    unsettled_.push_back(&grid_->actorOf(**thread));
}

bool PathScheduler::hasIntent(const Thread& actor) const {
  bool any = false;
  forEachBit(grid_->nextLanes(actor),
             [&](unsigned lane) { any = any || actor.block->lane(actor.warp(), lane).intent.size != 0; });
  return any;
}

Thread* PathScheduler::find(const ThreadId& id) const {
  const auto block = std::ranges::find(grid_->resident(), id.block, &Block::id);
  if (id.launch != grid_->launch().serial || block == grid_->resident().end() || id.rank >= (*block)->threads.size())
    return nullptr;
  Thread& actor = grid_->actorOf((*block)->threads[id.rank]);
  return grid_->isQueued(actor) ? &actor : nullptr;
}

bool PathScheduler::sleeps(const ThreadId& id, std::uint64_t decision) const {
  return std::ranges::any_of(
      sleeps_, [&](const Sleep& sleep) { return sleep.id == id && sleep.from <= decision && decision < sleep.until; });
}

Thread* PathScheduler::byDefault(bool mindSleepers) const {
  const auto awake = [&](const Thread* actor) {
    return !mindSleepers || !sleeps(grid_->idOf(*actor), decisions_.size());
  };
  if (Thread* last = last_ ? find(*last_) : nullptr; last != nullptr && awake(last)) return last;
  for (Block* block : grid_->resident()) {
    const auto actor = std::ranges::find_if(block->ready(), awake);
    if (actor != block->ready().end()) return *actor;
  }
  return nullptr;
}

Thread& PathScheduler::decide() {
  const std::uint64_t number = decisions_.size();
  Thread* usual = byDefault(false);
  Thread* chosen = nullptr;
  if (nextBranch_ < branches_.size() && branches_[nextBranch_].decision == number) {
    const Branch& branch = branches_[nextBranch_++];
    for (const ThreadId& id : branch.explored) sleeps_.push_back({id, number, kAsleep});
    chosen = find(branch.actor);
  } else {
    chosen = byDefault(true);
  }
  if (chosen == nullptr) {
    reverse();
    result_.redundant = true;
    chosen = usual;
  }
  if (chosen != usual) result_.path[number] = grid_->idOf(*chosen);
  return *chosen;
}

Turn PathScheduler::next(Grid& grid, Thread* last, bool canGoOn) {
  if (canGoOn && !hasIntent(*last)) return {last->block, 0};
  Thread* actor = nullptr;
  while (actor == nullptr && (!unsettled_.empty() || grid.canAdmit())) {
    if (unsettled_.empty()) grid.admit(grid.firstUnadmitted());
    Thread* candidate = unsettled_.back();
    unsettled_.pop_back();
    if (grid.isQueued(*candidate) && !hasIntent(*candidate)) actor = candidate;
  }
  // A thread that woke with no event is found here.
  for (Block* block :
       actor == nullptr && (grid.launch().features & kPolls) != 0 ? grid.resident() : std::span<Block* const>{}) {
    const auto idle = std::ranges::find_if(block->ready(), [&](const Thread* other) { return !hasIntent(*other); });
    if (idle != block->ready().end()) actor = *idle;
  }
  if (actor == nullptr) actor = hasIntent(grid.inOrder(last).front()) ? &decide() : &grid.inOrder(last).front();
  actor->block->bringToFront(*actor);
  return {actor->block, 0};
}

void PathScheduler::resumed(const Thread& actor, bool /*preemptsTheLast*/) {
  if (!grid_->scheduled()) unsettled_.push_back(&grid_->actorOf(actor));
  if (!hasIntent(actor)) return;
  reverse();
  const ThreadId id = grid_->idOf(actor);
  const bool lastCanGoOn = last_ && (*last_ == id || find(*last_) != nullptr);
  decisions_.push_back({id, last_.value_or(id), preemptions_, lastCanGoOn, !grid_->scheduled()});
  if (lastCanGoOn && *last_ != id) ++preemptions_;
  last_ = id;
  if (searching_ && decisions_.size() <= kMostDecisions) dependence_.beginEvent(id);
}

void PathScheduler::accessed(const Thread& thread, const Access& access) {
  orderCanShow_ = orderCanShow_ || (access.site->action != Action::Read && access.site->action != Action::Write);
  if (!searching_ || result_.redundant || decisions_.empty()) return;
  if (decisions_.size() > kMostDecisions) {
    result_.gaps.emplace("a run made more than 2^23 accesses");
    return;
  }
  if (decisions_.back().taken != grid_->idOf(grid_->actorOf(thread))) {
    result_.gaps.emplace("an asynchronous copy landed between decisions");
    return;
  }
  dependence_.access(access, races_);
  for (Sleep& sleep : sleeps_) {
    if (sleep.until != kAsleep) continue;
    const Thread* sleeper = find(sleep.id);
    bool disturbed = sleeper == nullptr;
    forEachBit(sleeper != nullptr ? grid_->nextLanes(*sleeper) : 0, [&](unsigned lane) {
      const Thread& other = sleeper->block->lane(sleeper->warp(), lane);
      // An intent on no known bytes, such as a texture fetch, may touch any.
      disturbed = disturbed || (other.intent.size != 0 &&
                                (other.intent.address == 0 || conflict(access, foresee(*other.site, other.intent))));
    });
    if (disturbed) sleep.until = decisions_.size();
  }
}

// Turns the races of the open decision into reversals. It waits until the decision is over, as a warp makes many
// accesses.
void PathScheduler::reverse() {
  const std::vector<std::uint64_t> races = std::exchange(races_, {});
  const std::uint64_t later = decisions_.size() - 1;
  if (races.empty() || (!branches_.empty() && later < branches_.back().decision)) return;
  if (oversubscribed_) result_.gaps.emplace("a grid with racing blocks is larger than the device holds at once");
  for (const std::uint64_t earlier : races) {
    work_ += later - earlier;
    if (work_ > kMostWork || result_.reversals.size() >= kMostReversals) {
      result_.gaps.emplace("a run had too many races to reverse them all");
      return;
    }
    std::vector<ThreadId> initials;
    for (std::uint64_t event = later; event > earlier; --event) {
      if (dependence_.dependsOnNoneAfter(event, event == later ? earlier + 1 : earlier))
        initials.push_back(decisions_[event].taken);
    }
    propose(earlier, initials);
    // Under a bound, the same switch may be free where the earlier actor's turn began (Coons, Musuvathi and McKinley
    // 2013).
    std::uint64_t start = earlier;
    while (bounded_ && start > 0 && decisions_[start - 1].taken == decisions_[earlier].taken) --start;
    if (start != earlier) propose(start, {decisions_[later].taken});
  }
}

void PathScheduler::propose(std::uint64_t decision, std::vector<ThreadId> initials) {
  const Decision& made = decisions_[decision];
  if (made.forced) {
    result_.gaps.emplace("threads raced while the watchdog was looking for a hang");
  } else if (!initials.empty() &&
             std::ranges::none_of(initials, [&](const ThreadId& id) { return sleeps(id, decision); })) {
    result_.reversals.push_back(
        {decision, made.taken, std::move(initials), made.preemptionsBefore, made.lastCanGoOn, made.last});
  }
}

std::uint32_t PathScheduler::choose(Choice choice, std::uint32_t /*options*/) {
  streamsHadChoice_ = streamsHadChoice_ || choice == Choice::Stream;
  return 0;
}

PathResult PathScheduler::conclude(bool foundErrors) {
  reverse();
  if (streamsHadChoice_ && (orderCanShow_ || foundErrors))
    result_.gaps.emplace("work in different streams could run in another order");
  return result_;
}

}  // namespace heddle
