// The routines for memory: each finds the region, has the access checked, and carries it out.
#pragma once
#include "math/atomics.h"
#include "wide/page_checks.h"
#include "wide/patterns.h"
#include "wide/shared_checks.h"

namespace heddle::wide {

// For lanes that lie outside their site's region. It calls the routine again for each region, with `farOffsets`.
void accessByRegion(Fiber& me, std::uint32_t lanes, SiteWord word, Address base);
// The same, from `offsets`.
void accessNearByRegion(Fiber& me, std::uint32_t lanes, SiteWord word, Address base);

// An atomic of a shuffled launch. It calls the routine again for each part of the lanes.
void updateInParts(Fiber& me, std::uint32_t lanes, SiteWord word, Address base);

// From `offsets`, as wide code has given them.
void learnPattern(Fiber& me, SiteWord word, SiteState& state, unsigned size);
// Carries out a store that some lanes make in a race with another.
void rewrite(Fiber& me, std::uint32_t lanes, SiteWord word, unsigned char* bytes);

HEDDLE_WIDE SiteState& stateOf(Fiber& me, SiteWord word) {
  return me.worker->stateOf(word, me.behalf != Behalf::Thread && word.routine >= static_cast<unsigned>(Routine::Write));
}

// Whether others of its class have been there, and were untagged.
HEDDLE_WIDE bool needsNoCheck(const Fiber& me, const SiteState& state, const Reach& reach, unsigned size) {
  const Region& region = *state.region;
  if (region.allocation == nullptr) {
    const std::uint64_t segments = region.segmentsOf(reach.least, reach.most);
    return state.untaggedIn == me.worker->epoch && region.epoch == state.untaggedIn && region.isSet(segments) &&
           state.plainEnd != 0 &&
           (segments & (~region.untagged[static_cast<unsigned>(state.own)] |
                        (state.own == Class::Read && region.changedAt < me.horizon.block ? 0 : region.contested))) == 0;
  }
  return state.isPlain(reach, size) && reach.most / kPage - reach.least / kPage < 2 &&
         (classes(state.own) & region.free[reach.least / kPage] & region.free[reach.most / kPage]) != 0;
}

template <unsigned Size>
HEDDLE_WIDE void checkRegion(Fiber& me, std::uint32_t lanes, SiteState& state) {
  const Reach reach = me.reach;
  if (state.region->allocation == nullptr) {
    if (me.worker->checks) SharedCheck<Size>(me, state, lanes, reach.isStraight).inShared(reach);
    if (state.region->exposure != nullptr) me.worker->meetPeers(me, state, lanes, Size);
    return;
  }
  if (state.region->allocation->pieces && !state.isPlain(reach, Size)) me.worker->requirePieces(me, state, lanes, Size);
  if (state.hasPrimary) me.worker->meetPrimary(me, state, lanes, Size);
  if (state.takesTurns && me.worker->isShuffled && !me.isSplit) me.worker->letOtherBlocksGoOn(false);
  if (state.takesTurns) me.worker->awaitTurn(me, *state.region);
  const Classes* free = state.region->free;
  const Classes own = classes(state.own);
  Classes everywhere = own & free[reach.least / kPage];
  if (everywhere != 0) {
#pragma GCC unroll 8
    for (const std::uint32_t offset : me.offsets) everywhere &= opaque(free[offset / kPage]);
  }
  if (everywhere != 0) return;
  if ((reach.isStraight || reach.least == reach.most) && !me.worker->copiesUnset) {
    const Repeat now{me.tag, lanes, reach.least, reach.most};
    if (std::exchange(state.last, now) == now) return;
  }
  // Without clocks, two lanes at one place have the tag and the rivals that more would.
  if (reach.least == reach.most && !me.worker->keepsClocks && !me.worker->copiesUnset) {
    const std::uint32_t first = lanes & -lanes;
    PageCheck<Size>(me, state, first | std::bit_floor(lanes), reach.isStraight).inPage(reach.least / kPage);
    if (me.rewriting != 0) me.rewriting |= lanes & ~first;
    return;
  }
  const bool inHalves = !reach.isStraight && reach.isInHalves;
  const bool isScattered = !reach.isStraight && !inHalves;
  std::uint32_t left = lanes;
  if (isScattered && me.worker->leavesTraces) {
    if (me.worker->hasEveryWideForm && me.behalf == Behalf::Thread && reach.most - reach.least >= 4 * kPage)
      left = PageCheck<Size>(me, state, lanes, false).tracesEach();
  } else if (isScattered && isAmong(state.own, classes(Class::Read, Class::Write)) && !me.worker->keepsClocks) {
    left = PageCheck<Size>(me, state, lanes, false).marksEach();
  }
  while (left != 0) {
    const std::uint32_t number = me.offsets[std::countr_zero(left)] / kPage;
    std::uint32_t group =
        reach.least / kPage == reach.most / kPage ? left : left & where(load(me.offsets) / kPage == number);
    if (inHalves && (group & 0xffff) != 0) group &= 0xffff;
    if ((free[number] & own) == 0) PageCheck<Size>(me, state, group, reach.isStraight || inHalves).inPage(number);
    left &= ~group;
  }
}

template <unsigned Size>
HEDDLE_WIDE void check(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  SiteState& state = stateOf(me, word);
  if (state.isWatched) me.worker->watch(me, state, lanes, Size);
  checkRegion<Size>(me, lanes, state);
  if (state.isLogged) me.worker->accessLog.add(me, state, lanes, Size);
  if (me.worker->keepsClocks && (state.orders || sets(state.own))) me.worker->order(me, state, lanes, Size);
}

HEDDLE_WIDE void sign(Fiber& me, std::uint32_t lanes, SiteWord word, const Reach& reach) {
  Worker& worker = *me.worker;
  worker.sign(std::uint64_t{me.tag - worker.blockStart} << 32 | lanes);
  worker.sign(std::uint64_t{word.index} << 32 | (stateOf(me, word).region->variable->address + reach.least));
  if (reach.isStraight || reach.least == reach.most) return worker.sign(reach.most);
  for (const std::uint64_t pair : std::bit_cast<std::array<std::uint64_t, kWarpSize / 2>>(me.offsets))
    worker.sign(pair);
}

// Whether the lanes lie as the site's pattern says, within its region, and aligned. `start` is the first one's place.
template <unsigned Size>
HEDDLE_WIDE bool fitsPattern(const Fiber& me, std::uint32_t lanes, SiteWord word, Address base, const SiteState& state,
                             Reach& reach, std::uint32_t& start) {
  const LanePattern* pattern = state.pattern;
  if (lanes != kAllLanes || pattern == nullptr || pattern->word != std::bit_cast<std::uint32_t>(word)) return false;
  const std::int64_t first = static_cast<std::int32_t>(me.offsets[0]);
  const Address place = base - state.region->base + (first << word.strideLog);
  start = place;
  reach = {start + pattern->least, start + pattern->most, pattern->kind == LanePattern::Kind::Straight,
           pattern->isInHalves};
  // The second of these leaves no room for an offset to wrap.
  return !any((load(me.offsets) - me.offsets[0]) ^ load(pattern->given)) &&
         (word.isUnsigned != 0 ? (first << word.strideLog) + pattern->least >= 0
                               : static_cast<Address>(first) + Region::kLargest < 2 * Address{Region::kLargest}) &&
         place + pattern->least < Region::kLargest && place + pattern->most + Size <= state.region->size &&
         place % (Address{1} << word.alignmentLog) == 0;
}

// Leaves the lanes' places in the site's region in `offsets`. False if they are not all there.
template <unsigned Size>
HEDDLE_WIDE bool findPlaces(Fiber& me, std::uint32_t lanes, SiteWord word, Address base, SiteState& state,
                            Reach& reach) {
  const Region& region = *state.region;
  const Address distance = base - region.base;
  const unsigned strideLog = word.strideLog;
  if (std::uint32_t start = 0; fitsPattern<Size>(me, lanes, word, base, state, reach, start)) {
    state.misses = 0;
    store(me.offsets, (load(state.pattern->given) << strideLog) + start);
    return true;
  }
  const unsigned first = std::countr_zero(lanes);
  const Lanes given = lanes == kAllLanes ? load(me.offsets) : among(lanes) ? load(me.offsets) : all(me.offsets[first]);
  const std::uint32_t start = (me.offsets[first] << strideLog) + static_cast<std::uint32_t>(distance);
  const Lanes at = (given << strideLog) + static_cast<std::uint32_t>(distance);
  const Lanes astray = (at - kLaneNumbers * Size) ^ (start - first * Size);
  const bool isStraight = !any(lanes == kAllLanes ? astray : among(lanes) ? astray : Lanes{});
  const bool overflows = (strideLog | word.isUnsigned) != 0 &&
                         any((given + (word.isUnsigned != 0 ? 0 : Region::kLargest >> strideLog)) >> (31 - strideLog));
  const std::uint32_t span = (std::bit_width(lanes) - 1 - first) * Size;
  const auto [least, most, bits] =
      isStraight && 1U << word.alignmentLog <= Size ? Extremes{start, start + span, start} : extremesOf(at, at, at);
  if (overflows || distance + Region::kLargest >= 2 * Address{Region::kLargest} ||
      Address{std::max(least, most)} + Size > region.size || (bits & ((1U << word.alignmentLog) - 1)) != 0) [[unlikely]]
    return false;
  // A site whose lanes keep changing their pattern is seldom looked at again.
  if (lanes == kAllLanes && ++state.misses % 256 == 4) [[unlikely]]
    learnPattern(me, word, state, Size);
  store(me.offsets, at);
  reach = {least, most, isStraight, false};
  return true;
}

// Returns the region's bytes, and leaves the lanes' places in them in `offsets`. Null if the access has been made.
template <unsigned Size>
HEDDLE_WIDE unsigned char* admit(Fiber& me, std::uint32_t lanes, SiteWord word, Address base, Reach& reach) {
  SiteState& state = stateOf(me, word);
  Region& region = *state.region;
  if (!findPlaces<Size>(me, lanes, word, base, state, reach)) [[unlikely]] {
    accessNearByRegion(me, lanes, word, base);
    return nullptr;
  }
  if (me.worker->signs && region.allocation == nullptr) [[unlikely]]
    sign(me, lanes, word, reach);
  if (needsNoCheck(me, state, reach, Size)) return region.bytes;
  if (lanes == kAllLanes && PageCheck<Size>(me, state, lanes, true).marksOn(reach)) return region.bytes;
  if (Size == 4 && reach.isStraight && region.allocation == nullptr && me.worker->checks && state.plainEnd != 0 &&
      !me.worker->clocks.hasSharedReleases()) {
    SharedCheck<Size>(me, state, lanes, true).inShared(reach);
  } else {
    me.reach = reach;
    me.routines[static_cast<unsigned>(sized(Routine::Check, Size))](me, lanes, word, 0);
  }
  return region.bytes;
}

template <unsigned Size>
using Word = std::conditional_t<Size == 1, std::uint8_t, std::conditional_t<Size == 2, std::uint16_t, std::uint32_t>>;
template <unsigned Size>
inline constexpr unsigned kWordsIn = Size / sizeof(Word<Size>);

template <unsigned Size>
HEDDLE_WIDE std::uint32_t wordAt(const unsigned char* bytes, std::size_t index) {
  Word<Size> word;
  std::memcpy(&word, bytes + index * sizeof word, sizeof word);
  return word;
}

template <unsigned Size>
HEDDLE_WIDE void write(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  Reach reach;
  unsigned char* __restrict bytes = admit<Size>(me, lanes, word, base, reach);
  if (bytes == nullptr || (Size == 16 && me.behalf == Behalf::Reduction)) return;
  if (me.rewriting != 0) [[unlikely]]
    return rewrite(me, lanes, word, bytes);
  // In global memory, the bytes between may be another worker's.
  if (Size == 4 && reach.isStraight && lanes != kAllLanes && stateOf(me, word).region->allocation == nullptr) {
    unsigned char* straight = bytes + reach.least - std::countr_zero(lanes) * Size;
    return store(straight, among(lanes) ? load(me.operands[0]) : load(straight));
  }
  if ((reach.isStraight && lanes == kAllLanes) || reach.isInHalves) {
    std::array<Word<Size>, std::size_t{kWarpSize} * kWordsIn<Size>> words;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      for (unsigned part = 0; part < kWordsIn<Size>; ++part)
        words[lane * kWordsIn<Size> + part] = me.operands[part][lane];
    }
    for (const std::size_t lane : {0, 16})
      std::memcpy(bytes + me.offsets[lane], &words[lane * kWordsIn<Size>], sizeof words / 2);
    return;
  }
  forEachOfMany(lanes, [&](unsigned lane) {
    for (unsigned part = 0; part < kWordsIn<Size>; ++part) {
      const auto value = static_cast<Word<Size>>(me.operands[part][lane]);
      std::memcpy(bytes + me.offsets[lane] + part * sizeof value, &value, sizeof value);
    }
  });
}

template <unsigned Size>
HEDDLE_WIDE void update(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  constexpr unsigned kSize = std::min(Size, 8U);
  if (me.worker->isShuffled && !me.isSplit) [[unlikely]]
    return updateInParts(me, lanes, word, base);
  Reach reach;
  unsigned char* __restrict bytes = admit<Size>(me, lanes, word, base, reach);
  if (bytes == nullptr) return;
  const Site& site = *me.worker->stateOf(word).site;
  if (Size == 8 && site.op >= AtomicOp::BarrierInit)
    return me.worker->barriers().update(me, lanes, site, *me.worker->stateOf(word).region);
  const bool stores = site.op != AtomicOp::Load;
  std::uint64_t changes = 0;
  const auto apply = [&](auto compute) __attribute__((always_inline)) {
    forEachLane(lanes, [&](unsigned lane) {
      std::uint64_t old = 0;
      unsigned char* place = bytes + me.offsets[lane];
      std::memcpy(&old, place, kSize);
      const std::uint64_t result = compute(old, lane);
      changes |= result ^ old;
      if (stores) std::memcpy(place, &result, kSize);
      me.results[0][lane] = old;
      if (Size > 4) me.results[1][lane] = old >> 32;
    });
  };
  const bool counts = Size == 4 && site.op == AtomicOp::Add && !isFloat(site.type);
  if (counts && lanes == kAllLanes && (site.flags & kResultUnused) != 0) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      unsigned char* place = bytes + me.offsets[lane];
      const std::uint32_t sum = wordAt<4>(place, 0) + me.operands[0][lane];
      std::memcpy(place, &sum, sizeof sum);
    }
  } else if (!stores && reach.least == reach.most) {
    for (unsigned part = 0; part < kWordsIn<kSize>; ++part)
      store(me.results[part], all(wordAt<kSize>(bytes + reach.least, part)));
  } else if (!stores) {
    apply([](std::uint64_t old, unsigned /*lane*/) { return old; });
  } else if (counts) {
    forEachOfMany(lanes, [&](unsigned lane) {
      unsigned char* place = bytes + me.offsets[lane];
      const std::uint32_t sum = (me.results[0][lane] = wordAt<4>(place, 0)) + me.operands[0][lane];
      std::memcpy(place, &sum, sizeof sum);
    });
    changes = lanes & where(load(me.operands[0]) != 0);
  } else if (Size == 4 && site.op == AtomicOp::CompareExchange) {
    // With no branch, the next lane's word is fetched meanwhile.
    apply([&](std::uint32_t old, unsigned lane) {
      return old ^ ((old ^ me.operands[2][lane]) & opaque(old == me.operands[0][lane] ? ~0U : 0));
    });
  } else {
    const bool isGlobal = stateOf(me, word).region->allocation != nullptr;
    apply([&](std::uint64_t old, unsigned lane) {
      return applyAtomic(site.op, site.type, old, joined(&me.operands[0], lane), joined(&me.operands[2], lane),
                         isGlobal);
    });
  }
  if (changes != 0) me.polls = 0;
}

HEDDLE_WIDE void accessFar(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  const std::uint64_t start = me.farOffsets[std::countr_zero(lanes)];
  Far far;
  std::memcpy(&far, me.farOffsets.data(), sizeof far);
  far += (std::uint64_t{1} << 31) - start;
  if (any(far >> 32) && (lanes & where(__builtin_convertvector(far >> 32, Lanes) != 0)) != 0)
    return accessByRegion(me, lanes, word, base);
  store(me.offsets, __builtin_convertvector(far, Lanes) ^ 1U << 31);
  me.routines[word.routine](me, lanes, word, base + start);
}

// Local variables, at places that differ between lanes. The compiler has checked their bounds.
void readLocal(Fiber& me, std::uint32_t lanes, SiteWord word, Address frame);
void writeLocal(Fiber& me, std::uint32_t lanes, SiteWord word, Address frame);
void fillLocal(Fiber& me, std::uint32_t lanes, SiteWord word, Address frame);

}  // namespace heddle::wide
