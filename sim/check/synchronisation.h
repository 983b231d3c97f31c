// Divergent barriers, bad warp masks and hangs: what the executor sees, put into findings.
#pragma once
#include "check/describe.h"
#include "check/log.h"

namespace heddle {

class Synchronisation : public Listener {
 public:
  void launchStarted(Grid& grid) override { grid_ = &grid; }
  void barrierDiverged(Block& block) override;
  void callerNotInMask(const Thread& thread) override;
  void hung(Grid& grid, Hang hang) override;

  Log* log = nullptr;

 private:
  const Grid* grid_ = nullptr;
};

}  // namespace heddle
