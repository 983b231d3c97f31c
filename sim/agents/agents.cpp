// What a host thread can ask of the agents.
#include "agents/agents.h"

#include "abi/hooks.h"

namespace heddle {
namespace {

using Clockwork = std::chrono::steady_clock;

// What a poll counts for against the limit on steps.
constexpr std::uint64_t kCostOfPoll = 64;
constexpr Site kHostSite{.action = Action::Other};

}  // namespace

Agents::Agents(Operations& operations, std::function<void()> afterWaiting)
    : operations_(operations),
      afterWaiting_(std::move(afterWaiting)),
      streams_(operations, [this](const Operation& operation) { noteIssue(operation); }) {}

void Agents::follow(RunContext& run) {
  run_ = &run;
  counts_ = {};
  threads_.renumber();
}

bool Agents::varies() const {
  return run_->machine.overlap == kOverlapAlways || (run_->machine.overlap == kOverlapIfSeveral && counts_.several) ||
         agentScheduler() != nullptr;
}

void Agents::noteNews(bool lasting) {
  ++news_;
  ++writes_;
  if (!lasting) return;
  run_->steps += std::exchange(counts_.idleSteps, 0);
  counts_.idleRounds = counts_.retries = 0;
  counts_.stuckSince.reset();
}

void Agents::noteWrite() { noteNews(true); }

void Agents::noteWait(const HostAgent& waiter, const ThreadId& awaited) const {
  if (AgentScheduler* judge = agentScheduler()) judge->waited(waiter.id(), awaited);
}

void Agents::noteIssue(const Operation& operation) {
  if (operation.role == Role::HostFunction) threads_.expectFunction(1);
  if (!counts_.firstStream) counts_.firstStream = operation.stream;
  counts_.several = counts_.several || counts_.firstStream != operation.stream;
  counts_.deniedQuery = false;
  threads_.current().polls = {};
  if (AgentScheduler* judge = agentScheduler())
    judge->waited(workId(operation.stream, operation.sequence), threads_.current().id());
}

void Agents::noteUseOfDevice() {
  HostAgent& me = threads_.current();
  if (threads_.takeWasUnruly()) {
    run_->log.notice(
        "A host thread waited in a way that heddle does not see, or ran for seconds while others were ready. It was "
        "then "
        "taken to follow all the others, so a race may have been missed, and a seed may not repeat this run.");
  }
  if (std::exchange(me.usesDevice, true) || !me.overtakenBy || me.overtakenBy->precedes(me.known.streams)) return;
  run_->log.notice(
      "A host thread first used the device after others had run hundreds of operations. A race between those and its "
      "own would not show.");
}

void Agents::step(const Footprint& intent, bool deviceToo) {
  constexpr unsigned kLongestTurn = 1 << 12;
  HostAgent& me = threads_.current();
  now_ += 1000;
  me.intent = intent;
  me.intent->site = &kHostSite;
  if (__heddle_host_watch.company == 0 || ++counts_.stepsInTurn < kLongestTurn)
    return passTurn(deviceToo || agentScheduler() != nullptr);
  poll(kLongestTurn * kCostOfPoll, "goes round a loop here");
}

void Agents::enterCall() {
  noteUseOfDevice();
  if (threads_.all().size() > 1) step({.size = 1}, false);
}

void Agents::touch(std::uint64_t topic, Effect effect) {
  // No memory lies at such an address.
  constexpr Address kTopics = Address{1} << 60;
  if (AgentScheduler* judge = threads_.all().size() > 1 ? agentScheduler() : nullptr)
    judge->touched(threads_.current().id(), {&kHostSite, kTopics + 4 * topic, 4, effect, false, 0});
}

void Agents::poll(std::uint64_t cost, const char* what) {
  HostAgent& me = threads_.current();
  if (AgentScheduler* judge = me.polls.certain ? nullptr : agentScheduler())
    judge->noteGap("a host thread waits in a loop that may keep state from one pass to the next");
  counts_.stepsInTurn = 0;
  me.state = HostAgent::State::Polling;
  me.waitsFor = what;
  me.waitsAt = HostStack::from(me.frame);
  if (me.polls.onDevice || !tasks_.empty()) charge(cost);
  passTurn();
}

bool Agents::stepTo(Address address, std::uint32_t size, unsigned flags, bool onDevice) {
  constexpr std::uint32_t kSurelyWaiting = 3;
  constexpr std::uint32_t kPassesInTurn = 64;
  HostAgent& me = threads_.current();
  const bool writes = (flags & kHostWrites) != 0;
  const Footprint intent{&kHostSite, address, size, writes ? Effect::Writes : Effect::Reads, false, 0};
  if ((flags & kHostPolls) == 0) {
    if (writes) me.polls = {};
    step(intent, onDevice);
    return true;
  }
  const bool spins = (flags & kHostSpins) != 0;
  const std::uint32_t repeats = me.polls.repeatsAt(address);
  if (spins ? repeats != 0 : repeats % kPassesInTurn == kSurelyWaiting) {
    me.intent = intent;
    me.polls.watch(address, spins);
    me.polls.onDevice = me.polls.onDevice || onDevice;
    poll(kPassesInTurn * kCostOfPoll, "polls here");
    me.polls.watched.clear();
    me.polls.certain = false;
  } else if (repeats <= kSurelyWaiting || agentScheduler() != nullptr) {
    step(intent, onDevice);
  }
  return me.polls.note(address, size) < kSurelyWaiting;
}

bool Agents::wait(const StreamPosition& target, bool patient) {
  HostAgent& me = threads_.current();
  if (me.function != nullptr) return false;
  settle();
  me.needed = streams_.neededFor(target);
  if (!me.needed.empty()) {
    std::ranges::reverse(me.needed);
    me.state = HostAgent::State::Awaiting;
    me.patient = patient;
    me.waitsFor = "waits here for the device";
    if (patient && me.frame != nullptr) me.waitsAt = HostStack::from(me.frame);
    me.intent.reset();
    if (threads_.all().size() > 1) me.intent = {&kHostSite, 0, 1, Effect::Reads, false, 0};
    passTurn();
  }
  afterWaiting_();
  return me.needed.empty();
}

void Agents::await(const StreamPosition& target) {
  HostAgent& me = threads_.current();
  me.known.streams.join(target.after);
  me.polls = {};
  if (!wait(target, true)) return;
  streams_.teach(me.known);
  if (AgentScheduler* judge = agentScheduler()) judge->followed(me.id(), target.after);
}

bool Agents::query(const StreamPosition& target, bool follows) {
  HostAgent& me = threads_.current();
  const unsigned flags = std::exchange(__heddle_host_watch.nextCall, 0);
  const bool isKnown = std::ranges::all_of(target.ends, [&](const auto& end) {
    return me.known.streams[end.first] >= end.second && streams_.find(end.first, end.second) == nullptr;
  });
  if (isKnown) return await(target), true;

  // Saying "not ready" twice running tells a search nothing new, and would never end.
  const bool asks = varies() && (flags & kHostIgnores) == 0;
  const bool again = asks && counts_.deniedQuery && agentScheduler() != nullptr;
  if (again && (flags & kHostSpins) == 0) agentScheduler()->noteGap("a loop of queries may count its passes");
  counts_.deniedQuery = asks && !again && run_->scheduler->choose(Choice::Query, 2) != 0;
  if (counts_.deniedQuery || (flags & kHostIgnores) != 0) return false;
  if (tryThrough(target)) {
    if (follows) await(target);
    return true;
  }
  me.polls.onDevice = true;
  me.intent.reset();
  poll(16 * kCostOfPoll, "asks here whether the work has ended");
  return false;
}

void Agents::catchUp() {
  if (streams_.waiting() == 0 || std::exchange(caughtUp_, streams_.issued()) == streams_.issued()) return;
  if (!varies() || run_->scheduler->choose(Choice::Lag, 2) == 0) tryThrough(streams_.everything());
}

void Agents::noteLagging(const std::shared_ptr<Operation>& copy) {
  copy->role = Role::LaggingCopy;
  copy->issuer = threads_.freshEpoch();
  std::erase_if(lagging_, [&](const auto& earlier) { return earlier->precedes(threads_.current().known.streams); });
  lagging_.push_back(copy);
}

void Agents::settle() {
  operations_.settle([&](const Operation& operation) { return allFollow(operation); });
}

bool Agents::block(const Blocking& how) {
  HostAgent& me = threads_.current();
  const Clockwork::time_point began = Clockwork::now();
  me.state = HostAgent::State::Blocked;
  me.waitsFor = how.waitsFor;
  me.waitsAt = HostStack::from(me.frame);
  me.object = how.object;
  me.mayWakeFromOutside = how.mayWakeFromOutside;
  me.woken = false;
  me.intent.reset();
  me.lastTurn = ++turns_;
  // A limit is mostly what is left until a deadline, which is never quite the same twice.
  if (how.limit)
    me.deadline =
        now_ + 1 + std::chrono::nanoseconds(std::chrono::round<std::chrono::milliseconds>(*how.limit)).count();
  if (AgentScheduler* judge = how.limit && how.object != 0 ? agentScheduler() : nullptr)
    judge->noteGap("a host thread's wait may time out");
  passTurn();
  const bool ranOut = !me.woken && me.deadline && *me.deadline <= now_;
  me.deadline.reset();
  if (!me.woken && how.mayWakeFromOutside) threads_.absorbAll(me);
  while (ranOut && Clockwork::now() < began + *how.limit) threads_.doze(began + *how.limit);
  return !ranOut;
}

unsigned Agents::wake(Address object, unsigned most) {
  std::vector<HostAgent*> waiters;
  for (HostAgent& thread : threads_.all()) {
    if (thread.state == HostAgent::State::Blocked && thread.object == object) waiters.push_back(&thread);
  }
  std::ranges::sort(waiters, {}, &HostAgent::lastTurn);
  waiters.resize(std::min<std::size_t>(waiters.size(), most));
  for (HostAgent* thread : waiters) {
    thread->state = HostAgent::State::Ready;
    thread->woken = true;
    thread->known.join(threads_.release());
    noteWait(*thread, threads_.current().id());
  }
  return waiters.size();
}

void Agents::followBlocked(Address object) {
  for (const HostAgent& thread : threads_.all()) {
    if (thread.state == HostAgent::State::Blocked && thread.object == object) noteWait(threads_.current(), thread.id());
  }
}

void Agents::giveWay(std::optional<std::chrono::nanoseconds> time, bool seen) {
  // One long sleep is no sign of a hang, and many are.
  constexpr std::uint64_t kSleepsToHang = 64;
  HostAgent& me = threads_.current();
  if (time) {
    if (!tasks_.empty() || me.polls.onDevice)
      charge(std::min<std::uint64_t>(time->count() / 3, run_->machine.maxSteps / kSleepsToHang));
    if (AgentScheduler* judge = __heddle_host_watch.company != 0 ? agentScheduler() : nullptr)
      judge->noteGap("a host thread sleeps");
    block({"sleeps here", 0, time});
  } else {
    me.intent.reset();
    poll(16 * kCostOfPoll, "yields here");
  }
  if (!seen) threads_.absorbAll(me);
}

HostAgent& Agents::spawn() {
  counts_.several = true;
  HostAgent& child = threads_.add(threads_.release());
  noteWait(child, threads_.current().id());
  return child;
}

void Agents::exitThread(Address object) {
  HostAgent& me = threads_.current();
  if (Queued* function = std::exchange(me.function, nullptr)) {
    function->operation->heard = me.known;
    if (AgentScheduler* judge = agentScheduler()) judge->waited(workId(me.key, me.epoch), me.id());
    end(*function);
  } else {
    // Its last step, which a join follows.
    step({.address = object, .size = 4, .effect = Effect::Writes}, false);
    threads_.releaseTo(object);
    wake(object);
  }
  threads_.announce(me.known);
  // It keeps the baton until it knows whom to give it to.
  me.state = HostAgent::State::Exited;
  me.handle = {};
  HostAgent* next = nextThread(&me, true);
  threads_.remove(me);
  threads_.leaveTo(next);
}

void Agents::runNested(Operation operation, const std::function<void()>& run) {
  const auto nested = std::make_shared<Operation>(std::move(operation));
  Operation& outer = *running_;
  nested->device = outer.device;
  nested->known.join(task_->work->operation->known);
  nested->known.streams.join(nested->after);
  operations_.begin(nested);
  running_ = task_->running = nested.get();
  run();
  running_ = task_->running = &outer;
  outer.heard.join(nested->heard);
  nested->ended = true;
}

}  // namespace heddle
