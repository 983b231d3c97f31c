#include "explore/run.h"

#include "runtime/device.h"

namespace heddle {

Run::Run(const Request& request, const Atlas& atlas) {
  plan = request.plan;
  switch (plan.kind) {
    case Plan::Kind::Fast: owned_ = makeFastScheduler(); break;
    case Plan::Kind::Shuffled:
    case Plan::Kind::Random: owned_ = makeRandomScheduler(plan); break;
    case Plan::Kind::Pct: owned_ = makePctScheduler(plan); break;
    case Plan::Kind::Script: owned_.reset(script_ = new ScriptScheduler(plan)); break;
    case Plan::Kind::Path: {
      std::vector<Branch> branches = request.branches;
      for (const auto& [decision, actor] : plan.path) branches.push_back({decision, actor, {}});
      owned_.reset(path_ = new PathScheduler(std::move(branches), request.searching, request.bounded));
    }
  }
  scheduler = owned_.get();
  if (request.record && script_ == nullptr) {
    listeners.push_back(scheduler);
    scheduler = &recorder_.emplace(*owned_, plan);
  }
  if (request.advise) listeners.push_back(&advice_.emplace(atlas));
  if (request.timelines) listeners.push_back(&timelines_.emplace());
  if (request.storyOf) listeners.push_back(&story_.emplace(atlas, *request.storyOf));
  connect();
}

void Run::connect() {
  log.onNewFinding = [this](Finding& finding) {
    // A library's own kernel has no line of the user's, but the call that launched it has.
    const Device& device = Device::instance();
    for (Location& location : finding.locations) {
      if (location.inLibrary && device.grid != nullptr)
        location.hostStack = device.operations.current().issuedAt.addresses();
    }
    if (timelines_) timelines_->attachTo(finding);
    if (story_) story_->found(finding);
    if (observer) observer(finding);
  };
}

RunResult Run::conclude() {
  if (advice_) advice_->conclude(log);
  RunResult result{.findings = log.findings(), .notices = log.notices(), .steps = steps, .longestStall = longestStall};
  if (path_ != nullptr) result.path = path_->conclude(!result.findings.empty());
  if (script_ != nullptr) result.deviations = script_->effective();
  if (recorder_) result.deviations = recorder_->recorded();
  if (story_) result.story = story_->tell();
  return result;
}

}  // namespace heddle
