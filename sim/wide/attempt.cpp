#include "wide/attempt.h"

#include <cstring>
#include <thread>

namespace heddle::wide {
namespace {

constexpr PageBits kEveryByte = [] {
  PageBits bits;
  bits.words.fill(~std::uint64_t{0});
  return bits;
}();

bool covers(Sheet& sheet, Class own, const Trace& trace) {
  return sheet.of(own).bits != nullptr && sheet.of(own).bits->allIn(trace.offset, trace.length());
}

bool conflict(const Sheet& a, const Sheet& b) {
  bool found = false;
  forEachBit(a.loose | a.marked, [&](unsigned own) {
    forEachBit(rivalsOf(static_cast<Class>(own)) & (b.loose | b.marked), [&](unsigned rival) {
      found = found || ((a.loose >> own | b.loose >> rival) & 1) != 0 || a.marks[own].bits->meets(*b.marks[rival].bits);
    });
  });
  return found;
}

}  // namespace

Attempt::Attempt(const Job& job, Care& care, Arena& arena, unsigned workers)
    : job(job), care(care), nextCare_(care), arena_(arena), positions_(workers) {
  arena.reset();
  // Neighbouring blocks mostly share pages. But one that has to wait for its turn should not hold up many.
  if (workers == 1 || !job.spec.has(kHasGlobalAtomics | kPolls))
    stride_ = std::clamp(job.spec.blockCount() / (32 * workers), 1U, 64U);
}

std::pair<std::uint32_t, std::uint32_t> Attempt::takeBlocks(unsigned worker) {
  const std::uint64_t count = job.spec.blockCount();
  const std::uint64_t first = hasFailed() ? count : std::min(count, nextBlock_.fetch_add(stride_));
  positions_[worker].block.store(first, std::memory_order_release);
  if (worker == 0) job.gauge.done.store(first, std::memory_order_relaxed);
  return {first, std::min(count, first + stride_)};
}

void Attempt::awaitEarlierBlocks(unsigned worker) const {
  const std::uint32_t own = positions_[worker].block.load(std::memory_order_relaxed);
  for (const Position& other : positions_) {
    while (other.block.load(std::memory_order_acquire) < own && !hasFailed()) std::this_thread::yield();
  }
}

Region Attempt::regionAt(Address address) {
  const std::scoped_lock locked(lock_);
  const Allocation* allocation = job.memory.allocations.holding(address);
  if (allocation == nullptr || allocation->unborn || !allocation->isOpenTo(job.spec.device, job.spec.peers) ||
      allocation->kind == MemoryKind::Heap || allocation->kind == MemoryKind::Registered)
    return {};
  const std::uint64_t skipped = roundDown(allocation->offsetOf(address), Region::kLargest);
  const Address base = allocation->base + skipped;
  return {.base = base,
          .size = static_cast<std::uint32_t>(std::min<std::uint64_t>(Region::kLargest, allocation->size - skipped)),
          .bytes = bytesAt(base),
          .allocation = allocation,
          .careful = care.regions.contains(base)};
}

void Attempt::markForeign(Sheet& sheet, Arena& arena) const {
  Time last = 0;
  bool follows = false;
  for (const Trace& trace : sheet.open->page->traces) {
    if (const Time time = timeOf(trace.stamp); std::exchange(last, time) != time)
      follows = job.operations.operationAt(time).precedes(job.operation.known.streams);
    if (follows) continue;
    const Class own = trace.action == Action::Read ? Class::ForeignRead : Class::ForeignWrite;
    if ((sheet.marked & classes(own)) == 0) sheet.of(own).bits = arena.make<PageBits>();
    sheet.marked |= classes(own);
    sheet.of(own).bits->set(trace.offset, trace.length());
  }
}

bool Attempt::open(Sheet& sheet, const Region& region, std::uint32_t number, Arena& arena) {
  const std::scoped_lock locked(lock_);
  const Allocation& allocation = *region.allocation;
  const std::uint32_t inAllocation = number + allocation.offsetOf(region.base) / kPage;
  Page& page = Memory::pageOf(allocation, inAllocation);
  if (page.inCells && !job.memory.compact(allocation, inAllocation, job.operations.floor())) return false;
  OpenPage*& open = pages_[&page];
  if (open == nullptr) {
    open = new (arena_.take<OpenPage>(1))
        OpenPage{&page, region.bytes + number * kPage, allocation.lengthOfPage(inAllocation)};
    page.forgetBefore(job.operations.floor());
  }
  sheet.open = open;
  sheet.sibling = std::exchange(open->sheets, &sheet);
  sheet.unset = page.unwritten ? &kEveryByte : page.unset.get();
  sheet.traces = page.traces.size();
  markForeign(sheet, arena);
  return true;
}

void Attempt::save(Sheet& sheet, Arena& arena) {
  OpenPage& open = *sheet.open;
  sheet.saved = true;
  unsigned char* copy = nullptr;
  static constexpr std::array<unsigned char, kPage> kZeros{};
  if (!open.page->unwritten && std::memcmp(open.bytes, kZeros.data(), open.length) != 0)
    std::memcpy(copy = arena.take<unsigned char>(kPage), open.bytes, open.length);
  // No worker writes before it has passed this, so the first to come has seen the page as it was.
  const std::scoped_lock locked(lock_);
  if (!std::exchange(open.saved, true)) open.copy = copy;
}

void Attempt::fail(std::optional<Reason> reason, const Care& more) {
  const std::scoped_lock locked(lock_);
  if (!failed_.exchange(true)) reason_ = reason;
  nextCare_.ports.insert(more.ports.begin(), more.ports.end());
  nextCare_.regions.insert(more.regions.begin(), more.regions.end());
}

void Attempt::compareWorkers() {
  for (const auto& [page, open] : pages_) {
    for (const Sheet* one = open->sheets; one != nullptr; one = one->sibling) {
      for (const Sheet* other = one->sibling; other != nullptr; other = other->sibling) {
        if (conflict(*one, *other)) return fail(Reason::Race);
      }
    }
  }
}

void Attempt::undo() {
  for (const auto& [page, open] : pages_) {
    if (!open->saved) continue;
    open->copy != nullptr ? std::memcpy(open->bytes, open->copy, open->length)
                          : std::memset(open->bytes, 0, open->length);
  }
}

// Whatever races with such a trace races with this launch too.
void Attempt::dropSuperseded(Sheet& sheet) const {
  std::erase_if(sheet.open->page->traces, [&](const Trace& old) {
    return covers(sheet, Class::Write, old) ||
           (old.action == Action::Read && covers(sheet, Class::Read, old) &&
            job.operations.operationAt(timeOf(old.stamp)).precedes(job.operation.known.streams));
  });
}

void Attempt::commit(const std::vector<std::pair<Sheet*, Trace>>& traces) {
  for (const auto& [page, open] : pages_) {
    for (Sheet* sheet = open->sheets; sheet != nullptr; sheet = sheet->sibling) {
      for (const Class own : kSetters) {
        if (const PageBits* written = sheet->of(own).bits) page->markSet(*written, open->length);
      }
    }
  }
  if (!job.leavesTraces) return;
  for (const auto& [page, open] : pages_) dropSuperseded(*open->sheets);
  const Time first = job.operations.now();
  for (std::uint32_t block = 0; block < job.spec.blockCount(); ++block) {
    const Time chunk = job.operations.takeChunk(job.operation, block);
    job.operations.close(chunk, chunk + Operations::kChunk);
  }
  for (auto [sheet, trace] : traces) {
    if (trace.action != Action::Write && covers(*sheet, Class::Write, trace)) continue;
    const Time block = timeOf(trace.stamp);
    trace.stamp += stampAt(first + block * Operations::kChunk) - stampAt(block);
    std::vector<Trace>& kept = sheet->open->page->traces;
    if (kept.empty() || !kept.back().absorb(trace)) kept.push_back(trace);
  }
}

}  // namespace heddle::wide
