#include "wide/recurrences.h"

#include "wide/worker.h"

namespace heddle::wide {
namespace {

// True if it is the attempt's first.
bool add(Recurrence& recurrence, const Fiber& me, std::uint32_t lanes) {
  if (std::exchange(recurrence.count, recurrence.count + std::popcount(lanes)) != 0) return false;
  recurrence.block = me.worker->running().id;
  recurrence.rank = me.number * kWarpSize + std::countr_zero(lanes);
  return true;
}

// Whether no earlier block has a part in the byte's tag.
bool isOnlyOfBlock(const PageState::Marks& marks, unsigned byte, const Worker& worker) {
  if (marks.block != worker.blockStart) return false;
  const Tag tag = marks.tags[byte >> marks.shift];
  return tag >= worker.blockStart && tag != kOrderedWithNothing;
}

}  // namespace

void Recurrences::beginAttempt() {
  for (Recurrence& race : races_) race.count = 0;
  for (Recurrence& use : uses_) use.count = 0;
}

void Recurrences::addTo(Remainder& remainder) const {
  std::ranges::copy_if(races_, std::back_inserter(remainder.races), &Recurrence::count);
  std::ranges::copy_if(uses_, std::back_inserter(remainder.uses), &Recurrence::count);
}

template <class Test>
Recurrences::Accessors Recurrences::those(Test test) const {
  Accessors found = 0;
  for (std::size_t i = 0; i < accessors_.size(); ++i) found |= test(accessors_[i]) ? Accessors{1} << i : 0;
  return found;
}

bool Recurrences::note(Fiber& me, SiteState& state, std::uint32_t lanes, unsigned size) {
  const Accessor own{state.site, size, state.own};
  state.accessor = std::ranges::find(accessors_, own) - accessors_.begin();
  if (state.accessor == std::numeric_limits<Accessors>::digits) return false;
  if (state.accessor == accessors_.size()) accessors_.push_back(own);
  forEachBit(me.reach.least == me.reach.most ? lanes & -lanes : lanes, [&](unsigned lane) {
    const std::uint32_t offset = me.offsets[lane];
    PageState& page = me.worker->pageAt(*state.region, offset, state.site);
    if (page.accessors == nullptr) page.accessors = me.worker->arena.make<Accessors>(kPage / 4);
    for (unsigned word = 0; word * 4 < size; ++word)
      page.accessors[offset % kPage / 4 + word] |= Accessors{1} << state.accessor;
  });
  return true;
}

Recurrences::Accessors Recurrences::metBy(const Fiber& me, const SiteState& state, unsigned lane) const {
  const std::uint32_t offset = me.offsets[lane];
  const Accessors* words = state.region->pageStates[offset / kPage]->accessors + offset % kPage / 4;
  Accessors met = 0;
  for (unsigned word = 0; word * 4 < accessors_[state.accessor].size; ++word) met |= words[word];
  return met;
}

Recurrences::Verdict Recurrences::countRace(const Fiber& me, const SiteState& state, Class rival, std::uint32_t lanes,
                                            bool onlyKnown) {
  assert(state.isWatched && !me.worker->keepsClocks);
  const unsigned size = accessors_[state.accessor].size;
  // A thread that has looked at an atomic's result follows the atomics that it has seen.
  const Accessors unclear = those([&](const Accessor& one) {
    return one.size != size || (one.own == Class::Atomic ? (one.site->flags & kResultUnused) == 0 : !isPlain(one.own));
  });
  const Accessors rivals = those([&](const Accessor& one) { return one.own == rival; });
  Row met{};
  forEachBit(lanes, [&](unsigned lane) { met[lane] = metBy(me, state, lane); });
  Verdict verdict = Verdict::Counted;
  forEachGroup(met, lanes, [&](Accessors all, std::uint32_t group) {
    const std::pair key(state.accessor, all & rivals);
    if ((all & unclear) != 0 || (all & rivals) == 0 || (onlyKnown && !placesOfRaces_.contains(key)))
      return void(verdict = Verdict::Uncertain);
    const auto [place, isNew] = placesOfRaces_.try_emplace(key, races_.size());
    if (isNew) {
      races_.emplace_back().site = state.site;
      forEachBit(key.second, [&](unsigned one) { races_.back().rivals.push_back(accessors_[one].site); });
      verdict = std::max(verdict, Verdict::First);
    }
    RecurringRace& race = races_[place->second];
    if (!add(race, me, group)) return;
    const std::uint32_t offset = me.offsets[std::countr_zero(group)];
    race.address = state.region->base + offset;
    race.isOfOneBlock = isOnlyOfBlock(state.region->pageStates[offset / kPage]->of(rival), offset % kPage, *me.worker);
  });
  return verdict;
}

bool Recurrences::isOnlyWriter(const Fiber& me, const SiteState& state, std::uint32_t lanes) const {
  Accessors met = 0;
  forEachBit(lanes, [&](unsigned lane) { met |= metBy(me, state, lane); });
  return (met & those([&](const Accessor& one) { return sets(one.own) && one.site != state.site; })) == 0;
}

bool Recurrences::knowsRaceAt(const Site& site) const {
  return std::ranges::count(races_, &site, &Recurrence::site) != 0;
}

Recurrences::Verdict Recurrences::countUse(const Fiber& me, const Site& site, std::uint32_t lanes,
                                           const Provenance& source, Decision decision) {
  const auto known = std::ranges::find_if(
      uses_, [&](const RecurringUse& use) { return use.source.site == source.site && use.source.kind == source.kind; });
  const bool isNew = known == uses_.end();
  RecurringUse& use = isNew ? uses_.emplace_back() : *known;
  if (add(use, me, lanes)) std::tie(use.site, use.source, use.decision) = std::tuple(&site, source, decision);
  return isNew ? Verdict::First : Verdict::Counted;
}

}  // namespace heddle::wide
