// Gives a launch to the wide engine.
#include <fmt/format.h>

#include "check/describe.h"
#include "check/places.h"
#include "engine/device.h"
#include "wide/engine.h"

namespace heddle {
namespace {

Finding raceAt(const Kernel& kernel, std::initializer_list<const Site*> sites) {
  Finding finding{.kind = Kind::DataRace, .message = "race on", .kernel = kernel.name};
  for (const Site* site : sites) finding.locations.push_back(locate(site->frame, describeAction(*site)));
  return finding;
}

Finding describeAccepted(const wide::AcceptedRace& race, const LaunchSpec& spec, const Allocations& allocations) {
  Finding finding = raceAt(*spec.kernel, {race.site});
  finding.locations.front().thread = coordinates(race.rank, spec.block);
  finding.locations.front().block = coordinates(race.block, spec.grid);
  const Place place = race.shared != nullptr ? placeOf(*race.shared, static_cast<std::int64_t>(race.address), race.site)
                                             : placeOf(allocations, nullptr, race.address, race.site);
  place.appendTo(finding);
  finding.notes.emplace_back(
      "the other access is at an accepted line too; --engine scalar names it, and counts the races");
  return finding;
}

}  // namespace

Device::Device() : wide_(std::make_unique<wide::Engine>(crew_)) {}
Device::~Device() = default;

void Device::expectJobs(unsigned jobs) { wide_->getReady(jobs); }

bool Device::executeWide(const LaunchSpec& spec) {
  Operation& operation = agents_.running();
  modules_.select(operation.device = spec.device);
  const auto accepts = [&](const Site& one, const Site& other) {
    return run_->wouldAccept && run_->wouldAccept(raceAt(*spec.kernel, {&one, &other}));
  };
  const wide::Engine::Outcome outcome =
      wide_->run({spec, memory_, operations_, operation, *run_->gauge, !agents_.willSettle(), spec.isChecked, accepts},
                 run_->experience, run_->jobs, run_->log);
  if (run_->showsEngines)
    run_->log.notice(
        fmt::format("{} ran {}{}.", spec.kernel->name, outcome.steps ? "wide" : "scalar: ", outcome.whyNot));
  if (!outcome.steps) return false;
  for (const wide::AcceptedRace& race : outcome.accepted)
    run_->log.add(keyAt(Kind::DataRace, race.site), [&] { return describeAccepted(race, spec, memory_.allocations); });
  describeLaunch(spec, operation, operations_, releases_);
  countSteps(*outcome.steps);
  return true;
}

}  // namespace heddle
