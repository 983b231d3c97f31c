// The routines that read memory, in as few loads as the lanes' pattern allows.
#pragma once
#include "wide/accesses.h"

namespace heddle::wide {

// Sixteen bytes for each lane, from where `placeOf` says.
template <class Place>
HEDDLE_WIDE void readFours(Fiber& me, const unsigned char* __restrict bytes, Place placeOf) {
  using Four [[gnu::vector_size(16)]] = float;
  using Eight [[gnu::vector_size(32)]] = float;
#pragma GCC unroll 4
  for (unsigned first = 0; first < kWarpSize; first += 8) {
    std::array<Eight, 4> rows;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; ++i) {
      std::array<Four, 2> halves;
      std::memcpy(&halves[0], bytes + placeOf(first + i), sizeof(Four));
      std::memcpy(&halves[1], bytes + placeOf(first + i + 4), sizeof(Four));
      rows[i] = __builtin_shufflevector(halves[0], halves[1], 0, 1, 2, 3, 4, 5, 6, 7);
    }
    const std::array<Eight, 4> pairs{__builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13),
                                     __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13),
                                     __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15),
                                     __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15)};
#pragma GCC unroll 2
    for (unsigned part = 0; part < 4; part += 2) {
      const Eight low = __builtin_shufflevector(pairs[part], pairs[part + 1], 0, 1, 8, 9, 4, 5, 12, 13);
      const Eight high = __builtin_shufflevector(pairs[part], pairs[part + 1], 2, 3, 10, 11, 6, 7, 14, 15);
      std::memcpy(&me.results[part][first], &low, sizeof low);
      std::memcpy(&me.results[part + 1][first], &high, sizeof high);
    }
  }
}

template <unsigned Size>
HEDDLE_WIDE void readStraight(Fiber& me, const unsigned char* __restrict bytes) {
  if constexpr (Size == 16) return readFours(me, bytes, [](unsigned lane) { return lane * Size; });
  for (unsigned part = 0; part < kWordsIn<Size>; ++part) {
    Lanes words;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < kWarpSize; ++lane) words[lane] = wordAt<Size>(bytes, lane * kWordsIn<Size> + part);
    store(me.results[part], words);
  }
}

template <unsigned Size>
HEDDLE_WIDE void readScattered(Fiber& me, const unsigned char* __restrict bytes) {
  if constexpr (Size <= 4) {
    Lanes words;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < kWarpSize; ++lane) words[lane] = wordAt<Size>(bytes + me.offsets[lane], 0);
    store(me.results[0], words);
  } else if constexpr (Size == 16) {
    readFours(me, bytes, [&](unsigned lane) { return me.offsets[lane]; });
  } else {
    std::array<std::uint32_t, std::size_t{kWarpSize} * kWordsIn<Size>> gathered;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      std::memcpy(&gathered[lane * kWordsIn<Size>], bytes + me.offsets[lane], Size);
    readStraight<Size>(me, reinterpret_cast<const unsigned char*>(gathered.data()));
  }
}

// False if the pattern has no quicker way than a lane at a time. What lies beside a region may be read too.
template <unsigned Size>
HEDDLE_WIDE bool readPattern(Fiber& me, const unsigned char* first, const LanePattern& pattern) {
  if (pattern.kind == LanePattern::Kind::Straight) return readStraight<Size>(me, first), true;
  if constexpr (Size <= 4) {
    if (pattern.kind == LanePattern::Kind::SameEights)
      return readEights<Word<Size>, false>(first, pattern, me.results[0]), true;
    if (pattern.kind == LanePattern::Kind::StraightEights)
      return readEights<Word<Size>, true>(first, pattern, me.results[0]), true;
    if (pattern.kind == LanePattern::Kind::OneWindow)
      return readWindows<Size, false>(first, pattern, me.results[0]), true;
    if (pattern.kind == LanePattern::Kind::TwoWindows)
      return readWindows<Size, true>(first, pattern, me.results[0]), true;
  }
  return false;
}

template <unsigned Size>
HEDDLE_WIDE void readInFull(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  Reach reach;
  const unsigned char* bytes = admit<Size>(me, lanes, word, base, reach);
  if (bytes == nullptr) return;
  reach.isStraight ? readStraight<Size>(me, bytes + reach.least - std::countr_zero(lanes) * Size)
                   : readScattered<Size>(me, bytes);
}

// False if a whole warp's read needs more than the shortest of the checks. `offsets` does not hold places yet.
template <unsigned Size>
HEDDLE_WIDE bool passesAtOnce(Fiber& me, SiteState& state, const Reach& reach) {
  return needsNoCheck(me, state, reach, Size) ||
         (me.worker->leavesTraces && PageCheck<Size>(me, state, kAllLanes, true).readsOn(reach)) ||
         (reach.isStraight && PageCheck<Size>(me, state, kAllLanes, true).marksOn(reach));
}

// Most reads fit their site's pattern, and pass so.
template <unsigned Size>
HEDDLE_WIDE void read(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  SiteState& state = me.worker->stateOf(word);
  Reach reach;
  std::uint32_t start = 0;
  if (!fitsPattern<Size>(me, lanes, word, base, state, reach, start) || me.worker->signs ||
      !passesAtOnce<Size>(me, state, reach))
    return me.routines[static_cast<unsigned>(sized(Routine::ReadInFull, Size))](me, lanes, word, base);
  state.misses = 0;
  if (readPattern<Size>(me, state.region->bytes + start, *state.pattern)) return;
  store(me.offsets, (load(state.pattern->given) << word.strideLog) + start);
  readScattered<Size>(me, state.region->bytes);
}

// All the lanes read one place, and only the first lane's result is filled in.
template <unsigned Size>
HEDDLE_WIDE void readSame(Fiber& me, std::uint32_t lanes, SiteWord word, Address address) {
  SiteState& state = me.worker->stateOf(word);
  const Region& region = *state.region;
  const Address at = address - region.base;
  const auto place = static_cast<std::uint32_t>(at);
  if (at < region.size && at + Size <= region.size && at % (1U << word.alignmentLog) == 0 &&
      needsNoCheck(me, state, {place, place}, Size)) {
    if (me.worker->signs && region.allocation == nullptr) [[unlikely]]
      sign(me, lanes, word, {place, place});
    for (unsigned part = 0; part < kWordsIn<Size>; ++part) me.results[part][0] = wordAt<Size>(region.bytes + at, part);
    return;
  }
  store(me.offsets, Lanes{});
  word.routine = static_cast<unsigned>(sized(Routine::Read, Size));
  me.routines[word.routine](me, lanes, word, address);
  for (unsigned part = 0; part < kWordsIn<Size>; ++part)
    me.results[part][0] = me.results[part][std::countr_zero(lanes)];
}

}  // namespace heddle::wide
