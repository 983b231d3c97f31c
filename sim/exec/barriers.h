// Block, named and grid barriers. Exited threads count as arrived at those that wait for a whole block.
#pragma once
#include "exec/block.h"

namespace heddle {

class Launch;

class Barriers {
 public:
  explicit Barriers(Launch& launch) : launch_(launch) {}

  // For the running thread.
  void arrive(const Site* site, bool mustConverge);
  void arriveAtGrid(const Site* site);
  // These lanes have met at a named barrier.
  void arriveAtNamed(Block& block, unsigned warp, std::uint32_t lanes);

  // No thread of the block can run: releases what it waits at, if all have come, or ends it.
  void review(Block& block);

 private:
  void release(Block& block);
  void releaseGrid();
  bool isComplete(const Block& block, const NamedBarrier& barrier) const;
  void releaseNamed(Block& block, std::vector<NamedBarrier>::iterator barrier);

  Launch& launch_;
  std::uint32_t blocksAtGrid_ = 0;
};

}  // namespace heddle
