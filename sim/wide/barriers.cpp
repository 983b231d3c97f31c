#include "wide/barriers.h"

#include "abi/hooks.h"
#include "exec/block.h"
#include "wide/worker.h"

namespace heddle::wide {

void Barriers::forEachTime(const TimeVisitor& visit) {
  for (Named& barrier : std::span(named_.data(), namedCount_)) {
    for (Row* tags : {&barrier.current.arrivals, &barrier.last.arrivals})
      std::ranges::for_each(*tags, std::cref(visit));
    barrier.gathered.forEachTime(visit);
  }
  for (Mbarrier& barrier : mbarriers()) {
    for (Tag* tag : {&barrier.init, &barrier.copies, &barrier.peers.passed}) visit(*tag);
    std::ranges::for_each(barrier.firstWaits, std::cref(visit));
    barrier.gathered.forEachTime(visit);
    barrier.completed.forEachTime(visit);
  }
}

Barriers::Named& Barriers::named(std::uint64_t number) {
  const std::span all(named_.data(), namedCount_);
  if (const auto found = std::ranges::find(all, number, &Named::number); found != all.end()) return *found;
  if (namedCount_ == named_.size()) named_.emplace_back();
  Named& fresh = named_[namedCount_++];
  fresh.number = number;
  fresh.current = fresh.last = {};
  return fresh;
}

void Barriers::requireOver(Fiber& me, const Named& barrier, const Site* site) {
  if (barrier.number >= kTileBarrier || (barrier.last.waiting >> me.number & 1) != 0) return;
  forEachBit(barrier.last.warps, [&](unsigned warp) {
    if (!me.worker->clocks.follow(me, me.live, barrier.last.arrivals[warp])) me.worker->leave(Reason::Divergence, site);
  });
}

void Barriers::requireZeroOver(Fiber& me) {
  for (const Named& barrier : std::span(named_.data(), namedCount_)) {
    if (barrier.number != 0) continue;
    if (barrier.current.warps != 0) me.worker->leave(Reason::Divergence);
    requireOver(me, barrier, nullptr);
  }
}

void Barriers::meetNamed(Fiber& me, std::uint32_t lanes, const Site* site, WarpOp op) {
  Worker& worker = *me.worker;
  worker.needClocks(site);
  const unsigned first = std::countr_zero(lanes);
  const std::uint64_t number = joined(&me.operands[1], first);
  const std::uint32_t count = me.operands[3][first];
  const std::uint64_t form = (std::uint64_t{me.operands[4][first]} << 32 & kBarrierVotes) | count;
  std::uint32_t votes = 0;
  forEachBit(lanes, [&](unsigned lane) {
    if (joined(&me.operands[1], lane) != number || me.operands[3][lane] != count ||
        (me.operands[0][lane] & me.live) != lanes)
      worker.leave(Reason::Divergence, site);
    votes += me.operands[4][lane] & 1;
  });
  if (lanes != me.live) worker.leave(Reason::Divergence, site);
  if ((number >= kNamedBarriers && number / kTileBarrier != 1) || count % kWarpSize != 0 ||
      (count == 0 && op == WarpOp::BarrierArrive))
    worker.leave(Reason::Rule, site);

  worker.signOrder(me, Routine::MeetNamed, lanes, mix(mix(number, form), static_cast<unsigned>(op)));
  Named& barrier = named(number);
  Named::Meeting& meeting = barrier.current;
  const std::uint32_t own = 1U << me.number;
  requireOver(me, barrier, site);
  if (meeting.warps == 0) barrier.form = form, barrier.gathered.clear();
  if ((meeting.warps & own) != 0 || barrier.form != form) worker.leave(Reason::Divergence, site);
  meeting.warps |= own;
  meeting.waiting |= op == WarpOp::BarrierSync ? own : 0;
  meeting.votes += votes;
  meeting.voters += std::popcount(lanes);
  meeting.arrivals[me.number] = me.tag + first;
  worker.synchronise(me, me.lanes);
  worker.clocks.release(me, me.lanes, barrier.gathered);

  const auto warps = static_cast<unsigned>(std::popcount(worker.allWarps()));
  const bool isOfBlock = count == 0 || count == warps * kWarpSize;
  if (isOfBlock ? (worker.liveWarps() & ~meeting.warps) == 0 : std::popcount(meeting.warps) * kWarpSize >= count) {
    release(me, barrier);
  } else if (op == WarpOp::BarrierSync) {
    worker.sleep(me, site);
  }
}

void Barriers::release(Fiber& me, Named& barrier) {
  Worker& worker = *me.worker;
  barrier.last = std::exchange(barrier.current, {});
  const bool isBlockBarrier = barrier.last.waiting == worker.allWarps();
  forEachBit(barrier.last.waiting, [&](unsigned warp) {
    Fiber& waiter = worker.warp(warp);
    waiter.results[0].fill(barrier.last.votes);
    waiter.results[1].fill(barrier.last.voters);
    if (!isBlockBarrier) worker.clocks.learn(waiter, waiter.lanes, barrier.gathered);
  });
  isBlockBarrier ? worker.beginEpoch() : worker.wake(barrier.last.waiting);
}

}  // namespace heddle::wide
