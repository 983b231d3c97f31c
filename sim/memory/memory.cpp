#include "memory/memory.h"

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

// Nothing that the cell holds races with the access, so a write takes the place of all of it.
void replay(Shadow& shadow, Cell& leaf, Stamp stamp, Action action) {
  const bool unset = Shadow::isUnset(leaf);
  if (action == Action::Write) {
    leaf = {stamp | (unset ? kUnset : 0), 0};
  } else if (leaf.first == Shadow::kHistory) {
    Shadow::historyOf(leaf).stamps.push_back(stamp);
  } else if (leaf.second == 0) {
    leaf.second = stamp;
  } else {
    const Cell was = leaf;
    History& history = shadow.makeHistory(leaf);
    const std::uint32_t writes = timeOf(was.first) != 0 ? 1 : 0;
    history = {&leaf, {was.second, stamp}, writes, History::kShort, 0xff, unset};
    if (writes != 0) history.stamps.insert(history.stamps.begin(), was.first & ~kUnset);
  }
}

void replay(Shadow& shadow, Address page, const Trace& trace) {
  for (unsigned thread = 0; thread < trace.threads; ++thread) {
    const Trace one = trace.ofThread(thread);
    inLeaves(shadow, page + one.offset, one.size, [&](Cell& leaf) { replay(shadow, leaf, one.stamp, one.action); });
  }
}

}  // namespace

void Memory::paintUnset(Address address, std::uint64_t size) {
  shadow.paint(address, size, kNeverWritten);
  origins.erase(address, size);
}

Page& Memory::pageOf(const Allocation& allocation, std::uint32_t number) {
  const auto [entry, isNew] = allocation.pages.try_emplace(number);
  Page& page = entry->second;
  if (!isNew) return page;
  page.inCells = allocation.kind == MemoryKind::Heap;
  page.unwritten = !page.inCells && !allocation.startsInitialised();
  const auto length = static_cast<std::uint16_t>(allocation.lengthOfPage(number));
  if (allocation.birth != 0) page.traces.push_back({allocation.birth, 0, length, 1, Action::Write});
  return page;
}

void Memory::materialise(const Allocation& allocation, Address address, std::uint64_t size) {
  inPages(allocation, address, size, [&](const PagePart& part) {
    Page& page = part.page;
    if (page.inCells) return;
    const Address begin = part.address - part.begin;
    const unsigned length = part.lengthOfPage;
    shadow.paint(begin, length, page.unwritten ? kNeverWritten : kInitialised);
    if (!page.isSet(0, length)) origins.erase(begin, length);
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

bool Memory::compact(const Allocation& allocation, std::uint32_t number, Time floor) const {
  if (allocation.kind == MemoryKind::Heap) return false;
  const Address begin = allocation.base + number * kPage;
  const unsigned length = allocation.lengthOfPage(number);
  PageBits unset;
  for (unsigned at = 0; at < length; at += 4) {
    const Cell& word = *cellAt(begin + at);
    if (Floor::at(floor).settledAndSet(word.first) && timeOf(word.second) < floor) continue;
    const std::uint64_t bytes = Shadow::unsetBytes(word);
    if (!Shadow::isSettled(word, floor) || (bytes != 0 && origins.at(begin + at) != 0)) return false;
    unset.words[at / 64] |= bytes << at % 64;
  }
  Shadow::erase(begin, length);
  pageOf(allocation, number) = {.unset = unset.meets(unset) ? std::make_unique<PageBits>(unset) : nullptr};
  return true;
}

}  // namespace heddle
