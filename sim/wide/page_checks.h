// The checks of a warp's access to global memory, a page at a time.
#pragma once
#include <numeric>

#include "math/vectors.h"
#include "wide/checks.h"

namespace heddle::wide {

template <unsigned Size>
class PageCheck : Check<Size> {
  using Base = Check<Size>;
  using Base::at, Base::extentOf, Base::first, Base::fitsVector, Base::forEachTag, Base::isStraight_, Base::kShift,
      Base::lanes_, Base::mark, Base::me_, Base::ownTags, Base::page_, Base::race, Base::region_, Base::state_,
      Base::unordered, Base::vectorIn, Base::within_, Base::worker_;

 public:
  using Base::Base;

  // The usual traced read: a whole warp goes on through a page that is set, and has only been read. False if it is not.
  HEDDLE_WIDE bool readsOn(const Reach& reach) {
    if (!reach.isStraight || state_.own != Class::Read || region_.allocation == nullptr || !state_.isPlain(reach, Size))
      return false;
    PageState* page = region_.pageStates[reach.least / kPage];
    const unsigned begin = reach.least % kPage;
    const unsigned end = begin + kWarpSize * Size;
    constexpr Classes kRead = classes(Class::Read);
    if (page == nullptr || end > kPage || begin < page->read.begin || begin > page->read.end || page->read.end == 0 ||
        page->marked != kRead || page->untagged != kRead || page->unset != nullptr)
      return false;
    if (end <= page->read.end) return true;
    const unsigned known = (page->read.end - begin) / Size;
    // The page has only reads, so their order does not matter. Mostly this goes on from the site's last.
    const Trace trace = traceOf(known, begin + known * Size, kWarpSize - known);
    if (state_.lastTrace >= page->traces.size() || !worker_.hasEveryWideForm ||
        !absorbs(page->traces[state_.lastTrace], trace))
      state_.lastTrace = worker_.trace(*page, trace);
    BytesOfLanes<kWarpSize>(begin).addTo(*page->of(Class::Read).bits);
    page->read.end = end;
    return true;
  }

  // The usual tagged access: a whole warp, or each half, comes to consecutive bytes that its class has not marked, in a
  // page where the block has done the same before. Any rival there is the same lanes' plain access. False if it is not
  // so. The first half may then have its marks, as if it had come twice.
  HEDDLE_WIDE bool marksOn(const Reach& reach) {
    constexpr unsigned kHalf = kWarpSize / 2;
    if (region_.allocation == nullptr || worker_.keepsClocks || !state_.isPlain(reach, Size) ||
        !isAmong(state_.own, classes(Class::Read, Class::Write)))
      return false;
    if (reach.isStraight) return marksLanes<kWarpSize>(0, reach.least);
    return reach.isInHalves && marksLanes<kHalf>(0, me_.offsets[0]) && marksLanes<kHalf>(kHalf, me_.offsets[kHalf]);
  }

  // The same for lanes that lie anywhere, as where each thread has a row. Returns those for which it is not so.
  HEDDLE_WIDE std::uint32_t marksEach() const {
    const Class own = state_.own;
    const Tag start = worker_.blockStart;
    const Tag base = me_.tag;
    const Horizon horizon = me_.horizon;
    std::uint32_t left = 0;
    for (std::uint32_t rest = lanes_; rest != 0;) {
      const std::uint32_t number = me_.offsets[std::countr_zero(rest)] / kPage;
      const std::uint32_t group = rest & where(load(me_.offsets) / kPage == number);
      rest &= ~group;
      if ((region_.free[number] & classes(own)) != 0) continue;
      PageState* page = region_.pageStates[number];
      if (!isReadyForMarks(page)) {
        left |= group;
        continue;
      }
      std::uint64_t* const words = page->of(own).bits->words.data();
      Tag* const tags = page->of(own).tags;
      const PageState::Marks& rival = page->of(own == Class::Read ? Class::Write : Class::Read);
      const PageBits* const theirs = rival.bits;
      const bool mayBeUnset = own == Class::Read && page->unset != nullptr;
      if (theirs == nullptr && !mayBeUnset && !std::has_single_bit(group) && marksRun(*page, group)) continue;
      forEachLane(group, [&](unsigned lane) {
        const unsigned place = me_.offsets[lane] % kPage;
        const std::uint64_t bytes = kBytes << place % 64;
        const Tag mine = base + lane;
        const auto isBefore = [&](const Tag* all) __attribute__((always_inline)) {
          const Tag old = all[place >> kShift];
          return old == mine || (old >= start && precedes(old, mine, horizon));
        };
        const std::uint64_t had = words[place / 64];
        const std::uint64_t met = theirs != nullptr ? theirs->words[place / 64] & bytes : 0;
        if ((met != 0 ? met != bytes || rival.block != start || rival.shift != kShift || !isBefore(rival.tags)
                      : mayBeUnset) ||
            ((had & bytes) != 0 && ((had & bytes) != bytes || !isBefore(tags))))
          return void(left |= 1U << lane);
        words[place / 64] = had | bytes;
        tags[place >> kShift] = mine;
      });
    }
    return left;
  }

  // For lanes that lie anywhere, and leave traces: mostly only their own class has been in their pages, untagged.
  // Returns those for which it is not so.
  HEDDLE_WIDE std::uint32_t tracesEach() const {
    const Classes own = classes(state_.own);
    // Their bits are seldom in the cache.
    forEachLane(lanes_, [&](unsigned lane) {
      if (PageState* page = region_.pageStates[me_.offsets[lane] / kPage]; page != nullptr && page->marked == own)
        __builtin_prefetch(&page->of(state_.own).bits->words[me_.offsets[lane] % kPage / 64]);
    });
    std::uint32_t left = 0;
    forEachLane(lanes_, [&](unsigned lane) {
      PageState* page = region_.pageStates[me_.offsets[lane] / kPage];
      if (page == nullptr || page->marked != own || page->untagged != own || page->unset != nullptr ||
          page->holes != nullptr)
        return void(left |= 1U << lane);
      const unsigned place = me_.offsets[lane] % kPage;
      std::uint64_t& word = page->of(state_.own).bits->words[place / 64];
      if ((~word & kBytes << place % 64) == 0) return;
      word |= kBytes << place % 64;
      page->read = {};
      worker_.trace(*page, traceOf(lane, place, 1));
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
    assert(!page.open->page->inCells);
    const bool mayBeUnset = !sets(own) && page.unset != nullptr && worker_.checks;
    if (mayBeUnset) requireSet(page);
    if (page.holes != nullptr) [[unlikely]]
      meetHoles(*page.holes);
    const Classes rivals = allRivals & page.marked & ~classes(own);
    const bool maySet =
        mayBeUnset && own == Class::Atomic && (onlyStores(*state_.site) || worker_.attempt->job.variant.usesUnset);
    if (mayBeUntagged() && rivals == 0 && !worker_.leavesTraces && !maySet) {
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
  static constexpr std::uint64_t kBytes = PageBits::run(Size);

  // The bits of so many lanes' consecutive bytes, in a fixed number of words.
  template <unsigned Count>
  class BytesOfLanes {
   public:
    HEDDLE_WIDE explicit BytesOfLanes(unsigned begin) : first_(begin / 64), shift_(begin % 64) {}
    HEDDLE_WIDE bool anyIn(const PageBits& bits) const { return foundIn(bits, 0) != 0; }
    HEDDLE_WIDE bool allIn(const PageBits& bits) const { return foundIn(bits, ~Bits{0}) == 0; }
    HEDDLE_WIDE void addTo(PageBits& bits) const {
      forEachWord([&](unsigned word, Bits wanted) __attribute__((always_inline)) { bits.words[word] |= wanted; });
    }

   private:
    static constexpr unsigned kInWord = std::min(Count * Size, 64U);
    static constexpr unsigned kWords = Count * Size / kInWord;

    template <class Visit>
    HEDDLE_WIDE void forEachWord(Visit visit) const {
      visit(first_, PageBits::run(kInWord) << shift_);
      for (unsigned i = 1; i < kWords; ++i) visit(first_ + i, ~Bits{0});
      if (shift_ + kInWord > 64) visit(first_ + kWords, PageBits::run(shift_ + kInWord - 64));
    }
    HEDDLE_WIDE Bits foundIn(const PageBits& bits, Bits flip) const {
      Bits found = 0;
      forEachWord([&](unsigned word, Bits wanted)
                      __attribute__((always_inline)) { found |= (bits.words[word] ^ flip) & wanted; });
      return found;
    }

    unsigned first_;
    unsigned shift_;
  };

  template <unsigned Count>
  HEDDLE_WIDE bool marksLanes(unsigned lane, std::uint32_t offset) {
    using Tags = VectorOf<Tag, Count>::Type;
    const Class own = state_.own;
    PageState* page = region_.pageStates[offset / kPage];
    const unsigned begin = offset % kPage;
    if (begin + Count * Size > kPage || !isReadyForMarks(page) || (own == Class::Read && page->unset != nullptr))
      return false;
    const PageState::Marks& marks = page->of(own);
    const PageState::Marks& rival = page->of(own == Class::Read ? Class::Write : Class::Read);
    const BytesOfLanes<Count> bytes(begin);
    if (bytes.anyIn(*marks.bits)) return false;
    Tags mine;
    std::memcpy(&mine, &kLaneNumbers, sizeof mine);
    mine += me_.tag + lane;
    if (rival.bits != nullptr && bytes.anyIn(*rival.bits)) {
      if (!bytes.allIn(*rival.bits) || rival.block != worker_.blockStart || rival.shift != kShift) return false;
      Tags theirs;
      std::memcpy(&theirs, rival.tags + begin / Size, sizeof theirs);
      if (any(theirs ^ mine)) return false;
    }
    bytes.addTo(*marks.bits);
    std::memcpy(marks.tags + begin / Size, &mine, sizeof mine);
    if (own == Class::Write) worker_.noteProgress(me_);
    if (!worker_.leavesTraces) return true;
    const Trace trace = traceOf(lane, begin, Count);
    if (page->traces.empty() || !page->traces.back().absorb(trace)) worker_.trace(*page, trace);
    return true;
  }

  // Whether the page has only plain accesses, and this block has tags there for its own. A store may come for those.
  HEDDLE_WIDE bool isReadyForMarks(PageState* page) const {
    const Class own = state_.own;
    if (page == nullptr || page->untagged != 0 || (page->marked & ~classes(Class::Read, Class::Write)) != 0 ||
        page->holes != nullptr || (own == Class::Write && page->writer != state_.site))
      return false;
    PageState::Marks& marks = page->of(own);
    if (marks.block != worker_.blockStart && own == Class::Write && marks.tags != nullptr) takeTags(marks);
    return marks.block == worker_.blockStart && marks.shift == kShift;
  }

  // Marks all these lanes of one page, if they take consecutive units that have no mark yet.
  HEDDLE_WIDE bool marksRun(PageState& page, std::uint32_t lanes) const {
    PageBits& bits = *page.of(state_.own).bits;
    Tag* const tags = page.of(state_.own).tags;
    const unsigned lane = std::countr_zero(lanes);
    const unsigned begin = me_.offsets[lane] % kPage;
    const unsigned length = std::popcount(lanes) * Size;
    if ((((lanes >> lane) + 1) & lanes >> lane) != 0 ||
        any(among(lanes) ? (load(me_.offsets) - kLaneNumbers * Size) ^ (me_.offsets[lane] - lane * Size) : Lanes{}) ||
        bits.anyIn(begin, length))
      return false;
    bits.set(begin, length);
    // The tags are seldom in the cache. Those that they hold are of earlier blocks, which nothing follows.
    if (state_.own == Class::Write && !region_.tagsAll) return page.lacksTags = true;
    std::iota(tags + (begin >> kShift), tags + ((begin + length) >> kShift), me_.tag + lane);
    return true;
  }

  HEDDLE_WIDE void takeTags(PageState::Marks& marks) const {
    if (state_.own == Class::Write && marks.block != worker_.blockStart) worker_.noteProgress(me_);
    worker_.markSupply.giveTags(marks, kShift);
  }

  HEDDLE_WIDE bool isRun() const { return isStraight_ && (((lanes_ >> first()) + 1) & lanes_ >> first()) == 0; }
  HEDDLE_WIDE unsigned length() const { return std::popcount(lanes_) * Size; }

  HEDDLE_WIDE std::uint64_t bitsOf(const PageBits& bits, unsigned lane) const {
    return bits.words[at(lane) / 64] >> at(lane) % 64 & kBytes;
  }

  HEDDLE_WIDE bool mayBeUntagged() const {
    return !isAmong(state_.own, rivalsOf(state_.own)) && !region_.tagsAll && !page_->isSeam;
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

  HEDDLE_WIDE void meetHoles(PageState::Holes& holes) const {
    forEachLane(lanesIn(holes.bytes), [&](unsigned lane) {
      if (sets(state_.own)) return holes.bytes.clear(at(lane), Size);
      const std::uint32_t bytes = bitsOf(holes.bytes, lane);
      UnsetBytes unset{bytes, holes.origins[(at(lane) + std::countr_zero(bytes)) / 4]};
      std::copy_n(&holes.setBits[at(lane)], Size, unset.setBits.begin());
      worker_.readUnset(me_, state_, lane, unset);
    });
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
      for (const Class writer : kLeaveSet) {
        if (const PageBits* written = page.of(writer).bits) unset &= ~bitsOf(*written, lane);
      }
      if (unset == 0) return;
      UnsetBytes read{static_cast<std::uint32_t>(unset)};
      const Origins& origins = worker_.attempt->job.memory.origins;
      forEachBit(page.open->page->hasOrigins ? read.bytes : 0, [&](unsigned byte) {
        const Address address = page.open->address + at(lane) + byte;
        if (read.origin == 0 && origins.at(address) != 0) read.origin = origins.at(address) | kEarlierOrigin;
        read.setBits[byte] = origins.setBitsAt(address);
      });
      worker_.readUnset(me_, state_, lane, read);
    });
  }

  HEDDLE_WIDE static bool absorbs(Trace& earlier, const Trace& next) { HEDDLE_INLINED return earlier.absorbWarp(next); }

  HEDDLE_WIDE Trace traceOf(unsigned lane, unsigned place, unsigned threads) const {
    const Site& site = *state_.traced;
    const Stamp stamp = firstStampOf(worker_.running().id) | Stamp{me_.tag % kTick + lane} << kThreadShift |
                        stampOf(site) | (site.action == Action::Atomic && site.op != AtomicOp::Load ? kAtomic : 0);
    return Trace::of(stamp, place, Size, threads, site.action);
  }

  HEDDLE_WIDE void leaveTrace(PageState& page, unsigned lane, unsigned threads) const {
    if (Size != 16 || me_.behalf < Behalf::Bulk) return void(worker_.trace(page, traceOf(lane, at(lane), threads)));
    // There the lanes stand for the pieces of one thread's copy.
    for (unsigned piece = lane; piece < lane + threads; ++piece) worker_.trace(page, traceOf(me_.issuer, at(piece), 1));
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
    if (needsTags && (marks.block != worker_.blockStart || marks.shift > kShift)) takeTags(marks);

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
    assert(marks.block == worker_.blockStart && marks.shift <= kShift);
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
};

}  // namespace heddle::wide
