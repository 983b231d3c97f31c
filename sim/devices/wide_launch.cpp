// Gives a launch to the wide engine.
#include <fmt/format.h>

#include "check/describe.h"
#include "check/places.h"
#include "devices/device.h"
#include "devices/repeats.h"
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

#define HEDDLE_TEXT(name, text) text,
std::string describeEngine(const LaunchSpec& spec, const wide::Engine::Outcome& outcome) {
  if (!outcome.doubt) return fmt::format("{} ran wide.", spec.kernel->name);
  const auto& [reason, site, block, import, hasPartner] = *outcome.doubt;
  const char* text = std::to_array<const char*>({ HEDDLE_REASONS(HEDDLE_TEXT) })[static_cast<unsigned>(reason)];
  const Frame* frame = site != nullptr && site->frame != nullptr ? userFrame(site->frame) : nullptr;
  const std::string line = frame != nullptr ? fmt::format(" ({}:{})", frame->file, frame->line) : "";
  if (!outcome.steps) return fmt::format("{} ran scalar: it {}{}.", spec.kernel->name, text, line);
  return fmt::format("{} ran wide, but for {} of its {} blocks: the first {}{}.", spec.kernel->name,
                     outcome.remainder.blocks.size(), spec.blockCount(), text, line);
}

}  // namespace

Device::Device() : wide_(std::make_unique<wide::Engine>(pool_)) {}
Device::~Device() = default;

// Each worker reserves address space, so under a limit on that there are only those that the user asks for.
unsigned Device::jobs() { return run_->jobs ? *run_->jobs : windows().isCompact() ? 1 : pool_.spareMembers(); }

void Device::shareOut(std::uint64_t size, const std::function<void(std::size_t, std::size_t)>& visit) {
  // Two threads that first touch the same huge page both clear one. Below 512 KiB, memcpy can be ten times as slow.
  const std::size_t grain = size >= 8 * kHugePage ? kHugePage : 1 << 19;
  if (size < 2 * grain) return visit(0, size);
  const unsigned members = jobs();
  pool_.share(members, size, grain, visit);
  if (run_->machine.engine != kScalar) wide_->getReady(members);
}

wide::Job Device::jobFor(const LaunchSpec& spec) {
  const auto accepts = [this, &spec](const Site& one, const Site& other) {
    return run_->wouldAccept && run_->wouldAccept(raceAt(*spec.kernel, {&one, &other}));
  };
  return {.spec = spec,
          .memory = memory_,
          .operations = operations_,
          .operation = agents_.running(),
          .releases = releases_,
          .gauge = *run_->gauge,
          .leavesTraces = !agents_.willSettle(),
          .checks = spec.isChecked,
          .isStressed = (stress_ & kStressWide) != 0,
          .accepts = accepts,
          .texture = [this](Bits handle) { return execution_.textures.peek(handle); },
          .surface = [this](Bits handle) { return execution_.surfaces.peek(handle); },
          .clock = execution_.nanoseconds,
          .variant = {.block = spec.block, .counts = run_->counts, .probes = spec.probes},
          .record = recording_ != nullptr ? recording_->pages.get() : nullptr};
}

wide::Experience* Device::admitWide(const LaunchSpec& spec) {
  wide::Experience& experience = run_->experience[{spec.kernel, spec.block}];
  const std::optional<wide::Doubt> refusal = wide::Engine::refusalOf(jobFor(spec), experience);
  if (refusal && run_->showsEngines) run_->log.notice(describeEngine(spec, {.doubt = refusal}));
  return refusal ? nullptr : &experience;
}

bool Device::executeWide(LaunchSpec& spec, wide::Experience& experience) {
  wide::Engine::Outcome outcome = wide_->run(jobFor(spec), experience, [this] { return jobs(); }, run_->log);
  if (!outcome.isRepeatable) stopRecording();
  if (run_->showsEngines) run_->log.notice(describeEngine(spec, outcome));
  spec.isContended = outcome.isContended;
  if (!outcome.steps) return false;
  for (const wide::AcceptedRace& race : outcome.accepted)
    run_->log.add(keyAt(Kind::DataRace, race.site), [&] { return describeAccepted(race, spec, memory_.allocations); });
  for (const auto& [group, text] : outcome.prints) print(spec, text);
  execution_.nanoseconds = std::max(execution_.nanoseconds, outcome.clock);
  run_->wideSteps += *outcome.steps;
  countSteps(*outcome.steps);
  spec.remainder = std::move(outcome.remainder);
  return spec.remainder.blocks.empty();
}

}  // namespace heddle
