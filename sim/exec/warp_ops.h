// Brings the lanes of a warp together at the operations that they make as one.
#pragma once
#include "exec/collectives.h"

namespace heddle {

class Launch;

class WarpOps {
 public:
  WarpOps(Launch& launch, Origins& origins) : launch_(launch), origins_(origins) {}

  // The running thread has filled in its meeting, and finds the result there.
  void meet(const Site* site);
  // Completes every operation whose lanes have all come. Lanes at __activemask() wait for as long as another lane of
  // the warp could still join them, unless `impatient`.
  void review(Block& block, unsigned warp, bool impatient);

 private:
  void complete(Block& block, unsigned warp, std::uint32_t lanes);

  Launch& launch_;
  Origins& origins_;
};

}  // namespace heddle
