// Clusters: blocks that start together, reach each other's shared memory, and have a barrier in common.
#pragma once
#include "exec/block.h"

namespace heddle {

class Launch;

// How the blocks of a grid fall into clusters. Blocks, clusters and ranks are all numbered with x first.
struct ClusterGrid {
  Dim grid;
  Dim cluster;

  std::uint32_t clusterOf(std::uint32_t block) const;
  std::uint32_t blockOf(std::uint32_t index, std::uint32_t rank) const;
};

struct Cluster {
  std::uint32_t index = 0;
  std::vector<Block*> members;  // by rank; null once it has ended
  std::uint32_t live = 0;       // threads
  std::uint32_t pending = 0;    // those of them that have not arrived in this phase of the barrier
  std::uint32_t phase = 0;
};

// barrier.cluster, for the running thread. Exited threads count as arrived.
class ClusterBarrier {
 public:
  explicit ClusterBarrier(Launch& launch) : launch_(launch) {}

  // False if it has arrived already, and has not waited since.
  bool arrive(bool releases);
  void wait(const Site* site);
  void leave();

 private:
  void count(Thread& thread, bool releases);

  Launch& launch_;
  std::uint64_t arrivedAt_ = 0;  // the step of the latest arrival
};

}  // namespace heddle
