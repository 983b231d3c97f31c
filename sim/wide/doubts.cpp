// The part of Worker that decides what a doubt costs: another attempt with more care, its block, or the launch.
#include "wide/worker.h"

namespace heddle::wide {

void Worker::leave(Doubt doubt) {
  doubt.block = member_->id;
  attempt->doubt(doubt);
  hasLeft_ = true;
  abandonContext(caller_);
}

void Worker::startAgain(const Care& more) {
  attempt->startAgain(more);
  abandonContext(caller_);
}

void Worker::startAgain(const Region& careful) {
  {
    Care more;
    if (careful.allocation != nullptr) more.regions.insert(careful.base);
    // A port may have gone on to another variable since.
    for (const bool anywhere : {false, true}) {
      if (careful.allocation != nullptr || !more.ports.empty()) break;
      for (std::uint32_t i = 0; i < ports_.size(); ++i) {
        if (ports_[i].looseIn == epoch && (anywhere || ports_[i].region == &careful)) more.ports.insert(i);
      }
    }
    attempt->startAgain(more);
  }
  abandonContext(caller_);
}

void Worker::needTodaysForms(const Site* site) {
  if (attempt->job.spec.machine.runsAsVersion3) leave(Reason::Feature, site);
}

void Worker::needClocks(const Site* site) {
  needTodaysForms(site);
  if (!keepsClocks) startAgain(Care{.clocks = true});
}

// So that both accesses are made a thread at a time, and the finding is the one that the whole launch would give.
void Worker::setPartnersAside(const Fiber& me, const Sheet& sheet, std::uint32_t lanes, Class own) {
  const unsigned offset = me.offsets[std::countr_zero(lanes)] % kPage;
  for (const Trace& trace : sheet.traces) {
    if (trace.overlaps(offset, 1) && (changes(own) || trace.action != Action::Read))
      attempt->setAside(timeOf(trace.stamp), member_->id);
  }
}

void Worker::race(Fiber& me, Port& port, Class rival, std::uint32_t lanes, Sheet* sheet) {
  const LaunchSpec& spec = attempt->job.spec;
  const bool hasOtherOrder = spec.has(kOrdersAnything) || hasSplitWarp_;
  if (!keepsClocks && !spec.machine.runsAsVersion3 && !isAmong(rival, kNeverOrdered) &&
      (hasOtherOrder || (rival == Class::Atomic && sheet != nullptr)))
    startAgain(Care{.clocks = true});
  const bool bothStore = port.own == Class::Write && rival == Class::Write;
  if (signs && !hasSplitWarp_ && isPlain(port.own) && isPlain(rival) &&
      (sheet == nullptr || (bothStore && sheet->hasOneWriter))) {
    if (sheet == nullptr && racedAt_ == nullptr) racedAt_ = port.site;
    if (bothStore) me.rewriting |= lanes, port.last = {};
    return;
  }
  if (sheet != nullptr) setPartnersAside(me, *sheet, lanes, port.own);
  leave({.reason = Reason::Race, .site = port.site, .hasPartner = sheet != nullptr});
}

void Worker::rewrite(const Port& port, std::uint32_t lanes, std::uint32_t changing) {
  if (port.region->allocation == nullptr) return sign(changing);
  if (changing != 0) leave(Reason::Race, port.site);
  const auto [stores, isFirst] = attempt->division.value().remainder.repeatedStores.try_emplace(port.site);
  if (isFirst) leave(Reason::Race, port.site);
  stores->second += std::popcount(lanes);
}

void Worker::endBlock() {
  if (racedAt_ == nullptr) return;
  Division& division = attempt->division.value();
  // The signature does not say which lanes have met.
  if (!hasSplitWarp_) {
    const auto [first, isNew] = division.bySignature.try_emplace(signature_, member_->id);
    if (!isNew) return void(++division.remainder.blocks[first->second]);
  }
  attempt->doubt({Reason::Race, racedAt_, member_->id});
}

}  // namespace heddle::wide
