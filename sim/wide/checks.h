// The checks of a warp's access, in one step where its lanes take consecutive units, and otherwise lane by lane.
#pragma once
#include <cassert>
#include <functional>

#include "wide/worker.h"

namespace heddle::wide {

template <unsigned Size>
class Check {
 public:
  // The fiber's offsets are within the region. Those of the other lanes repeat one of them.
  HEDDLE_WIDE Check(Fiber& me, SiteState& state, std::uint32_t lanes, bool isStraight)
      : me_(me), worker_(*me.worker), state_(state), region_(*state.region), lanes_(lanes), isStraight_(isStraight) {}

 protected:
  static constexpr unsigned kShift = std::countr_zero(Size);
  HEDDLE_WIDE unsigned first() const { return std::countr_zero(lanes_); }
  HEDDLE_WIDE std::uint32_t at(unsigned lane) const { return me_.offsets[lane] & within_; }
  HEDDLE_WIDE bool fitsVector(const Track& track) const { return isStraight_ && track.shift == kShift; }
  HEDDLE_WIDE Tag* vectorIn(const Track& track) const { return track.tags + (at(first()) >> kShift) - first(); }
  // Whether each lane has one tag, and there are enough of them to take all at once.
  HEDDLE_WIDE bool isGathered(const Track& track) const { return track.shift == kShift && std::popcount(lanes_) > 8; }
  HEDDLE_WIDE Lanes placesOfTags() const { return (load(me_.offsets) & within_) >> kShift; }
  HEDDLE_WIDE Lanes ownTags() const { return me_.tag + kLaneNumbers; }

  // Where the bytes of these lanes begin and end, within the page.
  HEDDLE_WIDE std::pair<unsigned, unsigned> extentOf(std::uint32_t lanes) const {
    const Lanes places = (among(lanes) ? load(me_.offsets) : all(me_.offsets[std::countr_zero(lanes)])) & within_;
    const Extremes extremes = extremesOf(places, places, places);
    return {extremes.least, extremes.most + Size};
  }

  // The usual case, for tags that fit a vector: each lane's is its own, or from before the barrier.
  HEDDLE_WIDE bool plainlyFollows(Lanes old) const {
    return !any(old >= me_.horizon.block && among(lanes_) ? old ^ ownTags() : Lanes{});
  }

  // Visits each tag of each of these lanes.
  template <class Visit>
  HEDDLE_WIDE void forEachTag(const Track& track, std::uint32_t lanes, Visit visit) const {
    Tag* const tags = track.tags;
    const unsigned shift = track.shift;
    if (shift >= kShift) {
      forEachLane(lanes, [&](unsigned lane) { HEDDLE_INLINED visit(tags[at(lane) >> shift], lane); });
    } else {
      forEachLane(lanes, [&](unsigned lane) {
        for (unsigned unit = 0; unit < Size >> shift; ++unit) {
          HEDDLE_INLINED visit(tags[(at(lane) >> shift) + unit], lane);
        }
      });
    }
  }

  // Those of these lanes that no clock shows to follow what the track holds.
  [[gnu::noinline]] std::uint32_t unorderedByClocks(const Track& track, std::uint32_t lanes) const {
    std::uint32_t found = 0;
    Tag passed = 0;  // by all the lanes
    forEachTag(track, lanes, [&](Tag old, unsigned lane) {
      if (old == passed || precedes(old, me_.tag + lane, me_.horizon)) return;
      if (worker_.clocks.follow(me_, lanes, old)) return void(passed = old);
      if (!worker_.clocks.follow(me_, 1U << lane, old)) found |= 1U << lane;
    });
    return found;
  }

  // The lanes that do not follow what the track holds. A tag below `since` is another block's.
  HEDDLE_WIDE std::uint32_t unordered(const Track& track, Tag since) const {
    const Horizon horizon = me_.horizon;
    std::uint32_t found = 0;
    if (fitsVector(track) || isGathered(track)) {
      const Lanes old = isStraight_ ? load(vectorIn(track)) : gather(track.tags, placesOfTags());
      if (since == 0 && plainlyFollows(old)) return 0;
      found = lanes_ & ~where(old >= since && precedes(old, ownTags(), horizon));
    } else {
      const Tag mine = me_.tag;
      forEachTag(track, lanes_, [&](Tag old, unsigned lane) {
        if (old < since || !precedes(old, mine + lane, horizon)) [[unlikely]]
          found |= 1U << lane;
      });
    }
    return found != 0 && worker_.keepsClocks ? Check(*this).unorderedByClocks(track, found) : found;
  }

  HEDDLE_WIDE void race(Class rival, std::uint32_t lanes) const {
    if (!isAccepted(rival) || !isAccepted(state_.own)) return worker_.race(me_, state_, rival, lanes, page_);
    const unsigned lane = std::countr_zero(lanes);
    if (!std::exchange(state_.hasRaced, true))
      worker_.noteAccepted(*state_.site, region_, me_.offsets[lane], me_.tag % kTick + lane);
  }

  // Adds the access to each tag that it does not follow, and puts it in place of each other. Returns the lanes of the
  // first kind.
  [[gnu::noinline]] std::uint32_t markByClocks(const Track& track, std::uint32_t lanes, bool excludes) const {
    std::uint32_t apart = 0;
    forEachTag(track, lanes, [&](Tag& tag, unsigned lane) {
      const Tag mine = me_.tag + lane;
      const bool follows = precedes(tag, mine, me_.horizon) ||
                           ((excludes || tag < me_.time()) && worker_.clocks.follow(me_, 1U << lane, tag));
      if (!follows) apart |= 1U << lane;
      tag = follows ? mine : closelyTogether(tag, mine);
    });
    return apart;
  }

  // Adds the access to tags that say who came before it.
  HEDDLE_WIDE void mark(const Track& track, Tag since, std::uint32_t lanes) const {
    const Horizon horizon = me_.horizon;
    const bool excludes = sets(state_.own);
    const bool fits = fitsVector(track);
    std::uint32_t apart = 0;
    if (fits && since == 0 && plainlyFollows(load(vectorIn(track))))
      return store(vectorIn(track), among(lanes) ? ownTags() : load(vectorIn(track)));
    if (worker_.keepsClocks) {
      apart = Check(*this).markByClocks(track, lanes, excludes);
    } else if (fits) {
      const Lanes kept = load(vectorIn(track));
      const Lanes old = kept < since ? all(kOrderedWithNothing) : kept;
      const Truths follows = precedes(old, ownTags(), horizon);
      if (excludes) apart = lanes & ~where(follows);
      store(vectorIn(track), among(lanes) ? (follows ? ownTags() : together(old, ownTags())) : kept);
    } else if (!excludes && isGathered(track)) {
      const Lanes kept = gather(track.tags, placesOfTags());
      const Lanes old = kept < since ? all(kOrderedWithNothing) : kept;
      const Lanes alone = precedes(old, ownTags(), horizon) ? ownTags() : together(old, ownTags());
      // Lanes that share a tag find that another has changed it.
      exchange(track.tags, placesOfTags(), lanes, kept, alone, together(alone, ownTags()));
    } else {
      const Tag base = me_.tag;
      forEachTag(track, lanes, [&](Tag& tag, unsigned lane) {
        const Tag old = tag < since ? kOrderedWithNothing : tag;
        const bool follows = precedes(old, base + lane, horizon);
        if (!follows) apart |= 1U << lane;
        tag = follows ? base + lane : together(old, base + lane);
      });
    }
    if (excludes && apart != 0) race(state_.own, apart);
  }

  Fiber& me_;
  Worker& worker_;
  SiteState& state_;
  Region& region_;
  const std::uint32_t lanes_;
  const bool isStraight_;
  std::uint32_t within_ = ~0U;
  PageState* page_ = nullptr;
};

}  // namespace heddle::wide
