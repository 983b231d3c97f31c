#include "exec/watchdog.h"

#include <algorithm>

#include "base/digest.h"

namespace heddle {

bool Watchdog::noteExits(std::uint64_t steps, std::uint64_t exits) {
  if (exits == exits_) return false;
  exits_ = exits;
  lastExit_ = steps;
  surcharge_ = 0;
  return true;
}

Watchdog::Due Watchdog::check(std::uint64_t steps, const Residents& residents) {
  nextCheck_ = steps + std::min(kInterval, maxSteps_);
  if (noteExits(steps, residents.exits())) {
    const bool resumed = phase_ != Phase::Normal;
    phase_ = Phase::Normal;
    return resumed ? Due::Resumed : Due::Nothing;
  }
  const std::uint64_t stall = steps - lastExit_;
  longestStall_ = std::max(longestStall_, stall + surcharge_);
  if (phase_ == Phase::Watch) {
    phase_ = longStalled(steps) ? Phase::Sprint : Phase::Normal;
    patience_ = std::max(patience_, 2 * stall);
    return Due::WatchEnds;
  }
  if (stall + surcharge_ > maxSteps_) return Due::OutOfSteps;
  if (stall < patience_) return Due::Nothing;
  startWatch(steps, residents);
  return Due::WatchStarts;
}

void Watchdog::startWatch(std::uint64_t steps, const Residents& residents) {
  noteExits(steps, residents.exits());
  const std::uint64_t threads = residents.threadCount();
  const std::uint64_t stall = steps - lastExit_;
  phase_ = Phase::Watch;
  ++watches_;
  nextCheck_ =
      steps + std::max({std::uint64_t{1} << 12, stall / 128, std::min(threads * 256, stall / 4 + threads * 64)});
}

Watchdog::Verdict Watchdog::judge(const Residents& residents, const std::function<bool(const Thread&)>& couldRun) {
  bool anyCycles = false;
  bool anyProgress = false;
  for (Block* block : residents.blocks()) {
    bool cycles = false;
    bool progresses = false;
    // The other blocks of a cluster can change its shared memory.
    bool looksOutside = block->cluster && block->cluster->members.size() > 1;
    for (const Thread& thread : block->threads) {
      if (thread.state == ThreadState::Exited) continue;
      if (ranInWatch(thread)) {
        (isCycling(thread) ? cycles : progresses) = true;
        looksOutside = looksOutside || thread.cycle.looksOutside;
      } else if (couldRun(thread)) {
        progresses = true;
      }
    }
    if (cycles && !progresses && !looksOutside) return {.hungAlone = block};
    anyCycles = anyCycles || cycles;
    anyProgress = anyProgress || progresses;
  }
  if (anyCycles) patience_ = kInterval;  // so the next watch comes soon
  return {nullptr, anyCycles, anyCycles && !anyProgress};
}

void Watchdog::forgive(std::uint64_t steps) {
  phase_ = Phase::Normal;
  lastExit_ = steps;
  surcharge_ = 0;
  patience_ = kInterval;
  nextCheck_ = steps + std::min(kInterval, maxSteps_);
}

void Watchdog::noteTurn(Thread& thread) const {
  if (!ranInWatch(thread)) thread.cycle = {.watch = watches_};
}

void Watchdog::noteRead(Thread& thread, std::uint64_t value) const {
  if (watching()) thread.cycle.reads = mix(thread.cycle.reads, value);
}

void Watchdog::notePass(Thread& thread, const Site& loop, std::uint64_t state) {
  Cycle& cycle = thread.cycle;
  const std::uint64_t digest = mix(mix(mix(cycle.reads, state), loop.position), thread.callPath());
  cycle.reads = 0;
  cycle.history = mix(cycle.history, digest);
  ++cycle.length;
  // The outermost loop's back edge has the highest position, and it is the loop that never ends.
  if (cycle.loop == nullptr || loop.position > cycle.loop->position) cycle.loop = &loop;
  if (digest == cycle.anchor) {
    cycle.repeats = cycle.history == cycle.lastHistory ? cycle.repeats + 1 : 0;
    cycle.lastHistory = cycle.history;
    cycle.period = cycle.length;
  } else if (cycle.length > cycle.limit) {
    cycle.anchor = digest;
    cycle.loop = &loop;
    cycle.limit = 2 * cycle.limit + 1;
    cycle.repeats = 0;
  } else {
    return;
  }
  cycle.history = cycle.length = 0;
}

bool Watchdog::isCycling(const Thread& thread) {
  // One repeat could be chance, where threads that race for something lose the same way twice.
  constexpr std::uint32_t kConvincing = 12;
  return thread.cycle.repeats >= kConvincing && thread.cycle.length < thread.cycle.period;
}

}  // namespace heddle
