#include "wide/warpgroups.h"

#include "wide/async_checks.h"
#include "wide/worker.h"

namespace heddle::wide {
namespace {

constexpr unsigned kWarpsOfGroup = kWarpgroupThreads / kWarpSize;

bool isUniform(const Row& row) { return where(load(row) == row[0]) == kAllLanes; }

}  // namespace

void Warpgroups::beginBlock() {
  warps_.assign(kWarpSize, {});
  meetings_ = {};
  reads_.clear();
}

SharedSpan Warpgroups::fetch(Fiber& me, const Wgmma& product, bool isB, unsigned warp) {
  constexpr std::uint32_t kSize = 16;
  Worker& worker = *me.worker;
  product.findPieces(isB, warp, pieces_);
  const auto [least, most] = std::ranges::minmax(pieces_ | std::views::transform(&Wgmma::Piece::offset));
  Region& region = worker.sharedAt(*product.site, me.shared + least);
  const auto start = static_cast<std::uint32_t>(region.base - me.shared);
  if (start % kSize != 0 || most - start + kSize > region.size) worker.leave(Reason::Stray, product.site);
  if (region.exposure != nullptr || region.hasHoles) worker.leave(Reason::AsyncProxy, product.site);
  if (region.epoch != worker.epoch) worker.refresh(region);
  const Track& writes = region.readied(region.of(Class::Write), std::countr_zero(kSize), worker.arena);
  const auto isUnset = [&](Tag tag) { return tag < worker.blockStart; };
  for (const Wgmma::Piece piece : pieces_) {
    const SharedSpan own{&region, piece.offset - start, piece.offset - start + kSize};
    if (region.unsetBytes != 0 && worker.checks && std::ranges::any_of(own.tagsOf(writes), isUnset))
      worker.leave(Reason::Unset, product.site);
    worker.wgmmaOperands().take(product, isB, piece, region.bytes + own.begin);
  }
  return {&region, least - start, most - start + kSize};
}

void Warpgroups::note(const Worker& worker, const Read& read) {
  // Another block need not know of this one's barriers.
  const Tag epoch = worker.tagsAllShared ? 0 : worker.epoch;
  // A warpgroup's groups end in their order.
  std::erase_if(reads_, [&](const Read& old) {
    return old.over < epoch || (old.warpgroup == read.warpgroup && old.span.region == read.span.region &&
                                old.span.begin >= read.span.begin && old.span.end <= read.span.end);
  });
  reads_.push_back(read);
  read.span.region->rare |= read.span.segments();
}

void Warpgroups::workOut(Fiber& me, const Meeting& meeting) {
  Worker& worker = *me.worker;
  const Wgmma& product = meeting.product;
  const unsigned warpgroup = me.number / kWarpsOfGroup;
  const SharedSpan b = fetch(me, product, true, 0);
  note(worker, {b, warpgroup, meeting.group, kOrderedWithNothing});
  worker.wgmmaOperands().decodeB(product);
  for (unsigned number = warpgroup * kWarpsOfGroup; number < (warpgroup + 1) * kWarpsOfGroup; ++number) {
    Fiber& warp = worker.warp(number);
    if (worker.checks) checkAsync(warp, 1, worker.running(), {b, Class::Fixed, product.site});
    if (!product.form.aInRegisters) {
      const SharedSpan a = fetch(me, product, false, number);
      if (worker.checks) checkAsync(warp, 1, worker.running(), {a, Class::Fixed, product.site});
      note(worker, {a, warpgroup, meeting.group, kOrderedWithNothing});
    }
    if (!worker.wgmmaOperands().multiply(product, *static_cast<WgmmaRegisters*>(warp.wgmmaRegisters)))
      worker.leave(Reason::Rule, product.site);
  }
}

void Warpgroups::multiply(Fiber& me, std::uint32_t lanes, const Site* site, WgmmaForm form) {
  Worker& worker = *me.worker;
  worker.needClocks(site);
  if (lanes != kAllLanes) worker.leave(Reason::Divergence, site);
  const Wgmma product{site, form, me.operands[0][0], joined(&me.operands[1], 0), joined(&me.operands[3], 0)};
  if (!std::all_of(me.operands.begin(), me.operands.begin() + 5, isUniform)) worker.leave(Reason::Rule, site);
  WgmmaGroups& own = warps_[me.number];
  const bool adds = product.has(kAddsToSums);
  if (adds && any(load(me.operands[6]))) worker.leave(Reason::Unset, site);
  if (!own.isFenced && (form.aInRegisters || !adds || any(load(me.operands[5])))) worker.leave(Reason::Race, site);
  own.issue(*site);
  worker.synchronise(me, lanes);

  Meeting& meeting = meetings_[me.number / kWarpsOfGroup];
  if (meeting.warps++ == 0) std::tie(meeting.product, meeting.group) = std::tie(product, own.committed);
  const auto identityOf = [](const Wgmma& one) { return std::tuple(one.site, one.options, one.a, one.b); };
  if (identityOf(meeting.product) != identityOf(product) || meeting.group != own.committed)
    worker.leave(Reason::Rule, site);
  if (meeting.warps != kWarpsOfGroup) return worker.sleep(me, site);
  workOut(me, meeting);
  meeting.warps = 0;
  worker.wake(((1U << kWarpsOfGroup) - 1) << roundDown(me.number, kWarpsOfGroup));
}

void Warpgroups::wait(Fiber& me, std::uint32_t groups) {
  Worker& worker = *me.worker;
  const unsigned warpgroup = me.number / kWarpsOfGroup;
  Tag now = 0;
  Tag latest = 0;
  for (Read& read : reads_) {
    if (read.warpgroup != warpgroup || read.group >= groups) continue;
    if (read.over == kOrderedWithNothing && now == 0)
      now = worker.tick() | kOfMbarrier | (kNumberOfWarpgroups + warpgroup);
    if (read.over == kOrderedWithNothing) read.over = now;
    latest = std::max(latest, read.over);
  }
  if (latest == 0) return;
  WarpClock over;
  over.addCopies(latest);
  worker.clocks.learn(me, kAllLanes, over);
}

void Warpgroups::mind(Fiber& me, std::uint32_t lanes, const Site* site, GroupStep step) {
  Worker& worker = *me.worker;
  if (lanes != kAllLanes || !isUniform(me.operands[0]) || !isUniform(me.operands[1]))
    worker.leave(Reason::Divergence, site);
  WgmmaGroups& own = warps_[me.number];
  const Bits value = joined(&me.operands[0], 0);
  switch (step) {
    case GroupStep::Fence: own.isFenced = true; break;
    case GroupStep::Commit:
      if (++own.committed == kFirstSource - 1) worker.leave(Reason::Waiting, site);
      break;
    case GroupStep::Wait:
      if (own.wait(value)) wait(me, own.waited);
      break;
    case GroupStep::Hold: {
      const std::optional<WgmmaGroups::Held> held = own.hold(value);
      if (held) worker.leave(Reason::Race, held->change);
      break;
    }
    case GroupStep::Change: own.change(*site, value); break;
    case GroupStep::Round: own.goRound(); break;
  }
}

void Warpgroups::requireOver(const Fiber& me, std::uint32_t lanes, unsigned rank, const SharedSpan& span,
                             const Site* site) const {
  for (const Read& read : reads_) {
    if (read.span.overlaps(span) && !me.worker->follow(me, lanes, rank, read.over))
      me.worker->leave(Reason::Race, site);
  }
}

bool Warpgroups::isReading() const { return std::ranges::count(reads_, kOrderedWithNothing, &Read::over) != 0; }

std::uint64_t Warpgroups::segmentsRead(const Region& region, Tag epoch) const {
  std::uint64_t segments = 0;
  for (const Read& read : reads_)
    segments |= read.span.region == &region && read.over >= epoch ? read.span.segments() : 0;
  return segments;
}

}  // namespace heddle::wide
