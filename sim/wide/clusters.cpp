#include "wide/clusters.h"

#include "wide/worker.h"

namespace heddle::wide {

Exposure* Exposure::make(std::uint32_t size, Arena& arena) {
  auto* exposure = arena.make<Exposure>();
  const std::size_t count = roundUp(size, 64) / 64;
  exposure->words = {arena.make<Word>(count), count};
  return exposure;
}

bool Exposure::add(Class own, std::uint32_t offset, unsigned size) {
  // A flag counts as the plain access that has more rivals.
  const Class kind = own == Class::Atomic ? own : sets(own) ? Class::Write : Class::Read;
  std::uint64_t met = 0;
  PageBits::inWords(offset, size, [&](unsigned index, std::uint64_t bits) {
    Word& word = words[index];
    for (unsigned other = 0; other < kKinds.size(); ++other)
      met |= isAmong(kKinds[other], rivalsOf(kind)) ? word.earlier[other] & bits : 0;
    word.current[static_cast<unsigned>(kind)] |= bits;
  });
  isUsed = true;
  return met == 0;
}

void Exposure::endTurn() {
  if (!std::exchange(isUsed, false)) return;
  for (Word& word : words) {
    for (unsigned kind = 0; kind < kKinds.size(); ++kind) word.earlier[kind] |= std::exchange(word.current[kind], 0);
  }
}

void Exposure::endPhase() {
  std::ranges::fill(words, Word{});
  isVisited = false;
}

Region& Worker::peerAt(const Site& site, Address address) {
  for (Member& peer : cluster()) {
    const auto region =
        std::ranges::find_if(peer.shared, [&](const Region& own) { return address - own.base < own.size; });
    if (region == peer.shared.end()) continue;
    if (site.isAtomic() && (site.op >= AtomicOp::BarrierInit || site.scope == Scope::Block))
      leave(Reason::Clusters, &site);
    // Only the barrier shows that the other block has started.
    if (!hasPassedCluster_) leave(Reason::Race, &site);
    if (region->exposure == nullptr) {
      attempt->startAgain({.exposed = {region->variable}});
      abandonContext(caller_);
    }
    region->exposure->isVisited = true;
    return *region;
  }
  leave(Reason::Stray, &site);
}

void Worker::meetPeers(const Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size) {
  Exposure& exposure = *state.region->exposure;
  bool isClean = true;
  if (me.reach.isStraight && lanes == kAllLanes) {
    isClean = exposure.add(state.own, me.reach.least, kWarpSize * size);
  } else {
    forEachBit(lanes, [&](unsigned lane) { isClean = exposure.add(state.own, me.offsets[lane], size) && isClean; });
  }
  if (!isClean && checks) leave(Reason::Race, state.site);
}

void Worker::meetCluster(Fiber& me, const Site* site, bool isOfGrid) {
  if (isOfGrid != attempt->job.meetsGrid()) leave(Reason::Rule, site);
  needClocks(site);
  requireTime();
  // Another block would not see that these last.
  const bool hasCopies = !me.pending.empty() || barriers().hasCopies() || bulkCopies().hasStores();
  if (hasCopies && attempt->job.spec.clusterSize() > 1) leave(Reason::AsyncProxy, site);
  member_->atCluster |= 1U << me.number;
  sleep(me, site);
}

void Worker::endClusterPhase() {
  hasPassedCluster_ = true;
  clocks.passClusterBarrier();
  for (Member& member : cluster()) {
    for (const Region& region : member.shared) {
      if (region.exposure == nullptr) continue;
      // Only the barrier shows that the other block has not ended.
      if (region.exposure->isVisited && member.live == 0) attempt->doubt({Reason::Race, nullptr, member.id});
      region.exposure->endPhase();
    }
  }
}

}  // namespace heddle::wide
