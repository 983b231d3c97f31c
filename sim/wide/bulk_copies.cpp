#include "wide/bulk_copies.h"

#include "wide/worker.h"

namespace heddle::wide {
namespace {

constexpr std::uint32_t kPiece = 16;

// The lanes stand for up to 32 pieces, whose addresses are in `farOffsets`.
void accessPieces(Fiber& me, std::uint32_t lanes, SiteWord word, Routine first) {
  word.routine = static_cast<unsigned>(sized(first, kPiece));
  word.alignmentLog = std::countr_zero(kPiece);
  me.behalf = Behalf::Bulk;
  me.worker->stateOf(word, true).last = {};
  me.routines[static_cast<unsigned>(Routine::Far)](me, lanes, word, 0);
  me.behalf = Behalf::Thread;
}

void resultsTo(unsigned char* bytes, const Fiber& me, unsigned lane) {
  for (unsigned part = 0; part < me.results.size(); ++part)
    std::memcpy(bytes + std::size_t{4} * part, &me.results[part][lane], 4);
}

}  // namespace

void BulkCopies::begin(Fiber& me, SiteWord word, BulkForm form, Address barrier) {
  const Site* site = me.worker->siteOf(word);
  me.worker->needClocks(site);
  // A trace would not say that the access lasts.
  if (me.worker->leavesTraces || form.multicasts || form.op != AtomicOp::Store)
    me.worker->leave(Reason::AsyncProxy, site);
  std::tie(copy_.site, copy_.form, copy_.barrier) = std::tuple(site, form, barrier);
  copy_.fill = {};
  copy_.pieces.clear();
}

void BulkCopies::copyBytes(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form) {
  const std::array rows = me.operands;
  forEachBit(lanes, [&](unsigned lane) {
    begin(me, word, form, joined(&rows[5], lane));
    const std::uint32_t size = rows[4][lane];
    if (size % kPiece != 0 || size > kSharedStride) me.worker->leave(Reason::Rule, copy_.site);
    for (Address done = 0; done < size; done += kPiece)
      copy_.pieces.push_back({joined(&rows[0], lane) + done, joined(&rows[2], lane) + done, kPiece, kPiece});
    issue(me, lane, word);
  });
}

TensorMap BulkCopies::readMap(Fiber& me, unsigned lane, SiteWord word, Address pointer) {
  const Site* site = me.worker->siteOf(word);
  std::array<unsigned char, sizeof(TensorMap)> bytes{};
  if (pointer % 64 != 0 || (isLocal(pointer) && !me.locals.isGridConstant(pointer)))
    me.worker->leave(Reason::Rule, site);
  if (isLocal(pointer)) {
    const Locals::Place place = me.locals.at(me, 1U << lane, pointer, bytes.size(), site);
    for (unsigned at = 0; at < bytes.size(); at += 4) std::memcpy(&bytes[at], place.of(lane, at), 4);
  } else {
    constexpr unsigned kPieces = sizeof(TensorMap) / kPiece;
    for (unsigned i = 0; i < kPieces; ++i) me.farOffsets[i] = pointer + Address{i} * kPiece;
    accessPieces(me, (1U << kPieces) - 1, word, Routine::Read);
    for (unsigned i = 0; i < kPieces; ++i) resultsTo(&bytes[std::size_t{i} * kPiece], me, i);
  }
  return std::bit_cast<TensorMap>(bytes);
}

void BulkCopies::copyTensor(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form) {
  const std::array rows = me.operands;
  forEachBit(lanes, [&](unsigned lane) {
    begin(me, word, form, joined(&rows[4], lane));
    TensorBox box{readMap(me, lane, word, joined(&rows[2], lane)),
                  {},
                  std::bit_cast<std::array<std::uint16_t, 4>>(joined(&rows[11], lane))};
    for (unsigned axis = 0; axis < box.start.size(); ++axis)
      box.start[axis] = static_cast<std::int32_t>(rows[6 + axis][lane]);
    const Address tile = joined(&rows[0], lane);
    if (const bool isIllegal = box.whyIllegal(form).has_value(); isIllegal || tile % kBoxAlignment != 0)
      me.worker->leave(Reason::Rule, copy_.site);
    box.describe(copy_, tile);
    if (form.toBarrier && copy_.form.type == Type::TF32) me.worker->leave(Reason::AsyncProxy, copy_.site);
    issue(me, lane, word);
  });
}

void BulkCopies::findSpans(Fiber& me) {
  const auto side = copy_.form.toBarrier ? &BulkCopy::Piece::to : &BulkCopy::Piece::from;
  const auto [least, most] = std::ranges::minmax(copy_.pieces | std::views::transform(side));
  Region& region = me.worker->sharedAt(*copy_.site, least);
  if (least % kPiece != 0 || (least - region.base) % kPiece != 0 || most - region.base + kPiece > region.size)
    me.worker->leave(Reason::Stray, copy_.site);
  if (region.exposure != nullptr || region.hasHoles) me.worker->leave(Reason::AsyncProxy, copy_.site);
  const auto add = [&](Address begin, Address end) {
    spans_.push_back(
        {&region, static_cast<std::uint32_t>(begin - region.base), static_cast<std::uint32_t>(end - region.base)});
  };
  spans_.clear();
  // No two pieces have the same place there.
  if (most + kPiece - least == copy_.pieces.size() * kPiece) return add(least, most + kPiece);
  for (const BulkCopy::Piece& piece : copy_.pieces) add(piece.*side, piece.*side + kPiece);
}

bool BulkCopies::isProxied(const Fiber& me, unsigned lane, Tag write) const {
  bool found = false;
  forEachBit(fencedWarps_, [&](unsigned warp) {
    const Fence& fence = fences_[warp];
    const bool isNear = inSameWarp(write, fence.tag);
    const bool allFollow = write < fence.horizon.block || (isNear && write < fence.horizon.warp);
    const bool isOwn = isNear && (lanesOf(write) & ~fence.lanes) == 0 && write < (fence.tag & -kTick);
    const bool hasFenced = warp == me.number && (fence.lanes >> lane & 1) != 0;
    found = found || (hasFenced && (allFollow || (isOwn && lanesOf(write) == 1U << lane))) ||
            ((allFollow || isOwn) && me.worker->clocks.follow(me, 1U << lane, fence.tag));
  });
  return found;
}

void BulkCopies::check(Fiber& me, unsigned lane, const SharedSpan& span, Class own, const Site* site) const {
  Worker& worker = *me.worker;
  Region& region = *span.region;
  const bool checksFences = !worker.attempt->job.spec.has(kOfTriton);
  const auto isSound = [&](Tag tag, Class rival) {
    const bool needsFence = checksFences && sets(rival) && !isOfMbarrier(tag);
    return worker.clocks.follow(me, 1U << lane, tag) && (!needsFence || isProxied(me, lane, tag));
  };
  forEachBit(rivalsOf(own), [&](unsigned index) {
    const auto rival = static_cast<Class>(index);
    if (index < region.untagged.size() && (region.untagged[index] & span.segments()) != 0) worker.startAgain(region);
    const Track& track = region.of(rival);
    if (track.tags == nullptr) return;
    Row passed{};  // by warp
    for (const Tag tag : span.tagsOf(track)) {
      // What holds of a whole warp holds of its lanes, and is the same for many tags.
      const Tag ofWarp = (tag & kSeveralWarps) == 0 ? (tag & ~kLaneField) | kSeveralLanes | kLaneField / 2 : tag;
      if (tag < worker.blockStart || ofWarp == passed[lowestWarpOf(tag)]) continue;
      if (isSound(ofWarp, rival)) {
        passed[lowestWarpOf(tag)] = ofWarp;
      } else if (!isSound(tag, rival)) {
        worker.leave(Reason::Race, site);
      }
    }
  });
  if (changes(own)) worker.warpgroups().requireOver(me, 1U << lane, span, site);
  // Atomics may have left no tags.
  if (region.updatedAt != 0 && !isProxied(me, lane, region.updatedAt | kSeveralWarps | kLaneField))
    worker.leave(Reason::Race, site);
}

void BulkCopies::move(Fiber& me, SiteWord word) const {
  const Region& region = *spans_.front().region;
  const auto inShared = [&](Address pointer) { return region.bytes + (pointer - region.base); };
  for (std::span left(copy_.pieces); !left.empty();) {
    const std::span pieces = left.first(std::min<std::size_t>(left.size(), kWarpSize));
    left = left.subspan(pieces.size());
    std::uint32_t lanes = 0;
    for (unsigned i = 0; i < pieces.size(); ++i) {
      const auto [to, from, size, valid] = pieces[i];
      if (valid % kPiece != 0) me.worker->leave(Reason::Feature, copy_.site);
      if (valid != 0) lanes |= 1U << i;
      if (valid == 0) std::memcpy(inShared(to), copy_.fill.data(), kPiece);
      me.farOffsets[i] = copy_.form.toBarrier ? from : to;
      for (unsigned part = 0; !copy_.form.toBarrier && part < kPiece / 4; ++part)
        std::memcpy(&me.operands[part][i], inShared(from) + std::size_t{4} * part, 4);
    }
    if (lanes != 0) accessPieces(me, lanes, word, copy_.form.toBarrier ? Routine::Read : Routine::Write);
    forEachBit(copy_.form.toBarrier ? lanes : 0, [&](unsigned i) { resultsTo(inShared(pieces[i].to), me, i); });
  }
}

void BulkCopies::issue(Fiber& me, unsigned lane, SiteWord word) {
  Worker& worker = *me.worker;
  const bool loads = copy_.form.toBarrier;
  if (copy_.pieces.empty()) return loads ? worker.leave(Reason::Feature, copy_.site) : void();
  findSpans(me);
  for (const SharedSpan& span : spans_) {
    Region& region = *span.region;
    if (region.epoch != worker.epoch) worker.refresh(region);
    if (worker.checks) check(me, lane, span, loads ? Class::Write : Class::Fixed, copy_.site);
    const Track& writes = region.readied(region.of(Class::Write), std::countr_zero(kPiece), worker.arena);
    const auto unset = std::ranges::count_if(span.tagsOf(writes), [&](Tag tag) { return tag < worker.blockStart; });
    if (loads) {
      region.unsetBytes -= unset << writes.shift;
      region.marked[kWrites] |= span.segments();
      region.changedAt = kOrderedWithNothing;
      std::ranges::fill(span.tagsOf(writes), kOrderedWithNothing);
      continue;
    }
    if (unset != 0 && worker.checks) worker.leave(Reason::Unset, copy_.site);
    // The tag of this read takes the place of any earlier copy's.
    for (Tag& tag : span.tagsOf(region.readied(region.of(Class::Fixed), std::countr_zero(kPiece), worker.arena))) {
      if (!worker.clocks.follow(me, 1U << lane, std::exchange(tag, kOrderedWithNothing)))
        worker.leave(Reason::Feature, copy_.site);
    }
    region.rare |= span.segments();
    stores_.push_back({span, me.number * kWarpSize + lane, me.bulkGroups[lane]});
  }
  move(me, word);
  if (loads) worker.barriers().deliver(me, lane, copy_.site, copy_.barrier, spans_);
  me.polls = 0;
}

void BulkCopies::wait(Fiber& me, std::uint32_t lanes, std::uint32_t groupsLeft) {
  // It is a read of this epoch.
  for (const Store& store : stores_) {
    if (store.source.region->epoch != me.worker->epoch) me.worker->refresh(*store.source.region);
  }
  std::erase_if(stores_, [&](const Store& store) {
    const unsigned lane = store.thread % kWarpSize;
    if (store.thread / kWarpSize != me.number || (lanes >> lane & 1) == 0 ||
        me.bulkGroups[lane] - store.group <= groupsLeft)
      return false;
    std::ranges::fill(store.source.tagsOf(store.source.region->of(Class::Fixed)), me.tag + lane);
    return true;
  });
}

void BulkCopies::fenceProxy(Fiber& me, std::uint32_t lanes) {
  if (!me.worker->keepsClocks) return;
  me.worker->advance(me);
  fences_[me.number] = {tagOf(me.tag, lanes), lanes, me.horizon};
  fencedWarps_ |= 1U << me.number;
}

std::uint64_t BulkCopies::segmentsPending(const Region& region) const {
  std::uint64_t segments = 0;
  for (const Store& store : stores_) segments |= store.source.region == &region ? store.source.segments() : 0;
  return segments;
}

}  // namespace heddle::wide
