// Records where each warp stood at each barrier, to show how a block came to a finding.
#pragma once
#include <deque>

#include "check/describe.h"

namespace heddle {

class Timelines : public Listener {
 public:
  void launchStarted(Grid& grid) override { grid_ = &grid; }
  void launchEnded(Grid&) override { grid_ = nullptr; }
  void blockStarted(Block& block) override;
  void barrierReleased(Block& block) override;

  // Gives a finding of the running launch the timeline of its block, as far as it has come.
  void attachTo(Finding& finding) const;

 private:
  // A long run keeps its first releases, those around its first divergence, and its last.
  struct Recording {
    std::uint64_t count = 0;
    std::uint64_t keepUntil = 0;
    bool diverged = false;
    std::vector<Timeline::Release> kept;
    std::deque<Timeline::Release> latest;
  };

  const Grid* grid_ = nullptr;
  std::vector<Recording> blocks_;  // by slot
};

}  // namespace heddle
