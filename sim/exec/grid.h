// A launch as it runs: its resident blocks, and the switches between their threads.
#pragma once
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "exec/watchdog.h"
#include "schedule/scheduler.h"

namespace heddle {

struct Launch {
  const Kernel* kernel = nullptr;
  std::uint32_t features = 0;  // the kernel's, and those of what it may call in other modules
  Dim grid{};
  Dim block{};
  std::uint32_t dynamicSharedSize = 0;
  const void* parameters = nullptr;
  bool cooperative = false;
  std::uint32_t serial = 0;     // how many launches ran before it
  std::uint32_t residency = 0;  // how many of its blocks the device holds at once
  std::size_t stackSize = 0;
  std::size_t largestFrame = 0;  // of any function that it may call
};

struct ExecutionOptions {
  bool lockstep = false;
  std::uint32_t multiprocessors = 0;
  std::uint64_t maxSteps = 0;
};

// Blocks outlive launches, because their stacks and queues are costly to make.
using BlockPool = std::vector<std::unique_ptr<Block>>;

// What every thread's stack must keep free for the simulator's own calls.
inline constexpr std::size_t kStackReserve = 64 << 10;

class Grid {
 public:
  Grid(const Launch& launch, const ExecutionOptions& options, BlockPool& pool, Scheduler& scheduler,
       std::vector<Listener*> listeners);

  // Runs until every thread has exited, the launch hangs, or a fault has stopped it.
  void run();

  const Launch& launch() const { return launch_; }
  const ExecutionOptions& options() const { return options_; }
  std::optional<Hang> hang() const { return hang_; }
  // The blocks that a hang is about.
  std::span<Block* const> hungBlocks() const {
    return hungAlone_ != nullptr ? std::span<Block* const>(&hungAlone_, 1) : resident();
  }
  bool faulted() const { return faulted_; }
  bool stepwise() const { return stepwise_; }
  // False while the watchdog, and not the scheduler, decides who runs.
  bool scheduled() const { return watchdog_.phase() == Watchdog::Phase::Normal; }
  std::uint64_t steps() const { return steps_ + (granted_ - heddle_running.budget); }
  std::uint64_t longestStall() const { return watchdog_.longestStall(); }
  ThreadId idOf(const Thread& thread) const { return {launch_.serial, thread.block->id, thread.rank}; }
  // The thread that stands for this one in the queues.
  Thread& actorOf(const Thread& thread) const {
    return thread.block->threads[options_.lockstep ? thread.rank - thread.lane() : thread.rank];
  }

  // For schedulers.
  std::span<Block* const> resident() const { return resident_; }
  std::uint32_t blockCount() const { return static_cast<std::uint32_t>(volume(launch_.grid)); }
  bool canAdmit() const { return !faulted_ && admitted_ < blockCount() && resident_.size() < launch_.residency; }
  bool wasAdmitted(std::uint32_t id) const { return id < firstUnadmitted_ || admittedEarly_.contains(id); }
  std::uint32_t admittedCount() const { return admitted_; }
  std::uint32_t firstUnadmitted() const { return firstUnadmitted_; }
  Block& admit(std::uint32_t id);
  // The fast schedule's choice: the same block, or the oldest that can run, or a new one.
  Block& inOrder(const Thread* last);
  bool isQueued(const Thread& actor) const;
  // The lanes that will move when this actor runs.
  std::uint32_t nextLanes(const Thread& actor) const;

  // For hooks, called by the running thread. Each may let other threads run before it returns.
  static Thread& running() { return *static_cast<Thread*>(heddle_running.thread); }
  // Takes a step from the budget, for hooks whose caller has not.
  static void step() { --heddle_running.budget; }
  void mayPreempt(const Site* site, const Intent& intent = {}) {
    if (heddle_running.budget < 0) preempt(site, intent);
  }
  void arriveAtBarrier(const Site* site, bool mustConverge);
  void arriveAtGridBarrier(const Site* site);
  // The thread has filled in its meeting.
  std::uint64_t meet(const Site* site);
  void endLoopPass(const Site* site, std::uint64_t state);
  void endPollingPass(const Site* site, std::uint64_t state);
  [[noreturn]] void exitThread();
  // Ends the running thread and starts no further block. The resident threads go on, to report their own faults.
  [[noreturn]] void fault();

  // For hooks. None of these switches.
  bool observesAccesses() const { return stepwise_ || watchdog_.watching(); }
  void noteAccess(const Access& access);
  void noteValue(std::uint64_t value) { watchdog_.noteRead(running(), value); }
  static void notePolled(const unsigned char* bytes, std::uint32_t size);
  void noteChange(const unsigned char* bytes, std::uint32_t size);

  template <class Event, class... Arguments>
  void tell(Event event, Arguments&&... arguments) {
    for (Listener* listener : listeners_) (listener->*event)(arguments...);
  }

 private:
  static constexpr std::uint64_t kCostOfSwitch = 8;  // in steps

  // grid.cpp: turns and switches.
  void preempt(const Site* site, const Intent& intent);
  void block(const Site* site, ThreadState state);
  [[gnu::always_inline]] void stop() {
    Thread& me = running();
    Thread* next = handOver(me);
    if (next == nullptr) abandonContext(host_);
    if (next != &me) switchContext(me.context, next->context);
  }
  // Makes the next thread the running one, short of the switch itself. Null if the launch is over.
  Thread* handOver(Thread& stopped) {
    Block& block = *stopped.block;
    const Warp& warp = block.warps[stopped.warp()];
    // Most often there is nothing to decide, and no warp operation that could complete.
    if (heddle_running.budget <= 0 || !block.hasReady() || warp.waiting != warp.wantingAll ||
        (warp.waiting != 0 && warp.waiting == warp.live)) {
      Thread* next = successor(stopped);
      if (next != nullptr) enter(*next);
      return next;
    }
    watchdog_.surcharge(kCostOfSwitch);
    Thread& next = block.popFront();
    heddle_running.thread = &next;
    heddle_running.stamp = next.stamp;
    block.barrier = block.atWarpOps == 0 ? block.barrierSite : nullptr;
    return &next;
  }
  Thread* successor(Thread& stopped);
  Thread* decide(Thread* last, bool canGoOn);
  Thread* begin(Thread* actor);
  void enter(Thread& thread);
  void wake(Thread& thread, bool urgent = false);
  void retire(Block& block);
  bool anyReady() const;

  // barrier.cpp
  void settleBarriers(Block& block);
  void releaseBarrier(Block& block);
  void releaseGridBarrier();
  void arriveAtNamedBarrier(Block& block, unsigned warp, std::uint32_t lanes);

  // warp_ops.cpp
  void settleWarp(Block& block, unsigned warp, bool impatient);
  void complete(Block& block, unsigned warp, std::uint32_t lanes);
  static std::uint32_t earliestLanes(Block& block, unsigned warp, std::uint32_t among);

  // waiting.cpp: spinning threads and hangs.
  bool findWork();
  bool wakeParked(bool uncertainToo, bool certainToo);
  void consultWatchdog();
  void startWatch();
  void judgeWatch();
  Turn watchdogTurn(Thread* last, bool canGoOn);
  void declare(Hang hang);
  std::uint64_t exits() const;

  void tellWaited(std::span<Block* const> blocks, std::uint32_t warps, std::uint32_t lanes);

  const Launch& launch_;
  const ExecutionOptions& options_;
  BlockPool& pool_;
  Scheduler& scheduler_;
  std::vector<Listener*> listeners_;
  bool stepwise_ = false;
  bool quietExits_ = false;
  Context host_{};

  std::vector<Block*> resident_;  // oldest first
  std::vector<Block*> idle_;
  std::uint32_t slotsInUse_ = 0;
  std::uint32_t admitted_ = 0;
  std::uint32_t firstUnadmitted_ = 0;
  std::unordered_set<std::uint32_t> admittedEarly_;
  std::uint32_t atGridBarrier_ = 0;  // blocks

  std::uint64_t steps_ = 0;
  std::int64_t granted_ = 0;  // the budget as it was when steps_ was last brought up to date
  std::int64_t turnLeft_ = -1;
  std::uint32_t steppingLanes_ = 0;  // under lockstep: the lanes still to move in the warp's current step

  std::vector<Thread*> parked_;                                             // may hold threads that have woken since
  std::unordered_map<const unsigned char*, std::vector<Thread*>> pollers_;  // by word
  bool admitBeforeWaking_ = false;
  Watchdog watchdog_;
  std::optional<Hang> hang_;
  Block* hungAlone_ = nullptr;
  bool faulted_ = false;
};

}  // namespace heddle
