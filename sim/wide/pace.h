// Whether a kernel is quicker on several workers than on one. Blocks that wait for each other's atomics, or that hand
// each other data, are not. It goes by the time that launches have taken, which changes no result.
#pragma once
#include <algorithm>
#include <cstdint>

namespace heddle::wide {

class Pace {
 public:
  unsigned workers(unsigned offered) const {
    const bool triesAlone = isDoubtful_ && alone_ == 0;
    return triesAlone || (alone_ != 0 && alone_ < shared_) ? 1 : offered;
  }

  // `busy` is the time for which the workers of the attempt that was kept ran blocks, all together.
  void note(unsigned workers, std::uint64_t steps, double seconds, double busy) {
    double& cost = workers > 1 ? shared_ : alone_;
    const double own = seconds / static_cast<double>(std::max<std::uint64_t>(steps, 1));
    cost = cost == 0 ? own : (3 * cost + own) / 4;
    // A trial with one worker is dear where several have clearly done more than one could.
    if (workers > 1) isDoubtful_ = busy < 1.4 * seconds;
  }

 private:
  double alone_ = 0;  // for each step
  double shared_ = 0;
  bool isDoubtful_ = false;
};

}  // namespace heddle::wide
