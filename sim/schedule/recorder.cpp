#include "schedule/recorder.h"

namespace heddle {
namespace {

class Switches : public Listener {
 public:
  Switches(const Launch& launch, Deviations& recorded) : launch_(launch), recorded_(recorded) {}

  unsigned interests() const override { return kStepEvents; }
  void stopped(const Thread& actor) override { open_ = {launch_.idOf(actor), actor.stops, {}}; }
  void resumed(const Thread& actor, bool preemptsTheLast) override {
    constexpr std::size_t kMostSwitches = 1 << 20;
    open_.to = launch_.idOf(actor);
    if (!launch_.scheduled() || open_.to == open_.from) return;
    recorded_.whole = recorded_.script.switches.size() < kMostSwitches;
    if (recorded_.whole) recorded_.script.switches.push_back(open_);
    recorded_.preemptions += preemptsTheLast ? 1 : 0;
  }

 private:
  const Launch& launch_;
  Deviations& recorded_;
  Switch open_{Switch::startOf(launch_), 0, {}};
};

}  // namespace

std::unique_ptr<Scheduler> Recorder::schedulerFor(Launch& launch) {
  launch.listen<Switches>(launch, recorded_);
  return inner_->schedulerFor(launch);
}

std::uint32_t Recorder::choose(Choice choice, std::uint32_t options) {
  const std::uint32_t answer = inner_->choose(choice, options);
  const std::uint64_t number = numbers_.next(choice);
  if (answer != 0) recorded_.script.choices[number] = answer;
  return answer;
}

}  // namespace heddle
