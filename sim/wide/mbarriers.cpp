// The part of Barriers that is for mbarriers.
#include "math/atomics.h"
#include "wide/worker.h"

namespace heddle::wide {

Barriers::Mbarrier* Barriers::find(Address address) {
  const std::span all = mbarriers();
  const auto found = std::ranges::find(all, address, &Mbarrier::address);
  return found != all.end() ? &*found : nullptr;
}

Barriers::Mbarrier& Barriers::initialised(Fiber& me, const Site* site, Address address) {
  Mbarrier* barrier = find(address);
  if (barrier == nullptr || barrier->word == 0 || std::memcmp(barrier->bytes(), &barrier->word, sizeof(Bits)) != 0)
    me.worker->leave(Reason::Rule, site);
  return *barrier;
}

bool Barriers::follow(const Fiber& me, std::uint32_t lanes, Tag old) const {
  return me.worker->follow(me, lanes, owner_->rank, old);
}

// Whether the lanes follow all that copies and other blocks have done to it.
bool Barriers::isOver(const Fiber& me, std::uint32_t lanes, const Mbarrier& barrier) const {
  return !barrier.hasCopies() && !barrier.hasUnseenArrivals() && follow(me, lanes, barrier.copies) &&
         barrier.peers.passed <= me.cluster.executed;
}

void Barriers::initialise(Fiber& me, unsigned lane, const Site& site, Region& region, std::uint32_t offset) {
  Mbarrier* barrier = find(region.base + offset);
  if (barrier == nullptr) {
    if (mbarrierCount_ == kNumberOfInits) me.worker->leave(Reason::Feature, &site);
    if (mbarrierCount_ == mbarriers_.size()) mbarriers_.emplace_back();
    barrier = &mbarriers_[mbarrierCount_++];
    barrier->peers = {};
  } else if (!isOver(me, 1U << lane, *barrier)) {
    me.worker->leave(Reason::Race, &site);
  }
  barrier->span = {&region, offset, offset + static_cast<std::uint32_t>(sizeof barrier->word)};
  barrier->word = applyAtomic(site.op, site.type, 0, joined(&me.operands[0], lane), 0);
  barrier->init = me.tag + lane;
  barrier->copies = 0;
  barrier->hasCompleted = barrier->isOvertaken = barrier->lastPhaseHadCopies = barrier->isFenced = false;
  barrier->gathered.clear();
  barrier->completed.clear();
  barrier->inPhase.clear();
  barrier->landed.clear();
  std::memcpy(barrier->bytes(), &barrier->word, sizeof barrier->word);
}

void Barriers::update(Fiber& me, std::uint32_t lanes, const Site& site, Region& region) {
  forEachGroup(me.offsets, lanes, [&](std::uint32_t offset, std::uint32_t group) {
    site.initialisesBarrier() ? initialise(me, std::countr_zero(group), site, region, offset)
                              : arrive(me, group, site, initialised(me, &site, region.base + offset));
    me.worker->signOrder(me, Routine::Atomic, group, find(region.base + offset)->word);
  });
  me.polls = 0;
}

void Barriers::visit(Fiber& me, std::uint32_t lanes, const Site* site, Mbarrier& barrier) const {
  if (barrier.span.region->exposure != nullptr) me.worker->leave(Reason::Clusters, site);
  if (me.worker->checks) checkAsync(me, lanes, *owner_, {barrier.span, Class::Atomic, site, false});
  barrier.peers.haveCome = true;
  barrier.span.region->rare |= barrier.span.segments();
  me.worker->tellPeer(me, lanes, barrier.gathered);
}

void Barriers::arriveFromPeer(Fiber& me, std::uint32_t lanes, const Site& site, Address address) {
  Mbarrier& barrier = initialised(me, &site, address);
  visit(me, lanes, &site, barrier);
  barrier.peers.inPhase = true;
  arrive(me, lanes, site, barrier);
  me.polls = 0;
}

void Barriers::fenceInits(const Fiber& me, std::uint32_t lanes) {
  for (Mbarrier& barrier : mbarriers()) {
    const bool isOwn = inSameWarp(barrier.init, me.tag) && (lanesOf(barrier.init) & lanes) != 0;
    if (!isOfMbarrier(barrier.init) && (isOwn || follow(me, lanes, barrier.init))) barrier.isFenced = true;
  }
}

void Barriers::passClusterBarrier(Tag time, Tag inits) {
  for (Mbarrier& barrier : mbarriers()) {
    if (barrier.hasUnseenArrivals()) barrier.peers = {.haveCome = true, .passed = time};
    if (!std::exchange(barrier.isFenced, false) || inits == 0) continue;
    if (const Track& writes = barrier.span.region->of(Class::Write); writes.tags != nullptr)
      std::ranges::replace(barrier.span.tagsOf(writes), barrier.init, inits);
    barrier.init = inits;
  }
}

void Barriers::requireVisitsOver(const Fiber& me, std::uint32_t lanes, const SharedSpan& span, const Site* site) const {
  for (const Mbarrier& barrier : mbarriers()) {
    if (barrier.peers.haveCome && barrier.span.overlaps(span) && !isOver(me, lanes, barrier))
      me.worker->leave(Reason::Race, site);
  }
}

void Barriers::endPhase(Mbarrier& barrier) {
  barrier.hasCompleted = true;
  barrier.waited = barrier.firstWaits = {};
  barrier.completed = barrier.gathered;
  barrier.lastPhaseHadCopies = !barrier.inPhase.empty();
  barrier.landed.insert(barrier.landed.end(), barrier.inPhase.begin(), barrier.inPhase.end());
  barrier.inPhase.clear();
  barrier.peers.landed |= std::exchange(barrier.peers.inPhase, false);
}

void Barriers::deliver(Fiber& me, unsigned lane, const Site* site, Address address, std::span<const SharedSpan> spans) {
  Mbarrier& barrier = initialised(me, site, address);
  const auto follows = [&](Tag tag) { return follow(me, 1U << lane, tag); };
  if (!me.worker->isRunning(*owner_)) visit(me, 1U << lane, site, barrier);
  // Otherwise the copy might have counted in the phase before.
  if (!follows(barrier.init) || (barrier.lastPhaseHadCopies && !(barrier.landed.empty() && follows(barrier.copies))))
    me.worker->leave(Reason::Race, site);
  Bits size = 0;
  for (const SharedSpan& span : spans) size += span.end - span.begin;
  barrier.inPhase.insert(barrier.inPhase.end(), spans.begin(), spans.end());
  const std::uint64_t before = barrier.word;
  barrier.word = applyAtomic(AtomicOp::BarrierArrive, Type::U64, before, 0, -size);
  std::memcpy(barrier.bytes(), &barrier.word, sizeof barrier.word);
  if ((before ^ barrier.word) >> kBarrierPhaseShift != 0) endPhase(barrier);
}

bool Barriers::hasCopies() const { return std::ranges::any_of(mbarriers(), &Mbarrier::hasCopies); }
bool Barriers::hasUnseenArrivals() const { return std::ranges::any_of(mbarriers(), &Mbarrier::hasUnseenArrivals); }

std::uint64_t Barriers::segmentsVisited(const Region& region) const {
  std::uint64_t segments = 0;
  for (const Mbarrier& barrier : mbarriers())
    segments |= barrier.peers.haveCome && barrier.span.region == &region ? barrier.span.segments() : 0;
  return segments;
}

std::uint64_t Barriers::segmentsPending(const Region& region) const {
  std::uint64_t segments = 0;
  for (const Mbarrier& barrier : mbarriers()) {
    for (const auto* spans : {&barrier.inPhase, &barrier.landed}) {
      for (const SharedSpan& span : *spans) segments |= span.region == &region ? span.segments() : 0;
    }
  }
  return segments;
}

void Barriers::arrive(Fiber& me, std::uint32_t lanes, const Site& site, Mbarrier& barrier) const {
  Worker& worker = *me.worker;
  const bool isOwn = worker.isRunning(*owner_);
  const std::uint32_t arriving = lanes & where(load(me.operands[0]) != 0);
  if (const std::uint32_t ahead = barrier.hasCompleted ? arriving & ~(isOwn ? barrier.waited[me.number] : 0) : 0) {
    const auto isFollowed = [&](Tag wait) { return wait != 0 && follow(me, ahead, wait); };
    if (std::ranges::none_of(barrier.firstWaits, isFollowed)) {
      if (barrier.firstWaits != Row{}) worker.leave(Reason::Rule, &site);
      barrier.isOvertaken = true;
    }
  }
  if (isOwn && releases(site.order)) {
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
  std::memcpy(barrier.bytes(), &barrier.word, sizeof barrier.word);
  if (hasEnded()) endPhase(barrier);
}

void Barriers::test(Fiber& me, std::uint32_t lanes, const Site* site, Address address, std::uint32_t over) {
  Mbarrier& barrier = initialised(me, site, address);
  if (barrier.isOvertaken) me.worker->leave(Reason::Rule, site);
  me.worker->signOrder(me, Routine::TestBarrier, lanes, over);
  // The others must run before it is worth asking again.
  if (lanes != over) ++me.polls;
  if (over == 0 || !barrier.hasCompleted) return;
  if (std::exchange(barrier.peers.landed, false) || !barrier.landed.empty()) {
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
