// The checks of a warp's access to shared memory.
#pragma once
#include "wide/checks.h"

namespace heddle::wide {

template <unsigned Size>
class SharedCheck : Check<Size> {
  using Base = Check<Size>;
  using Base::at, Base::extentOf, Base::first, Base::fitsVector, Base::forEachTag, Base::isGathered, Base::isStraight_,
      Base::kShift, Base::lanes_, Base::mark, Base::me_, Base::ownTags, Base::placesOfTags, Base::plainlyFollows,
      Base::race, Base::region_, Base::state_, Base::unordered, Base::vectorIn, Base::worker_;

 public:
  using Base::Base;

  HEDDLE_WIDE void inShared(const Reach& reach) {
    const Class own = state_.own;
    const auto index = static_cast<unsigned>(own);
    if (region_.epoch != worker_.epoch) worker_.refresh(region_);
    if (region_.hasHoles) [[unlikely]]
      meetHoles();
    const std::uint64_t segments = region_.segmentsOf(reach.least, reach.most);
    if (isAmong(own, kRareInShared)) [[unlikely]]
      return rareInShared(segments);
    const bool meetsRare = (region_.rare & segments) != 0;
    if (meetsRare) [[unlikely]]
      meetRare();
    // Here each class is the rival of both others.
    const unsigned second = index == 0 ? 1 : 0;
    const unsigned third = index == 2 ? 1 : 2;
    if (((region_.untagged[second] | region_.untagged[third]) & segments) != 0) worker_.startAgain(region_);
    if (own != Class::Write && !region_.isSet(segments)) {
      if ((segments & ~region_.setSegments & ~region_.surveyed) != 0) region_.survey(segments, worker_.blockStart);
      requireWritten();
    }
    const bool meetsSecond = (region_.marked[second] & segments) != 0;
    const bool meetsThird = (region_.marked[third] & segments) != 0;
    const unsigned rivals = (meetsSecond ? 1U << second : 0) | (meetsThird ? 1U << third : 0);
    forEachLane(rivals, [&](unsigned rival) {
      if (region_.footprints != nullptr && followsFootprints(rival, reach)) return;
      if (const std::uint32_t racing = unordered(region_.tracks[rival], 0)) race(static_cast<Class>(rival), racing);
    });
    // Where a rival has come before, another is likely. With clocks, the first is mostly a producer, and the last.
    if (own != Class::Write && (rivals == 0 || worker_.keepsClocks) && !meetsRare && !state_.tagsAll) {
      region_.untagged[index] |= segments;
      state_.untaggedIn = worker_.epoch;
      region_.contested |= rivals != 0 ? segments : 0;
      return;
    }
    const Track& track = readied(region_.of(own));
    region_.marked[index] |= segments;
    if (own != Class::Read)
      region_.changedAt = std::max(region_.changedAt, me_.behalf == Behalf::Thread ? me_.tag : kOrderedWithNothing);
    if (region_.footprints != nullptr) {
      (*region_.footprints)[index].add(me_.number, me_.tag, reach.least, reach.most + Size);
      if (own != Class::Write && !isStraight_ && !state_.tagsAll) {
        region_.onlyInFootprints |= classes(own);
        state_.untaggedIn = worker_.epoch;
        return;
      }
    } else if (!isStraight_ && rivals != 0) {
      region_.wantsFootprints = true;
    }
    own == Class::Write ? markWritten(track, segments) : mark(track, 0, lanes_);
  }

 private:
  HEDDLE_WIDE const Track& readied(Track& track) const { return region_.readied(track, kShift, worker_.arena); }

  // Otherwise the tags must tell.
  HEDDLE_WIDE bool followsFootprints(unsigned rival, const Reach& reach) const {
    if ((*region_.footprints)[rival].precede(me_.number, me_.horizon, reach.least, reach.most + Size)) return true;
    if (isAmong(static_cast<Class>(rival), region_.onlyInFootprints)) worker_.startAgain(region_);
    return false;
  }

  HEDDLE_WIDE void meetRare() const {
    const bool meetsProducts = changes(state_.own) && worker_.warpgroups().hasReads();
    const bool meetsVisits = worker_.tagsAllShared && state_.own != Class::Atomic;
    if (meetsProducts || meetsVisits) {
      const auto [begin, end] = extentOf(lanes_);
      if (meetsProducts)
        worker_.warpgroups().requireOver(me_, lanes_, worker_.running().rank, {&region_, begin, end}, state_.site);
      if (meetsVisits) worker_.barriers().requireVisitsOver(me_, lanes_, {&region_, begin, end}, state_.site);
    }
    forEachLane(rivalsOf(state_.own) & kRareInShared, [&](unsigned rival) {
      const Track& track = region_.tracks[rival];
      if (const std::uint32_t racing = track.tags != nullptr ? unordered(track, 0) : 0)
        race(static_cast<Class>(rival), racing);
    });
  }

  HEDDLE_WIDE void rareInShared(std::uint64_t segments) const {
    const Class own = state_.own;
    forEachLane(rivalsOf(own) & classes(Class::Read, Class::Write, Class::Atomic), [&](unsigned rival) {
      if ((region_.untagged[rival] & segments) != 0 || isAmong(static_cast<Class>(rival), region_.onlyInFootprints))
        worker_.startAgain(region_);
      if (const std::uint32_t racing =
              (region_.marked[rival] & segments) != 0 ? unordered(region_.tracks[rival], 0) : 0)
        race(static_cast<Class>(rival), racing);
    });
    if (!sets(own) && region_.unsetBytes != 0) requireWritten();
    meetRare();
    region_.rare |= segments;
    mark(readied(region_.of(own)), 0, lanes_);
    if (sets(own) && region_.unsetBytes != 0) markSet();
  }

  // The block's start precedes all its accesses, so as a writer's tag it says only that the bytes are set.
  HEDDLE_WIDE void markSet() const {
    const Track& writes = readied(region_.of(Class::Write));
    forEachTag(writes, lanes_, [&](Tag& tag, unsigned /*lane*/) {
      if (tag >= worker_.blockStart) return;
      tag = worker_.blockStart;
      region_.unsetBytes -= 1U << writes.shift;
    });
  }

  HEDDLE_WIDE void requireWritten() const {
    const Track& track = region_.of(Class::Write);
    const Tag start = worker_.blockStart;
    Tag oldest = track.tags != nullptr ? start : 0;
    if (oldest != 0 && (fitsVector(track) || isGathered(track))) {
      if ((lanes_ & where((isStraight_ ? load(vectorIn(track)) : gather(track.tags, placesOfTags())) < start)) != 0)
        oldest = 0;
    } else if (oldest != 0) {
      forEachTag(track, lanes_, [&](Tag tag, unsigned /*lane*/) { oldest = std::min(oldest, tag); });
    }
    if (oldest < start) SharedCheck(*this).readUnwritten();
  }

  [[gnu::noinline]] void readUnwritten() const {
    const Track& track = region_.of(Class::Write);
    forEachLane(lanes_, [&](unsigned lane) {
      std::uint32_t bytes = 0;
      for (unsigned byte = 0; byte < Size; ++byte) {
        if (track.tags == nullptr || track.tags[(at(lane) + byte) >> track.shift] < worker_.blockStart)
          bytes |= 1U << byte;
      }
      // They hold what the worker's last block left, where threads find zeros.
      forEachBit(bytes, [&](unsigned byte) { region_.bytes[at(lane) + byte] = 0; });
      if (bytes != 0) worker_.readUnset(me_, state_, lane, {bytes});
    });
    if (state_.own == Class::Atomic) markSet();
  }

  HEDDLE_WIDE void meetHoles() const {
    forEachLane(lanes_, [&](unsigned lane) {
      Region::Hole* holes = region_.holes + at(lane);
      if (sets(state_.own)) return void(std::fill_n(holes, Size, Region::Hole{}));
      for (unsigned byte = 0; byte < Size; ++byte) {
        if (holes[byte].origin != 0)
          worker_.readUnset(me_, state_, lane, UnsetBytes::ofByte(byte, holes[byte].origin, holes[byte].setBits));
      }
    });
  }

  // False, with the tags as they were, unless each lane plainly has one to itself. It counts those that were not set.
  HEDDLE_WIDE bool overwritesAll(const Track& track, Tag pending, std::uint32_t& fresh) const {
    if (pending != 0) return false;
    // A lane that comes second to a place finds the first one's tag.
    const Lanes old = swapEach(track.tags, placesOfTags(), lanes_, me_.tag);
    if ((lanes_ & ~where(precedes(old, ownTags(), me_.horizon))) != 0) [[unlikely]]
      return putBack(track.tags, placesOfTags(), old, lanes_), false;
    fresh = std::popcount(lanes_ & where(old < worker_.blockStart));
    return true;
  }

  HEDDLE_WIDE void markWritten(const Track& track, std::uint64_t segments) const {
    const Tag start = worker_.blockStart;
    const Horizon horizon = me_.horizon;
    const Tag pending = me_.behalf == Behalf::Copy ? kOrderedWithNothing : 0;
    std::uint32_t fresh = 0;
    std::uint32_t racing = 0;
    // A store that races keeps its rivals in its tag, so that the next is seen to race too.
    const auto overwrite = [&](Tag& tag, unsigned lane) __attribute__((always_inline)) {
      const Tag mine = me_.tag + lane;
      fresh += tag < start ? 1 : 0;
      if (precedes(tag, mine, horizon) || (worker_.keepsClocks && worker_.clocks.follow(me_, 1U << lane, tag)))
          [[likely]] {
        tag = mine | pending;
      } else {
        tag = together(tag, mine);
        racing |= 1U << lane;
      }
    };
    const Lanes old = fitsVector(track) ? load(vectorIn(track)) : Lanes{};
    if (fitsVector(track) && (plainlyFollows(old) || (lanes_ & ~where(precedes(old, ownTags(), horizon))) == 0)) {
      if (region_.unsetBytes != 0) fresh = std::popcount(lanes_ & where(old < start));
      store(vectorIn(track), among(lanes_) ? ownTags() | pending : old);
    } else if (isStraight_ || !isGathered(track) || !overwritesAll(track, pending, fresh)) {
      forEachTag(track, lanes_, overwrite);
    }
    assert(fresh << track.shift <= region_.unsetBytes);
    region_.unsetBytes -= fresh << track.shift;
    if (racing != 0) race(Class::Write, racing);
    if (pending != 0) me_.pending.push_back({&region_, me_.offsets, lanes_, Size, me_.groups, segments});
  }
};

}  // namespace heddle::wide
