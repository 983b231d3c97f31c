// The agents that run side by side: launches, copies and host threads. Whichever thread holds the baton picks the next.
//
// Left to itself, a thread goes on until it waits, and work runs as late as it can. By then the order of all waiting
// work is known, and what has run can mostly be settled at once. An agent that polls goes on only when no other can.
#pragma once
#include "agents/host_threads.h"
#include "agents/run_context.h"
#include "agents/task.h"

namespace heddle {

// How a thread blocks.
struct Blocking {
  const char* waitsFor;
  Address object = 0;
  std::optional<std::chrono::nanoseconds> limit;
  bool mayWakeFromOutside = false;
};

// All but `follow` need the baton.
class Agents {
 public:
  // `afterWaiting` is called whenever a thread has waited for the device.
  Agents(Operations& operations, std::function<void()> afterWaiting);

  void follow(RunContext& run);
  Streams& streams() { return streams_; }
  HostThreads& threads() { return threads_; }

  // The current thread is about to do something whose order can matter, so others may go first.
  void step(const Footprint& intent, bool deviceToo);
  void enterCall();
  // The call that it is in has used a stream, an event or a device, each of which has a number here.
  void touch(std::uint64_t topic, Effect effect);
  // It is about to make an atomic or volatile access with these HostFlags. False if that only repeats a poll.
  bool stepTo(Address address, std::uint32_t size, unsigned flags, bool onDevice);
  // It has changed memory that the device shares.
  void noteWrite();
  void noteUseOfDevice();

  // It waits for the work, and follows it from then on.
  void await(const StreamPosition& target);
  // It waits, and does not follow.
  void runThrough(const StreamPosition& target) { wait(target, true); }
  // It waits for as long as the device gets somewhere, and does not follow. True if the work has ended.
  bool tryThrough(const StreamPosition& target) { return wait(target, false); }
  // Whether the work has ended, by the schedule's choice. If so, and `follows`, the thread follows it.
  bool query(const StreamPosition& target, bool follows);
  // Before the thread touches memory that waiting work may use.
  void catchUp();
  // The copy's call returns now.
  void noteLagging(const std::shared_ptr<Operation>& copy);

  // False if the time ran out. It may also return for no reason.
  bool block(const Blocking& how);
  // Returns how many of those blocked on the object it woke. They follow the current thread.
  unsigned wake(Address object, unsigned most = ~0U);
  // For an exhaustive search: it has waited for those that are blocked on the object.
  void followBlocked(Address object);
  // It lets all others go first. Unless heddle compiled the caller, it may be waiting for something unseen.
  void giveWay(std::optional<std::chrono::nanoseconds> time, bool seen);
  HostAgent& spawn();
  // It gives up the baton for good. Those blocked on the object wake.
  void exitThread(Address object);

  // For work that is running.
  Operation& running() const { return *running_; }
  Task& task() const { return *task_; }
  void runNested(Operation operation, const std::function<void()>& run);
  // Whether all later work will follow the operation that is running.
  bool willSettle() { return running_->family == 0 && allFollow(*running_); }
  // Runs the launch, with turns for the others in between. False if it is to be given up, as its task's fate says.
  bool drive(Launch& launch);
  // As driving a launch of so many steps does.
  void letTimePass(std::uint64_t steps) { now_ += steps; }
  // Adds the other agents to the finding of a launch that hangs.
  void describeOthers(Finding& finding) const;
  AgentScheduler* agentScheduler() const {
    return run_->machine.overlap != kOverlapIfStalled ? run_->scheduler->agentScheduler() : nullptr;
  }

  bool pausesOften = false;

 private:
  // One of them is null.
  struct Option {
    HostAgent* thread;
    Queued* work;
  };

  // agents.cpp
  bool varies() const;
  bool wait(const StreamPosition& target, bool patient);
  void poll(std::uint64_t cost, const char* what);
  void noteIssue(const Operation& operation);
  void noteNews(bool lasting);
  bool allFollow(const Operation& operation) { return streams_.allFollow(operation) && threads_.allFollow(operation); }
  void settle();
  void noteWait(const HostAgent& waiter, const ThreadId& awaited) const;

  // turns.cpp
  // Runs others until a thread is picked, and returns that. Null if there is none left.
  HostAgent* nextThread(HostAgent* me, bool deviceToo);
  // Returns when the current thread is picked.
  void passTurn(bool deviceToo = true);
  void review();
  Task* taskOf(const Queued& work);
  bool canRun(const Queued& work);
  Queued* firstNeeded(const HostAgent& thread);
  void gatherOptions(HostAgent* me, bool deviceToo);
  bool releaseImpatient();
  Option choose();
  bool wakePoller();
  void idle();
  void advance(Queued& work);
  void startFunction(Queued& work);
  void resume(Task& task);
  void end(Queued& work);

  // hangs.cpp
  std::optional<Hang> verdict();
  void reportHang(Hang hang);
  void charge(std::uint64_t steps) { counts_.idleSteps += steps; }

  Operations& operations_;
  const std::function<void()> afterWaiting_;
  Streams streams_;
  HostThreads threads_{streams_, operations_};
  RunContext* run_ = nullptr;
  std::list<Task> tasks_;
  std::vector<std::unique_ptr<Coroutine>> spareCoroutines_;
  Operation* running_ = nullptr;
  Task* task_ = nullptr;
  std::vector<Option> options_;
  std::vector<std::shared_ptr<Operation>> lagging_;
  Finding others_;              // who else is in the hang that is being reported
  std::uint64_t caughtUp_ = 0;  // how many operations had been issued when the host last did
  std::uint64_t now_ = 0;       // simulated nanoseconds, for sleeping
  std::uint64_t turns_ = 0;
  std::uint64_t writes_ = 0;  // grows whenever memory may have changed
  std::uint64_t news_ = 0;    // grows whenever something has got somewhere
  struct Counts {
    std::optional<std::uint32_t> firstStream;
    bool several = false;      // streams or host threads
    unsigned stepsInTurn = 0;  // by the current thread
    bool deniedQuery = false;  // the last was
    // Since the last news that lasts.
    unsigned retries = 0;
    std::uint64_t idleRounds = 0;
    std::uint64_t idleSteps = 0;
    std::optional<std::chrono::steady_clock::time_point> stuckSince;
  } counts_;
};

}  // namespace heddle
