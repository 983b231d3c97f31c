#include "schedule/path.h"

#include <algorithm>

namespace heddle {
namespace {

class PathScheduler : public Scheduler {
 public:
  PathScheduler(Launch& launch, Decisions& decisions) : launch_(launch), decisions_(decisions) {
    decisions.startLaunch(launch.spec());
  }

  unsigned interests() const override { return kStepEvents; }
  void beyondScheduling(std::string_view what) override { decisions_.noteGap(what); }

  void blockStarted(Block& block) override {
    for (auto thread = block.threads.rbegin(); thread != block.threads.rend(); ++thread) {
      if (&launch_.actorOf(*thread) == &*thread) unexamined_.push_back(&*thread);
    }
  }

  void waited(std::span<Thread* const> waiters, std::span<Thread* const> awaited) override {
    const auto ids = [&](std::span<Thread* const> threads) {
      std::vector<ThreadId> actors;
      for (const Thread* thread : threads) {
        const ThreadId id = launch_.idOf(launch_.actorOf(*thread));
        if (actors.empty() || actors.back() != id) actors.push_back(id);
      }
      return actors;
    };
    decisions_.noteWait(ids(waiters), ids(awaited));
    for (auto thread = waiters.rbegin(); thread != waiters.rend(); ++thread)
      unexamined_.push_back(&launch_.actorOf(**thread));
  }

  Turn next(Thread* last, bool canGoOn) override {
    if (canGoOn && !hasIntent(*last)) return {last->block, 0};
    Thread* actor = nullptr;
    while (actor == nullptr && (!unexamined_.empty() || launch_.canAdmit())) {
      if (unexamined_.empty()) launch_.admit(launch_.residents().firstUnadmitted());
      Thread* candidate = unexamined_.back();
      unexamined_.pop_back();
      if (launch_.isQueued(*candidate) && !hasIntent(*candidate)) actor = candidate;
    }
    // A thread that woke with no event is found here.
    const bool mayHide = actor == nullptr && launch_.spec().has(kPolls);
    for (Block* block : mayHide ? launch_.residents().blocks() : std::span<Block* const>{}) {
      const auto idle = std::ranges::find_if(block->ready(), [&](const Thread* other) { return !hasIntent(*other); });
      if (idle != block->ready().end()) actor = *idle;
    }
    if (actor == nullptr) actor = hasIntent(launch_.inOrder(last).front()) ? &decide() : &launch_.inOrder(last).front();
    actor->block->bringToFront(*actor);
    return {actor->block, 0};
  }

  void resumed(const Thread& actor, bool /*preemptsTheLast*/) override {
    if (!launch_.scheduled()) unexamined_.push_back(&launch_.actorOf(actor));
    if (!hasIntent(actor)) return;
    const ThreadId id = launch_.idOf(actor);
    decisions_.add(id, last_.value_or(id), last_ && (*last_ == id || find(*last_) != nullptr), !launch_.scheduled());
    last_ = id;
  }

  void accessed(const Thread& thread, const Footprint& access) override {
    if (!decisions_.noteAccess(launch_.idOf(launch_.actorOf(thread)), access)) return;
    for (Decisions::Sleep& sleep : decisions_.sleepers()) {
      if (sleep.until == Decisions::Sleep::kAsleep && disturbs(access, find(sleep.id)))
        sleep.until = decisions_.count();
    }
  }

 private:
  bool disturbs(const Footprint& access, const Thread* sleeper) const {
    if (sleeper == nullptr) return true;
    bool disturbed = false;
    forEachBit(launch_.nextLanes(*sleeper), [&](unsigned lane) {
      const Thread& other = sleeper->block->lane(sleeper->warp(), lane);
      // An intent on no known bytes, such as a texture fetch, may touch any.
      disturbed = disturbed || (other.intent.size != 0 &&
                                (other.intent.address == 0 || conflict(access, foresee(*other.site, other.intent))));
    });
    return disturbed;
  }

  bool hasIntent(const Thread& actor) const {
    bool any = false;
    forEachBit(launch_.nextLanes(actor),
               [&](unsigned lane) { any = any || actor.block->lane(actor.warp(), lane).intent.size != 0; });
    return any;
  }

  Thread* find(const ThreadId& id) const {
    return id.launch == launch_.spec().serial ? launch_.queuedActor(id) : nullptr;
  }

  Thread* byDefault(bool mindSleepers) const {
    const auto awake = [&](const Thread* actor) {
      return !mindSleepers || !decisions_.sleeps(launch_.idOf(*actor), decisions_.count());
    };
    if (Thread* last = last_ ? find(*last_) : nullptr; last != nullptr && awake(last)) return last;
    for (Block* block : launch_.residents().blocks()) {
      const auto actor = std::ranges::find_if(block->ready(), awake);
      if (actor != block->ready().end()) return *actor;
    }
    return nullptr;
  }

  Thread& decide() {
    Thread* usual = byDefault(false);
    const ThreadId* branch = decisions_.takeBranch();
    Thread* chosen = branch != nullptr ? find(*branch) : byDefault(true);
    if (chosen == nullptr) {
      decisions_.markRedundant();
      return *usual;
    }
    if (chosen != usual) decisions_.markUnusual(launch_.idOf(*chosen));
    return *chosen;
  }

  Launch& launch_;
  Decisions& decisions_;
  std::vector<Thread*> unexamined_;  // actors that may stand before a step that accesses nothing
  std::optional<ThreadId> last_;
};

std::unique_ptr<RunScheduler> makePath(const Plan& plan) {
  constexpr std::size_t kEach = 1 + kThreadNumbers;
  const Numbers& numbers = plan.numbers;
  if (numbers.size() % kEach != 1 || numbers.size() / kEach != numbers[0]) return nullptr;
  PathRequest request;
  for (std::size_t at = 1; at < numbers.size(); at += kEach)
    request.branches.push_back({numbers[at], threadAt(&numbers[at + 1])});
  return std::make_unique<PathRun>(std::move(request));
}

constexpr StrategyKind kPathKind{kPath, makePath};
HEDDLE_REGISTER_IN(strategyKinds, kPathKind);

}  // namespace

Plan PathRun::toPlan(const Machine& machine, const PathResult& run) {
  Numbers numbers{run.path.size()};
  for (const auto& [decision, actor] : run.path) {
    numbers.push_back(decision);
    appendThread(numbers, actor);
  }
  return {machine, kPath, std::move(numbers)};
}

std::unique_ptr<Scheduler> PathRun::schedulerFor(Launch& launch) {
  return std::make_unique<PathScheduler>(launch, decisions_);
}

std::uint32_t PathRun::choose(Choice choice, std::uint32_t /*options*/) {
  if (choice == Choice::Stream) decisions_.noteChoiceOfStream();
  return 0;
}

}  // namespace heddle
