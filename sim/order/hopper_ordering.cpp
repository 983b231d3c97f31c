// The part of Ordering that is for clusters and the async proxy.
#include "abi/async_proxy.h"
#include "order/ordering.h"

namespace heddle {

void Ordering::clusterReached(Thread& thread, bool releases, bool isLast) {
  ClusterOrder& cluster = *blocks_[thread.block->seat].cluster;
  if (releases) {
    cluster.arrivals.add(snapshot(thread));
  } else {
    Knowledge known = snapshot(thread).asExecuted();
    if (const Released* fenced = fencedFor(thread)) known.join(hasPeers_ ? fenced->toCluster : fenced->toBlock);
    cluster.arrivals.add(known);
  }
  if (isLast) cluster.passed = cluster.arrivals.knowledge;
}

void Ordering::clusterPassed(Thread& thread) { learn(thread, blocks_[thread.block->seat].cluster->passed); }

void Ordering::fenceProxy(Thread& thread, bool shared, bool global) {
  const Knowledge before = snapshot(thread);
  SideOrders& side = orderOf(thread).known.ownSide();
  if (shared) side.proxiedShared.join(before.released);
  if (shared && before.side) side.proxiedShared.join(before.side->inShared);
  if (global) side.proxiedGlobal.join(before.released);
  setLearnt(*thread.block, true);
}

void Ordering::releaseOnly(Thread& thread, Clock SideOrders::* accesses) {
  const Knowledge before = snapshot(thread);
  Knowledge part = before.asExecuted();
  (part.ownSide().*accesses).join(before.released);
  BlockOrder& block = blocks_[thread.block->seat];
  Fencing::Part& own = orderOf(thread).fencing.released;
  block.hasFenced = true;
  if (!own) own = block.fencing.released;
  Fencing::own(own).toBlock.join(part);
  if (hasPeers_) own->toCluster.join(part);
}

void Ordering::acquireShared(Thread& thread) {
  Knowledge seen;
  for (const Fencing::Part& part : {orderOf(thread).fencing.seen, blocks_[thread.block->seat].fencing.seen}) {
    for (const Scope scope : {Scope::Block, Scope::Cluster}) seen.join(part ? part->within(scope) : Knowledge{});
  }
  Knowledge gained = seen.asExecuted();
  gained.ownSide().inShared.join(seen.released);
  learn(thread, gained);
}

void Ordering::releaseMaps(Thread& thread) {
  const Clock before = snapshot(thread).released;
  orderOf(thread).known.ownSide().releasedMaps.join(before);
  setLearnt(*thread.block, true);
}

void Ordering::acquireMap(Thread& thread, Address map) {
  const Knowledge known = snapshot(thread);
  if (!known.side) return;
  orderOf(thread).known.ownSide().acquiredMaps.join(known.side->releasedMaps);
  blocks_[thread.block->seat].acquiredMaps[map].join(known.side->releasedMaps);
  setLearnt(*thread.block, true);
}

bool Ordering::covers(const Clock& clock, Stamp earlier) const {
  const Time time = timeOf(earlier);
  return Keys{operations_.operationAt(time), operations_.blockAt(time)}.covers(clock, earlier);
}

bool Ordering::sideCovers(Clock SideOrders::* clock, Stamp earlier, const Thread& thread) const {
  return timeOf(earlier) != Operations::kPending &&
         anyKnows(thread, [&](const Knowledge& known) { return known.side && covers((*known.side).*clock, earlier); });
}

bool Ordering::hasExecuted(Stamp earlier, const Thread& thread) const {
  return sideCovers(&SideOrders::executed, earlier, thread);
}

bool Ordering::isHeldAtWgmma(Stamp earlier, const Thread& thread) const {
  return sideCovers(&SideOrders::heldAtWgmma, earlier, thread);
}

bool Ordering::needsNoProxyFence(Stamp earlier) const {
  const Time time = timeOf(earlier);
  return time != Operations::kPending &&
         (operations_.serialAt(time) != operation_.serial || operations_.blockAt(time) >= Operations::kFirstChannel);
}

bool Ordering::isProxied(Stamp earlier, const Thread& thread, bool shared) const {
  return needsNoProxyFence(earlier) ||
         sideCovers(shared ? &SideOrders::proxiedShared : &SideOrders::proxiedGlobal, earlier, thread);
}

bool Ordering::isInAcquiredMap(Stamp earlier, const Thread& thread, Address address) const {
  if (needsNoProxyFence(earlier)) return true;
  const auto& maps = blocks_[thread.block->seat].acquiredMaps;
  const auto next = maps.upper_bound(address);
  if (next == maps.begin() || !sideCovers(&SideOrders::acquiredMaps, earlier, thread)) return false;
  const auto& [map, acquired] = *std::prev(next);
  return address - map < sizeof(TensorMap) && covers(acquired, earlier);
}

bool Ordering::comesAfter(Stamp earlier, const Thread& thread, bool executedWillDo) const {
  return timeOf(earlier) < operations_.floor() || relation(earlier, thread) != Relation::Unordered ||
         (executedWillDo && hasExecuted(earlier, thread));
}

bool Ordering::knowsStartOf(const Block& block, const Thread& thread) const {
  const Clock::Key key = Keys{operation_, block.id}.wholeBlock();
  return gridEpoch_ != 0 || anyKnows(thread, [&](const Knowledge& known) {
           return known.released[key] != 0 || (known.side && known.side->executed[key] != 0);
         });
}

}  // namespace heddle
