#include "exec/grid.h"

#include <algorithm>

heddle::Running heddle_running;

namespace heddle {

Grid::Grid(const Launch& launch, const ExecutionOptions& options, BlockPool& pool, Scheduler& scheduler,
           std::vector<Listener*> listeners)
    : launch_(launch),
      options_(options),
      pool_(pool),
      scheduler_(scheduler),
      listeners_(std::move(listeners)),
      watchdog_(options.maxSteps) {
  listeners_.push_back(&scheduler);
  stepwise_ = options.lockstep || std::ranges::any_of(listeners_, &Listener::wantsSteps);
  quietExits_ = !stepwise_ && (launch.features & (kUsesWarpOps | kCalls | kPolls | kUsesAsyncCopies)) == 0;
}

void Grid::run() {
  Running& running = heddle_running;
  running.budget = 0;
  running.parameters = launch_.parameters;
  std::ranges::copy(launch_.block, running.blockDim);
  std::ranges::copy(launch_.grid, running.gridDim);
  running.multiprocessors = options_.multiprocessors;
  running.dynamicSharedSize = launch_.dynamicSharedSize;
  running.cooperative = launch_.cooperative;
  running.plainAtomics = (launch_.features & (kOrdersAnything | kPolls)) == 0;
  tell(&Listener::launchStarted, *this);
  if (Thread* first = begin(decide(nullptr, false))) {
    enter(*first);
    switchContext(host_, first->context);
  }
  granted_ = running.budget = 0;
  running.thread = nullptr;
  tell(&Listener::launchEnded, *this);
}

Block& Grid::admit(std::uint32_t id) {
  if (idle_.empty()) {
    if (slotsInUse_ == pool_.size()) pool_.push_back(std::make_unique<Block>(slotsInUse_));
    idle_.push_back(pool_[slotsInUse_++].get());
    idle_.back()->reshape(launch_.block, launch_.stackSize);
  }
  Block& block = *idle_.back();
  idle_.pop_back();
  resident_.push_back(&block);
  ++admitted_;
  if (id == firstUnadmitted_) {
    do ++firstUnadmitted_;
    while (!admittedEarly_.empty() && admittedEarly_.erase(firstUnadmitted_) != 0);
  } else {
    admittedEarly_.insert(id);
  }

  block.id = id;
  std::ranges::copy(coordinates(id, launch_.grid), block.index);
  tell(&Listener::blockStarted, block);
  block.start(launch_.kernel->entry);
  if (!quietExits_) {
    for (Thread& thread : block.threads) {
      thread.site = nullptr;
      thread.stops = 0;
      thread.intent = {};
      if ((launch_.features & kPolls) != 0) thread.polling = {};
      thread.changedMemory = false;
    }
  }
  if (options_.lockstep) {
    Thread** out = block.refill();
    for (unsigned warp = 0; warp < block.warps.size(); ++warp) *out++ = &block.lane(warp, 0);
    block.refilled(out);
  }
  scheduler_.arrange(block);
  return block;
}

void Grid::retire(Block& block) {
  tell(&Listener::blockEnded, block);
  std::erase(resident_, &block);
  idle_.push_back(&block);
}

bool Grid::anyReady() const { return std::ranges::any_of(resident_, &Block::hasReady); }

Block& Grid::inOrder(const Thread* last) {
  if (last != nullptr && last->block->hasReady()) return *last->block;
  const auto ready = std::ranges::find_if(resident_, &Block::hasReady);
  return ready != resident_.end() ? **ready : admit(firstUnadmitted_);
}

bool Grid::isQueued(const Thread& actor) const {
  return options_.lockstep ? actor.block->warps[actor.warp()].queued : actor.canRun();
}

std::uint32_t Grid::nextLanes(const Thread& actor) const {
  if (!options_.lockstep) return actor.laneBit();
  // A warp runs its earliest lanes first. That is what makes it reconverge, and what lets one path starve another.
  Block& block = *actor.block;
  std::uint32_t runnable = 0;
  std::uint32_t parked = 0;
  forEachBit(block.warps[actor.warp()].live, [&](unsigned lane) {
    const Thread& thread = block.lane(actor.warp(), lane);
    if (thread.canRun()) runnable |= thread.laneBit();
    if (thread.state == ThreadState::Parked) parked |= thread.laneBit();
  });
  const std::uint32_t earliest = earliestLanes(block, actor.warp(), runnable | parked);
  return (earliest & runnable) != 0 ? earliest : 0;
}

void Grid::wake(Thread& thread, bool urgent) {
  thread.state = ThreadState::Ready;
  Block& block = *thread.block;
  Thread& actor = actorOf(thread);
  if (options_.lockstep) {
    bool& queued = block.warps[thread.warp()].queued;
    if (queued || nextLanes(actor) == 0) return;
    queued = true;
  }
  if (urgent) {
    block.pushFront(actor);
  } else {
    block.pushBack(actor);
  }
}

void Grid::preempt(const Site* site, const Intent& intent) {
  Thread& me = running();
  me.site = site;
  me.intent = intent;
  if (!options_.lockstep) me.block->pushFront(me);
  stop();
  me.intent.size = 0;
}

void Grid::block(const Site* site, ThreadState state) {
  Thread& me = running();
  me.site = site;
  me.state = state;
  stop();
}

void Grid::exitThread() {
  step();
  Thread& me = running();
  Block& block = *me.block;
  me.state = ThreadState::Exited;
  me.calls = nullptr;
  me.locals = block.localBase(me.rank);
  ++block.exited;
  block.warps[me.warp()].live &= ~me.laneBit();
  Thread* next = handOver(me);
  abandonContext(next != nullptr ? next->context : host_);
}

void Grid::fault() {
  faulted_ = true;
  tell(&Listener::beyondScheduling, "a fault stopped a kernel early");
  exitThread();
}

Thread* Grid::successor(Thread& stopped) {
  const std::int64_t used = granted_ - heddle_running.budget;
  steps_ += used;
  turnLeft_ -= used;
  granted_ = heddle_running.budget;
  watchdog_.surcharge(kCostOfSwitch);

  Block& block = *stopped.block;
  Warp& warp = block.warps[stopped.warp()];
  bool canGoOn = *block.next == &stopped;
  if (steppingLanes_ != 0) {
    const auto lane = static_cast<unsigned>(std::countr_zero(steppingLanes_));
    steppingLanes_ &= steppingLanes_ - 1;
    return &block.lane(stopped.warp(), lane);
  }
  if (warp.waiting != 0) settleWarp(block, stopped.warp(), options_.lockstep);
  Thread& actor = actorOf(stopped);
  if (options_.lockstep) {
    canGoOn = warp.queued = nextLanes(actor) != 0;
    if (canGoOn) block.pushFront(actor);
  }
  if (stepwise_) ++actor.stops;
  if (!block.hasReady()) settleBarriers(block);
  return begin(decide(&actor, canGoOn));
}

Thread* Grid::decide(Thread* last, bool canGoOn) {
  if (steps_ > watchdog_.nextCheck()) consultWatchdog();
  Block* block = last != nullptr ? last->block : nullptr;
  const bool mustAsk = turnLeft_ < 0 || block == nullptr || !block->hasReady();
  if (hang_ || (mustAsk && !findWork())) return nullptr;
  if (stepwise_ && last != nullptr) tell(&Listener::stopped, *last);
  if (mustAsk) {
    const Turn turn = watchdog_.phase() == Watchdog::Phase::Normal ? scheduler_.next(*this, last, canGoOn)
                                                                   : watchdogTurn(last, canGoOn);
    block = turn.block;
    turnLeft_ = turn.steps;
  }
  Thread& actor = block->popFront();
  if (stepwise_) tell(&Listener::resumed, actor, canGoOn && &actor != last);
  return &actor;
}

Thread* Grid::begin(Thread* actor) {
  if (actor == nullptr || !options_.lockstep) return actor;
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

void Grid::enter(Thread& thread) {
  Running& running = heddle_running;
  Block& block = *thread.block;
  running.thread = &thread;
  running.block = &block;
  running.stamp = thread.stamp;
  running.shared = block.sharedBase();
  running.sharedFloor = Floor::at(block.epoch);
  const bool observed = observesAccesses();
  const auto untilCheck = static_cast<std::int64_t>(watchdog_.nextCheck() - steps_);
  granted_ = running.budget = observed ? 0 : std::max<std::int64_t>(0, std::min(turnLeft_, untilCheck));
  block.barrier = block.atWarpOps == 0 ? block.barrierSite : nullptr;
  block.quietExit = quietExits_;
  if (watchdog_.watching()) watchdog_.noteTurn(thread);
}

void Grid::noteAccess(const Access& access) {
  noteValue(access.value);
  if (!isShared(access.address) && !isLocal(access.address)) running().cycle.looksOutside = true;
  if (stepwise_) tell(&Listener::accessed, running(), access);
}

void Grid::tellWaited(std::span<Block* const> blocks, std::uint32_t warps, std::uint32_t lanes) {
  if (!stepwise_) return;
  std::vector<Thread*> threads;
  for (Block* block : blocks) {
    for (Thread& thread : block->threads) {
      if ((warps >> thread.warp() & 1) != 0 && (lanes & thread.laneBit()) != 0) threads.push_back(&thread);
    }
  }
  tell(&Listener::waited, threads, threads);
}

}  // namespace heddle
