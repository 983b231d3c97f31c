#include "wide/accesses.h"

namespace heddle::wide {
namespace {

unsigned char* inFrame(Address frame, std::uint64_t offset, unsigned lane) {
  return pointerTo(frame + placeInFrame(offset, lane));
}

void goFar(Fiber& me, std::uint32_t lanes, SiteWord word, Routine routine, const Row* addresses) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) me.farOffsets[lane] = joined(addresses, lane);
  word.routine = static_cast<unsigned>(routine);
  me.routines[static_cast<unsigned>(Routine::Far)](me, lanes, word, 0);
}

// Makes the access for the first lane, and for those of the others that lie in its region. Returns them.
std::uint32_t accessRegion(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  const unsigned size = sizeOf(static_cast<Routine>(word.routine));
  const Class plain = word.routine < static_cast<unsigned>(Routine::Write) ? Class::Read : Class::Write;
  SiteState& state = stateOf(me, word);
  me.worker->aim(state, base + me.farOffsets[std::countr_zero(lanes)], plain, me.behalf);
  const Region& region = *state.region;
  std::uint32_t group = 0;
  forEachBit(lanes, [&](unsigned lane) {
    const Address offset = base + me.farOffsets[lane] - region.base;
    if (offset >= region.size) return;
    if (offset + size > region.size || offset % (1U << word.alignmentLog) != 0)
      me.worker->leave(Reason::Stray, state.site);
    me.offsets[lane] = offset;
    group |= 1U << lane;
  });
  me.routines[word.routine](me, group, word, region.base);
  return group;
}

}  // namespace

void rewrite(Fiber& me, std::uint32_t lanes, SiteWord word, unsigned char* bytes) {
  const unsigned size = sizeOf(static_cast<Routine>(word.routine));
  const std::uint32_t racing = std::exchange(me.rewriting, 0);
  std::uint32_t changing = 0;
  const unsigned first = std::countr_zero(lanes);
  if (size == 4 && (lanes & where(load(me.offsets) != me.offsets[first] ||
                                  load(me.operands[0]) != wordAt<4>(bytes + me.offsets[first], 0))) == 0)
    lanes = 0;  // all store what is there
  forEachBit(lanes, [&](unsigned lane) {
    for (unsigned part = 0; part * 4 < size; ++part) {
      unsigned char* place = bytes + me.offsets[lane] + std::size_t{part} * 4;
      const std::uint32_t* value = &me.operands[part][lane];
      if (size >= 4 ? std::memcmp(place, value, 4) == 0 : std::memcmp(place, value, size) == 0) continue;
      std::memcpy(place, value, std::min(size, 4U));
      changing |= 1U << lane;
    }
  });
  me.worker->rewrite(stateOf(me, word), racing, racing & changing);
}

void accessByRegion(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  std::array<Row, 4> results;
  for (std::uint32_t left = lanes; left != 0;) {
    const Address address = base + me.farOffsets[std::countr_zero(left)];
    const std::uint32_t group =
        isLocal(address) ? accessLocals(me, left, word, base) : accessRegion(me, left, word, base);
    if (group == lanes) return;
    for (unsigned part = 0; part * 4 < sizeOf(static_cast<Routine>(word.routine)); ++part)
      forEachBit(group, [&](unsigned lane) { results[part][lane] = me.results[part][lane]; });
    left &= ~group;
  }
  me.results = results;
}

void accessNearByRegion(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const std::int64_t offset =
        word.isUnsigned != 0 ? std::int64_t{me.offsets[lane]} : static_cast<std::int32_t>(me.offsets[lane]);
    me.farOffsets[lane] = static_cast<std::uint64_t>(offset) << word.strideLog;
  }
  word.strideLog = word.isUnsigned = 0;
  accessByRegion(me, lanes, word, base);
}

void readLocal(Fiber& me, std::uint32_t lanes, SiteWord word, Address frame) {
  forEachBit(lanes, [&](unsigned lane) {
    if (me.operands[0][lane] % word.index != 0) me.worker->leave(Reason::Stray);
    std::uint32_t whole = 0;
    std::memcpy(&whole, inFrame(frame, roundDown(me.operands[0][lane], 4), lane), sizeof whole);
    me.results[0][lane] = (whole >> me.operands[0][lane] % 4 * 8) & PageBits::run(8 * word.index);
  });
}

void writeLocal(Fiber& me, std::uint32_t lanes, SiteWord word, Address frame) {
  forEachBit(lanes, [&](unsigned lane) {
    if (me.operands[0][lane] % word.index != 0) me.worker->leave(Reason::Stray);
    unsigned char* place = inFrame(frame, me.operands[0][lane], lane);
    word.index == 4 ? std::memcpy(place, &me.operands[1][lane], 4)
                    : std::memcpy(place, &me.operands[1][lane], word.index);
  });
}

void fillLocal(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, Address frame) {
  const auto& [offsets, lengths, bytes] = firstRows<3>(me);
  const auto isSame = [&](const Row& row) { return where(load(row) == row[0]) == kAllLanes; };
  if (lanes == me.live && isSame(offsets) && isSame(lengths) && isSame(bytes) && (offsets[0] | lengths[0]) % 4 == 0) {
    std::memset(inFrame(frame, offsets[0], 0), static_cast<int>(bytes[0]), std::size_t{lengths[0]} * kWarpSize);
    return;
  }
  forEachBit(lanes, [&](unsigned lane) {
    for (std::uint32_t done = 0; done < lengths[lane]; ++done)
      *inFrame(frame, offsets[lane] + done, lane) = bytes[lane];
  });
}

// The bytes land at once, with tags that no access follows until the copy has been waited for.
void copyAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t size) {
  const std::uint32_t empty = lanes & where(load(me.operands[4]) == 0);
  if ((lanes & ~empty & where(load(me.operands[4]) != static_cast<std::uint32_t>(size))) != 0 || size > 16 ||
      size < 4 || !std::has_single_bit(size))
    me.worker->leave(Reason::Feature, me.worker->siteOf(word));
  const std::array to{me.operands[0], me.operands[1]};
  word.alignmentLog = std::countr_zero(size);
  me.behalf = Behalf::Copy;
  if (lanes != empty) goFar(me, lanes & ~empty, word, sized(Routine::Read, size), &me.operands[2]);
  for (unsigned part = 0; part * std::uint64_t{4} < size; ++part) {
    me.operands[part] = me.results[part];
    forEachBit(empty, [&](unsigned lane) { me.operands[part][lane] = 0; });
  }
  goFar(me, lanes, word, sized(Routine::Write, size), to.data());
  me.behalf = Behalf::Thread;
}

void commitAsync(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  if (lanes != me.live) me.worker->leave(Reason::Divergence);
  ++me.groups;
}

void waitAsync(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t groupsLeft) {
  std::erase_if(me.pending, [&](PendingCopy& copy) {
    if (copy.group + groupsLeft >= me.groups) return false;
    Region& region = *copy.region;
    const Track& track = region.of(Class::Write);
    forEachBit(copy.lanes & lanes, [&](unsigned lane) {
      std::fill_n(track.tags + (copy.offsets[lane] >> track.shift), copy.size >> track.shift, me.tag + lane);
    });
    // It is a write of this epoch, and stays marked as one.
    if (region.epoch != me.worker->epoch) me.worker->refresh(region);
    assert(!me.worker->checks || (region.marked[kWrites] & copy.segments) == copy.segments);
    copy.lanes &= ~lanes;
    return copy.lanes == 0;
  });
}

}  // namespace heddle::wide
