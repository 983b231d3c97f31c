// Gives a launch to the wide engine.
#include <fmt/format.h>

#include "check/describe.h"
#include "check/places.h"
#include "engine/device.h"
#include "engine/textures.h"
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

class DeviceTextures : public wide::Textures {
 public:
  explicit DeviceTextures(const Handles<Texture>& textures) : textures_(textures) {}

  std::optional<Words> wordsOf(Bits handle) const override {
    const Texture* texture = textures_.peek(handle);
    if (texture == nullptr || !texture->levels.empty()) return std::nullopt;
    const Array& texels = texture->texels;
    const auto size = static_cast<std::uint32_t>(bytesPerTexel(texels.format));
    const bool isConverted =
        texels.format.x != 32 || (texture->yieldsFloats() && texels.format.f != cudaChannelFormatKindFloat);
    if (isConverted || !std::has_single_bit(size) || texels.extent.width > INT32_MAX) return std::nullopt;
    return Words{texels.base, texels.extent.width, size};
  }

  std::optional<Components> fetch(Bits handle, __heddle::Fetch kind, const std::array<double, 4>& at,
                                  const Reader& read) const override {
    const Texture* texture = textures_.peek(handle);
    if (texture == nullptr) return std::nullopt;
    return fetchTexel(*texture, kind, {at[0], at[1], at[2]}, at[3], read);
  }

 private:
  const Handles<Texture>& textures_;
};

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

Device::Device() : wide_(std::make_unique<wide::Engine>(crew_)) {}
Device::~Device() = default;

void Device::expectJobs(unsigned jobs) { wide_->getReady(jobs); }

bool Device::executeWide(LaunchSpec& spec) {
  Operation& operation = agents_.running();
  modules_.select(operation.device = spec.device);
  const auto accepts = [&](const Site& one, const Site& other) {
    return run_->wouldAccept && run_->wouldAccept(raceAt(*spec.kernel, {&one, &other}));
  };
  const DeviceTextures textures(state_.textures);
  const wide::Job job{.spec = spec,
                      .memory = memory_,
                      .operations = operations_,
                      .operation = operation,
                      .gauge = *run_->gauge,
                      .leavesTraces = !agents_.willSettle(),
                      .checks = spec.isChecked,
                      .accepts = accepts,
                      .textures = textures,
                      .clock = state_.nanoseconds,
                      .variant = {spec.block, run_->counts}};
  wide::Engine::Outcome outcome = wide_->run(job, run_->experience, run_->jobs, run_->log);
  if (run_->showsEngines) run_->log.notice(describeEngine(spec, outcome));
  if (!outcome.steps) return false;
  for (const wide::AcceptedRace& race : outcome.accepted)
    run_->log.add(keyAt(Kind::DataRace, race.site), [&] { return describeAccepted(race, spec, memory_.allocations); });
  state_.nanoseconds = std::max(state_.nanoseconds, outcome.clock);
  run_->wideSteps += *outcome.steps;
  countSteps(*outcome.steps);
  spec.remainder = std::move(outcome.remainder);
  if (!spec.remainder.blocks.empty()) return false;
  describeLaunch(spec, operation, operations_, releases_);
  return true;
}

}  // namespace heddle
