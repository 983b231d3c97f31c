// The fast schedule with a list of exceptions, and the recorder that turns any schedule into such a list.
#pragma once
#include "exec/grid.h"
#include "schedule/plan.h"

namespace heddle {

// What a run did that the fast schedule would not have.
struct Deviations {
  Plan script;
  std::uint32_t preemptions = 0;
  bool whole = true;  // false if the run switched too often to record
};

class ScriptScheduler : public Scheduler {
 public:
  explicit ScriptScheduler(const Plan& plan);

  bool wantsSteps() const override { return true; }
  Turn next(Grid& grid, Thread* last, bool canGoOn) override;
  std::uint32_t choose(Choice choice, std::uint32_t options) override;

  // The script without the entries that had no effect.
  const Deviations& effective() const { return effective_; }

 private:
  Thread* find(Grid& grid, const ThreadId& id);

  std::map<std::pair<ThreadId, std::uint64_t>, ThreadId> switches_;
  std::map<std::uint64_t, std::uint32_t> choices_;
  std::uint64_t choiceCount_ = 0;
  Deviations effective_;
};

// Lets another scheduler decide, and writes down what it decides.
class Recorder : public Scheduler {
 public:
  Recorder(Scheduler& inner, const Plan& plan);

  bool wantsSteps() const override { return true; }
  void launchStarted(Grid& grid) override;
  void stopped(const Thread& actor) override;
  void resumed(const Thread& actor, bool preemptsTheLast) override;
  void arrange(Block& block) override { inner_.arrange(block); }
  Turn next(Grid& grid, Thread* last, bool canGoOn) override { return inner_.next(grid, last, canGoOn); }
  std::uint32_t choose(Choice choice, std::uint32_t options) override;

  const Deviations& recorded() const { return recorded_; }

 private:
  Scheduler& inner_;
  const Grid* grid_ = nullptr;
  Switch open_;
  std::uint64_t choiceCount_ = 0;
  Deviations recorded_;
};

}  // namespace heddle
