// The part of Ordering that is for clusters and the async proxy.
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
  const Clock before = snapshot(thread).released;
  SideOrders& side = orderOf(thread).known.ownSide();
  if (shared) side.proxiedShared.join(before);
  if (global) side.proxiedGlobal.join(before);
  setLearnt(*thread.block, true);
}

bool Ordering::sideCovers(Clock SideOrders::* clock, Stamp earlier, const Thread& thread) const {
  const Time time = timeOf(earlier);
  return time != Operations::kPending && anyKnows(thread, [&](const Knowledge& known) {
           return known.side &&
                  Keys{operations_.operationAt(time), operations_.blockAt(time)}.covers((*known.side).*clock, earlier);
         });
}

bool Ordering::hasExecuted(Stamp earlier, const Thread& thread) const {
  return sideCovers(&SideOrders::executed, earlier, thread);
}

bool Ordering::isHeldAtWgmma(Stamp earlier, const Thread& thread) const {
  return sideCovers(&SideOrders::heldAtWgmma, earlier, thread);
}

bool Ordering::isProxied(Stamp earlier, const Thread& thread, bool shared) const {
  const Time time = timeOf(earlier);
  return (time != Operations::kPending && (operations_.serialAt(time) != operation_.serial ||
                                           operations_.blockAt(time) >= Operations::kFirstChannel)) ||
         sideCovers(shared ? &SideOrders::proxiedShared : &SideOrders::proxiedGlobal, earlier, thread);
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
