#include "memory/memory.h"

#include <cassert>

#include "abi/hooks.h"
#include "base/ids.h"

namespace heddle {
namespace {

// Visits the cells of a range, and splits the words of which it has only a part.
template <class Visit>
void inLeaves(Shadow& shadow, Address address, unsigned size, Visit visit) {
  for (const Address end = address + size; address < end;) {
    Cell& word = *cellAt(address);
    const bool whole = address % 4 == 0 && end - address >= 4 && word.first != kSplit;
    visit(whole ? word : shadow.split(word).bytes[address % 4]);
    address += whole ? 4 : 1;
  }
}

// Nothing that the cell holds races with the access, so a write takes the place of all of it. As in the inlined check,
// its own thread's read stays: that races with another's store even if the two stores are equal.
void replay(Shadow& shadow, Cell& leaf, Stamp stamp, Action action) {
  const bool unset = Shadow::isUnset(leaf);
  if (action == Action::Write) {
    const bool hasRead = leaf.first != Shadow::kHistory && (leaf.second ^ stamp) >> kThreadShift == 0;
    leaf = {stamp | (unset ? kUnset : 0), hasRead ? leaf.second : 0};
  } else if (leaf.first == Shadow::kHistory) {
    Shadow::historyOf(leaf).stamps.push_back(stamp);
  } else if (leaf.second == 0 && (action == Action::Read || (stamp & kAtomic) != 0)) {
    leaf.second = stamp;
  } else {
    const Cell was = leaf;
    History& history = shadow.makeHistory(leaf);
    const std::uint32_t writes = timeOf(was.first) != 0 ? 1 : 0;
    history = {&leaf, {stamp}, writes, History::kShort, 0xff, unset};
    if (was.second != 0) history.stamps.insert(history.stamps.begin(), was.second);
    if (writes != 0) history.stamps.insert(history.stamps.begin(), was.first & ~kUnset);
  }
}

void replay(Shadow& shadow, Address page, const Trace& trace) {
  trace.forEachThread([&](const Trace& one) {
    inLeaves(shadow, page + one.offset, one.size, [&](Cell& leaf) { replay(shadow, leaf, one.stamp, one.action); });
  });
}

// Gathers the traces from which `replay` would make the same histories again.
class Tracing {
 public:
  Tracing(const SiteTable& sites, Time floor) : sites_(sites), floor_(floor) {}

  bool add(const Cell& word, unsigned offset) {
    if (word.first != kSplit) return addLeaf(word, offset, 4);
    bool fits = true;
    for (unsigned byte = 0; byte < 4; ++byte)
      fits = fits && addLeaf(Shadow::splitOf(word).bytes[byte], offset + byte, 1);
    return fits;
  }

  std::vector<Trace> traces() {
    std::vector<Trace> all;
    for (std::vector<Trace>& row : rows_) {
      join(row);
      all.insert(all.end(), row.begin(), row.end());
    }
    return all;
  }

 private:
  bool addLeaf(const Cell& leaf, unsigned offset, unsigned size) {
    const std::array pair{leaf.first & ~(kRoleMask | kUnset), leaf.second};
    const History* history = leaf.first == Shadow::kHistory ? &Shadow::historyOf(leaf) : nullptr;
    const std::span<const Stamp> stamps = history != nullptr ? std::span<const Stamp>(history->stamps) : pair;
    const std::size_t writes = history != nullptr ? history->writes : (leaf.first & kRoleMask) == 0 ? 1 : 0;
    std::size_t row = 1;
    for (std::size_t i = 0; i < stamps.size(); ++i) {
      if (timeOf(stamps[i]) < floor_) continue;
      const Action action = i < writes ? Action::Write : sites_.of(stamps[i]).action;
      const bool isWitness = action == Action::Read || (stamps[i] & kAtomic) != 0;
      if (timeOf(stamps[i]) >= kLastTime - 1 || (i < writes ? i != 0 : !isWitness || row == rows_.size())) return false;
      append(rows_[i < writes ? 0 : row++], Trace::of(stamps[i], offset, size, 1, action));
    }
    return true;
  }

  static void append(std::vector<Trace>& row, const Trace& next) {
    if (!row.empty() && row.back().stamp == next.stamp && row.back().offset + row.back().size == next.offset)
      return void(row.back().size += next.size);
    join(row);
    row.push_back(next);
  }

  // The last is one thread's whole access. It may go on from the thread before, with other fields between the two.
  static void join(std::vector<Trace>& row) {
    constexpr std::size_t kMostFields = 16;
    for (std::size_t back = 1; back < row.size() && back <= kMostFields; ++back) {
      Trace earlier = row.rbegin()[static_cast<std::ptrdiff_t>(back)];
      if (earlier.threads == 1) earlier.gap = row.back().offset - earlier.offset - earlier.size;
      if (!earlier.absorb(row.back())) continue;
      row.rbegin()[static_cast<std::ptrdiff_t>(back)] = earlier;
      return row.pop_back();
    }
  }

  const SiteTable& sites_;
  const Time floor_;
  std::array<std::vector<Trace>, 5> rows_;  // the writes, each leaf's first witness, its second, and so on
};

}  // namespace

void Memory::paintUnset(Address address, std::uint64_t size) {
  shadow.paint(address, size, kNeverWritten);
  origins.erase(address, size);
}

Page& Memory::pageOf(const Allocation& allocation, std::uint32_t number) {
  if (allocation.beforeLooking != nullptr) (*allocation.beforeLooking)();
  assert(number < allocation.pageCount());
  std::optional<Page>& slot = allocation.pages.slotOf(number, allocation.pageCount());
  if (slot) return *slot;
  Page& page = slot.emplace();
  page.inCells = allocation.kind == MemoryKind::Heap;
  page.unwritten = !page.inCells && !allocation.startsInitialised() && !allocation.wholeWrite;
  const auto length = static_cast<std::uint16_t>(allocation.lengthOfPage(number));
  if (const Stamp stamp = allocation.wholeWrite.value_or(allocation.birth))
    page.traces.push_back(Trace::of(stamp, 0, length, 1, Action::Write));
  return page;
}

void Memory::materialise(const Allocation& allocation, Address address, std::uint64_t size) {
  inPages(allocation, address, size, [&](const PagePart& part) {
    Page& page = part.page;
    if (page.inCells) return;
    assert(cellAt(part.address)->first == 0);
    const Address begin = part.address - part.begin;
    const unsigned length = part.lengthOfPage;
    noticeHostWrites(allocation, begin, length);
    if (onOpening) onOpening(allocation, allocation.offsetOf(begin) / kPage);
    sweeper.notePainted(begin);
    ++allocation.pagesInCells;
    ++allocation.changes;
    shadow.paint(begin, length, page.unwritten ? kNeverWritten : kInitialised);
    if (!page.isSet(0, length) && !page.hasOrigins) origins.erase(begin, length);
    for (unsigned at = 0; page.unset && at < length; at += 4) {
      const unsigned unset = page.unset->words[at / 64] >> at % 64 & 15;
      const auto unwrite = [](Cell& leaf) { leaf.first = kNeverWritten; };
      if (unset == 15) inLeaves(shadow, begin + at, 4, unwrite);
      forEachBit(unset % 15, [&](unsigned byte) { inLeaves(shadow, begin + at + byte, 1, unwrite); });
    }
    for (const Trace& trace : page.traces) {
      if (timeOf(trace.stamp) >= settledBelow) replay(shadow, begin, trace);
    }
    page = {.inCells = true};
  });
}

bool Memory::compact(const Allocation& allocation, std::uint32_t number, Time floor, bool onlyPlain) {
  if (allocation.kind == MemoryKind::Heap) return false;
  const Address begin = allocation.base + number * kPage;
  const unsigned length = allocation.lengthOfPage(number);
  PageBits unset;
  Tracing tracing(sites, floor);
  bool hasOrigins = false;
  for (unsigned at = 0; at < length; at += 4) {
    const Cell& word = *cellAt(begin + at);
    if (Floor::at(floor).settledAndSet(word.first) && timeOf(word.second) < floor) continue;
    const std::uint64_t bytes = Shadow::unsetBytes(word);
    hasOrigins = hasOrigins || (bytes != 0 && origins.at(begin + at) != 0);
    unset.words[at / 64] |= bytes << at % 64;
    if (!Shadow::isSettled(word, floor) && (onlyPlain || !tracing.add(shadow.wordAt(begin + at, floor), at)))
      return false;
  }
  std::vector<Trace> traces = tracing.traces();
  if ((hasOrigins && onlyPlain) || traces.size() > Page::kMostTraces) return false;
  Shadow::erase(begin, length);
  --allocation.pagesInCells;
  pageOf(allocation, number) = {.hasOrigins = hasOrigins,
                                .unset = unset.meets(unset) ? std::make_unique<PageBits>(unset) : nullptr,
                                .traces = std::move(traces)};
  return true;
}

unsigned Memory::unsetBytes(const PagePart& part, unsigned offset) {
  const Page& page = part.page;
  if (page.inCells) return Shadow::unsetBytes(*cellAt(part.address - part.begin + offset));
  const unsigned inPage = PageBits::run(std::min(4U, part.lengthOfPage - offset));
  return page.unwritten ? inPage : page.unset ? page.unset->words[offset / 64] >> offset % 64 & inPage : 0;
}

void Memory::markSet(const PagePart& part) {
  Page& page = part.page;
  if (!page.inCells) return page.markSet(part.begin, part.length, part.lengthOfPage);
  const Address end = part.address + part.length;
  for (Address at = part.address; at < end; at = roundDown(at, 4) + 4) {
    if (Shadow::unsetBytes(*cellAt(at)) == 0) continue;
    shadow.wordAt(at, settledBelow);
    inLeaves(shadow, at, std::min(end, roundDown(at, 4) + 4) - at, [](Cell& leaf) {
      if (leaf.first == Shadow::kHistory) {
        Shadow::historyOf(leaf).unset = false;
      } else {
        leaf.first &= ~kUnset;
      }
    });
  }
}

void Memory::markSet(Range written) {
  Allocation* allocation = written.size != 0 ? allocations.holding(written.begin) : nullptr;
  if (allocation == nullptr) return;
  inPages(*allocation, written.begin, written.size, [&](const PagePart& part) { markSet(part); });
  allocation->filled |= written.size == allocation->size;
}

void Memory::beginIdling(const Allocation& allocation, Range written) {
  const Range range{allocation.registered != 0 ? allocation.registered : allocation.base, allocation.size};
  markSet(idleBuffers.add({range, written, !allocation.isPoisoned || isSurelySet(allocation)}).written);
}

void Memory::endIdling() {
  idleBuffers.clear([&](const IdleBuffers::Buffer& buffer) { markSet(buffer.written); });
}

void Memory::noticeHostWrites(const Allocation& allocation, Address address, std::uint64_t size) {
  if (!allocation.isPoisoned) return;
  inPages(allocation, address, size, [&](const PagePart& part) {
    const Address page = part.address - part.begin;
    const unsigned end = part.begin + part.length;
    const auto isWritten = [&](unsigned at) {
      bool lacksPoison = false;
      bool lacksZeros = false;
      forEachBit(unsetBytes(part, at), [&](unsigned byte) {
        lacksPoison = lacksPoison || *bytesAt(page + at + byte) != poisonAt(byte);
        lacksZeros = lacksZeros || *bytesAt(page + at + byte) != 0;
      });
      // The unset values that a kernel has read or left there are zeros.
      return lacksPoison && (lacksZeros || origins.at(page + at) == 0);
    };
    if (!part.page.inCells && part.page.isSet(part.begin, part.length)) return;
    for (unsigned at = roundDown(part.begin, 4); at < end; at += 4) {
      const unsigned first = at;
      while (at < end && isWritten(at)) at += 4;
      if (at != first)
        markSet({part.page, page + first, static_cast<std::uint16_t>(first),
                 static_cast<std::uint16_t>(std::min(at, part.lengthOfPage) - first), part.lengthOfPage});
    }
  });
}

void Memory::leaveUnset(Page& page, Range range, const PageBits& bytes, std::span<const std::uint8_t> setBits,
                        const std::function<Origin(unsigned)>& originOf) {
  assert(!page.inCells && !page.unwritten);
  if (!std::exchange(page.hasOrigins, true)) origins.erase(range.begin, range.size);
  if (!page.unset) page.unset = std::make_unique<PageBits>();
  page.unset->add(bytes);
  for (unsigned at = 0; at < range.size; at += 4) {
    const unsigned unset = bytes.words[at / 64] >> at % 64 & 15;
    const Origin origin = unset != 0 ? originOf(at / 4) : 0;
    forEachBit(unset, [&](unsigned byte) { origins.store(range.begin + at + byte, origin, setBits[at + byte]); });
  }
}

}  // namespace heddle
