#include "exec/clusters.h"

#include "exec/launch.h"

namespace heddle {
namespace {

std::uint32_t linear(const Dim& position, const Dim& shape) {
  return (position[2] * shape[1] + position[1]) * shape[0] + position[0];
}

Dim divided(const Dim& a, const Dim& b) { return {a[0] / b[0], a[1] / b[1], a[2] / b[2]}; }

}  // namespace

std::uint32_t ClusterGrid::clusterOf(std::uint32_t block) const {
  return linear(divided(coordinates(block, grid), cluster), divided(grid, cluster));
}

std::uint32_t ClusterGrid::blockOf(std::uint32_t index, std::uint32_t rank) const {
  const Dim outer = coordinates(index, divided(grid, cluster));
  Dim position = coordinates(rank, cluster);
  for (unsigned axis = 0; axis < 3; ++axis) position[axis] += outer[axis] * cluster[axis];
  return linear(position, grid);
}

bool ClusterBarrier::arrive(bool releases) {
  Thread& me = Launch::running();
  if (me.clusterArrivals != me.clusterWaits) return false;
  ++me.clusterArrivals;
  arrivedAt_ = launch_.steps();
  count(me, releases);
  return true;
}

void ClusterBarrier::wait(const Site* site) {
  Thread& me = Launch::running();
  if (launch_.steps() != arrivedAt_)
    launch_.tell(&Listener::beyondScheduling, "a thread works between its arrival at a cluster's barrier and its wait");
  Launch::step();
  if (me.clusterWaits >= me.block->cluster->phase) launch_.block(site, ThreadState::AtClusterBarrier);
  ++me.clusterWaits;
  launch_.tell(&Listener::clusterPassed, me);
}

void ClusterBarrier::leave() {
  Thread& me = Launch::running();
  --me.block->cluster->live;
  if (me.clusterArrivals <= me.block->cluster->phase) count(me, true);
}

void ClusterBarrier::count(Thread& thread, bool releases) {
  Cluster& cluster = *thread.block->cluster;
  const bool isLast = --cluster.pending == 0;
  launch_.tell(&Listener::clusterReached, thread, releases, isLast);
  if (!isLast) return;
  ++cluster.phase;
  cluster.pending = cluster.live;
  std::vector<Block*> blocks = cluster.members;
  std::erase(blocks, nullptr);
  launch_.tellWaited(blocks, kAllLanes, kAllLanes);
  for (Block* block : blocks) {
    for (Thread& other : block->threads) {
      if (other.state == ThreadState::AtClusterBarrier) launch_.wake(other);
    }
  }
}

}  // namespace heddle
