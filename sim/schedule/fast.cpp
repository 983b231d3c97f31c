// Threads run in order until they block or spin, and a block starts only when the others cannot go on.
#include "schedule/strategy.h"

namespace heddle {
namespace {

class InOrder : public Scheduler {
 public:
  explicit InOrder(Launch& launch) : launch_(launch) {}
  Turn next(Thread* last, bool /*canGoOn*/) override { return {&launch_.inOrder(last), kUnlimitedSteps}; }

 private:
  Launch& launch_;
};

class FastRun : public RunScheduler {
 public:
  bool isFixed() const override { return true; }
  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override { return std::make_unique<InOrder>(launch); }
};

std::unique_ptr<RunScheduler> makeFast(const Plan& plan) {
  return plan.numbers.empty() ? std::make_unique<FastRun>() : nullptr;
}

constexpr StrategyKind kFastKind{kFast, makeFast};
HEDDLE_REGISTER_IN(strategyKinds, kFastKind);

}  // namespace
}  // namespace heddle
