#include "exec/barriers.h"

#include <algorithm>
#include <utility>

#include "exec/launch.h"

namespace heddle {

void Barriers::arrive(const Site* site, bool mustConverge) {
  Thread& me = Launch::running();
  Block& own = *me.block;
  if (own.barrierSite == nullptr) {
    own.barrierSite = site;
    own.barrierPath = me.callPath();
  } else if (mustConverge && (own.barrierSite != site || own.barrierPath != me.callPath())) {
    own.diverged = true;
  }
  ++own.arrived;
  launch_.block(site, ThreadState::AtBarrier);
}

void Barriers::arriveAtGrid(const Site* site) {
  ++Launch::running().block->atGridBarrier;
  launch_.block(site, ThreadState::AtGridBarrier);
}

void Barriers::review(Block& block) {
  const std::size_t live = block.threads.size() - block.exited;
  const auto named = std::ranges::find_if(block.namedBarriers,
                                          [&](const NamedBarrier& barrier) { return isComplete(block, barrier); });
  if (live == 0) {
    launch_.retire(block);
  } else if (block.arrived == live) {
    return release(block);
  } else if (named != block.namedBarriers.end()) {
    return releaseNamed(block, named);
  } else if (block.atGridBarrier == live) {
    ++blocksAtGrid_;
  }
  const Residents& residents = launch_.residents();
  if (blocksAtGrid_ != 0 && blocksAtGrid_ == residents.blocks().size() &&
      residents.admittedCount() == launch_.spec().blockCount())
    releaseGrid();
}

void Barriers::release(Block& block) {
  if (std::exchange(block.usedBarrierZero, false)) launch_.tell(&Listener::barrierZeroComing, block);
  if (block.diverged) launch_.tell(&Listener::barrierDiverged, block);
  launch_.tell(&Listener::barrierReleased, block);
  launch_.tellWaited(std::array{&block}, kAllLanes, kAllLanes);
  launch_.surcharge(std::uint64_t{4} * block.arrived);
  block.lastBarrier = block.barrierSite;
  block.lastVotes = block.votes;
  block.lastArrived = block.arrived;
  block.barrierSite = nullptr;
  block.diverged = false;
  block.arrived = block.votes = 0;

  Thread** out = block.refill();
  Stamp stamp = stampAt(block.epoch);
  for (Thread& thread : block.threads) {
    if (thread.state == ThreadState::AtBarrier) {
      thread.state = ThreadState::Ready;
      thread.stamp = stamp;
      *out++ = &thread;
    }
    stamp += Stamp{1} << kThreadShift;
  }
  block.refilled(out);
  launch_.arrange(block);
}

void Barriers::releaseGrid() {
  launch_.tell(&Listener::gridBarrierReleased);
  launch_.tellWaited(launch_.residents().blocks(), kAllLanes, kAllLanes);
  blocksAtGrid_ = 0;
  for (Block* block : launch_.residents().blocks()) {
    block->atGridBarrier = 0;
    for (Thread& thread : block->threads) {
      if (thread.state != ThreadState::AtGridBarrier) continue;
      thread.setTime(block->epoch);
      launch_.wake(thread);
    }
    launch_.scheduler().arrange(*block);
  }
}

// The hardware counts whole warps, so the lanes have met by now, and a short warp counts in full.
void Barriers::arriveAtNamed(Block& block, unsigned warp, std::uint32_t lanes) {
  const Meeting meeting = block.lane(warp, std::countr_zero(lanes)).meeting;
  launch_.tell(&Listener::namedBarrierComing, block, warp, lanes);
  block.usedBarrierZero = block.usedBarrierZero || meeting.value == 0;
  auto barrier = std::ranges::find(block.namedBarriers, meeting.value, &NamedBarrier::number);
  if (barrier == block.namedBarriers.end()) barrier = block.namedBarriers.insert(barrier, {.number = meeting.value});
  launch_.tell(&Listener::namedBarrierReached, block, warp, meeting.value);
  barrier->expected = static_cast<std::uint32_t>(meeting.argument);
  barrier->arrived += kWarpSize;
  barrier->arrivedWarps |= 1U << warp;
  barrier->voters += std::popcount(lanes);
  forEachBit(lanes, [&](unsigned lane) { barrier->votes += block.lane(warp, lane).meeting.argument >> 32 & 1; });
  if (meeting.op == WarpOp::BarrierSync) {
    barrier->waitingWarps |= 1U << warp;
    forEachBit(lanes, [&](unsigned lane) { block.lane(warp, lane).state = ThreadState::AtNamedBarrier; });
  } else {
    launch_.tell(&Listener::beyondScheduling, "the kernel uses bar.arrive");
    forEachBit(lanes, [&](unsigned lane) { launch_.wake(block.lane(warp, lane)); });
  }
  if (isComplete(block, *barrier)) releaseNamed(block, barrier);
}

bool Barriers::isComplete(const Block& block, const NamedBarrier& barrier) const {
  const std::uint64_t wholeBlock = kWarpSize * block.warps.size();
  if (barrier.expected != 0 && barrier.expected != wholeBlock) return barrier.arrived >= barrier.expected;
  std::uint64_t gone = 0;
  for (unsigned warp = 0; warp < block.warps.size(); ++warp)
    gone += block.warps[warp].live == 0 && (barrier.arrivedWarps >> warp & 1) == 0 ? kWarpSize : 0;
  return barrier.arrived + gone >= wholeBlock;
}

void Barriers::releaseNamed(Block& block, std::vector<NamedBarrier>::iterator barrier) {
  const NamedBarrier done = *barrier;
  block.namedBarriers.erase(barrier);
  launch_.tell(&Listener::namedBarrierReleased, block, done.waitingWarps, done.number);
  launch_.tellWaited(std::array{&block}, done.waitingWarps, kAllLanes);
  forEachBit(done.waitingWarps, [&](unsigned warp) {
    forEachBit(block.warps[warp].live, [&](unsigned lane) {
      block.lane(warp, lane).meeting.result = std::uint64_t{done.voters} << 32 | done.votes;
      launch_.wake(block.lane(warp, lane));
    });
  });
}

}  // namespace heddle
