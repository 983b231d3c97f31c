// Turns any schedule into a script: lets another scheduler decide, and writes down what it decides.
#pragma once
#include "schedule/script.h"

namespace heddle {

class Recorder : public RunScheduler {
 public:
  explicit Recorder(std::unique_ptr<RunScheduler> inner) : inner_(std::move(inner)) {}

  std::unique_ptr<Scheduler> schedulerFor(Launch& launch) override;
  std::uint32_t choose(Choice choice, std::uint32_t options) override;
  AgentScheduler* agentScheduler() override { return inner_->agentScheduler(); }
  const Deviations& recorded() const { return recorded_; }

 private:
  std::unique_ptr<RunScheduler> inner_;
  ChoiceNumbers numbers_;
  Deviations recorded_;
};

}  // namespace heddle
