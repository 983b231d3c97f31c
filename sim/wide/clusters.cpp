// The part of Worker that runs the blocks of a cluster in turn, and has them meet.
//
// A warp sleeps at its arrival at the cluster's barrier until all have arrived. CUDA allows that, and if it is no way
// to go on, the launch has a doubt. One time then lies between all that came before an arrival and all that comes after
// one, so a wait need only learn that time.
//
// A block's copies into another's shared memory, and its arrivals at that one's mbarriers, are checked against the
// owner's tags, and leave none that name a thread. They last until a wait of the owner's has seen them.
#include "wide/exposure.h"
#include "wide/worker.h"

namespace heddle::wide {

void Worker::runMembers() {
  const auto canRun = [](const Member& member) { return member.live != member.atCluster; };
  for (bool goesOn = true; goesOn;) {
    while (std::ranges::any_of(cluster(), canRun)) {
      for (Member& member : cluster()) {
        if (canRun(member)) resume(member);
        if (hasLeft_ || attempt->hasFailed()) return;
      }
    }
    goesOn = std::ranges::any_of(cluster(), &Member::live);
    if (goesOn || groupSize_ > 1) endClusterPhase();
  }
  endBlock();
}

void Worker::resume(Member& member) {
  // What a site has found out holds for the block that aimed it.
  for (SiteState& state : std::span(states_).first(groupSize_ > 1 ? states_.size() : 0)) {
    if (state.region->variable != nullptr) state.region = &nowhere_;
    state.last = {};
  }
  member_ = &member;
  clocks.select(member.rank);
  const Member::Resumes how = std::exchange(member.resumes, Member::Resumes::AsItWas);
  if (how != Member::Resumes::AsItWas && clusterBarrier_.time != 0) enterPhaseAfterBarrier();
  if (how == Member::Resumes::InNewEpoch) {
    member.meeting = {};
    if (keepsClocks) clocks.beginBlock();
    moveToEpoch();
  } else {
    epoch = member.epoch;
    if (how == Member::Resumes::AfterArrivals) clocks.renumber();
  }
  runWarps(how == Member::Resumes::AsItWas ? member.nextWarp : std::countr_zero(member.live));
  if (member.live == 0 && !hasLeft_ &&
      (member.barriers.hasCopies() || member.barriers.hasUnseenArrivals() || member.bulkCopies.hasStores() ||
       member.warpgroups.isReading()))
    attempt->doubt({Reason::Rule, nullptr, member.id});
  if (groupSize_ == 1) return;
  member.epoch = epoch;
  if (!isInCluster) return;
  for (Member& other : cluster()) {
    for (const Region& region : other.shared) {
      if (region.exposure != nullptr) region.exposure->endTurn();
    }
  }
}

// The block gives way once a whole round of its warps has only polled.
void Worker::yieldInCluster(Fiber& me) {
  constexpr std::uint32_t kIdlePolls = 8;
  const unsigned next = after(me)->number;
  bool isIdle = next <= me.number;
  forEachBit(member_->live & ~member_->sleeping,
             [&](unsigned number) { isIdle = isIdle && warp(number).polls >= kIdlePolls; });
  if (!isIdle) return yield(me);
  member_->nextWarp = next;
  switchTo(me, nullptr);
}

void Worker::arriveInCluster(Fiber& me, const Site* site, Arrival arrival) {
  if ((arrival == Arrival::OfGrid) != attempt->job.meetsGrid() || me.cluster.hasArrived) leave(Reason::Rule, site);
  needClocks(site);
  makeRoomInTime();
  requireTime();
  // Another block's plain access would not see that these last.
  if ((!me.pending.empty() || barriers().hasCopies()) && std::ranges::any_of(member_->shared, &Region::exposure))
    leave(Reason::AsyncProxy, site);
  if (arrival == Arrival::Releasing || arrival == Arrival::Relaxed) member_->splitsBarrier = true;
  if (arrival == Arrival::Relaxed) isRelaxed_ = true;
  me.cluster.hasArrived = true;
  member_->atCluster |= 1U << me.number;
  sleep(me, site);
}

void Worker::waitInCluster(Fiber& me, const Site* site) {
  if (!std::exchange(me.cluster.hasArrived, false)) leave(Reason::Rule, site);
  const auto [time, inits, firstNumber, releases] = clusterBarrier_;
  me.cluster.executed = time;
  if (releases) {
    std::tie(me.cluster.released, me.cluster.firstUnknown) = std::tie(time, firstNumber);
    me.horizon = {std::max(me.horizon.block, time), std::max(me.horizon.warp, time)};
    return;
  }
  WarpClock ofInits;
  ofInits.addCopies(inits);
  clocks.learn(me, me.lanes, ofInits);
}

void Worker::endClusterPhase() {
  const bool followedPhases = clusterBarrier_.releases;
  const Tag inits = (now_ += kTick) | kOfMbarrier | kNumberOfInits;
  clusterBarrier_ = {now_ += kTick, inits, clocks.nextNumber(), !std::exchange(isRelaxed_, false)};
  for (Member& member : cluster()) {
    member.atCluster = member.sleeping = 0;
    const bool isWhole = !std::exchange(member.splitsBarrier, false) && clusterBarrier_.releases;
    member.resumes = isWhole ? Member::Resumes::InNewEpoch : Member::Resumes::AfterArrivals;
    for (Fiber& fiber : member.fibers) fiber.tag = clusterBarrier_.time | fiber.tag % kTick;
    member.barriers.passClusterBarrier(clusterBarrier_.time, clusterBarrier_.releases ? 0 : inits);
    for (const Region& region : member.shared) {
      if (region.exposure == nullptr) continue;
      // Only the barrier shows that the other block has not ended.
      if (region.exposure->isVisited && member.live == 0) attempt->doubt({Reason::Race, nullptr, member.id});
      region.exposure->endPhase(followedPhases);
    }
  }
}

Member& Worker::ownerOf(const Site& site, Address pointer) {
  if (member_->holds(pointer)) return *member_;
  for (Member& peer : members_ | std::views::take(isInCluster ? groupSize_ : 0)) {
    if (peer.holds(pointer)) return peer;
  }
  leave(Reason::Stray, &site);
}

Region& Worker::peerAt(const Site& site, Address address) {
  Region& region = sharedIn(ownerOf(site, address), site, address);
  if (site.isAtomic() && (site.op >= AtomicOp::BarrierInit || site.scope == Scope::Block))
    leave(Reason::Clusters, &site);
  if (region.exposure == nullptr) {
    attempt->startAgain({.exposed = {region.variable}});
    abandonContext(caller_);
  }
  region.exposure->isVisited = true;
  return region;
}

void Worker::meetPeers(const Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size) {
  Exposure& exposure = *state.region->exposure;
  const bool followsPhases = me.cluster.released == clusterBarrier_.time;
  // Only the barrier shows that another block has started.
  bool isClean = me.cluster.executed != 0 || member_->holds(state.region->base);
  const auto add = [&](std::uint32_t offset, unsigned length) {
    isClean = exposure.add(state.own, offset, length, followsPhases) && isClean;
  };
  if (me.reach.isStraight && lanes == kAllLanes) {
    add(me.reach.least, kWarpSize * size);
  } else {
    forEachBit(lanes, [&](unsigned lane) { add(me.offsets[lane], size); });
  }
  if (!isClean && checks) leave(Reason::Race, state.site);
}

Region& Worker::visit(const Fiber& me, Member& owner, const Site& site, Address address) {
  Region& region = sharedIn(owner, site, address);
  if (isRunning(owner)) return region;
  needAllTags();
  if (region.exposure != nullptr || region.updatedAt != 0) leave(Reason::Clusters, &site);
  if (owner.live == 0 || me.cluster.executed == 0) leave(Reason::Race, &site);
  return region;
}

bool Worker::follow(const Fiber& me, std::uint32_t lanes, unsigned rank, Tag old) const {
  return rank == member_->rank ? clocks.follow(me, lanes, old) : clocks.followInPeer(me, lanes, rank, old);
}

void Worker::tellPeer(Fiber& me, std::uint32_t lanes, WarpClock& into) {
  advance(me);
  clocks.tellPeer(me, lanes, member_->rank, into);
}

std::uint32_t Worker::arriveAtPeer(Fiber& me, std::uint32_t lanes, const Site& site, Address base) {
  const Address offset = me.farOffsets[std::countr_zero(lanes)];
  Member& owner = ownerOf(site, base + offset);
  std::uint32_t group = 0;
  forEachBit(lanes, [&](unsigned lane) { group |= me.farOffsets[lane] == offset ? 1U << lane : 0; });
  visit(me, owner, site, base + offset);
  owner.barriers.arriveFromPeer(me, group, site, base + offset);
  return group;
}

}  // namespace heddle::wide
