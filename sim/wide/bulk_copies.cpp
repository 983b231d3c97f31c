#include "wide/bulk_copies.h"

#include "exec/bulk_sites.h"
#include "wide/worker.h"

namespace heddle::wide {
namespace {

constexpr std::uint32_t kPiece = 16;

// The lanes stand for up to 32 pieces, whose addresses are in `farOffsets`.
void accessPieces(Fiber& me, std::uint32_t lanes, SiteWord word, Routine first, Behalf behalf = Behalf::Bulk) {
  word.routine = static_cast<unsigned>(sized(first, kPiece));
  word.alignmentLog = std::countr_zero(kPiece);
  me.behalf = behalf;
  me.worker->stateOf(word, true).last = {};
  me.routines[static_cast<unsigned>(Routine::Far)](me, lanes, word, 0);
  me.behalf = Behalf::Thread;
}

void resultsTo(unsigned char* bytes, const Fiber& me, unsigned lane) {
  for (unsigned part = 0; part < me.results.size(); ++part)
    std::memcpy(bytes + std::size_t{4} * part, &me.results[part][lane], 4);
}

// Visits up to 32 at a time.
template <class Visit>
void inRounds(std::span<const BulkCopy::Piece> left, Visit visit) {
  for (std::size_t count = 0; !left.empty(); left = left.subspan(count))
    visit(left.first(count = std::min<std::size_t>(left.size(), kWarpSize)));
}

}  // namespace

void BulkCopies::begin(Fiber& me, unsigned lane, SiteWord word, BulkForm form, Address barrier) {
  const Site* site = me.worker->siteOf(word);
  me.worker->needClocks(site);
  if (form.op != AtomicOp::Store && form.toBarrier) me.worker->leave(Reason::Feature, site);
  if (form.op != AtomicOp::Store && me.worker->attempt->job.mustNotVary()) me.worker->leave(Reason::Schedule, site);
  copy_.flushes = false;
  copy_.isProxied = true;
  std::tie(copy_.site, copy_.form, copy_.barrier) = std::tuple(site, form, barrier);
  copy_.fill = {};
  copy_.pieces.clear();
  me.issuer = lane;
}

void BulkCopies::nameTraces(Worker& worker, SiteWord word) const {
  if (!worker.attempt->leavesTraces || worker.stateOf(word).traced != copy_.site) return;
  worker.attempt->withMemory([&](Memory& memory) {
    for (const bool writes : {false, true})
      worker.stateOf(word, writes).traced = &siteOfSide(memory.sites, copy_, writes);
  });
}

void BulkCopies::copyBytes(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form) {
  const std::array rows = me.operands;
  forEachBit(lanes, [&](unsigned lane) {
    begin(me, lane, word, form, joined(&rows[5], lane));
    nameTraces(*me.worker, word);
    const std::uint32_t size = rows[4][lane];
    if (size % kPiece != 0 || size > kSharedStride) me.worker->leave(Reason::Rule, copy_.site);
    for (Address done = 0; done < size; done += kPiece)
      copy_.pieces.push_back({joined(&rows[0], lane) + done, joined(&rows[2], lane) + done, kPiece, kPiece});
    issueToAll(me, lane, word, rows[7][lane]);
  });
}

void BulkCopies::storeAsync(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form) {
  const auto& rows = me.operands;
  forEachBit(lanes, [&](unsigned lane) {
    begin(me, lane, word, form, joined(&rows[3], lane));
    copy_.pieces.push_back({joined(&rows[0], lane), 0, rows[2][lane], 0});
    copy_.fill = std::bit_cast<BulkCopy::Bytes>(std::array{joined(&rows[5], lane), joined(&rows[7], lane)});
    copy_.isProxied = false;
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
    begin(me, lane, word, form, joined(&rows[4], lane));
    nameTraces(*me.worker, word);
    TensorBox box{readMap(me, lane, word, joined(&rows[2], lane)),
                  {},
                  std::bit_cast<std::array<std::uint16_t, 4>>(joined(&rows[11], lane))};
    for (unsigned axis = 0; axis < box.start.size(); ++axis)
      box.start[axis] = static_cast<std::int32_t>(rows[6 + axis][lane]);
    const Address tile = joined(&rows[0], lane);
    if (const bool isIllegal = box.whyIllegal(form).has_value(); isIllegal || tile % kBoxAlignment != 0)
      me.worker->leave(Reason::Rule, copy_.site);
    box.describe(copy_, tile);
    issueToAll(me, lane, word, rows[13][lane]);
  });
}

void BulkCopies::findSpans(Fiber& me, Member& owner) {
  const auto side = copy_.form.toBarrier ? &BulkCopy::Piece::to : &BulkCopy::Piece::from;
  const auto [least, most] = std::ranges::minmax(copy_.pieces | std::views::transform(side));
  const std::uint32_t size = copy_.pieces.front().size;
  Region& region = me.worker->visit(me, owner, *copy_.site, least);
  if (least % size != 0 || (least - region.base) % size != 0 || most - region.base + size > region.size)
    me.worker->leave(Reason::Stray, copy_.site);
  if (region.exposure != nullptr || region.hasHoles) me.worker->leave(Reason::AsyncProxy, copy_.site);
  const auto add = [&](Address begin, Address end) {
    spans_.push_back(
        {&region, static_cast<std::uint32_t>(begin - region.base), static_cast<std::uint32_t>(end - region.base)});
  };
  spans_.clear();
  // No two pieces have the same place there.
  if (most + size - least == copy_.pieces.size() * size) return add(least, most + size);
  for (const BulkCopy::Piece& piece : copy_.pieces) add(piece.*side, piece.*side + size);
}

void BulkCopies::load(Fiber& me, SiteWord word) const {
  const Region& region = *spans_.front().region;
  const bool rounds = copy_.form.type == Type::TF32;
  inRounds(copy_.pieces, [&](std::span<const BulkCopy::Piece> pieces) {
    std::uint32_t lanes = 0;
    for (unsigned i = 0; i < pieces.size(); ++i) {
      const auto [to, from, size, valid] = pieces[i];
      if (valid % kPiece != 0) me.worker->leave(Reason::Feature, copy_.site);
      if (valid != 0) lanes |= 1U << i;
      if (valid == 0) std::memcpy(region.bytes + (to - region.base), copy_.fill.data(), size);
      me.farOffsets[i] = from;
    }
    if (lanes != 0) accessPieces(me, lanes, word, Routine::Read);
    forEachBit(lanes, [&](unsigned i) {
      unsigned char* to = region.bytes + (pieces[i].to - region.base);
      resultsTo(to, me, i);
      if (rounds) copy_.land(to, copy_.bytesOf(to, kPiece), kPiece);
    });
  });
}

void BulkCopies::store(Fiber& me, SiteWord word) const {
  Worker& worker = *me.worker;
  const Region& region = *spans_.front().region;
  const auto sourceOf = [&](const BulkCopy::Piece& piece) { return region.bytes + (piece.from - region.base); };
  const bool reduces = copy_.form.op != AtomicOp::Store;
  inRounds(copy_.pieces, [&](std::span<const BulkCopy::Piece> pieces) {
    for (unsigned i = 0; i < pieces.size(); ++i) {
      if (pieces[i].valid != kPiece) worker.leave(Reason::Feature, copy_.site);
      me.farOffsets[i] = pieces[i].to;
      for (unsigned part = 0; part < kPiece / 4; ++part)
        std::memcpy(&me.operands[part][i], sourceOf(pieces[i]) + std::size_t{4} * part, 4);
    }
    accessPieces(me, PageBits::run(pieces.size()), word, Routine::Write, reduces ? Behalf::Reduction : Behalf::Bulk);
    if (!reduces) return;
    const Region& target = *worker.stateOf(word, true).region;
    if (!worker.attempt->agreesOnSize(target.base, sizeOf(copy_.typeOfReduction())))
      worker.leave(Reason::MixedAtomics, copy_.site);
    for (const BulkCopy::Piece& piece : pieces) {
      if (piece.to - target.base >= target.size) worker.leave(Reason::Feature, copy_.site);
      copy_.land(target.bytes + (piece.to - target.base), copy_.bytesOf(sourceOf(piece), kPiece), kPiece);
    }
  });
}

void BulkCopies::issueToAll(Fiber& me, unsigned lane, SiteWord word, std::uint32_t blocks) {
  if (!copy_.form.multicasts) return issue(me, lane, word);
  if (blocks >> me.worker->attempt->job.spec.clusterSize() != 0) me.worker->leave(Reason::Rule, copy_.site);
  forEachBit(blocks, [&](unsigned rank) {
    copy_.moveTo(me.shared, me.worker->running().rank, rank);
    issue(me, lane, word);
  });
}

void BulkCopies::issue(Fiber& me, unsigned lane, SiteWord word) {
  Worker& worker = *me.worker;
  const bool loads = copy_.form.toBarrier;
  if (copy_.pieces.empty()) return loads ? worker.leave(Reason::Feature, copy_.site) : void();
  Member& owner = loads ? worker.ownerOf(*copy_.site, copy_.barrier) : worker.running();
  findSpans(me, owner);
  for (const SharedSpan& span : spans_) {
    Region& region = *span.region;
    if (worker.isRunning(owner) && region.epoch != worker.epoch) worker.refresh(region);
    if (worker.checks)
      checkAsync(me, 1U << lane, owner, {span, loads ? Class::Write : Class::Fixed, copy_.site, copy_.isProxied});
    const Track& writes =
        region.readied(region.of(Class::Write), std::countr_zero(copy_.pieces.front().size), worker.arena);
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
  loads ? load(me, word) : store(me, word);
  if (loads) owner.barriers.deliver(me, lane, copy_.site, copy_.barrier, spans_);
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

std::uint64_t BulkCopies::segmentsPending(const Region& region) const {
  std::uint64_t segments = 0;
  for (const Store& store : stores_) segments |= store.source.region == &region ? store.source.segments() : 0;
  return segments;
}

}  // namespace heddle::wide
