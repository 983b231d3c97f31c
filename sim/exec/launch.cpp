#include "exec/launch.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "abi/atomic_ops.h"

namespace heddle {

Launch::Launch(LaunchSpec spec, Memory& memory, BlockPool& pool)
    : spec_(std::move(spec)),
      mappings_(memory.mappings),
      layout_(spec_.shared, spec_.dynamicSharedSize, spec_.dynamicSkew(), spec_.has(kUsesWarpgroups)),
      residents_(spec_, pool),
      loadStore_(*this, memory),
      warpOps_(*this, memory.origins),
      watchdog_(spec_.machine.maxSteps),
      stepwise_(lockstep()),
      skipsInlinedCheck_(spec_.machine.devices > 1 || memory.allocations.anyPools() ||
                         (spec_.machine.weak && !spec_.machine.mildlyWeak)) {}

Listener& Launch::add(std::unique_ptr<Listener> listener) {
  if ((listener->interests() & kAccessEvents) != 0) accessListeners_.push_back(listener.get());
  stepwise_ = stepwise_ || (listener->interests() & kStepEvents) != 0;
  return *listeners_.emplace_back(std::move(listener));
}

void Launch::follow(std::unique_ptr<Scheduler> scheduler, Chooser& chooser) {
  scheduler_ = &static_cast<Scheduler&>(add(std::move(scheduler)));
  chooser_ = &chooser;
}

void Launch::takeRegisters() {
  Running& running = __heddle_running;
  running.launch = this;
  granted_ = running.budget = 0;
  running.parameters = spec_.parameters.data();
  running.imports = spec_.kernel->deferred != nullptr ? spec_.kernel->deferred->imports : nullptr;
  std::ranges::copy(spec_.block, running.blockDim);
  std::ranges::copy(spec_.grid, running.gridDim);
  std::ranges::copy(spec_.cluster, running.clusterDim);
  running.sharedAddressMask = std::bit_ceil(spec_.clusterSize()) * kSharedStride - 1;
  running.clusterIsGiven = spec_.clusterIsGiven;
  running.hasPeersOrProxy = spec_.hasPeersOrProxy();
  running.multiprocessors = spec_.machine.multiprocessors;
  running.dynamicSharedSize = spec_.dynamicSharedSize;
  running.cooperative = spec_.cooperative;
  running.probes = spec_.probes;
  running.plainAtomics =
      !spec_.has(kOrdersAnything | kPolls) && !spec_.machine.weak && !mixesAtomicSizes(spec_.features);
  running.reachable = {};
  layout_.install();
}

Progress Launch::run(std::int64_t budget, bool alone) {
  assert(current() == nullptr && scheduler_ != nullptr);
  quietExits_ = !stepwise_ && !spec_.hasClusters() && !spec_.has(kUsesWarpOps | kCalls | kPolls | kUsesAsyncCopies);
  pauseAt_ = steps_ + budget;
  takeRegisters();
  tell(&Listener::launchResumed);
  if (std::exchange(stall_, std::nullopt)) {
    hungAlone_ = nullptr;
    lastCanGoOn_ = false;
    watchdog_.forgive(steps_);
  }
  alone_ = alone;
  hasJustPolled_ = std::exchange(undecided_, std::nullopt) == Progress::Polling;
  if (Thread* next = paused_ != nullptr ? std::exchange(paused_, nullptr) : begin(decide(last_, lastCanGoOn_))) {
    enter(*next);
    switchContext(caller_, next->context);
  }
  const Progress progress = paused_ != nullptr  ? Progress::Paused
                            : stall_ && !fault_ ? Progress::Stalled
                                                : undecided_.value_or(Progress::Done);
  if (progress == Progress::Done) tell(&Listener::launchEnded);
  __heddle_running.launch = nullptr;
  return progress;
}

bool Launch::stir() {
  if (!parking_.mayHoldAny() || !parking_.wake(false, false)) return false;
  tell(&Listener::stirred);
  return true;
}

void Launch::giveUp(bool reports) {
  takeRegisters();
  if (reports) tell(&Listener::hung, stall_.value_or(Hang::TooManySteps));
  tell(&Listener::launchEnded);
  __heddle_running.launch = nullptr;
}

Block& Launch::admit(std::uint32_t id) {
  const std::span<Block* const> blocks = residents_.add(id);
  for (Block* block : blocks) start(*block);
  return **std::ranges::find(blocks, id, &Block::id);
}

void Launch::start(Block& block) {
  mappings_.showShared(block.sharedPointer, block.sharedBase());
  tell(&Listener::blockStarted, block);
  block.start(spec_.deferredEntry != nullptr ? spec_.deferredEntry : spec_.kernel->entry);
  if (!quietExits_) {
    for (Thread& thread : block.threads) {
      thread.site = nullptr;
      thread.stops = thread.clusterArrivals = thread.clusterWaits = 0;
      thread.intent = {};
      if (spec_.has(kPolls)) thread.polling = {};
      thread.changedMemory = false;
    }
  }
  arrange(block);
}

void Launch::arrange(Block& block) {
  if (lockstep()) {
    Thread** out = block.refill();
    for (unsigned warp = 0; warp < block.warps.size(); ++warp) {
      block.warps[warp].queued = block.warps[warp].live != 0;
      if (block.warps[warp].queued) *out++ = &block.lane(warp, 0);
    }
    block.refilled(out);
  }
  scheduler_->arrange(block);
}

void Launch::retire(Block& block) {
  if (spec_.hasPeersOrProxy()) tell(&Listener::blockEnding, block);
  tell(&Listener::blockEnded, block);
  residents_.remove(block);
}

Block& Launch::inOrder(const Thread* last) {
  if (last != nullptr && last->block->hasReady()) return *last->block;
  const auto ready = std::ranges::find_if(residents_.blocks(), &Block::hasReady);
  return ready != residents_.blocks().end() ? **ready : admit(residents_.firstUnadmitted());
}

bool Launch::isQueued(const Thread& actor) const {
  return lockstep() ? actor.block->warps[actor.warp()].queued : actor.canRun();
}

Thread* Launch::queuedActor(const ThreadId& id) const {
  Block* block = residents_.find(id.block);
  if (block == nullptr || id.rank >= block->threads.size()) return nullptr;
  Thread& actor = actorOf(block->threads[id.rank]);
  return isQueued(actor) ? &actor : nullptr;
}

std::uint32_t Launch::nextLanes(const Thread& actor) const {
  if (!lockstep()) return actor.laneBit();
  // A warp runs its earliest lanes first. That is what makes it reconverge, and what lets one path starve another.
  Block& block = *actor.block;
  std::uint32_t runnable = 0;
  std::uint32_t parked = 0;
  forEachBit(block.warps[actor.warp()].live, [&](unsigned lane) {
    const Thread& thread = block.lane(actor.warp(), lane);
    if (thread.canRun()) runnable |= thread.laneBit();
    if (thread.state == ThreadState::Parked) parked |= thread.laneBit();
  });
  const std::uint32_t earliest = block.earliestLanes(actor.warp(), runnable | parked);
  return (earliest & runnable) != 0 ? earliest : 0;
}

void Launch::preempt(const Site* site, const Intent& intent) {
  Thread& me = running();
  me.site = site;
  me.intent = intent;
  if (!lockstep()) me.block->pushFront(me);
  stop();
  me.intent.size = 0;
}

void Launch::block(const Site* site, ThreadState state) {
  Thread& me = running();
  me.site = site;
  me.state = state;
  stop();
}

void Launch::endLoopPass(const Site* site, std::uint64_t state) {
  if (isWatched()) Watchdog::notePass(running(), *site, (site->flags & kHiddenState) != 0 ? steps() : state);
  mayPreempt(site);
}

void Launch::exitThread() {
  step();
  Thread& me = running();
  Block& block = *me.block;
  me.state = ThreadState::Exited;
  me.calls = nullptr;
  me.locals.clear();
  ++block.exited;
  block.warps[me.warp()].live &= ~me.laneBit();
  if (block.cluster) clusterBarrier_.leave();
  abandonContext(handOver(me));
}

void Launch::fault(Fault fault) {
  if (!fault_) fault_ = fault;
  tell(&Listener::beyondScheduling, "a fault stopped a kernel early");
  exitThread();
}

Context& Launch::goOnWith(Thread* next) {
  if (next != nullptr && steps_ <= pauseAt_) {
    enter(*next);
    return next->context;
  }
  paused_ = next;
  return caller_;
}

Thread* Launch::successor(Thread& stopped) {
  const std::int64_t used = granted_ - __heddle_running.budget;
  steps_ += used;
  turnLeft_ -= used;
  granted_ = __heddle_running.budget;
  surcharge(kCostOfSwitch);

  Block& block = *stopped.block;
  Warp& warp = block.warps[stopped.warp()];
  bool canGoOn = *block.next == &stopped;
  if (steppingLanes_ != 0) {
    const auto lane = static_cast<unsigned>(std::countr_zero(steppingLanes_));
    steppingLanes_ &= steppingLanes_ - 1;
    return &block.lane(stopped.warp(), lane);
  }
  if (warp.waiting != 0) warpOps_.review(block, stopped.warp(), lockstep());
  Thread& actor = actorOf(stopped);
  if (lockstep()) {
    canGoOn = warp.queued = nextLanes(actor) != 0;
    if (canGoOn) block.pushFront(actor);
  }
  if (stepwise_) ++actor.stops;
  if (!block.hasReady()) barriers_.review(block);
  return begin(decide(last_ = &actor, lastCanGoOn_ = canGoOn));
}

Thread* Launch::decide(Thread* last, bool canGoOn) {
  if (steps_ > watchdog_.nextCheck()) consultWatchdog();
  Block* block = last != nullptr ? last->block : nullptr;
  const bool asks = turnLeft_ < 0 || block == nullptr || !block->hasReady();
  const bool mayYield = !std::exchange(hasJustPolled_, false) && !alone_ && !isWatched();
  if (stall_ || (asks && !findWork(mayYield))) return nullptr;
  if (stepwise_ && last != nullptr) tell(&Listener::stopped, *last);
  if (asks) {
    const Turn turn = scheduled() ? scheduler_->next(last, canGoOn) : watchdogTurn(last, canGoOn);
    if (turn.block == nullptr) {
      undecided_ = Progress::Paused;
      return nullptr;
    }
    block = turn.block;
    turnLeft_ = turn.steps;
  }
  Thread& actor = block->popFront();
  if (stepwise_) tell(&Listener::resumed, actor, canGoOn && &actor != last);
  return &actor;
}

Thread* Launch::begin(Thread* actor) {
  if (actor == nullptr || !lockstep()) return actor;
  Block& block = *actor->block;
  const unsigned warp = actor->warp();
  const std::uint32_t lanes = nextLanes(*actor);
  forEachBit(lanes, [&](unsigned lane) {
    Thread& thread = block.lane(warp, lane);
    if (thread.state == ThreadState::Parked) thread.state = ThreadState::Ready;
  });
  tell(&Listener::lanesSynchronised, block, warp, lanes | (block.lanesOf(warp) & ~block.warps[warp].live));
  steppingLanes_ = lanes & (lanes - 1);
  return &block.lane(warp, std::countr_zero(lanes));
}

void Launch::enter(Thread& thread) {
  Running& running = __heddle_running;
  Block& block = *thread.block;
  running.thread = &thread;
  running.block = &block;
  running.stamp = thread.stamp;
  running.shared = block.sharedPointer;
  running.sharedBytes = addressOf(bytesAt(block.sharedBase()));
  running.sharedFloor = running.hasPeersOrProxy ? running.deviceFloor : Floor::at(block.epoch);
  const auto untilCheck = static_cast<std::int64_t>(std::min(watchdog_.nextCheck(), pauseAt_) - steps_);
  granted_ = running.budget =
      observesAccesses() || skipsInlinedCheck_ ? 0 : std::max<std::int64_t>(0, std::min(turnLeft_, untilCheck));
  block.barrier = block.atWarpOps == 0 ? block.barrierSite : nullptr;
  block.quietExit = quietExits_;
  if (isWatched()) watchdog_.noteTurn(thread);
}

void Launch::noteAccess(const Footprint& footprint) {
  noteValue(footprint.value);
  if (!isShared(footprint.address) && !isLocal(footprint.address)) running().cycle.looksOutside = true;
  if (stepwise_) tell(&Listener::accessed, running(), footprint);
}

void Launch::tellWaited(std::span<Block* const> blocks, std::uint32_t warps, std::uint32_t lanes) {
  if (!stepwise_) return;
  std::vector<Thread*> threads;
  for (Block* block : blocks) {
    for (Thread& thread : block->threads) {
      if ((warps >> thread.warp() & 1) != 0 && (lanes & thread.laneBit()) != 0) threads.push_back(&thread);
    }
  }
  tell(&Listener::waited, threads, threads);
}

// True once a thread is ready or a block can be admitted.
bool Launch::findWork(bool mayYield) {
  if (spec_.hasPeersOrProxy() && !residents_.anyReady()) tell(&Listener::idling);
  if (residents_.anyReady()) return true;
  if (parking_.mayHoldAny()) {
    if (mayYield && !canAdmit() && !fault_ && parking_.allWait()) {
      undecided_ = Progress::Polling;
      return false;
    }
    // A thread may be waiting for a block that has not started, or only counting its passes. Try each in turn.
    admitBeforeWaking_ = !admitBeforeWaking_;
    if (!(canAdmit() && admitBeforeWaking_) && parking_.wake(true, false) && residents_.anyReady()) return true;
  }
  if (canAdmit()) return true;
  if (residents_.blocks().empty()) return false;
  if (parking_.holdsAny() && !fault_) {
    watchdog_.startWatch(steps_, residents_);
    wakeForWatch();
    if (residents_.anyReady()) return true;
  }
  stall_ = Hang::NobodyCanRun;
  return false;
}

void Launch::consultWatchdog() {
  using enum Watchdog::Due;
  const Watchdog::Due due = watchdog_.check(steps_, residents_);
  if (due == Nothing) return;
  turnLeft_ = -1;
  if (due == OutOfSteps || (fault_ && due != Resumed)) {
    stall_ = Hang::TooManySteps;
  } else if (due == WatchStarts) {
    wakeForWatch();
  } else if (due == WatchEnds) {
    judgeWatch();
  }
}

void Launch::wakeForWatch() {
  tell(&Listener::idling);
  parking_.wake(true, true);
  for (Block* block : residents_.blocks()) {
    for (unsigned warp = 0; warp < block->warps.size(); ++warp) {
      if (block->warps[warp].waiting != 0) warpOps_.review(*block, warp, true);
    }
  }
}

void Launch::judgeWatch() {
  const Watchdog::Verdict verdict = watchdog_.judge(residents_, [&](const Thread& thread) {
    return thread.canRun() && (!lockstep() || (nextLanes(actorOf(thread)) & thread.laneBit()) != 0);
  });
  hungAlone_ = verdict.hungAlone;
  if (hungAlone_ != nullptr || (verdict.allCycle && !canAdmit())) {
    stall_ = Hang::StateRepeats;
    return;
  }
  if (!verdict.anyCycles && !watchdog_.longStalled(steps_)) return;
  // They may be waiting for a block that has not started.
  for (std::size_t more = residents_.blocks().size(); more != 0 && canAdmit(); --more)
    admit(residents_.firstUnadmitted());
  if (verdict.allCycle) watchdog_.startWatch(steps_, residents_);
}

Turn Launch::watchdogTurn(Thread* last, bool canGoOn) {
  constexpr std::int64_t kWatchTurn = 16;
  if (!isWatched()) return {&inOrder(nullptr), kUnlimitedSteps};
  if (canGoOn && &last->block->front() == last) last->block->pushBack(last->block->popFront());
  const std::span<Block* const> blocks = residents_.blocks();
  const auto after = std::ranges::find(blocks, last->block);
  const auto ready = std::ranges::find_if(after + (after != blocks.end() ? 1 : 0), blocks.end(), &Block::hasReady);
  return {ready != blocks.end() ? *ready : &inOrder(nullptr), kWatchTurn};
}

}  // namespace heddle
