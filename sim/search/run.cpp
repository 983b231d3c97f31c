#include "search/run.h"

#include "base/findings.h"
#include "base/refusal.h"
#include "check/synchronisation.h"
#include "check/writers.h"
#include "devices/counts.h"
#include "schedule/recorder.h"
#include "search/story.h"

namespace heddle {

Run::Run(const Request& request, Device& device) : device_(device) {
  machine = request.plan.machine;
  checks = request.checks;
  counts = checks.probes;
  // These follow single threads, and so does a schedule wherever that can make a difference.
  const bool followsThreads = request.plan.strategy != kFast || request.record || request.storyOf;
  if (request.path.searching || request.checks.advise || (followsThreads && !machine.variesSchedule))
    machine.engine = kScalar;
  if (checks.words) machine.warpSeed = 0;
  skipsRepeats =
      !request.path.searching && !checks.advise && !checks.words && !request.storyOf && !request.followsWriters;
  if (request.counts) countEveryLaunch();
  if (request.path.searching) {
    scheduler.reset(path_ = new PathRun(request.path));
  } else if (scheduler = makeScheduler(request.plan); !scheduler) {
    throw BadInput("the schedule is not one that this heddle can follow");
  }
  if (request.plan.strategy == kScript) {
    deviations_ = &static_cast<const ScriptedRun&>(*scheduler).effective();
  } else if (request.record) {
    auto recorder = std::make_unique<Recorder>(std::move(scheduler));
    deviations_ = &recorder->recorded();
    scheduler = std::move(recorder);
  }
  checkers = makeCheckers(device.checkingFor(*this));
  if (request.followsWriters) {
    auto writers = std::make_unique<Writers>();
    writers_ = writers.get();
    checkers.push_back(std::move(writers));
  }
  if (request.storyOf) {
    auto story = std::make_unique<Story>(device.allocations(), *request.storyOf);
    story_ = story.get();
    checkers.push_back(std::move(story));
  }
  // What stops a kernel is told even if it is not checked, because all that follows is then void.
  log.mutes = [](Kind kind) {
    constexpr std::array kFatal{Kind::Assert, Kind::InvalidPointer, Kind::Misaligned, Kind::StackOverflow,
                                Kind::InvalidLaunch};
    const Launch* launch = Launch::current();
    return launch != nullptr && !launch->spec().isChecked && !isHang(kind) && std::ranges::count(kFatal, kind) == 0;
  };
  log.upset = divergenceBehind;
  log.onDescribed = [this](Finding& finding, std::uint32_t index) {
    if (Launch* launch = Launch::current()) launch->tell(&Listener::found, finding);
    for (const auto& observer : observers_) observer(finding, index);
  };
}

RunResult Run::conclude() {
  for (const auto& checker : checkers) checker->conclude();
  // After a hang or a fault, the program may not have come to where it looks.
  for (const Rejection& rejection : std::exchange(rejections, {})) {
    if (!stopped)
      log.add(
          {Kind::ApiMisuse, Severity::Error, {rejection.place}}, [&] { return rejection.finding; }, rejection.count);
  }
  log.releaseHeld();
  RunResult result{.findings = log.linked(),
                   .notices = log.notices(),
                   .sawStale = sawStale,
                   .steps = steps,
                   .wideSteps = wideSteps,
                   .longestStall = longestStall,
                   .launches = launches,
                   .repeated = std::exchange(repeated, 0)};
  if (checks.probes) {
    takeReadings(device_.modules().outlines(), observations.readings);
    observations.add({.readings = std::exchange(hostReadings, {})});
  }
  result.observations = std::exchange(observations, {});
  if (path_ != nullptr) {
    if (std::ranges::any_of(checkers, &Checker::sawUnorderedTransfer))
      path_->noteGap("a copy, or a plain access by the host, could come on either side of another access");
    result.path = path_->conclude();
  }
  if (deviations_ != nullptr) result.deviations = *deviations_;
  if (story_ != nullptr) result.story = story_->tell();
  return result;
}

}  // namespace heddle
