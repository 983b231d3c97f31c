// Block, named and grid barriers. Exited threads count as arrived at all of them.
#include <algorithm>

#include "exec/grid.h"

namespace heddle {

void Grid::arriveAtBarrier(const Site* site, bool mustConverge) {
  Thread& me = running();
  Block& own = *me.block;
  if (own.barrierSite == nullptr) {
    own.barrierSite = site;
    own.barrierPath = me.callPath();
  } else if (mustConverge && (own.barrierSite != site || own.barrierPath != me.callPath())) {
    own.diverged = true;
  }
  ++own.arrived;
  block(site, ThreadState::AtBarrier);
}

void Grid::arriveAtGridBarrier(const Site* site) {
  ++running().block->atGridBarrier;
  block(site, ThreadState::AtGridBarrier);
}

void Grid::settleBarriers(Block& block) {
  const std::size_t live = block.threads.size() - block.exited;
  if (live == 0) {
    retire(block);
  } else if (block.arrived == live) {
    releaseBarrier(block);
    return;
  } else if (block.atGridBarrier == live) {
    ++atGridBarrier_;
  }
  if (atGridBarrier_ != 0 && atGridBarrier_ == resident_.size() && admitted_ == blockCount()) releaseGridBarrier();
}

void Grid::releaseBarrier(Block& block) {
  if (block.diverged) tell(&Listener::barrierDiverged, block);
  tell(&Listener::barrierReleased, block);
  tellWaited(std::array{&block}, kAllLanes, kAllLanes);
  watchdog_.surcharge(std::uint64_t{4} * block.arrived);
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
  if (options_.lockstep) {
    out = block.refill();
    for (unsigned warp = 0; warp < block.warps.size(); ++warp) {
      block.warps[warp].queued = block.warps[warp].live != 0;
      if (block.warps[warp].queued) *out++ = &block.lane(warp, 0);
    }
  }
  block.refilled(out);
  scheduler_.arrange(block);
}

void Grid::releaseGridBarrier() {
  tell(&Listener::gridBarrierReleased, *this);
  tellWaited(resident_, kAllLanes, kAllLanes);
  atGridBarrier_ = 0;
  for (Block* block : resident_) {
    block->atGridBarrier = 0;
    for (Thread& thread : block->threads) {
      if (thread.state != ThreadState::AtGridBarrier) continue;
      thread.setTime(block->epoch);
      wake(thread);
    }
    scheduler_.arrange(*block);
  }
}

// The hardware counts whole warps, so the lanes have met by now, and a short warp counts in full.
void Grid::arriveAtNamedBarrier(Block& block, unsigned warp, std::uint32_t lanes) {
  const Meeting meeting = block.lane(warp, std::countr_zero(lanes)).meeting;
  auto barrier = std::ranges::find(block.namedBarriers, meeting.value, &NamedBarrier::number);
  if (barrier == block.namedBarriers.end()) barrier = block.namedBarriers.insert(barrier, {.number = meeting.value});
  tell(&Listener::namedBarrierReached, block, warp, meeting.value);
  barrier->arrived += kWarpSize;
  barrier->voters += std::popcount(lanes);
  forEachBit(lanes, [&](unsigned lane) { barrier->votes += block.lane(warp, lane).meeting.argument >> 32; });
  if (meeting.op == WarpOp::BarrierSync) {
    barrier->waitingWarps |= 1U << warp;
    forEachBit(lanes, [&](unsigned lane) { block.lane(warp, lane).state = ThreadState::AtNamedBarrier; });
  } else {
    tell(&Listener::beyondScheduling, "the kernel uses bar.arrive");
    forEachBit(lanes, [&](unsigned lane) { wake(block.lane(warp, lane)); });
  }
  const std::uint64_t expected =
      static_cast<std::uint32_t>(meeting.argument) != 0
          ? static_cast<std::uint32_t>(meeting.argument)
          : kWarpSize * std::ranges::count_if(block.warps, [](const Warp& other) { return other.live != 0; });
  if (barrier->arrived < expected) return;

  const std::uint32_t warps = barrier->waitingWarps;
  const std::uint64_t tally = std::uint64_t{barrier->voters} << 32 | barrier->votes;
  block.namedBarriers.erase(barrier);
  tell(&Listener::namedBarrierReleased, block, warps, meeting.value);
  tellWaited(std::array{&block}, warps, kAllLanes);
  forEachBit(warps, [&](unsigned waiting) {
    forEachBit(block.warps[waiting].live, [&](unsigned lane) {
      block.lane(waiting, lane).meeting.result = tally;
      wake(block.lane(waiting, lane));
    });
  });
}

}  // namespace heddle
