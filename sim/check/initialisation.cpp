#include "check/initialisation.h"

#include <algorithm>

namespace heddle {

void Initialisation::launchStarted(Grid& grid) { grid_ = &grid; }

void Initialisation::launchEnded(Grid&) {
  grid_ = nullptr;
  if (!lastRead_.empty()) lastRead_.clear();
}

// The variable or allocation around an address.
Address Initialisation::regionOf(Address address) const {
  if (isShared(address)) return addressOf(atlas_.nearestShared(address));
  const Allocation* allocation = atlas_.allocations().holding(address);
  return allocation != nullptr ? allocation->base : kLocalArea;
}

void Initialisation::read(const Site& site, Address address) {
  lastRead_[&Grid::running()] = {&site, address};
  readers_.insert(&site);
  if ((site.flags & kComputedWith) != 0) used(site, kUnsetMemory);
}

void Initialisation::used(const Site& site, Undefined why) {
  if (grid_->faulted()) return;
  const auto last = lastRead_.find(&Grid::running());
  const Source source = why != kStrayLane && last != lastRead_.end() ? last->second : Source{};
  const FindingKey key{why == kStrayLane ? Kind::WarpMask : Kind::UninitializedRead,
                       Severity::Error,
                       {addressOf(&site), addressOf(source.site)}};
  const auto [entry, isNew] = index_.try_emplace(key, suspicions_.size());
  if (!isNew) {
    ++suspicions_[entry->second].finding.count;
    return;
  }
  Finding finding = describe(site, why, source);
  finding.kind = key.kind;
  if (onSuspicion) onSuspicion(finding);
  suspicions_.push_back({key, std::move(finding), source.site, source.site != nullptr ? regionOf(source.address) : 0});
}

Finding Initialisation::describe(const Site& site, Undefined why, const Source& source) const {
  if (why == kStrayLane) {
    Finding finding =
        findingAt(*grid_, site, "use of a value that a shuffle took from a lane that was not taking part", "used");
    finding.help =
        "the source lane had exited or was outside the mask: let every lane take part, with a neutral value if it has "
        "none";
    return finding;
  }
  if (source.site == nullptr)
    return findingAt(*grid_, site, "use of a local variable that nothing has written", "used");
  const Place place = atlas_.describe(source.address, source.site);
  Finding finding = findingAt(*grid_, *source.site, "use of " + place.text + ", which nothing has written",
                              describeAction(*source.site));
  const Location use = locate(site, "used", Grid::running());
  if (use.line != finding.locations.front().line || use.file != finding.locations.front().file)
    finding.locations.push_back(use);
  finding.variable = place.variable;
  if (place.origin) finding.related.push_back(*place.origin);
  finding.help = isShared(source.address) ? "shared memory starts undefined in every block: write this element first"
                 : isLocal(source.address)
                     ? "give the variable a first value"
                     : "device memory starts undefined: clear it with cudaMemset(), or write it first";
  return finding;
}

void Initialisation::conclude() {
  if (std::ranges::any_of(readers_, [&](const Site* site) { return races_.hasRaced(site); }))
    excused_.merge(copiedInto_);
  for (Suspicion& suspicion : suspicions_) {
    if (races_.hasRaced(suspicion.read) || excused_.contains(suspicion.region)) continue;
    log->add(suspicion.key, [&] { return std::move(suspicion.finding); }, suspicion.finding.count);
  }
  suspicions_.clear();
  index_.clear();
  if (!readers_.empty()) readers_.clear();
  if (!copiedInto_.empty()) copiedInto_.clear();
}

void Initialisation::reset() {
  excused_.clear();
  races_.forgetRacedSites();
}

}  // namespace heddle
