#include "wide/unset.h"

#include "wide/worker.h"

namespace heddle::wide {

void UnsetSources::note(std::uint32_t import, std::uint32_t block, const Provenance& provenance) {
  const std::scoped_lock locked(lock_);
  auto& first = first_.try_emplace(import, block, provenance).first->second;
  if (block < first.first) first = {block, provenance};
}

Provenance UnsetSources::provenanceOf(Origin origin, Worker& worker) const {
  if ((origin & kEarlierOrigin) != 0) {
    const Origins& origins = worker.attempt->job.memory.origins;
    const Provenance latest = origins.provenanceOf(origin & ~kEarlierOrigin);
    return latest.kind == Provenance::Kind::Choice ? origins.provenanceOf(latest.parent) : latest;
  }
  const auto first = first_.find(importOf(origin));
  return first != first_.end() ? first->second.second : Provenance{.site = worker.siteOf({importOf(origin)})};
}

void UnsetSources::commit(std::span<OpenPage* const> pages, Memory& memory) const {
  std::map<std::uint32_t, Origin> origins;
  for (const auto& [import, first] : first_) origins[import] = memory.origins.add(first.second);
  for (const OpenPage* open : pages) {
    for (const PageState* page = open->pageStates; page != nullptr; page = page->sibling) {
      if (page->holes == nullptr || !page->holes->bytes.meets(page->holes->bytes)) continue;
      memory.leaveUnset(*open->page, {open->address, open->length}, page->holes->bytes, page->holes->setBits,
                        [&](unsigned word) {
                          const Origin own = page->holes->origins[word];
                          return (own & kEarlierOrigin) != 0 ? own & ~kEarlierOrigin : origins.at(importOf(own));
                        });
    }
  }
}

void Worker::readUnset(Fiber& me, SiteState& state, unsigned lane, const UnsetBytes& unset) {
  const auto import = static_cast<std::uint32_t>(&state - states_.data()) / 2;
  const Site& site = *state.site;
  if (state.own == Class::Atomic && onlyStores(site) && unset.origin == 0 && hasEveryWideForm) return;
  // Threads turn the poison in the host's memory into zeros, and that shows once the value is used.
  if (unset.origin == 0 && attempt->job.variant.usesUnset && isHostVisible(state.region->base))
    leave(Reason::Unset, &site);
  if (unset.origin == 0 && !std::exchange(state.isSource, true)) {
    const LaunchSpec& spec = attempt->job.spec;
    const Region& region = *state.region;
    const Address offset = me.offsets[lane] + std::countr_zero(unset.bytes);
    attempt->unsetSources.note(import, member_->id,
                               {.kind = Provenance::Kind::Memory,
                                .site = &site,
                                .address = region.variable != nullptr ? offset : region.base + offset,
                                .shared = region.variable,
                                .thread = coordinates(me.number * kWarpSize + lane, spec.block),
                                .block = coordinates(member_->id, spec.grid)});
  }
  if (site.action != Action::Read) {
    const bool updates = state.own == Class::Atomic && site.op >= AtomicOp::Exchange && site.op < AtomicOp::BarrierInit;
    if (!updates || unset.origin != 0) leave(Reason::Unset, &site);
    return useUnset(me, 1U << lane, site, originOfImport(import), Decision::Atomic);
  }
  if (!state.mayReadUnset) leave({Reason::CopiesUnset, &site, 0, import});
  if (me.origins[lane] == 0) me.origins[lane] = unset.origin != 0 ? unset.origin : originOfImport(import);
  forEachBit(unset.bytes,
             [&](unsigned byte) { me.unset[byte / 4][lane] |= (255U ^ unset.setBits[byte]) << byte % 4 * 8; });
}

void Worker::useUnset(Fiber& me, std::uint32_t lanes, const Site& site, Origin origin, Decision decision) {
  if (!attempt->job.variant.usesUnset || origin == kLostOrigin) leave(Reason::Unset, &site);
  const Provenance source = attempt->unsetSources.provenanceOf(origin, *this);
  if (recurrences().countUse(me, site, lanes, source, decision) == Recurrences::Verdict::First)
    attempt->doubt({Reason::Unset, &site, member_->id});
}

void Worker::leaveUnset(Fiber& me, unsigned lane, const Site& site, Address address, const UnsetBytes& unset) {
  const Origin origin = unset.origin;
  if (!inWindow(address)) {
    Region& region = sharedAt(site, address);
    if (region.holes == nullptr) region.holes = arena.take<Region::Hole>(region.size);
    region.setSegments = 0;
    if (!std::exchange(region.hasHoles, true))
      std::fill_n(region.holes, region.size, Region::Hole{}), ++region.unsetBytes;
    return forEachBit(unset.bytes, [&](unsigned byte) {
      region.holes[address - region.base + byte] = {origin, unset.setBits[byte]};
    });
  }
  // To store what has been computed from an unset value is a finding, and what follows from that need not be.
  if (origin == computed(origin)) return useUnset(me, 1U << lane, site, origin, Decision::Store);
  if (const std::uint32_t import = importOf(origin); (origin & kEarlierOrigin) == 0) {
    SiteState& source = stateOf({import});
    if (!std::exchange(source.isSource, true)) attempt->unsetSources.note(import, member_->id, {.site = source.site});
  }
  const Region& region = global_.upper_bound(address)->second;
  forEachBit(unset.bytes, [&](unsigned byte) {
    const Address offset = address - region.base + byte;
    PageState& page = *region.pageStates[offset / kPage];
    if (page.holes == nullptr) page.holes = arena.make<PageState::Holes>();
    page.holes->bytes.set(offset % kPage, 1);
    page.holes->origins[offset % kPage / 4] = origin;
    page.holes->setBits[offset % kPage] = unset.setBits[byte];
  });
}

void markUnset(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  const Site* site = me.worker->siteOf(word);
  forEachBit(lanes & where(load(me.operands[6]) != 0), [&](unsigned lane) {
    const Address address = joined(&me.operands[4], lane);
    const UnsetBytes unset =
        UnsetBytes::of({joined(&me.operands[0], lane), joined(&me.operands[2], lane)}, me.operands[6][lane]);
    if (unset.bytes == 0) return;
    if (!isLocal(address)) return me.worker->leaveUnset(me, lane, *site, address, unset);
    const Locals::Place place = me.locals.at(me, 1U << lane, address, std::bit_width(unset.bytes), site);
    forEachBit(unset.bytes,
               [&](unsigned byte) { place.unset[byte].add(me, 1U << lane, unset.origin, unset.setBits[byte]); });
  });
}

void useUnset(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t decision) {
  forEachGroup(me.operands[0], lanes, [&](Origin origin, std::uint32_t group) {
    me.worker->useUnset(me, group, *me.worker->siteOf(word), origin, static_cast<Decision>(decision));
  });
}

}  // namespace heddle::wide
