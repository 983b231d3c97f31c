#include "wide/accesses.h"

namespace heddle::wide {
namespace {

unsigned char* inFrame(Address frame, std::uint64_t offset, unsigned lane) {
  return pointerTo(frame + placeInFrame(offset, lane));
}

// Makes the access for the first lane, and for those of the others that lie in its region. Returns them.
std::uint32_t accessRegion(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  const unsigned size = sizeOfAccess(static_cast<Routine>(word.routine));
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

void learnPattern(Fiber& me, SiteWord word, SiteState& state, unsigned size) {
  if (state.pattern == nullptr) state.pattern = me.worker->arena.make<LanePattern>();
  state.pattern->learn(me.offsets, word, size);
}

void rewrite(Fiber& me, std::uint32_t lanes, SiteWord word, unsigned char* bytes) {
  const unsigned size = sizeOfAccess(static_cast<Routine>(word.routine));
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
  me.worker->rewrite(me, stateOf(me, word), racing, racing & changing);
}

void updateInParts(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  // A part's access may use both, and the caller may still need them.
  const Row offsets = me.offsets;
  const std::array farOffsets = me.farOffsets;
  std::array<Row, 2> results{};
  me.isSplit = true;
  for (std::uint32_t left = lanes, part = 0; left != 0; left &= ~part) {
    me.worker->letOthersGoOn(me);
    part = me.worker->attempt->shuffle.value().firstOf(left);
    me.offsets = offsets;
    me.routines[word.routine](me, part, word, base);
    forEachBit(part,
               [&](unsigned lane) { results[0][lane] = me.results[0][lane], results[1][lane] = me.results[1][lane]; });
  }
  me.isSplit = false;
  me.farOffsets = farOffsets;
  std::ranges::copy(results, me.results.begin());
}

void accessByRegion(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  std::array<Row, 4> results;
  for (std::uint32_t left = lanes; left != 0;) {
    const Address address = base + me.farOffsets[std::countr_zero(left)];
    const Site& site = *stateOf(me, word).site;
    const bool visits = site.isAtomic() && site.op > AtomicOp::BarrierInit && me.worker->isOfPeer(address);
    const std::uint32_t group = isLocal(address) ? accessLocals(me, left, word, base)
                                : visits         ? me.worker->arriveAtPeer(me, left, site, base)
                                                 : accessRegion(me, left, word, base);
    if (group == lanes) return;
    for (unsigned part = 0; part * 4 < sizeOfAccess(static_cast<Routine>(word.routine)); ++part)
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

}  // namespace heddle::wide
