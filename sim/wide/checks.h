// The checks of a warp's access, in one step where its lanes take consecutive units, and otherwise lane by lane.
#pragma once
#include <cassert>
#include <functional>
#include <numeric>

#include "wide/worker.h"

namespace heddle::wide {

template <unsigned Size>
class Check {
 public:
  // The fiber's offsets are within the region. Those of the other lanes repeat one of them.
  HEDDLE_WIDE Check(Fiber& me, SiteState& state, std::uint32_t lanes, bool isStraight)
      : me_(me), worker_(*me.worker), state_(state), region_(*state.region), lanes_(lanes), isStraight_(isStraight) {}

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
    if (own != Class::Write && region_.unsetBytes != 0) requireWritten();
    const bool meetsSecond = (region_.marked[second] & segments) != 0;
    const bool meetsThird = (region_.marked[third] & segments) != 0;
    const unsigned rivals = (meetsSecond ? 1U << second : 0) | (meetsThird ? 1U << third : 0);
    forEachLane(rivals, [&](unsigned rival) {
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
    own == Class::Write ? markWritten(track, segments) : mark(track, 0, lanes_);
  }

  // The usual traced read: a whole warp goes on through a page that is set, and has only been read. False if it is not.
  HEDDLE_WIDE bool readsOn(const Reach& reach) {
    PageState* page = region_.pageStates[reach.least / kPage];
    const unsigned begin = reach.least % kPage;
    const unsigned end = begin + kWarpSize * Size;
    constexpr Classes kRead = classes(Class::Read);
    if (page == nullptr || end > kPage || begin < page->read.begin || begin > page->read.end || page->read.end == 0 ||
        page->marked != kRead || page->untagged != kRead || page->unset != nullptr)
      return false;
    if (end <= page->read.end) return true;
    const unsigned known = (page->read.end - begin) / Size;
    within_ = kPage - 1;
    leaveTrace(*page, known, kWarpSize - known);
    page->of(Class::Read).bits->set(page->read.end, end - page->read.end);
    page->read.end = end;
    return true;
  }

  // The usual tagged access: a whole warp comes to bytes that its class has not marked, in a page where the block has
  // done the same before. Any rival there is the same lanes' plain access. False if it is not so.
  HEDDLE_WIDE bool marksOn(const Reach& reach) {
    constexpr unsigned kInWord = std::min(kWarpSize * Size, 64U);
    constexpr unsigned kWords = kWarpSize * Size / kInWord;
    const Class own = state_.own;
    PageState* page = region_.pageStates[reach.least / kPage];
    const unsigned begin = reach.least % kPage;
    if (page == nullptr || begin % kInWord != 0 || begin + kWarpSize * Size > kPage || page->untagged != 0 ||
        (page->marked & ~classes(Class::Read, Class::Write)) != 0 || page->holes != nullptr ||
        (own == Class::Write ? page->writer != state_.site : own != Class::Read || page->unset != nullptr))
      return false;
    const PageState::Marks& marks = page->of(own);
    const PageState::Marks& rival = page->of(own == Class::Read ? Class::Write : Class::Read);
    if (marks.block != worker_.blockStart || marks.shift != kShift) return false;
    std::uint64_t* const words = &marks.bits->words[begin / 64];
    const Bits wanted = PageBits::run(kInWord) << (kInWord == 64 ? 0 : begin % 64);
    const auto anyOf = [&](const std::uint64_t* first) {
      return (std::accumulate(first, first + kWords, Bits{0}, std::bit_or()) & wanted) != 0;
    };
    if (anyOf(words)) return false;
    if (rival.bits != nullptr && anyOf(&rival.bits->words[begin / 64])) {
      const std::uint64_t* theirs = &rival.bits->words[begin / 64];
      const bool hasAll = std::accumulate(theirs, theirs + kWords, wanted, std::bit_and()) == wanted;
      if (!hasAll || rival.block != worker_.blockStart || rival.shift != kShift ||
          any(load(rival.tags + begin / Size) ^ ownTags()))
        return false;
    }
    for (unsigned i = 0; i < kWords; ++i) words[i] |= wanted;
    store(marks.tags + begin / Size, ownTags());
    within_ = kPage - 1;
    if (worker_.leavesTraces) leaveTrace(*page, 0, kWarpSize);
    return true;
  }

  // The same for lanes that lie anywhere, as where each thread has a row. Returns those for which it is not so.
  HEDDLE_WIDE std::uint32_t marksEach() const {
    const Class own = state_.own;
    const Class other = own == Class::Read ? Class::Write : Class::Read;
    const Tag start = worker_.blockStart;
    std::uint32_t left = 0;
    forEachLane(lanes_, [&](unsigned lane) {
      const std::uint32_t offset = me_.offsets[lane];
      if ((region_.free[offset / kPage] & classes(own)) != 0) return;
      PageState* page = region_.pageStates[offset / kPage];
      left |= 1U << lane;
      if (page == nullptr || page->untagged != 0 || (page->marked & ~classes(Class::Read, Class::Write)) != 0 ||
          page->holes != nullptr || (own == Class::Write && page->writer != state_.site))
        return;
      const unsigned place = offset % kPage;
      const std::uint64_t bytes = kBytes << place % 64;
      const Tag mine = me_.tag + lane;
      const auto isBefore = [&](const PageState::Marks& marks) __attribute__((always_inline)) {
        if (marks.block != start || marks.shift != kShift) return false;
        const Tag old = marks.tags[place >> kShift];
        return old == mine || (old >= start && precedes(old, mine, me_.horizon));
      };
      const PageState::Marks& marks = page->of(own);
      const PageState::Marks& rival = page->of(other);
      if (marks.block != start || marks.shift != kShift) return;
      std::uint64_t& marked = marks.bits->words[place / 64];
      const std::uint64_t met = rival.bits != nullptr ? rival.bits->words[place / 64] & bytes : 0;
      if ((met != 0 ? met != bytes || !isBefore(rival) : own == Class::Read && page->unset != nullptr) ||
          ((marked & bytes) != 0 && ((marked & bytes) != bytes || !isBefore(marks))))
        return;
      marked |= bytes;
      marks.tags[place >> kShift] = mine;
      left &= ~(1U << lane);
    });
    return left;
  }

  // All the lanes are in this page.
  HEDDLE_WIDE void inPage(std::uint32_t number) {
    const Class own = state_.own;
    page_ = region_.pageStates[number];
    PageState& page = *(page_ = page_ != nullptr ? page_ : &worker_.open(region_, number, state_.site));
    within_ = kPage - 1;
    if (!page.saved && changes(own)) worker_.save(page);
    const Classes allRivals = worker_.checks ? rivalsOf(own) : 0;
    if ((allRivals & page.untagged) != 0) worker_.startAgain(region_);
    const bool mayBeUnset = !sets(own) && page.unset != nullptr && worker_.checks;
    if (mayBeUnset) requireSet(page);
    if (page.holes != nullptr) [[unlikely]]
      meetHoles(*page.holes);
    const Classes rivals = allRivals & page.marked & ~classes(own);
    if (mayBeUntagged() && rivals == 0 && !worker_.leavesTraces) {
      page.untagged |= classes(own);
      if (!mayBeUnset) region_.free[number] |= classes(own);
      return;
    }
    if (own == Class::Write && page.writer != state_.site)
      page.hasOneWriter = std::exchange(page.writer, state_.site) == nullptr;
    forEachLane(rivals, [&](unsigned rival) {
      const PageState::Marks& marks = page.marks[rival];
      const std::uint32_t met = lanesIn(*marks.bits);
      if (const std::uint32_t racing = met != 0 ? met & unordered(marks, static_cast<Class>(rival), met) : 0)
        race(static_cast<Class>(rival), racing);
    });
    // Tags tell the rest of a class that is its own rival.
    if (worker_.keepsClocks && isAmong(own, allRivals & page.marked)) {
      const std::uint32_t met = lanesIn(*page.of(own).bits);
      if (met != 0 && (own == Class::BulkWrite || !followsEarlierBlocks(page.of(own), met))) race(own, met);
    }
    markPage(page);
  }

 private:
  static constexpr unsigned kShift = std::countr_zero(Size);
  static constexpr std::uint64_t kBytes = PageBits::run(Size);

  HEDDLE_WIDE unsigned first() const { return std::countr_zero(lanes_); }
  HEDDLE_WIDE std::uint32_t at(unsigned lane) const { return me_.offsets[lane] & within_; }
  HEDDLE_WIDE bool isRun() const { return isStraight_ && (((lanes_ >> first()) + 1) & lanes_ >> first()) == 0; }
  HEDDLE_WIDE unsigned length() const { return std::popcount(lanes_) * Size; }
  HEDDLE_WIDE std::uint64_t bitsOf(const PageBits& bits, unsigned lane) const {
    return bits.words[at(lane) / 64] >> at(lane) % 64 & kBytes;
  }
  HEDDLE_WIDE bool fitsVector(const Track& track) const { return isStraight_ && track.shift == kShift; }
  HEDDLE_WIDE Tag* vectorIn(const Track& track) const { return track.tags + (at(first()) >> kShift) - first(); }
  // Whether each lane has one tag, and there are enough of them to take all at once.
  HEDDLE_WIDE bool isGathered(const Track& track) const { return track.shift == kShift && std::popcount(lanes_) > 8; }
  HEDDLE_WIDE Lanes placesOfTags() const { return (load(me_.offsets) & within_) >> kShift; }
  HEDDLE_WIDE Lanes ownTags() const { return me_.tag + kLaneNumbers; }
  HEDDLE_WIDE bool mayBeUntagged() const { return !isAmong(state_.own, rivalsOf(state_.own)) && !region_.tagsAll; }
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

  // The same in a page, for lanes that have met the rival's bits. With clocks, tags tell only of the running block.
  HEDDLE_WIDE std::uint32_t unordered(const PageState::Marks& marks, Class rival, std::uint32_t met) const {
    const bool isOwn = marks.block == worker_.blockStart;
    if (isAmong(rival, kNeverOrdered) || isAmong(state_.own, kNeverOrdered)) return met;
    if (!worker_.keepsClocks) return isOwn ? unordered(marks, worker_.blockStart) : met;
    if (rival == Class::Atomic && hasObserved(met)) return 0;
    return !followsEarlierBlocks(marks, met) ? met : isOwn ? unordered(marks, 0) : 0;
  }

  HEDDLE_WIDE bool hasObserved(std::uint32_t lanes) const {
    const auto& [word, tag] = worker_.clocks.observation;
    const std::uint32_t offset = word.begin - region_.base;
    return isPlain(state_.own) && word.begin - region_.base < region_.size && Size <= word.size &&
           (lanes & where(load(me_.offsets) != offset)) == 0 && worker_.clocks.follow(me_, lanes, tag);
  }

  HEDDLE_WIDE bool followsEarlierBlocks(const PageState::Marks& marks, std::uint32_t lanes) const {
    assert(marks.visits != nullptr);
    const auto [begin, end] = extentOf(lanes);
    const bool replaces = state_.own == Class::Write && isStraight_ && end - begin == std::popcount(lanes) * Size;
    return worker_.clocks.follow(me_, lanes, *marks.visits, begin, end, replaces);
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
      scatter(track.tags, placesOfTags(), alone, lanes);
      // Lanes that share a tag find another's there.
      forEachLane(lanes & where(gather(track.tags, placesOfTags()) != alone), [&](unsigned lane) {
        Tag& tag = track.tags[at(lane) >> kShift];
        tag = together(tag, me_.tag + lane);
      });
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

  HEDDLE_WIDE const Track& readied(Track& track) const { return region_.readied(track, kShift, worker_.arena); }

  HEDDLE_WIDE void meetRare() const {
    if (changes(state_.own) && worker_.warpgroups().hasReads()) {
      const auto [begin, end] = extentOf(lanes_);
      worker_.warpgroups().requireOver(me_, lanes_, {&region_, begin, end}, state_.site);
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
      if ((region_.untagged[rival] & segments) != 0) worker_.startAgain(region_);
      if (const std::uint32_t racing =
              (region_.marked[rival] & segments) != 0 ? unordered(region_.tracks[rival], 0) : 0)
        race(static_cast<Class>(rival), racing);
    });
    if (!sets(own) && region_.unsetBytes != 0) requireWritten();
    meetRare();
    region_.rare |= segments;
    mark(readied(region_.of(own)), 0, lanes_);
    if (!sets(own) || region_.unsetBytes == 0) return;
    // The block's start precedes all its accesses, so as a writer's tag it says only that the bytes are set.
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
    if (oldest < start) Check(*this).readUnwritten();
  }

  [[gnu::noinline]] void readUnwritten() const {
    const Track& track = region_.of(Class::Write);
    forEachLane(lanes_, [&](unsigned lane) {
      std::uint32_t bytes = 0;
      for (unsigned byte = 0; byte < Size; ++byte) {
        if (track.tags == nullptr || track.tags[(at(lane) + byte) >> track.shift] < worker_.blockStart)
          bytes |= 1U << byte;
      }
      if (bytes != 0) worker_.readUnset(me_, state_, lane, bytes);
    });
  }

  HEDDLE_WIDE void meetHoles() const {
    forEachLane(lanes_, [&](unsigned lane) {
      Origin* holes = region_.holes + at(lane);
      if (sets(state_.own)) return void(std::fill_n(holes, Size, 0));
      for (unsigned byte = 0; byte < Size; ++byte) {
        if (holes[byte] != 0) worker_.readUnset(me_, state_, lane, 1U << byte, holes[byte]);
      }
    });
  }

  HEDDLE_WIDE void meetHoles(PageState::Holes& holes) const {
    forEachLane(lanesIn(holes.bytes), [&](unsigned lane) {
      if (sets(state_.own)) return holes.bytes.clear(at(lane), Size);
      const std::uint32_t bytes = bitsOf(holes.bytes, lane);
      worker_.readUnset(me_, state_, lane, bytes, holes.origins[(at(lane) + std::countr_zero(bytes)) / 4]);
    });
  }

  // False, with the tags as they were, unless each lane plainly has one to itself. It counts those that were not set.
  HEDDLE_WIDE bool overwritesAll(const Track& track, Tag pending, std::uint32_t& fresh) const {
    const Lanes old = gather(track.tags, placesOfTags());
    if (pending != 0 || (lanes_ & ~where(precedes(old, ownTags(), me_.horizon))) != 0) return false;
    scatter(track.tags, placesOfTags(), ownTags(), lanes_);
    if ((lanes_ & where(gather(track.tags, placesOfTags()) != ownTags())) != 0) [[unlikely]]
      return scatter(track.tags, placesOfTags(), old, lanes_), false;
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
    region_.unsetBytes -= fresh << track.shift;
    if (racing != 0) race(Class::Write, racing);
    if (pending != 0) me_.pending.push_back({&region_, me_.offsets, lanes_, Size, me_.groups, segments});
  }

  // Those of the lanes that have any of their bits, or with `flip` all ones, that lack any.
  HEDDLE_WIDE std::uint32_t lanesIn(const PageBits& bits, std::uint64_t flip = 0) const {
    std::uint32_t found = 0;
    if (!isRun()) {
      forEachLane(lanes_, [&](unsigned lane) { found |= bitsOf(bits, lane) != (flip & kBytes) ? 1U << lane : 0; });
      return found;
    }
    const unsigned start = at(first());
    PageBits::inWords(start, length(), [&](unsigned word, std::uint64_t wanted) {
      for (std::uint64_t left = (bits.words[word] ^ flip) & wanted; left != 0;) {
        const unsigned begin = std::countr_zero(left);
        const unsigned last = begin + std::countr_one(left >> begin) - 1;
        found |= (2U << (64 * word + last - start) / Size) - (1U << (64 * word + begin - start) / Size);
        left &= ~std::uint64_t{1} << last;
      }
    });
    return found << first();
  }

  HEDDLE_WIDE void requireSet(PageState& page) const {
    forEachLane(lanesIn(*page.unset), [&](unsigned lane) {
      std::uint64_t unset = bitsOf(*page.unset, lane);
      for (const Class writer : kSetters) {
        if (const PageBits* written = page.of(writer).bits) unset &= ~bitsOf(*written, lane);
      }
      if (unset == 0) return;
      const Address first = page.open->address + at(lane) + std::countr_zero(unset);
      const Origin earlier = page.open->page->hasOrigins ? worker_.attempt->job.memory.origins.at(first) : 0;
      worker_.readUnset(me_, state_, lane, unset, earlier != 0 ? earlier | kEarlierOrigin : 0);
    });
  }

  HEDDLE_WIDE void leaveTrace(PageState& page, unsigned lane, unsigned threads) const {
    const Site& site = *state_.traced;
    const Stamp stamp = Stamp{me_.tag % kTick + lane} << kThreadShift | stampOf(site) |
                        (site.action == Action::Atomic && site.op != AtomicOp::Load ? kAtomic : 0);
    worker_.trace(
        page, {stamp, static_cast<std::uint16_t>(at(lane)), Size, static_cast<std::uint16_t>(threads), site.action});
  }

  HEDDLE_WIDE void extendRun(PageState::Run& run, bool isFirst) const {
    const auto begin = static_cast<std::uint16_t>(at(first()));
    const auto end = static_cast<std::uint16_t>(begin + length());
    if (isFirst) run = {begin, end};
    const bool joins = isRun() && run.end != 0 && begin <= run.end && run.begin <= end;
    run = joins ? PageState::Run{std::min(run.begin, begin), std::max(run.end, end)} : PageState::Run{};
  }

  HEDDLE_WIDE void markPage(PageState& page) const {
    PageState::Marks& marks = page.of(state_.own);
    if (worker_.leavesTraces && state_.own == Class::Read) extendRun(page.read, marks.bits == nullptr);
    if (marks.bits == nullptr) marks.bits = worker_.markSupply.takeBits();
    page.marked |= classes(state_.own);
    // A fixed read is ordered with no rival, so it does not matter who made it. Another that is marked only for the
    // sake of its trace is untagged as well.
    const bool isUntagged = mayBeUntagged() && (rivalsOf(state_.own) & page.marked) == 0;
    if (isUntagged) page.untagged |= classes(state_.own);
    const bool needsTags = worker_.checks && !isAmong(state_.own, kNeverOrdered) && !isUntagged;
    if (needsTags && (marks.block != worker_.blockStart || marks.shift > kShift)) {
      if (state_.own == Class::Write && marks.block != worker_.blockStart) worker_.noteProgress();
      worker_.markSupply.giveTags(marks, kShift);
    }

    PageBits& bits = *marks.bits;
    std::uint32_t fresh = 0;    // the lanes none of whose bytes had been marked
    std::uint32_t lacking = 0;  // and, for traces, those of which any had not
    if (isRun()) {
      if (needsTags) fresh = lanes_ & ~lanesIn(bits);
      if (worker_.leavesTraces) lacking = fresh == lanes_ ? fresh : lanesIn(bits, ~std::uint64_t{0});
      for (std::uint32_t left = lacking; left != 0;) {
        const unsigned lane = std::countr_zero(left);
        const unsigned count = std::countr_one(left >> lane);
        leaveTrace(page, lane, count);
        left &= ~1U << (lane + count - 1);
      }
      bits.set(at(first()), length());
    } else {
      forEachLane(lanes_, [&](unsigned lane) {
        const std::uint64_t had = bitsOf(bits, lane);
        bits.words[at(lane) / 64] |= kBytes << at(lane) % 64;
        if (worker_.leavesTraces && had != kBytes) leaveTrace(page, lane, 1);
        if (had == 0) fresh |= 1U << lane;
      });
    }
    if (isUntagged && (fresh | lacking) == 0 && page.unset == nullptr && bits.anyIn(page.open->length - 1, 1) &&
        bits.allIn(0, page.open->length))
      region_.free[me_.offsets[first()] / kPage] |= classes(state_.own);
    if (!needsTags) return;
    if (worker_.keepsClocks) {
      const auto [begin, end] = isRun() ? std::pair(at(first()), at(first()) + length()) : extentOf(lanes_);
      worker_.clocks.visit(marks.visits, tagOf(me_.tag, lanes_), worker_.epoch, begin, end);
    }
    if (fitsVector(marks)) {
      store(vectorIn(marks), fresh == kAllLanes ? ownTags() : among(fresh) ? ownTags() : load(vectorIn(marks)));
    } else {
      forEachTag(marks, fresh, [&](Tag& tag, unsigned lane) { tag = me_.tag + lane; });
    }
    if (fresh != lanes_) mark(marks, worker_.keepsClocks ? 0 : worker_.blockStart, lanes_ & ~fresh);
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
