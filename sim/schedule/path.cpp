#include "schedule/path.h"

#include <algorithm>

namespace heddle {

class PathRun::OfLaunch : public Scheduler {
 public:
  OfLaunch(Launch& launch, PathRun& run) : launch_(launch), run_(run) {
    run.launches_[launch.spec().serial] = this;
    decisions_.startLaunch(launch.spec(), run.picked_);
  }

  const Launch& launch() const { return launch_; }
  // Whether all its actors stand before an access, and wait for a decision.
  bool isPoised() const { return poised_; }
  void grant(const ThreadId& actor) { granted_ = actor; }

  void stirred() override { poised_ = false; }
  void launchResumed() override { poised_ = false; }
  void launchEnded() override {
    run_.launches_.erase(launch_.spec().serial);
    decisions_.endLaunch(launch_.spec());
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
    if (const std::optional<ThreadId> granted = std::exchange(granted_, std::nullopt))
      return turnOf(*launch_.queuedActor(*granted));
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
    if (actor != nullptr) return turnOf(*actor);
    if (Thread& front = launch_.inOrder(last).front(); !hasIntent(front)) return turnOf(front);
    poised_ = !launch_.isAlone();
    return poised_ ? Turn{nullptr, 0} : turnOf(*launch_.queuedActor(run_.decide()));
  }

  void resumed(const Thread& actor, bool /*preemptsTheLast*/) override {
    if (!launch_.scheduled()) unexamined_.push_back(&launch_.actorOf(actor));
    if (hasIntent(actor)) run_.note(launch_.idOf(actor), !launch_.scheduled());
  }

  void accessed(const Thread& thread, const Footprint& access) override {
    run_.touched(launch_.idOf(launch_.actorOf(thread)), access);
  }

  bool disturbs(const Footprint& access, const Thread* sleeper) const {
    if (sleeper == nullptr) return true;
    bool disturbed = false;
    forEachBit(launch_.nextLanes(*sleeper), [&](unsigned lane) {
      const Thread& other = sleeper->block->lane(sleeper->warp(), lane);
      // An intent on no known bytes, such as a texture fetch, may touch any.
      disturbed =
          disturbed || (other.intent.size != 0 && (other.intent.address == 0 || conflict(access, footprintOf(other))));
    });
    return disturbed;
  }

 private:
  static Turn turnOf(Thread& actor) {
    actor.block->bringToFront(actor);
    return {actor.block, 0};
  }

  Footprint footprintOf(const Thread& thread) const {
    // The site of a sequential atomic is also that of its fence.
    if (thread.intent.address == kFenceAddress) return {thread.site, kFenceAddress, 4, Effect::Writes, false, 0};
    return foresee(*thread.site, thread.intent, launch_.spec().machine.weak);
  }

  bool hasIntent(const Thread& actor) const {
    bool any = false;
    forEachBit(launch_.nextLanes(actor),
               [&](unsigned lane) { any = any || actor.block->lane(actor.warp(), lane).intent.size != 0; });
    return any;
  }

  Launch& launch_;
  PathRun& run_;
  Decisions& decisions_ = run_.decisions_;
  std::vector<Thread*> unexamined_;  // actors that may stand before a step that accesses nothing
  std::optional<ThreadId> granted_;
  bool poised_ = false;
};

namespace {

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
  for (const auto& [moment, actor] : run.path) {
    numbers.push_back(moment.first);
    appendThread(numbers, actor);
  }
  return {machine, kPath, std::move(numbers)};
}

std::unique_ptr<Scheduler> PathRun::schedulerFor(Launch& launch) { return std::make_unique<OfLaunch>(launch, *this); }

std::uint32_t PathRun::choose(Choice choice, std::uint32_t options) {
  // Work that stays behind can be put in any order with what the host does next.
  if (choice == Choice::Lag) return 1;
  return choice >= Choice::Query ? decisions_.answer(options) : 0;
}

PathRun::OfLaunch* PathRun::launchOf(const ThreadId& id) const {
  const auto launch = launches_.find(id.launch);
  return launch != launches_.end() ? launch->second : nullptr;
}

const Contender* PathRun::hostOf(const ThreadId& id) const {
  const auto host = std::ranges::find(hosts_, id, &Contender::id);
  return host != hosts_.end() ? &*host : nullptr;
}

bool PathRun::canGoOn(const ThreadId& id) const {
  const OfLaunch* own = launchOf(id);
  return own != nullptr ? own->launch().queuedActor(id) != nullptr : hostOf(id) != nullptr;
}

std::optional<ThreadId> PathRun::byDefault(bool mindSleepers) const {
  const auto awake = [&](const ThreadId& id) { return !mindSleepers || !decisions_.sleeps(id, decisions_.count()); };
  if (last_ && canGoOn(*last_) && awake(*last_)) return last_;
  for (const auto& [serial, own] : launches_) {
    for (Block* block : own->isPoised() || Launch::current() == &own->launch() ? own->launch().residents().blocks()
                                                                               : std::span<Block* const>{}) {
      for (const Thread* actor : block->ready()) {
        if (awake(own->launch().idOf(*actor))) return own->launch().idOf(*actor);
      }
    }
  }
  const auto host = std::ranges::find_if(hosts_, awake, &Contender::id);
  return host != hosts_.end() ? std::optional(host->id) : std::nullopt;
}

ThreadId PathRun::decide() {
  const ThreadId usual = byDefault(false).value_or(ThreadId{});
  const ThreadId* branch = decisions_.takeBranch();
  const std::optional<ThreadId> chosen = branch == nullptr  ? byDefault(true)
                                         : canGoOn(*branch) ? std::optional(*branch)
                                                            : std::nullopt;
  if (!chosen) decisions_.markRedundant();
  if (chosen && *chosen != usual) decisions_.markUnusual(*chosen);
  return chosen.value_or(usual);
}

void PathRun::note(const ThreadId& actor, bool forced) {
  decisions_.add(actor, last_.value_or(actor), last_ && (*last_ == actor || canGoOn(*last_)), forced);
  last_ = actor;
}

std::size_t PathRun::pick(std::span<const Contender> contenders) {
  const auto place = [&](auto contender) {
    picked_ = contender->id;
    return static_cast<std::size_t>(contender - contenders.begin());
  };
  hosts_.clear();
  const auto eager = std::ranges::find_if(contenders, [&](const Contender& one) {
    return one.launch != nullptr ? !launches_.at(one.launch->spec().serial)->isPoised() : !one.intent;
  });
  if (eager != contenders.end()) return place(eager);

  std::ranges::copy_if(contenders, std::back_inserter(hosts_),
                       [](const Contender& one) { return one.launch == nullptr; });
  const ThreadId actor = decide();
  OfLaunch* own = launchOf(actor);
  const auto chosen = std::ranges::find_if(contenders, [&](const Contender& one) {
    return own != nullptr ? one.launch == &own->launch() : one.id == actor;
  });
  if (chosen == contenders.end()) return place(contenders.begin());  // a token for another run
  if (own != nullptr) {
    own->grant(actor);
  } else {
    note(actor, false);
    if (chosen->intent && chosen->intent->address != 0) touched(actor, *chosen->intent);
  }
  return place(chosen);
}

bool PathRun::disturbs(const Footprint& access, const ThreadId& actor, const ThreadId& sleeper) const {
  if (const OfLaunch* own = launchOf(sleeper)) return own->disturbs(access, own->launch().queuedActor(sleeper));
  const Contender* host = hostOf(sleeper);
  if (host == nullptr || !host->intent) return true;
  return host->intent->address != 0 ? conflict(access, *host->intent) : actor.launch == kHostLaunch;
}

void PathRun::touched(const ThreadId& actor, const Footprint& access) {
  if (!decisions_.noteAccess(actor, access)) return;
  for (Decisions::Sleep& sleep : decisions_.sleepers()) {
    if (sleep.until == Decisions::Sleep::kAsleep && disturbs(access, actor, sleep.id)) sleep.until = decisions_.count();
  }
}

}  // namespace heddle
