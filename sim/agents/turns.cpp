// Who goes on next, and the turns of the device's work.
#include <thread>

#include "agents/agents.h"

namespace heddle {
namespace {

using enum HostAgent::State;

constexpr std::size_t kMostOptions = 16;
constexpr std::size_t kMostTasks = 128;  // as many kernels as an H100 runs at once
constexpr std::size_t kUsualTasks = 8;
// A launch that polls, and lets no thread exit for this many steps, may be waiting without its threads being parked.
constexpr std::int64_t kLongestSlice = 1 << 18;

}  // namespace

void Agents::passTurn(bool deviceToo) {
  HostAgent& me = threads_.current();
  for (HostAgent* next = nextThread(&me, deviceToo); next != &me; next = nextThread(&me, true)) {
    threads_.handTo(*next);
    if (me.state == Ready) return;
  }
}

HostAgent* Agents::nextThread(HostAgent* me, bool deviceToo) {
  while (me->state != Exited || threads_.all().size() > 1) {
    review();
    gatherOptions(me, deviceToo);
    if (releaseImpatient()) continue;
    if (options_.empty()) {
      if (const std::optional<Hang> hang = verdict()) {
        reportHang(*hang);
      } else if (!wakePoller()) {
        // A thread that is away may be waiting for this one to be really gone.
        if (me->state == Exited && std::ranges::count(threads_.all(), Away, &HostAgent::state) != 0) break;
        idle();
      }
      continue;
    }
    const auto [thread, work] = choose();
    if (thread == nullptr) {
      advance(*work);
      continue;
    }
    if (thread != me) counts_.stepsInTurn = 0;
    thread->intent.reset();
    return thread;
  }
  return nullptr;
}

void Agents::review() {
  // Launches that stall, and free each other only to stall again, may do so for ever.
  constexpr unsigned kMostRetries = 256;
  for (HostAgent& thread : threads_.all()) {
    while (thread.state == Awaiting && !thread.needed.empty() && firstNeeded(thread) == nullptr)
      thread.needed.pop_back();
    if ((thread.state == Awaiting && thread.needed.empty()) ||
        (thread.state == HostAgent::State::Polling && thread.polls.anyChanged()) ||
        (thread.state == Blocked && thread.deadline && *thread.deadline <= now_))
      thread.state = Ready;
  }
  for (Task& task : tasks_) {
    const bool stirred = std::exchange(task.writesSeen, writes_) != writes_ && task.launch->stir();
    if (task.state != Task::State::Stalled) {
      if (stirred) task.state = Task::State::Running;
    } else if ((stirred || task.newsSeen != news_) && task.launch->stall() != Hang::TooManySteps &&
               counts_.retries < kMostRetries) {
      ++counts_.retries;
      task.state = Task::State::Running;
    }
  }
}

Task* Agents::taskOf(const Queued& work) {
  const auto task = std::ranges::find(tasks_, &work, &Task::work);
  return task != tasks_.end() ? &*task : nullptr;
}

// For work that has begun, or is ready to.
bool Agents::canRun(const Queued& work) {
  if (!work.begun) return !work.launches || tasks_.size() < kMostTasks;
  const Task* task = taskOf(work);
  return task != nullptr && task->state == Task::State::Running;
}

Queued* Agents::firstNeeded(const HostAgent& thread) {
  return thread.state == Awaiting ? streams_.find(thread.needed.back().stream, thread.needed.back().sequence) : nullptr;
}

// The first is the one that goes on if the schedule has no say.
void Agents::gatherOptions(HostAgent* me, bool deviceToo) {
  options_.clear();
  const auto offer = [&](Queued* work) {
    if (work != nullptr && canRun(*work) && std::ranges::find(options_, work, &Option::work) == options_.end())
      options_.push_back({nullptr, work});
  };
  if (me->state == Ready) options_.push_back({me, nullptr});
  offer(firstNeeded(*me));
  if (!options_.empty() && run_->machine.overlap == kOverlapIfStalled && me->state == Awaiting &&
      !options_[0].work->begun)
    return streams_.forEachReady(kMostOptions, [&](Queued& work) { return offer(&work), true; });
  if (!options_.empty() && !varies()) return;

  // From the thread after this one, so that all get their turn.
  for (const bool later : {true, false}) {
    for (HostAgent& thread : threads_.all()) {
      if (thread.state == Ready && &thread != me && (thread.number > me->number) == later)
        options_.push_back({&thread, nullptr});
    }
  }
  if (!deviceToo && me->state == Ready) return;
  for (const HostAgent& thread : threads_.all()) offer(firstNeeded(thread));
  for (const Task& task : tasks_) offer(task.work);
  const bool all = agentScheduler() != nullptr || std::ranges::none_of(options_, &Option::work);
  if (!all && tasks_.size() >= kUsualTasks) return;
  streams_.forEachReady(all ? std::nullopt : std::optional(kMostOptions), [&](Queued& work) {
    if (agentScheduler() != nullptr && !canRun(work))
      agentScheduler()->noteGap("more kernels were ready than can run at once");
    if (agentScheduler() != nullptr || options_.size() < kMostOptions) offer(&work);
    return agentScheduler() != nullptr || options_.size() < kMostOptions;
  });
}

// Ends the waits that last only while the device gets somewhere, if it does not.
bool Agents::releaseImpatient() {
  if (std::ranges::any_of(options_, &Option::work) ||
      (!options_.empty() && !varies() && options_[0].thread == &threads_.current()))
    return false;
  const auto isWorking = [](const HostAgent& thread) {
    return thread.function != nullptr && (thread.state == Ready || (thread.state == Blocked && thread.object == 0));
  };
  if (std::ranges::any_of(threads_.all(), isWorking)) return false;
  bool any = false;
  for (HostAgent& thread : threads_.all()) {
    if (thread.state != Awaiting || thread.patient || canRun(*firstNeeded(thread))) continue;
    thread.state = Ready;
    any = true;
  }
  return any;
}

Agents::Option Agents::choose() {
  if (AgentScheduler* judge = agentScheduler()) {
    std::vector<Contender> contenders;
    for (const auto& [thread, work] : options_) {
      const Task* task = work != nullptr ? taskOf(*work) : nullptr;
      contenders.push_back(thread != nullptr ? Contender{thread->id(), nullptr, thread->intent}
                                             : Contender{workId(work->operation->stream, work->operation->sequence),
                                                         task != nullptr ? task->launch : nullptr});
    }
    return options_[judge->pick(contenders)];
  }
  if (options_.size() == 1) return options_[0];
  if (varies()) return options_[run_->scheduler->choose(Choice::Agent, options_.size())];
  const bool asks = run_->machine.overlap == kOverlapIfStalled && std::ranges::all_of(options_, &Option::work);
  return options_[asks ? run_->scheduler->choose(Choice::Stream, options_.size()) : 0];
}

// Gives a turn to the poller that has waited longest for one.
bool Agents::wakePoller() {
  constexpr std::uint64_t kHastyRounds = 2000;
  HostAgent* thread = nullptr;
  Task* task = nullptr;
  for (HostAgent& other : threads_.all()) {
    if (other.state == HostAgent::State::Polling && !other.polls.certain &&
        (thread == nullptr || other.lastTurn < thread->lastTurn))
      thread = &other;
  }
  for (Task& other : tasks_) {
    if (other.state == Task::State::Polling && (task == nullptr || other.lastTurn < task->lastTurn)) task = &other;
  }
  if (task != nullptr && (thread == nullptr || task->lastTurn < thread->lastTurn)) {
    task->state = Task::State::Running;
  } else if (thread != nullptr) {
    thread->state = Ready;
    thread->lastTurn = ++turns_;
  } else {
    return false;
  }
  // A short sleep ends before a loop with a bound does, and a long one after it.
  now_ += ++counts_.idleRounds < kHastyRounds ? 1'000'000 : 1000;
  return true;
}

// Lets time pass.
void Agents::idle() {
  using namespace std::chrono_literals;
  std::optional<std::uint64_t> soonest;
  bool watchesOutside = false;
  for (const HostAgent& thread : threads_.all()) {
    if (thread.state == Blocked && thread.deadline)
      soonest = std::min(soonest.value_or(*thread.deadline), *thread.deadline);
    watchesOutside = watchesOutside || thread.state == Away || (thread.state == Blocked && thread.mayWakeFromOutside);
  }
  if (soonest && !watchesOutside) {
    now_ = *soonest;
    return;
  }
  threads_.doze(std::chrono::steady_clock::now() + 1ms);
  now_ += 1'000'000;
  if (!tasks_.empty()) charge(1 << 16);
  for (HostAgent& thread : threads_.all()) {
    if (thread.state == Blocked && thread.mayWakeFromOutside) thread.state = Ready;
  }
}

void Agents::advance(Queued& work) {
  if (work.begun) return resume(*taskOf(work));
  settle();
  streams_.begin(work);
  Operation& operation = *work.operation;
  if (AgentScheduler* judge = agentScheduler())
    judge->followed(workId(operation.stream, operation.sequence), operation.known.streams);
  if (operation.role == Role::HostFunction) return startFunction(work);
  if (work.launches && work.run) {
    if (spareCoroutines_.empty()) spareCoroutines_.push_back(std::make_unique<Coroutine>());
    Task& task = tasks_.emplace_back(Task{&work, &operation, std::move(spareCoroutines_.back())});
    spareCoroutines_.pop_back();
    return resume(task);
  }
  running_ = &operation;
  if (work.run) work.run();
  running_ = nullptr;
  end(work);
}

// As on a GPU, it has a thread of its own: the one that waits may hold a lock that it needs.
void Agents::startFunction(Queued& work) {
  const Operation& operation = *work.operation;
  HostAgent& thread = threads_.add(operation.known);
  threads_.expectFunction(-1);
  thread.function = &work;
  thread.usesDevice = true;
  thread.known.streams.raise(thread.key = operation.stream, thread.epoch = operation.sequence);
  noteWait(thread, workId(operation.stream, operation.sequence));
  std::thread([this, &thread, &work] {
    {
      const Baton first(threads_, nullptr, &thread);
    }
    work.run();
    const Baton last(threads_);
    exitThread(0);
  }).detach();
}

void Agents::resume(Task& task) {
  constexpr std::uint32_t kSlices = 14;
  const auto canInterfere = [](const HostAgent& thread) {
    return thread.state != Exited && (thread.state != Awaiting || !thread.patient) &&
           (thread.state != Blocked || thread.deadline || thread.mayWakeFromOutside);
  };
  task.alone = run_->machine.overlap == kOverlapIfStalled ||
               (!streams_.hasCompany(*task.work) && std::ranges::none_of(threads_.all(), canInterfere));
  const bool overlaps = options_.size() > 1 || streams_.hasDependent(*task.work);
  const std::uint32_t slice =
      !task.alone && overlaps && varies() && agentScheduler() == nullptr && task.fate == Task::Fate::GoesOn
          ? run_->scheduler->choose(Choice::Slice, kSlices)
          : 0;
  // Slices lengthen as a launch goes on, so that a large one stays fast.
  task.budget = slice == 0 ? kUnlimitedSteps
                           : (std::int64_t{1} << (slice - 1)) - 1 + static_cast<std::int64_t>(task.mark.steps / 256);
  task_ = &task;
  running_ = task.running;
  const bool ended = task.launch != nullptr ? task.coroutine->resume() : task.coroutine->start(task.work->run);
  task_ = nullptr;
  running_ = nullptr;
  task.lastTurn = ++turns_;
  task.writesSeen = ++writes_;
  task.newsSeen = news_;
  if (!ended) return;
  Queued& work = *task.work;
  spareCoroutines_.push_back(std::move(task.coroutine));
  tasks_.remove_if([&](const Task& other) { return &other == &task; });
  end(work);
}

bool Agents::drive(Launch& launch) {
  Task& task = *task_;
  auto& mark = task.mark = {};
  for (;;) {
    const bool mayWait = !task.alone && agentScheduler() == nullptr && launch.spec().has(kPolls);
    const std::uint64_t last = mark.steps + (mayWait ? std::min(task.budget, kLongestSlice) : task.budget);
    Progress progress = Progress::Paused;
    do {
      const auto left = static_cast<std::int64_t>(last - launch.steps());
      progress = launch.run(pausesOften && task.alone ? 7 : left, task.alone);
    } while (pausesOften && task.alone && progress == Progress::Paused);
    now_ += launch.steps() - std::exchange(mark.steps, launch.steps());
    if (progress == Progress::Done) return true;

    const bool exited = std::exchange(mark.exits, launch.residents().exits()) != launch.residents().exits();
    if (exited) mark.stepsAtExit = mark.steps;
    if (std::exchange(mark.changes, launch.parking().changes()) != launch.parking().changes() || exited)
      noteNews(exited);
    const bool polls = progress == Progress::Polling || (mayWait && mark.steps - mark.stepsAtExit >= kLongestSlice);
    task.state = progress == Progress::Stalled ? Task::State::Stalled
                 : polls                       ? Task::State::Polling
                                               : Task::State::Running;
    task.launch = &launch;
    task.coroutine->pause();
    if (task.fate != Task::Fate::GoesOn) return false;
  }
}

void Agents::end(Queued& work) {
  // A copy has surely landed once a launch that was issued after it has ended.
  if (const Operation& operation = *work.operation; operation.role == Role::Launch) {
    std::erase_if(lagging_,
                  [&](const auto& copy) { return copy->landed = copy->wasIssuedBefore(operation.known.streams); });
  }
  streams_.end(work);
  noteNews(true);
  settle();
}

}  // namespace heddle
