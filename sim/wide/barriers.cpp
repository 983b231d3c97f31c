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

void Barriers::initialise(Fiber& me, unsigned lane, const Site& site, unsigned char* bytes, Address address) {
  Mbarrier* barrier = find(address);
  if (barrier == nullptr) {
    if (mbarrierCount_ == Warpgroups::kFirstNumber) me.worker->leave(Reason::Feature, &site);
    if (mbarrierCount_ == mbarriers_.size()) mbarriers_.emplace_back();
    barrier = &mbarriers_[mbarrierCount_++];
  } else if (!barrier->inPhase.empty() || !barrier->landed.empty() ||
             !me.worker->clocks.follow(me, 1U << lane, barrier->copies)) {
    me.worker->leave(Reason::Race, &site);
  }
  barrier->address = address;
  barrier->bytes = bytes;
  barrier->word = applyAtomic(site.op, site.type, 0, joined(&me.operands[0], lane), 0);
  barrier->init = me.tag + lane;
  barrier->copies = 0;
  barrier->hasCompleted = barrier->isOvertaken = barrier->lastPhaseHadCopies = false;
  barrier->gathered.clear();
  barrier->completed.clear();
  barrier->inPhase.clear();
  barrier->landed.clear();
  std::memcpy(bytes, &barrier->word, sizeof barrier->word);
}

void Barriers::update(Fiber& me, std::uint32_t lanes, const Site& site, unsigned char* bytes, Address base) {
  forEachGroup(me.offsets, lanes, [&](std::uint32_t offset, std::uint32_t group) {
    if (site.initialisesBarrier()) return initialise(me, std::countr_zero(group), site, bytes + offset, base + offset);
    arrive(me, group, site, initialised(me, &site, base + offset));
  });
  me.polls = 0;
}

void Barriers::endPhase(Mbarrier& barrier) {
  barrier.hasCompleted = true;
  barrier.waited = barrier.firstWaits = {};
  barrier.completed = barrier.gathered;
  barrier.lastPhaseHadCopies = !barrier.inPhase.empty();
  barrier.landed.insert(barrier.landed.end(), barrier.inPhase.begin(), barrier.inPhase.end());
  barrier.inPhase.clear();
}

void Barriers::deliver(Fiber& me, unsigned lane, const Site* site, Address address, std::span<const SharedSpan> spans) {
  Mbarrier& barrier = initialised(me, site, address);
  const auto follows = [&](Tag tag) { return me.worker->clocks.follow(me, 1U << lane, tag); };
  // Otherwise the copy might have counted in the phase before.
  if (!follows(barrier.init) || (barrier.lastPhaseHadCopies && !(barrier.landed.empty() && follows(barrier.copies))))
    me.worker->leave(Reason::Race, site);
  Bits size = 0;
  for (const SharedSpan& span : spans) size += span.end - span.begin;
  barrier.inPhase.insert(barrier.inPhase.end(), spans.begin(), spans.end());
  const std::uint64_t before = barrier.word;
  barrier.word = applyAtomic(AtomicOp::BarrierArrive, Type::U64, before, 0, -size);
  std::memcpy(barrier.bytes, &barrier.word, sizeof barrier.word);
  if ((before ^ barrier.word) >> kBarrierPhaseShift != 0) endPhase(barrier);
}

bool Barriers::hasCopies() const {
  return std::ranges::any_of(std::span(mbarriers_.data(), mbarrierCount_), [](const Mbarrier& barrier) {
    return !barrier.inPhase.empty() || !barrier.landed.empty();
  });
}

std::uint64_t Barriers::segmentsPending(const Region& region) const {
  std::uint64_t segments = 0;
  for (const Mbarrier& barrier : std::span(mbarriers_.data(), mbarrierCount_)) {
    for (const auto* spans : {&barrier.inPhase, &barrier.landed}) {
      for (const SharedSpan& span : *spans) segments |= span.region == &region ? span.segments() : 0;
    }
  }
  return segments;
}

void Barriers::arrive(Fiber& me, std::uint32_t lanes, const Site& site, Mbarrier& barrier) {
  Worker& worker = *me.worker;
  const std::uint32_t arriving = lanes & where(load(me.operands[0]) != 0);
  if (const std::uint32_t ahead = barrier.hasCompleted ? arriving & ~barrier.waited[me.number] : 0) {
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
  // Most lanes arrive once each, and all but the last only count down.
  std::uint32_t left = lanes;
  const Truths isUsual =
      load(me.operands[0]) == 1 && (load(me.operands[1]) | load(me.operands[2]) | load(me.operands[3])) == 0;
  if (site.op == AtomicOp::BarrierArrive && (lanes & ~where(isUsual)) == 0 &&
      std::cmp_less_equal(std::popcount(lanes), pendingArrivals(before))) {
    left = std::bit_floor(lanes);
    forEachBit(lanes & ~left, [&](unsigned lane) {
      me.results[0][lane] = barrier.word;
      me.results[1][lane] = barrier.word >> 32;
      barrier.word -= std::uint64_t{1} << kBarrierFieldWidth;
    });
  }
  forEachBit(left, [&](unsigned lane) {
    const std::uint64_t count = joined(&me.operands[0], lane);
    const std::uint64_t bytes = joined(&me.operands[2], lane);
    if (bytes > kMostAtBarrier) worker.leave(Reason::Feature, &site);
    if (count > pendingArrivals(barrier.word) || hasEnded()) worker.leave(Reason::Rule, &site);
    me.results[0][lane] = barrier.word;
    me.results[1][lane] = barrier.word >> 32;
    barrier.word = applyAtomic(site.op, site.type, barrier.word, count, bytes);
  });
  std::memcpy(barrier.bytes, &barrier.word, sizeof barrier.word);
  if (hasEnded()) endPhase(barrier);
}

void Barriers::test(Fiber& me, std::uint32_t lanes, const Site* site, Address address, std::uint32_t over) {
  Mbarrier& barrier = initialised(me, site, address);
  if (barrier.isOvertaken) me.worker->leave(Reason::Rule, site);
  // The others must run before it is worth asking again.
  if (lanes != over) ++me.polls;
  if (over == 0 || !barrier.hasCompleted) return;
  if (!barrier.landed.empty()) {
    barrier.copies = me.worker->tick() | kOfMbarrier | static_cast<Tag>(&barrier - mbarriers_.data());
    for (const SharedSpan& span : barrier.landed) {
      // It is a write of this epoch.
      if (span.region->epoch != me.worker->epoch) me.worker->refresh(*span.region);
      std::ranges::fill(span.tagsOf(span.region->of(Class::Write)), barrier.copies);
    }
    barrier.landed.clear();
    barrier.gathered.addCopies(barrier.copies);
    barrier.completed.addCopies(barrier.copies);
  }
  if (barrier.waited[me.number] == 0) barrier.firstWaits[me.number] = me.tag + std::countr_zero(over);
  barrier.waited[me.number] |= over;
  if (me.hasAcquired) me.worker->clocks.learn(me, over, barrier.completed);
}

}  // namespace heddle::wide
