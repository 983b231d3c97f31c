// A launch as it runs: its resident blocks, its listeners, and the switches between its threads.
//
// It runs for a budget of steps and can then pause, so that others may run in between. Where it pauses changes nothing
// that it does.
#pragma once
#include <optional>

#include "exec/barriers.h"
#include "exec/load_store.h"
#include "exec/parking.h"
#include "exec/residents.h"
#include "exec/scheduler.h"
#include "exec/warp_ops.h"
#include "exec/watchdog.h"
#include "memory/shared_layout.h"

namespace heddle {

enum class Progress : std::uint8_t {
  Done,
  Paused,   // its budget is spent
  Polling,  // all its threads wait for memory to change
  Stalled,  // it will never end by itself
};

// What stops a kernel on a GPU.
enum class Fault : std::uint8_t {
  IllegalAddress,
  MisalignedAddress,
  InvalidCall,
  Assert,
  Trap,
  IllegalInstruction,
  AddressSpace
};

class Launch : public LaunchRegisters {
 public:
  Launch(LaunchSpec spec, Memory& memory, BlockPool& pool);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() = default;

  // Before it first runs. Listeners hear each event in the order in which they were added.
  template <class Kind, class... Arguments>
  Kind& listen(Arguments&&... arguments) {
    return static_cast<Kind&>(add(std::make_unique<Kind>(std::forward<Arguments>(arguments)...)));
  }
  void follow(std::unique_ptr<Scheduler> scheduler, Chooser& chooser);
  // Sends every access past the inlined check.
  void checkInFull() { checksInFull_ = skipsInlinedCheck_ = true; }
  // Does that, but leaves the full check its shortcuts.
  void skipInlinedCheck() { skipsInlinedCheck_ = true; }
  bool checksInFull() const { return checksInFull_; }

  // After a stall it may be run again, in case something outside has freed it.
  // If it is alone, nothing outside it can run, so it has no reason to say that it is polling.
  Progress run(std::int64_t budget, bool alone = true);
  // While it is paused: wakes the threads whose memory something else has changed. True if any woke.
  bool stir();
  // Ends a launch that is not done, and perhaps reports it as a hang.
  void giveUp(bool reports = true);
  bool isAlone() const { return alone_; }
  // Why it has stalled, if it has.
  std::optional<Hang> stall() const { return stall_; }

  const LaunchSpec& spec() const { return spec_; }
  bool lockstep() const { return spec_.machine.lockstep; }
  const SharedLayout& sharedLayout() const { return layout_; }
  const Residents& residents() const { return residents_; }
  // The blocks that a hang is about.
  std::span<Block* const> hungBlocks() const {
    return hungAlone_ != nullptr ? std::span<Block* const>(&hungAlone_, 1) : residents_.blocks();
  }
  std::optional<Fault> firstFault() const { return fault_; }
  bool stepwise() const { return stepwise_; }
  // False while the watchdog, and not the scheduler, decides who runs.
  bool scheduled() const { return watchdog_.phase() == Watchdog::Phase::Normal; }
  bool isWatched() const { return watchdog_.watching(); }
  std::uint64_t steps() const { return steps_ + (current() == this ? granted_ - __heddle_running.budget : 0); }
  std::uint64_t longestStall() const { return watchdog_.longestStall(); }
  ThreadId idOf(const Thread& thread) const { return {spec_.serial, thread.block->id, thread.rank}; }
  // The thread that stands for this one in the queues.
  Thread& actorOf(const Thread& thread) const {
    return thread.block->threads[lockstep() ? thread.rank - thread.lane() : thread.rank];
  }

  // For schedulers.
  bool canAdmit() const { return !fault_ && residents_.hasRoom(); }
  // The rest of its cluster comes with it.
  Block& admit(std::uint32_t id);
  // The fast schedule's choice: the same block, or the oldest that can run, or a new one.
  Block& inOrder(const Thread* last);
  // The actor of this thread of a resident block, if it can run now.
  Thread* queuedActor(const ThreadId& id) const;
  bool isQueued(const Thread& actor) const;
  // The lanes that will move when this actor runs.
  std::uint32_t nextLanes(const Thread& actor) const;

  // For the running thread. Those that take a site may let other threads run before they return.
  static Launch* current() { return static_cast<Launch*>(__heddle_running.launch); }
  static Thread& running() { return *static_cast<Thread*>(__heddle_running.thread); }
  // Takes a step from the budget, for hooks whose caller has not.
  static void step() { --__heddle_running.budget; }
  static bool mustAsk() { return __heddle_running.budget < 0; }
  void preempt(const Site* site, const Intent& intent);
  void mayPreempt(const Site* site, const Intent& intent = {}) {
    if (mustAsk()) preempt(site, intent);
  }
  void endLoopPass(const Site* site, std::uint64_t state);
  [[noreturn]] void exitThread();
  // Ends the running thread and starts no further block. The resident threads go on, to report their own faults.
  [[noreturn]] void fault(Fault fault);
  bool observesAccesses() const { return stepwise_ || isWatched(); }
  void noteAccess(const Footprint& footprint);
  void noteValue(std::uint64_t value) { watchdog_.noteRead(running(), value); }
  LoadStoreUnit& loadStore() { return loadStore_; }
  Barriers& barriers() { return barriers_; }
  ClusterBarrier& clusterBarrier() { return clusterBarrier_; }
  WarpOps& warpOps() { return warpOps_; }
  Parking& parking() { return parking_; }
  Chooser& chooser() { return *chooser_; }

  template <class Event, class... Arguments>
  void tell(Event event, Arguments&&... arguments) {
    for (const auto& listener : listeners_) ((*listener).*event)(arguments...);
  }
  template <class Event, class... Arguments>
  void tellOfAccess(Event event, Arguments&&... arguments) {
    for (Listener* listener : accessListeners_) (listener->*event)(arguments...);
  }

 private:
  friend class Barriers;
  friend class ClusterBarrier;
  friend class Parking;
  friend class WarpOps;
  static constexpr std::uint64_t kCostOfSwitch = 8;  // in steps

  // For those parts.
  Scheduler& scheduler() { return *scheduler_; }
  void surcharge(std::uint64_t steps) { watchdog_.surcharge(steps); }
  void block(const Site* site, ThreadState state);
  [[gnu::always_inline]] void wake(Thread& thread, bool urgent = false) {
    thread.state = ThreadState::Ready;
    Block& block = *thread.block;
    Thread& actor = lockstep() ? actorOf(thread) : thread;
    if (lockstep()) {
      bool& queued = block.warps[thread.warp()].queued;
      if (queued || nextLanes(actor) == 0) return;
      queued = true;
    }
    urgent ? block.pushFront(actor) : block.pushBack(actor);
  }
  // All the block's live threads are in its queue, in rank order.
  void arrange(Block& block);
  void retire(Block& block);
  void tellWaited(std::span<Block* const> blocks, std::uint32_t warps, std::uint32_t lanes);
  [[gnu::always_inline]] void stop() {
    Thread& me = running();
    Context& next = handOver(me);
    if (&next != &me.context) switchContext(me.context, next);
  }

  // Makes the next thread the running one, short of the switch itself. Or else it is the caller of `run` that goes on.
  Context& handOver(Thread& stopped) {
    Block& block = *stopped.block;
    const Warp& warp = block.warps[stopped.warp()];
    // Most often there is nothing to decide, and no warp operation that could complete.
    if (__heddle_running.budget <= 0 || !block.hasReady() || warp.waiting != warp.wantingAll ||
        (warp.waiting != 0 && warp.waiting == warp.live))
      return goOnWith(successor(stopped));
    surcharge(kCostOfSwitch);
    Thread& next = block.popFront();
    __heddle_running.thread = &next;
    __heddle_running.stamp = next.stamp;
    block.barrier = block.atWarpOps == 0 ? block.barrierSite : nullptr;
    return next.context;
  }
  Listener& add(std::unique_ptr<Listener> listener);
  void start(Block& block);
  void takeRegisters();
  Context& goOnWith(Thread* next);
  Thread* successor(Thread& stopped);
  Thread* decide(Thread* last, bool canGoOn);
  Thread* begin(Thread* actor);
  void enter(Thread& thread);
  bool findWork(bool mayYield);
  void consultWatchdog();
  void wakeForWatch();
  void judgeWatch();
  Turn watchdogTurn(Thread* last, bool canGoOn);

  const LaunchSpec spec_;
  const Mappings& mappings_;
  const SharedLayout layout_;
  Residents residents_;
  LoadStoreUnit loadStore_;
  Barriers barriers_{*this};
  ClusterBarrier clusterBarrier_{*this};
  WarpOps warpOps_;
  Parking parking_{*this};
  Watchdog watchdog_;
  std::vector<std::unique_ptr<Listener>> listeners_;
  std::vector<Listener*> accessListeners_;
  Scheduler* scheduler_ = nullptr;
  Chooser* chooser_ = nullptr;
  bool stepwise_;
  bool checksInFull_ = false;
  bool skipsInlinedCheck_ = false;
  bool alone_ = true;
  bool quietExits_ = false;

  Context caller_{};
  Thread* paused_ = nullptr;  // the thread that was to run next
  Thread* last_ = nullptr;    // the actor that ran last
  bool lastCanGoOn_ = false;
  bool hasJustPolled_ = false;         // so its threads make one more pass before it says so again
  std::optional<Progress> undecided_;  // why it has paused before it knew who was to run next
  std::uint64_t pauseAt_ = 0;
  std::uint64_t steps_ = 0;
  std::int64_t granted_ = 0;  // the budget as it was when steps_ was last brought up to date
  std::int64_t turnLeft_ = -1;
  std::uint32_t steppingLanes_ = 0;  // under lockstep: the lanes still to move in the warp's current step
  bool admitBeforeWaking_ = false;
  std::optional<Hang> stall_;
  Block* hungAlone_ = nullptr;
  std::optional<Fault> fault_;
};

}  // namespace heddle
