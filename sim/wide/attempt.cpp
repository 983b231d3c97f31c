#include "wide/attempt.h"

#include <cassert>
#include <cstring>

#include "base/digest.h"
#include "wide/commit.h"

namespace heddle::wide {
namespace {

constexpr PageBits kEveryByte = [] {
  PageBits bits;
  bits.words.fill(~std::uint64_t{0});
  return bits;
}();

}  // namespace

Attempt::Attempt(const Job& job, Precautions& precautions, ThreadPool& pool, unsigned workers,
                 std::optional<Division> given)
    : job(job),
      precautions(precautions),
      division(std::move(given)),
      shuffle(job.isShuffled
                  ? std::make_optional<Shuffle>(mix(job.spec.machine.warpSeed, job.spec.serial), job.groupCount(),
                                                needsOneWorker() ? 1 : ~0U, job.startsInOrder)
                  : std::nullopt),
      turns(shuffle            ? shuffle->workers()
            : needsOneWorker() ? 1
                               : workers),
      nextPrecautions_(precautions),
      pool_(pool) {
  if (division) {
    for (auto& [block, alike] : division->remainder.blocks) alike = 0;
    for (auto& [site, stores] : division->remainder.repeatedStores) stores = 0;
    division->recurrences.beginAttempt();
  }
  for (const Address pointer : job.parameterWords()) {
    if (inWindow(pointer) && pointer % kPage != 0) seams_.push_back(roundDown(pointer, kPage));
  }
  std::ranges::sort(seams_);
  // Neighbouring blocks mostly share pages. But one that has to wait for its turn should not hold up many.
  if (!shuffle && (!isShared() || !job.spec.has(kHasGlobalAtomics | kPolls)))
    stride_ = std::clamp(job.groupCount() / (8 * this->workers()), 1U, 64U);
}

std::pair<std::uint32_t, std::uint32_t> Attempt::takeBlocks(unsigned worker) {
  const std::uint64_t count = job.groupCount();
  turns.moveTo(worker, {});
  const std::uint64_t first = hasFailed() ? count : std::min(count, nextBlock_.fetch_add(stride_));
  turns.moveTo(worker, {static_cast<std::uint32_t>(first), 0});
  if (worker == 0) job.gauge.done.store(first * job.groupSize(), std::memory_order_relaxed);
  if (shuffle && first < count) return {shuffle->blockAt(first), shuffle->blockAt(first) + 1};
  return {first, std::min(count, first + stride_)};
}

Region Attempt::regionAt(Address address, Arena& arena) {
  const std::scoped_lock locked(lock_);
  const Allocation* allocation = job.memory.allocations.holding(address);
  if (allocation == nullptr || allocation->unborn || (allocation->pieces && !job.rules.hasEveryWideForm) ||
      !allocation->isOpenTo(job.spec.device, job.spec.peers) || allocation->kind == MemoryKind::Heap ||
      allocation->kind == MemoryKind::Registered)
    return {.allocation = allocation != nullptr && !allocation->unborn ? allocation : nullptr};
  const std::uint64_t skipped = roundDown(allocation->offsetOf(address), Region::kLargest);
  const Address base = allocation->base + skipped;
  const auto size = static_cast<std::uint32_t>(std::min<std::uint64_t>(Region::kLargest, allocation->size - skipped));
  const std::size_t pages = roundUp(size, kPage) / kPage;
  OpenPage**& opened = opened_[base];
  if (opened == nullptr) {
    opened = arena.make<OpenPage*>(pages);
    allocation->pages.makeSlots(skipped / kPage, skipped / kPage + pages, allocation->pageCount());
  }
  const bool isWatched = division && division->countsRaces && division->recurrences.watched.contains(base);
  return {.base = base,
          .size = size,
          .bytes = bytesAt(base),
          .allocation = allocation,
          .opened = opened,
          .pageStates = arena.make<PageState*>(pages),
          .free = arena.make<Classes>(pages),
          .tagsAll = isWatched || precautions.regions.contains(base),
          .isWatched = isWatched};
}

void Attempt::markForeign(PageState& page, Arena& arena) const {
  Time last = 0;
  bool follows = false;
  bool isOfPrimary = false;
  for (const Trace& trace : page.open->page->traces) {
    if (const Time time = timeOf(trace.stamp); std::exchange(last, time) != time) {
      const Operation& other = job.operations.operationAt(time);
      follows = other.precedes(job.operation.known.streams);
      isOfPrimary = job.hasPrimary() && other.precedes(job.operation.prerequisites);
    }
    if (follows) continue;
    if (isOfPrimary) {
      if (page.ofPrimary == nullptr) page.ofPrimary = arena.make<PageState::OfPrimary>();
      trace.addTo(page.ofPrimary->used);
      if (trace.action != Action::Read) trace.addTo(page.ofPrimary->changed);
      continue;
    }
    const Class own = trace.action == Action::Read ? Class::ForeignRead : Class::ForeignWrite;
    if ((page.marked & classes(own)) == 0) page.of(own).bits = arena.make<PageBits>();
    page.marked |= classes(own);
    trace.addTo(*page.of(own).bits);
  }
}

bool Attempt::agreesOnSize(Address start, unsigned size) {
  const std::scoped_lock locked(lock_);
  return atomicSizes_.try_emplace(start, size).first->second == size;
}

bool Attempt::agreesOnOperation(Address start, const Site& site) {
  const std::scoped_lock locked(lock_);
  return atomicOperations_.try_emplace(start, site.op, site.type).first->second == std::pair(site.op, site.type);
}

bool Attempt::open(PageState& page, const Region& region, std::uint32_t number, Arena& arena) {
  Stripe& stripe = stripes_[number % stripes_.size()];
  std::unique_lock locked(stripe.lock);
  OpenPage*& open = region.opened[number];
  if (open == nullptr) {
    const Allocation& allocation = *region.allocation;
    const std::uint32_t inAllocation = number + allocation.offsetOf(region.base) / kPage;
    Page& own = Memory::pageOf(allocation, inAllocation);
    std::unique_lock ofAll(lock_, std::defer_lock);
    if (own.inCells || allocation.isPoisoned || job.memory.onOpening) ofAll.lock();
    if (own.inCells &&
        !job.memory.compact(allocation, inAllocation, job.operations.floor(), !job.rules.hasEveryWideForm))
      return false;
    job.memory.noticeHostWrites(allocation, region.base + number * kPage, allocation.lengthOfPage(inAllocation));
    if (job.memory.onOpening) job.memory.onOpening(allocation, inAllocation);
    own.forgetBefore(job.operations.floor());
    if (job.leavesTraces && own.traces.size() > Page::kMostTraces) return false;
    open = new (arena.take<OpenPage>(1)) OpenPage{&allocation,
                                                  &own,
                                                  region.base + number * kPage,
                                                  region.bytes + number * kPage,
                                                  allocation.lengthOfPage(inAllocation),
                                                  overlaps() ? arena.make<Claims>() : nullptr};
    open->next = std::exchange(stripe.last, open);
  }
  page.open = open;
  page.sibling = std::exchange(open->pageStates, &page);
  locked.unlock();
  const Page& found = *page.open->page;
  page.unset = found.unwritten ? &kEveryByte : found.unset.get();
  page.isSeam = std::ranges::binary_search(seams_, page.open->address);
  markForeign(page, arena);
  return true;
}

void Attempt::save(PageState& page, Arena& arena) {
  OpenPage& open = *page.open;
  page.saved = true;
  unsigned char* copy = nullptr;
  // What the host can reach may hold poison.
  if ((!open.page->unwritten || isHostVisible(open.address)) && !isAllZeros(open.bytes, open.length))
    std::memcpy(copy = arena.take<unsigned char>(kPage), open.bytes, open.length);
  // No worker writes before it has passed this, so the first to come has seen the page as it was.
  if (!open.saved.exchange(true)) open.copy = copy;
}

void Attempt::fail(End end) {
  if (!failed_.exchange(true)) end_ = end;
}

void Attempt::doubt(const Doubt& doubt) {
  const std::scoped_lock locked(lock_);
  // A block that was given up half-way may hold a lock. In the next attempt it will not begin.
  if (doubt.reason == Reason::Waiting && firstAside_) return divideAgain(doubt);
  if (!doubt_ || !isOfOneBlock(doubt.reason)) doubt_ = doubt;
  if (division && isOfOneBlock(doubt.reason)) {
    ++division->doubts[doubt.reason];
    setAside(doubt.block);
  } else {
    fail(End::Doubted);
  }
}

void Attempt::startAgain(const Precautions& more) {
  const std::scoped_lock locked(lock_);
  fail(End::NeedsPrecautions);
  nextPrecautions_.betweenBarriers |= more.betweenBarriers;
  nextPrecautions_.inTurn |= more.inTurn;
  nextPrecautions_.clocks |= more.clocks;
  nextPrecautions_.allShared |= more.allShared;
  nextPrecautions_.exposed.insert(more.exposed.begin(), more.exposed.end());
  for (const auto& [site, block] : more.sites) {
    std::uint32_t& own = nextPrecautions_.sites.try_emplace(site, block).first->second;
    if (own != block) own = Precautions::kEveryBlock;
  }
  nextPrecautions_.sitesOfRegions.insert(more.sitesOfRegions.begin(), more.sitesOfRegions.end());
  nextPrecautions_.regions.insert(more.regions.begin(), more.regions.end());
}

void Attempt::divideAgain(const Doubt& doubt) {
  doubt_ = doubt_.value_or(doubt);
  fail(End::LeavesMore);
}

void Attempt::setAside(std::uint32_t block) {
  if (!division) return;
  job.leaveOut(block, *division);
  if (!firstAside_) firstAside_ = begun_ - 1;
  if (division->isHopeless(begun_ - 1, job.groupSize())) fail(End::Doubted);
}

// An attempt that has set a block aside will be undone. It goes on as far again to find more, so that all such attempts
// together take at most twice as long as the last.
bool Attempt::admits(std::uint32_t group) {
  constexpr std::uint64_t kAtLeast = 16;
  if (!division) return !hasFailed();
  if (firstAside_ && begun_ > std::uint64_t{2} * *firstAside_ + kAtLeast) fail(End::LeavesMore);
  ++begun_;
  return !hasFailed() && !division->remainder.blocks.contains(job.blockOf(group, 0));
}

void Attempt::gatherPages() {
  for (Stripe& stripe : stripes_) {
    for (OpenPage* open = stripe.last; open != nullptr; open = open->next) pages_.push_back(open);
  }
}

void Attempt::forEachPage(const std::function<void(const OpenPage&)>& visit) {
  constexpr std::size_t kGrain = 32;
  pool_.share(shuffle ? 1 : workers(), pages_.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    for (const OpenPage* open : std::span(pages_).subspan(begin, end - begin)) visit(*open);
  });
}

void Attempt::compareWorkers() {
  forEachPage([&](const OpenPage& open) {
    const Clash clash = clashOfWorkers(open);
    // A shuffled launch has no attempt with one worker to fall back on, and its verdict may not depend on a bet.
    if (clash == Clash::OfBets && shuffle) {
      startAgain(
          {.regions = {open.allocation->base + roundDown(open.allocation->offsetOf(open.address), Region::kLargest)}});
    } else if (clash != Clash::None) {
      doubt({.reason = Reason::Race, .hasPartner = true});
    }
  });
}

void Attempt::undo() {
  forEachPage([](const OpenPage& open) {
    if (!open.saved) return;
    open.copy != nullptr ? std::memcpy(open.bytes, open.copy, open.length) : std::memset(open.bytes, 0, open.length);
  });
}

void Attempt::commit() {
  // The blocks that are left can meet the others only in their traces.
  assert(!hasFailed() && (!division || leavesTraces));
  job.operation.waitedFirst |= waitedFirst;
  const Time first = leavesTraces ? job.operations.takeClosedChunks(job.operation, job.spec.blockCount()) : 0;
  for (const OpenPage* open : pages_) open->allocation->changes += open->saved ? 1 : 0;
  forEachPage([&](const OpenPage& open) {
    markWrittenAsSet(open);
    PageRecord::Entry* entry =
        job.record != nullptr ? &job.record->entryOf(*open.allocation, open.allocation->offsetOf(open.address) / kPage)
                              : nullptr;
    if (entry != nullptr) entry->isWritten = open.saved;
    if (!leavesTraces) return;
    thread_local LeftTraces left;
    logsAccesses ? takeLoggedTraces(open, left) : findTraces(open, job, division.has_value(), left);
    addTraces(*open.page, left, first, job.operation, job.operations);
    if (entry != nullptr && job.leavesTraces) entry->traces = std::make_unique<LeftTraces>(left);
  });
  if (job.variant.readsUnset != 0) unsetSources.commit(pages_, job.memory);
}

}  // namespace heddle::wide
