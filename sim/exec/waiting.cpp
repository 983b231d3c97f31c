// Threads that spin, and launches that hang.
//
// A thread whose pass through a polling loop changed nothing is parked until something that it read changes. Parking
// only saves time: no verdict rests on it. When all threads are parked they wake for a watch, which gives the verdict.
#include <algorithm>
#include <cstring>

#include "abi/digest.h"
#include "exec/grid.h"

namespace heddle {
namespace {

const unsigned char* wordOf(const unsigned char* bytes) { return bytes - addressOf(bytes) % 8; }

bool isParked(const Thread* thread) { return thread->state == ThreadState::Parked; }

}  // namespace

void Grid::notePolled(const unsigned char* bytes, std::uint32_t size) {
  Polling& polling = running().polling;
  for (std::uint32_t done = 0; done < size; done += 8, ++polling.count) {
    if (polling.count >= Polling::kCapacity) continue;
    Polling::Read& read = polling.reads[polling.count];
    read = {bytes + done, 0, std::min(size - done, 8U)};
    std::memcpy(&read.value, read.bytes, read.size);
  }
}

// The running thread is changing these bytes, and no other thread runs before it has.
void Grid::noteChange(const unsigned char* bytes, std::uint32_t size) {
  Thread* me = &running();
  me->changedMemory = true;
  for (std::uint32_t done = 0; done < size && !pollers_.empty(); done += 8) {
    const auto entry = pollers_.extract(wordOf(bytes + done));
    if (!entry) continue;
    for (Thread* poller : entry.mapped()) {
      if (!isParked(poller)) continue;
      if (stepwise_) tell(&Listener::waited, std::span{&poller, 1}, std::span{&me, 1});
      wake(*poller);
    }
  }
}

void Grid::endLoopPass(const Site* site, std::uint64_t state) {
  if (watchdog_.watching()) {
    Watchdog::notePass(running(), *site, (site->flags & kHiddenState) != 0 ? steps() : state);
  }
  mayPreempt(site);
}

void Grid::endPollingPass(const Site* site, std::uint64_t state) {
  Thread& me = running();
  Polling& polling = me.polling;
  const bool understood = polling.count <= Polling::kCapacity;
  std::uint64_t reads = site->position;
  for (unsigned i = 0; i < std::min(polling.count, Polling::kCapacity); ++i) {
    reads = mix(mix(reads, addressOf(polling.reads[i].bytes)), polling.reads[i].value);
  }
  // The compiler passes a state of 0 for a loop that carries nothing from one pass to the next.
  const bool sameState = (state == 0 || state == polling.lastState) && (site->flags & kHiddenState) == 0;
  const bool fruitless = !me.changedMemory && !polling.isStale() && !watchdog_.watching();
  polling.certain = sameState && understood && !polling.met;
  const bool parks = fruitless && (polling.certain || reads == polling.lastReads);
  polling.lastState = state;
  polling.lastReads = reads;

  if (parks) {
    if (!polling.certain) tell(&Listener::beyondScheduling, "a spin loop keeps state from one pass to the next");
    for (unsigned i = 0; i < std::min(polling.count, Polling::kCapacity); ++i) {
      std::vector<Thread*>& pollers = pollers_[wordOf(polling.reads[i].bytes)];
      if (pollers.size() > 2 * resident_.size() * me.block->threads.size()) pollers.clear();
      pollers.push_back(&me);
    }
    if (parked_.size() > 4 * resident_.size() * me.block->threads.size()) wakeParked(false, false);
    parked_.push_back(&me);
    watchdog_.surcharge(64);
    block(site, ThreadState::Parked);
  } else {
    endLoopPass(site, state);
  }
  polling.count = 0;
  polling.met = me.changedMemory = false;
}

// Wakes the parked threads whose memory has changed unnoticed, and others as asked. True if any woke.
bool Grid::wakeParked(bool uncertainToo, bool certainToo) {
  std::vector<Thread*> left;
  std::unordered_set<Thread*> seen;
  bool woke = false;
  for (Thread* thread : parked_) {
    if (!isParked(thread)) continue;
    if ((thread->polling.certain ? certainToo : uncertainToo) || thread->polling.isStale()) {
      wake(*thread);
      woke = true;
    } else if (seen.insert(thread).second) {
      left.push_back(thread);
    }
  }
  parked_.swap(left);
  return woke;
}

// True once a thread is ready or a block can be admitted.
bool Grid::findWork() {
  if (anyReady()) return true;
  if (!parked_.empty()) {
    // A thread may be waiting for a block that has not started, or only counting its passes. Try each in turn.
    admitBeforeWaking_ = !admitBeforeWaking_;
    if (!(canAdmit() && admitBeforeWaking_) && wakeParked(true, false) && anyReady()) return true;
  }
  if (canAdmit()) return true;
  if (resident_.empty()) return false;
  if (std::ranges::any_of(parked_, isParked) && !faulted_) {
    watchdog_.startWatch(steps_, exits(), resident_.size() * volume(launch_.block));
    startWatch();
    if (anyReady()) return true;
  }
  declare(Hang::NobodyCanRun);
  return false;
}

std::uint64_t Grid::exits() const {
  std::uint64_t count = (admitted_ - resident_.size()) * volume(launch_.block);
  for (const Block* block : resident_) count += block->exited;
  return count;
}

void Grid::consultWatchdog() {
  using enum Watchdog::Due;
  const Watchdog::Due due = watchdog_.check(steps_, exits(), resident_.size() * volume(launch_.block));
  if (due == Nothing) return;
  turnLeft_ = -1;
  if (due == OutOfSteps || (faulted_ && due != Resumed)) {
    declare(Hang::TooManySteps);
  } else if (due == WatchStarts) {
    startWatch();
  } else if (due == WatchEnds) {
    judgeWatch();
  }
}

void Grid::startWatch() {
  wakeParked(true, true);
  for (Block* block : resident_) {
    for (unsigned warp = 0; warp < block->warps.size(); ++warp) {
      if (block->warps[warp].waiting != 0) settleWarp(*block, warp, true);
    }
  }
}

void Grid::judgeWatch() {
  bool all = true;
  bool any = false;
  for (Block* block : resident_) {
    bool cycles = false;
    bool progresses = false;
    bool looksOutside = false;
    for (const Thread& thread : block->threads) {
      if (thread.state == ThreadState::Exited) continue;
      if (watchdog_.ranInWatch(thread)) {
        (Watchdog::isCycling(thread) ? cycles : progresses) = true;
        looksOutside = looksOutside || thread.cycle.looksOutside;
      } else if (thread.canRun() && (!options_.lockstep || (nextLanes(actorOf(thread)) & thread.laneBit()) != 0)) {
        progresses = true;
      }
    }
    // No other block can free one that goes round in its own memory.
    if (cycles && !progresses && !looksOutside) {
      hungAlone_ = block;
      return declare(Hang::StateRepeats);
    }
    any = any || cycles;
    all = all && !progresses;
  }
  if (any) watchdog_.sawCycle();
  if (all && any && !canAdmit()) {
    declare(Hang::StateRepeats);
    return;
  }
  if (!any && !watchdog_.longStalled(steps_)) return;
  // They may be waiting for a block that has not started.
  for (std::size_t more = resident_.size(); more != 0 && canAdmit(); --more) admit(firstUnadmitted_);
  if (all && any) watchdog_.startWatch(steps_, exits(), resident_.size() * volume(launch_.block));
}

Turn Grid::watchdogTurn(Thread* last, bool canGoOn) {
  constexpr std::int64_t kWatchTurn = 16;
  if (!watchdog_.watching()) return {&inOrder(nullptr), kUnlimitedSteps};
  if (canGoOn && &last->block->front() == last) last->block->pushBack(last->block->popFront());
  const auto after = std::ranges::find(resident_, last->block);
  const auto ready = std::find_if(after + (after != resident_.end() ? 1 : 0), resident_.end(),
                                  [](const Block* block) { return block->hasReady(); });
  return {ready != resident_.end() ? *ready : &inOrder(nullptr), kWatchTurn};
}

void Grid::declare(Hang hang) {
  hang_ = hang;
  if (!faulted_) tell(&Listener::hung, *this, hang);
}

}  // namespace heddle
