// The part of Worker that decides what a doubt costs: another attempt with more precautions, its block, or the launch.
#include "wide/worker.h"

namespace heddle::wide {

void Worker::leave(Doubt doubt) {
  doubt.block = member_->id;
  attempt->doubt(doubt);
  hasLeft_ = true;
  abandonContext(caller_);
}

void Worker::startAgain(const Precautions& more) {
  attempt->startAgain(more);
  abandonContext(caller_);
}

void Worker::startAgain(const Region& region) {
  {
    Precautions more;
    if (region.allocation != nullptr) more.regions.insert(region.base);
    for (std::uint32_t i = 0; region.allocation != nullptr && i < states_.size(); ++i) {
      if (states_[i].region == &region) more.sitesOfRegions.insert(i);
    }
    // A site may have gone on to another variable since, or to another block of the group.
    for (const bool anywhere : {false, true}) {
      if (region.allocation != nullptr || !more.sites.empty()) break;
      for (std::uint32_t i = 0; i < states_.size(); ++i) {
        const SiteState& state = states_[i];
        if (anywhere ? state.untaggedIn >= blockStart : state.untaggedIn == epoch && state.region == &region)
          more.sites.emplace(i, cluster_);
      }
    }
    attempt->startAgain(more);
  }
  abandonContext(caller_);
}

void Worker::divideAgain(Reason reason, const Site* site) {
  attempt->divideAgain({reason, site, member_->id});
  abandonContext(caller_);
}

void Worker::askForClocks(const Site* site) {
  if (!countsRaces_) startAgain(Precautions{.clocks = true});
  attempt->division.value().countsRaces = false;
  divideAgain(Reason::Race, site);
}

void Worker::needTodaysForms(const Site* site) {
  if (!hasEveryWideForm) leave(Reason::Feature, site);
}

void Worker::needClocks(const Site* site) {
  needTodaysForms(site);
  if (!keepsClocks) askForClocks(site);
}

void Worker::needAllTags() {
  if (!tagsAllShared) startAgain(Precautions{.allShared = true});
}

// So that both accesses are made a thread at a time, and the finding is the one that the whole launch would give.
void Worker::setPartnersAside(const Fiber& me, const PageState& page, std::uint32_t lanes, Class own) {
  const unsigned offset = me.offsets[std::countr_zero(lanes)] % kPage;
  for (const Trace& trace : page.traces | std::views::reverse) {
    if (!trace.overlaps(offset, 1) || (!changes(own) && trace.action == Action::Read)) continue;
    attempt->setAside(blockOf(trace));
    // An access log has each holder of a lock, and the last has followed the others.
    if (logsAccesses_) return;
  }
}

void Worker::watch(Fiber& me, SiteState& state, std::uint32_t lanes, unsigned size) {
  if (!recurrences().note(me, state, lanes, size)) askForClocks(state.site);
}

// False if the race is not certain. The block goes on even if it is left, to meet its other races at once.
bool Worker::countRace(const Fiber& me, const SiteState& state, Class rival, std::uint32_t lanes) {
  const Recurrences::Verdict verdict = recurrences().countRace(me, state, rival, lanes);
  if (verdict == Recurrences::Verdict::First) {
    // A block that stores what all the others then read or update stays before them, as on a GPU it mostly does.
    if (sets(state.own))
      setPartnersAside(me, *state.region->pageStates[me.offsets[std::countr_zero(lanes)] / kPage], lanes, state.own);
    attempt->doubt({.reason = Reason::Race, .site = state.site, .block = member_->id, .hasPartner = true});
  }
  return verdict != Recurrences::Verdict::Uncertain;
}

void Worker::race(Fiber& me, SiteState& state, Class rival, std::uint32_t lanes, PageState* page) {
  const LaunchSpec& spec = attempt->job.spec;
  if (page != nullptr && page->lacksTags) startAgain(*state.region);
  const bool bothStore = state.own == Class::Write && rival == Class::Write;
  if (bothStore && page == nullptr && spec.has(kOfTriton)) return void(me.rewriting |= lanes);
  const bool hasOtherOrder = spec.has(kOrdersAnything) || hasSplitWarp_;
  if (countsRaces_ && page != nullptr && !hasOtherOrder && !isAmong(rival, kNeverOrdered)) {
    if (!state.isWatched) {
      recurrences().watched.insert(state.region->base);
      divideAgain(Reason::Race, state.site);
    }
    // Their values decide what two stores are.
    if (bothStore) return me.rewriting |= lanes, void(state.last = {});
    if (countRace(me, state, rival, lanes)) return;
  }
  if (!keepsClocks && hasEveryWideForm && !isAmong(rival, kNeverOrdered) &&
      (hasOtherOrder || (rival == Class::Atomic && page != nullptr)))
    askForClocks(state.site);
  const bool mayBeAlike =
      page == nullptr ? !spec.has(kUsesAsyncProxy)
                      : bothStore && page->hasOneWriter && !hasOtherOrder && !spec.has(kPolls | kUsesAsyncCopies);
  if (attempt->division && mayBeAlike && !isInCluster && isPlain(state.own) && isPlain(rival)) {
    if (page == nullptr && !signs) {
      attempt->division->signs = true;
      divideAgain(Reason::Race, state.site);
    }
    if (page == nullptr && racedAt_ == nullptr) racedAt_ = state.site;
    if (bothStore) me.rewriting |= lanes, state.last = {};
    return;
  }
  if (page != nullptr) setPartnersAside(me, *page, lanes, state.own);
  leave({.reason = Reason::Race, .site = state.site, .hasPartner = page != nullptr});
}

void Worker::rewrite(Fiber& me, const SiteState& state, std::uint32_t lanes, std::uint32_t changing) {
  // Triton's spare threads may store what another has.
  if (state.region->allocation == nullptr && attempt->job.spec.has(kOfTriton))
    return changing != 0 ? leave(Reason::Race, state.site) : void();
  if (state.region->allocation == nullptr) return sign(changing);
  bool mayBeError = state.site->ownData != 0 || state.site->followsRead;
  if (state.isWatched) {
    if (changing != 0 && !countRace(me, state, Class::Write, changing)) leave(Reason::Race, state.site);
    lanes &= ~std::exchange(changing, 0);
    // Equal values add nothing to an error of the same lines.
    if (lanes == 0 || recurrences().countRace(me, state, Class::Write, lanes, true) == Recurrences::Verdict::Counted)
      return;
    if (!recurrences().isOnlyWriter(me, state, lanes)) leave(Reason::Race, state.site);
    mayBeError = mayBeError && !recurrences().knowsRaceAt(*state.site);
  }
  if (changing != 0 || mayBeError) leave(Reason::Race, state.site);
  const auto [stores, isFirst] = attempt->division.value().remainder.repeatedStores.try_emplace(state.site);
  if (isFirst) leave(Reason::Race, state.site);
  stores->second += std::popcount(lanes);
}

void Worker::endBlock() {
  if (logsAccesses_ && !accessLog.endBlock(*this)) attempt->doubt({Reason::Flags, firstFlag_});
  if (racedAt_ == nullptr) return;
  assert(signs);
  Division& division = attempt->division.value();
  // The signature does not say what a flag has held.
  if (!hasOwnFlags_) {
    const auto [first, isNew] = division.bySignature.try_emplace(signature_, member_->id);
    if (!isNew) return void(++division.remainder.blocks[first->second]);
  }
  attempt->doubt({Reason::Race, racedAt_, member_->id});
}

}  // namespace heddle::wide
