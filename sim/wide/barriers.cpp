#include "wide/barriers.h"

#include "abi/hooks.h"
#include "exec/block.h"
#include "math/atomics.h"
#include "wide/worker.h"

namespace heddle::wide {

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

Barriers::Mbarrier* Barriers::find(Address address) {
  const std::span all(mbarriers_.data(), mbarrierCount_);
  const auto found = std::ranges::find(all, address, &Mbarrier::address);
  return found != all.end() ? &*found : nullptr;
}

Barriers::Mbarrier& Barriers::initialised(Fiber& me, const Site* site, Address address) {
  Mbarrier* barrier = find(address);
  if (barrier == nullptr || barrier->word == 0 || std::memcmp(barrier->bytes, &barrier->word, sizeof(Bits)) != 0)
    me.worker->leave(Reason::Rule, site);
  return *barrier;
}

void Barriers::update(Fiber& me, std::uint32_t lanes, const Site& site, unsigned char* bytes, Address base) {
  forEachGroup(me.offsets, lanes, [&](std::uint32_t offset, std::uint32_t group) {
    Mbarrier* barrier = site.initialisesBarrier() ? find(base + offset) : &initialised(me, &site, base + offset);
    if (barrier == nullptr) {
      if (mbarrierCount_ == mbarriers_.size()) mbarriers_.emplace_back();
      barrier = &mbarriers_[mbarrierCount_++];
    }
    if (site.initialisesBarrier()) {
      barrier->address = base + offset;
      barrier->bytes = bytes + offset;
      barrier->word = applyAtomic(site.op, site.type, 0, joined(&me.operands[0], std::countr_zero(group)), 0);
      barrier->hasCompleted = barrier->isOvertaken = false;
      barrier->gathered.clear();
      barrier->completed.clear();
    } else {
      arrive(me, group, site, *barrier);
    }
    std::memcpy(bytes + offset, &barrier->word, sizeof barrier->word);
  });
  me.polls = 0;
}

void Barriers::arrive(Fiber& me, std::uint32_t lanes, const Site& site, Mbarrier& barrier) {
  Worker& worker = *me.worker;
  if (const std::uint32_t ahead = barrier.hasCompleted ? lanes & ~barrier.waited[me.number] : 0) {
    const auto isFollowed = [&](Tag wait) { return wait != 0 && worker.clocks.follow(me, ahead, wait); };
    if (std::ranges::none_of(barrier.firstWaits, isFollowed)) {
      if (barrier.firstWaits != Row{}) worker.leave(Reason::Rule, &site);
      barrier.isOvertaken = true;
    }
  }
  if (releases(site.order)) {
    worker.advance(me);
    worker.clocks.release(me, lanes, barrier.gathered);
  }
  const std::uint64_t before = barrier.word;
  const auto hasEnded = [&] { return (before ^ barrier.word) >> kBarrierPhaseShift != 0; };
  forEachBit(lanes, [&](unsigned lane) {
    const std::uint64_t count = joined(&me.operands[0], lane);
    if (joined(&me.operands[2], lane) != 0) worker.leave(Reason::AsyncProxy, &site);
    if (count == 0 || count > pendingArrivals(barrier.word) || hasEnded()) worker.leave(Reason::Rule, &site);
    me.results[0][lane] = barrier.word;
    me.results[1][lane] = barrier.word >> 32;
    barrier.word = applyAtomic(site.op, site.type, barrier.word, count, 0);
  });
  if (!hasEnded()) return;
  barrier.hasCompleted = true;
  barrier.waited = barrier.firstWaits = {};
  barrier.completed = barrier.gathered;
}

void Barriers::test(Fiber& me, std::uint32_t lanes, const Site* site, Address address, std::uint32_t over) {
  Mbarrier& barrier = initialised(me, site, address);
  if (barrier.isOvertaken) me.worker->leave(Reason::Rule, site);
  // The others must run before it is worth asking again.
  if (lanes != over) ++me.polls;
  if (over == 0 || !barrier.hasCompleted) return;
  if (barrier.waited[me.number] == 0) barrier.firstWaits[me.number] = me.tag + std::countr_zero(over);
  barrier.waited[me.number] |= over;
  if (me.hasAcquired) me.worker->clocks.learn(me, over, barrier.completed);
}

}  // namespace heddle::wide
