// Threads run in order until they block or spin, and a block starts only when the others cannot go on.
#include "exec/grid.h"
#include "schedule/plan.h"

namespace heddle {
namespace {

class FastScheduler : public Scheduler {
 public:
  Turn next(Grid& grid, Thread* last, bool /*canGoOn*/) override { return {&grid.inOrder(last), kUnlimitedSteps}; }
};

}  // namespace

std::unique_ptr<Scheduler> makeFastScheduler() { return std::make_unique<FastScheduler>(); }

}  // namespace heddle
