#include "check/recurring_races.h"

#include "check/describe.h"
#include "check/help.h"
#include "check/places.h"

namespace heddle {
namespace {

// Wide code joins neighbouring accesses of one line under the first one's site.
bool isAlike(const Site& one, const Site& other) {
  const auto lineOf = [](const Site& site) {
    const Frame& frame = *userFrame(site.frame);
    return std::tuple(site.action, frame.line, std::string_view(frame.file));
  };
  return &one == &other || (one.frame != nullptr && other.frame != nullptr && lineOf(one) == lineOf(other));
}

}  // namespace

void RecurringRaces::note(const Site& earlier, const Site& later, std::uint32_t finding) {
  if (!launch_.spec().remainder.races.empty() && std::ranges::count(reported_, finding, &Reported::finding) == 0)
    reported_.push_back({&earlier, &later, finding});
}

std::optional<std::uint32_t> RecurringRaces::findingOf(const RecurringRace& race) const {
  for (const Site* rival : race.rivals) {
    for (const auto& [earlier, later, finding] : reported_) {
      if ((isAlike(*earlier, *rival) && isAlike(*later, *race.site)) ||
          (isAlike(*later, *rival) && isAlike(*earlier, *race.site)))
        return finding;
    }
  }
  return std::nullopt;
}

Finding RecurringRaces::describe(const RecurringRace& race) const {
  Finding finding{.message = "race on", .kernel = launch_.spec().kernel->name};
  placeOf(checking_.memory.allocations, &launch_, race.address, race.site).appendTo(finding);
  finding.locations.push_back(locate(race, describeAction(*race.site), launch_.spec()));
  finding.notes.emplace_back("--engine scalar names the other thread");
  const Site& rival = *race.rivals.front();
  if (!std::ranges::all_of(race.rivals, [&](const Site* other) { return isAlike(*other, rival); })) {
    for (const Site* other : race.rivals) finding.related.push_back(locate(other->frame, "may be the other access"));
    return finding;
  }
  finding.locations.insert(finding.locations.begin(), locate(rival.frame, describeAction(rival)));
  const auto sideOf = [&](const Site& site) { return Helper::Side{site, &operation_, {site, &operation_, 0}}; };
  Helper helper(finding, sideOf(rival), sideOf(*race.site), Relation::Unordered,
                race.isOfOneBlock ? Distance::Block : Distance::Launch);
  race.isOfOneBlock ? helper.withinBlock() : helper.betweenBlocks();
  return finding;
}

void RecurringRaces::conclude() const {
  Log& log = checking_.log;
  for (const RecurringRace& race : launch_.spec().remainder.races) {
    if (const std::optional<std::uint32_t> finding = findingOf(race)) {
      log.countAgain(*finding, race.count);
      continue;
    }
    // As with threads, a read that follows the last of several writes is not blamed for their race again.
    const auto racesWithWrite = [&](const Reported& one) {
      return one.earlier->action != Action::Read && one.later->action != Action::Read &&
             std::ranges::any_of(race.rivals, [&](const Site* rival) { return isAlike(*rival, *one.later); });
    };
    if (race.site->action == Action::Read && std::ranges::any_of(reported_, racesWithWrite)) continue;
    const Address own = addressOf(race.site);
    const Address other = addressOf(race.rivals.front());
    const Variable* variable = variableAt(checking_.memory.allocations, &launch_, race.address, *race.site);
    const FindingKey key{
        Kind::DataRace, Severity::Error, {std::min(own, other), std::max(own, other), addressOf(variable)}};
    const std::uint32_t index = log.add(key, [&] { return describe(race); }, race.count);
    log.blame(race.site, index);
    for (const Site* rival : race.rivals) log.blame(rival, index);
  }
}

}  // namespace heddle
