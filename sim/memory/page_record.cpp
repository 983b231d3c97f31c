#include "memory/page_record.h"

#include <cstring>

namespace heddle {
namespace {

// All that decides whether an access to it is allowed.
Fingerprint rulesOf(const Allocation& allocation, std::uint64_t moment) {
  Fingerprint rules;
  rules.add({allocation.size, static_cast<unsigned>(allocation.kind), allocation.unborn ? 1U : 0U, allocation.device,
             allocation.grants ? *allocation.grants : 0, allocation.pitch, allocation.hasOuterPointers ? 1U : 0U});
  if (allocation.pieces) allocation.pieces->describe(rules, moment);
  for (const ReadOnlyRange& range : allocation.readOnly) {
    if (range.isLive(moment)) rules.add({range.begin, range.size, range.devices});
  }
  return rules;
}

Range rangeOf(const Allocation& allocation, std::uint32_t number) {
  return {allocation.base + number * kPage, allocation.lengthOfPage(number)};
}

Fingerprint stateOf(const Memory& memory, const Page& page, Range range) {
  Fingerprint state{{page.unwritten ? 1U : 0U, 0}};
  state.add(bytesAt(range.begin), range.size);
  if (!page.unset) return state;
  state.add(page.unset.get(), sizeof(PageBits));
  for (unsigned at = 0; page.hasOrigins && at < range.size; at += 4) {
    if (page.unset->anyIn(at, 4)) state.add({memory.origins.heldAt(range.begin + at)});
  }
  return state;
}

// Null if it cannot be compact.
Page* compactPage(Memory& memory, const Allocation& allocation, std::uint32_t number, Time floor) {
  Page& page = Memory::pageOf(allocation, number);
  return !page.inCells || memory.compact(allocation, number, floor, false) ? &page : nullptr;
}

}  // namespace

void PageRecord::open(const Memory& memory, const Allocation& allocation, std::uint32_t number, std::uint64_t moment) {
  // Its bytes are not where its pages are.
  if (allocation.kind == MemoryKind::Registered) isComplete_ = false;
  const auto [buffer, isFirst] = buffers_.try_emplace(allocation.base);
  if (isFirst) buffer->second.rules = rulesOf(allocation, moment);
  if (const auto [entry, isNew] = buffer->second.pages.try_emplace(number); isNew)
    entry->second.before = stateOf(memory, Memory::pageOf(allocation, number), rangeOf(allocation, number));
}

bool PageRecord::close(Memory& memory, Time floor, std::uint64_t room) {
  for (auto& [base, buffer] : buffers_) {
    const Allocation* allocation = memory.allocations.startingAt(base);
    if (allocation == nullptr) return false;
    for (auto& [number, entry] : buffer.pages) {
      const Page* page = compactPage(memory, *allocation, number, floor);
      if (page == nullptr) return false;
      const Range range = rangeOf(*allocation, number);
      entry.after = stateOf(memory, *page, range);
      left_.add({range.begin, entry.after.words[0], entry.after.words[1]});
      size_ += sizeof entry + (entry.traces ? sizeof(LeftTraces) + entry.traces->added.size() * sizeof(Trace) : 0);
      if (entry.after == entry.before) continue;
      if ((page->hasOrigins && page->unset) || size_ > room) return false;
      buffer.changes = changesAny_ = true;
      const unsigned char* bytes = bytesAt(range.begin);
      if (!isAllZeros(bytes, range.size)) entry.bytes.assign(bytes, bytes + range.size);
      if (page->unset) entry.unset = std::make_unique<PageBits>(*page->unset);
      size_ += entry.bytes.size();
    }
    if (!buffer.changes && allocation->kind == MemoryKind::Device) buffer.heldAt = allocation->changes;
  }
  return isComplete_;
}

bool PageRecord::holds(Memory& memory, Time floor, std::uint64_t moment, const Admits& admits) {
  for (auto& [base, buffer] : buffers_) {
    const Allocation* allocation = memory.allocations.startingAt(base);
    if (allocation == nullptr || rulesOf(*allocation, moment) != buffer.rules) return false;
    const bool isUnchanged = buffer.heldAt == allocation->changes;
    if (isUnchanged && !admits) continue;
    for (const auto& [number, entry] : buffer.pages) {
      Page* page = compactPage(memory, *allocation, number, floor);
      if (page == nullptr || (admits && !admits(*page, entry))) return false;
      if (isUnchanged) continue;
      const Range range = rangeOf(*allocation, number);
      memory.noticeHostWrites(*allocation, range.begin, range.size);
      if (stateOf(memory, *page, range) != entry.before) return false;
    }
    // Its pages are all compact, so to give one cells is a change too.
    if (allocation->kind == MemoryKind::Device) buffer.heldAt = allocation->changes;
  }
  return true;
}

void PageRecord::forEachBuffer(Memory& memory, const std::function<void(const Allocation&)>& visit) const {
  for (const auto& [base, buffer] : buffers_) visit(*memory.allocations.startingAt(base));
}

void PageRecord::forEachTraced(Memory& memory, const std::function<void(Page&, const LeftTraces&)>& visit) const {
  for (const auto& [base, buffer] : buffers_) {
    const Allocation& allocation = *memory.allocations.startingAt(base);
    for (const auto& [number, entry] : buffer.pages) {
      if (entry.traces) visit(Memory::pageOf(allocation, number), *entry.traces);
    }
  }
}

void PageRecord::apply(Memory& memory) const {
  for (const auto& [base, buffer] : buffers_) {
    if (!buffer.changes) continue;
    const Allocation& allocation = *memory.allocations.startingAt(base);
    ++allocation.changes;
    for (const auto& [number, entry] : buffer.pages) {
      if (entry.after == entry.before) continue;
      Page& page = Memory::pageOf(allocation, number);
      const Range range = rangeOf(allocation, number);
      entry.bytes.empty() ? std::memset(bytesAt(range.begin), 0, range.size)
                          : std::memcpy(bytesAt(range.begin), entry.bytes.data(), range.size);
      page.unwritten = page.hasOrigins = false;
      page.unset = entry.unset ? std::make_unique<PageBits>(*entry.unset) : nullptr;
    }
  }
}

}  // namespace heddle
