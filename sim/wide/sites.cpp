// The part of Worker that finds the memory behind an address, and says what kind of access a site makes there.
#include <ranges>

#include "abi/atomic_ops.h"
#include "memory/shared_layout.h"
#include "wide/worker.h"

namespace heddle::wide {
namespace {

Class classOf(const Site& site, const LaunchSpec& spec, bool shared) {
  const bool polled = (site.flags & kPolled) != 0;
  switch (heddle::useOf(site, spec.has(kPolls) && (!shared || spec.machine.rules().hasEveryWideForm), shared)) {
    case Use::Read: return (site.flags & kReadOnly) != 0 && !shared ? Class::Fixed : Class::Read;
    case Use::VolatileRead: return polled ? Class::FlagRead : Class::Read;
    case Use::VolatileWrite: return Class::FlagWrite;
    case Use::AtomicRead: return shared ? Class::Atomic : polled ? Class::FlagRead : Class::AtomicRead;
    case Use::AtomicWrite: return Class::Atomic;
    case Use::BlockRead:
    case Use::BlockWrite: return Class::BlockAtomic;
    default: return Class::Write;
  }
}

// Integer updates of one kind leave the same value in any order, and tell a thread that drops their result nothing.
bool commutes(const Site& site) {
  return site.isAtomic() && site.op >= AtomicOp::Add && site.op <= AtomicOp::Xor && !isFloat(site.type) &&
         !site.canAcquire();
}

}  // namespace

Region& Worker::sharedIn(Member& member, const Site& site, Address address) {
  // Every extern array names the same bytes, which the first stands for.
  const auto region =
      std::ranges::find_if(member.shared, [&](const Region& own) { return address - own.base < own.size; });
  if (region == member.shared.end() ||
      (site.variable != nullptr && site.variable->address != region->variable->address))
    leave(Reason::Stray, &site);
  return *region;
}

bool Worker::tolerates(const Site& site) {
  const Job& job = attempt->job;
  // With fences, what looks like a race may be none.
  if (!job.spec.has(kHasAcceptedSites) || job.spec.has(kOrdersAnything | kPolls)) return false;
  const auto [entry, isNew] = tolerated_.try_emplace(&site, true);
  if (isNew)
    entry->second = std::ranges::all_of(
        tolerated_, [&](const auto& other) { return !other.second || job.accepts(site, *other.first); });
  return entry->second;
}

bool Worker::isVariedEnough(const Site& site, Address object) {
  const Job& job = attempt->job;
  if (!site.isAtomic() && (!site.isStrong() || !job.spec.has(kPolls))) return true;
  // Weak memory lets a load or a store do more than come in another order.
  if (job.mayReadStale() && !site.updates()) return false;
  if (job.isSampled) return true;
  if (job.hasCompany() && inWindow(object)) return false;
  if (attempt->shuffle) return site.isAtomic() || inWindow(object);
  return commutes(site) && attempt->agreesOnOperation(object, site);
}

void Worker::aim(SiteState& state, Address address, Class plain, Behalf behalf) {
  const Site& site = *state.site;
  const LaunchSpec& spec = attempt->job.spec;
  state.last = {};
  const bool shared = site.variable != nullptr || !inWindow(address);
  if (shared) {
    if ((site.flags & kGlobalOnly) != 0) leave(Reason::Stray, &site);
    const bool isRemote = behalf == Behalf::Thread && site.variable == nullptr && isOfPeer(address);
    state.region = isRemote ? &peerAt(site, address) : &sharedAt(site, address);
    if (state.region->exposure != nullptr) needClocks(&site);
  } else if (const auto known = global_.upper_bound(address); known != global_.end() && known->second.base <= address) {
    state.region = &known->second;
  } else {
    const Region region = attempt->regionAt(address, arena);
    if (address - region.base >= region.size)
      leave(region.size == 0 && region.allocation != nullptr ? Reason::RareMemory : Reason::Stray, &site);
    state.region = &(global_[region.base + region.size] = region);
    state.region->tagsAll |= attempt->precautions.sitesOfRegions.contains(&state - states_.data());
  }
  if (!shared) requireDerivedFromParameter(state, address);
  if (!shared && !state.region->allocation->readOnly.empty() && plain != Class::Read) leave(Reason::Stray, &site);
  state.hasPrimary = !shared && hasPrimary_ && checks;
  state.isLogged = !shared && logsAccesses_;
  state.isWatched = state.region->isWatched;
  const bool isSpecial =
      shared ? state.region->exposure != nullptr
             : state.region->allocation->pieces || state.hasPrimary || state.isLogged || state.isWatched;
  state.plainBegin = 0;
  state.plainEnd = isSpecial ? 0 : state.region->size;
  if (plain != Class::Read && inArea(Area::Constant, address)) leave(Reason::Stray, &site);
  if (behalf != Behalf::Thread) {
    if (shared != (plain == Class::Write && behalf == Behalf::Copy)) leave(Reason::Stray, &site);
    // A cp.async reads when it is issued, and that is right only if nothing changes its source.
    state.own = shared ? Class::Write : plain == Class::Write ? Class::BulkWrite : Class::Fixed;
    if (behalf == Behalf::Reduction)
      std::tie(state.own, state.takesTurns, state.plainEnd) = std::tuple(Class::BulkReduction, true, 0);
    if (!shared && attempt->leavesTraces && state.traced == &site)
      state.traced = attempt->withMemory([&](Memory& memory) {
        return &memory.sites.derived(site, Action::Read, 1, behalf == Behalf::Copy ? kGlobalOnly : kReadOnly);
      });
    return;
  }
  state.own = classOf(site, spec, shared);
  state.takesTurns =
      !shared && isAmong(state.own, classes(Class::Atomic, Class::AtomicRead, Class::FlagRead, Class::FlagWrite));
  const bool isMbarrier = site.isAtomic() && site.op >= AtomicOp::BarrierInit;
  if (isMbarrier && !shared) leave(Reason::Stray, &site);
  if (isMbarrier || state.own == Class::BlockAtomic) needClocks(&site);
  if (attempt->leavesTraces && !shared && site.isStrong() &&
      (spec.has(kOrdersAnything | kPolls) || state.own == Class::BlockAtomic)) {
    if (!logsAccesses_) leave(Reason::Flags, &site);
    if (releases(site.order)) needClocks(&site);
    if (firstFlag_ == nullptr) firstFlag_ = &site;
  }
  state.orders = keepsClocks && site.isStrong() && !isMbarrier;
  if (state.needsEachCheck()) state.plainEnd = 0;
  const Address start = shared ? state.region->variable->address : state.region->base;
  if (attempt->job.variesSchedule() && !isVariedEnough(site, start)) leave(Reason::Schedule, &site);
  if (site.isAtomic() && !isMbarrier && mixesAtomicSizes(spec.features) && !barriers().isMbarrier(address) &&
      !attempt->agreesOnSize(start, sizeOfAtomicElement(site.type)))
    leave(Reason::MixedAtomics, &site);
  if (isPlain(state.own) && !isMbarrier && tolerates(site))
    state.own = state.own == Class::Read ? Class::AcceptedRead : Class::AcceptedWrite;
}

void Worker::requireDerived(SiteState& state, Address base, Address address) {
  const Job& job = attempt->job;
  if (address == kRefused || (state.reachable.base == base && state.reachable.range.holds(address))) return;
  state.reachable = {base,
                     kSharedPointers.holds(base)
                         ? SharedLayout::reachFrom(job.spec.shared, member_->fibers.front().shared, base)
                         : job.memory.allocations.referentOf(base, state.site->baseIsGiven, job.spec.moment).range};
  if (!state.reachable.range.holds(address) && !job.memory.allocations.mayLeadTo(base, address, job.spec.moment))
    leave(Reason::Stray, state.site);
}

// A region lies within one allocation, so this need be asked only when a site comes to another, or to another piece.
void Worker::requireDerivedFromParameter(SiteState& state, Address address) {
  const Site& site = *state.site;
  const LaunchSpec& spec = attempt->job.spec;
  if (site.parameter == 0) return;
  Address base = 0;
  std::memcpy(&base, &spec.parameters[spec.kernel->parameters[site.parameter - 1].offset + site.inParameter],
              sizeof base);
  requireDerived(state, base, address);
}

void Worker::requirePieces(const Fiber& me, SiteState& state, std::uint32_t lanes, unsigned size) {
  const Region& region = *state.region;
  const std::uint64_t moment = attempt->job.spec.moment;
  const Address base = windowOffset(region.base);
  const Piece* last = nullptr;
  forEachBit(lanes, [&](unsigned lane) {
    const Range bytes{base + me.offsets[lane], size};
    if (last != nullptr && last->holds(bytes)) return;
    if (!region.allocation->pieces->allows(bytes, moment)) leave(Reason::Stray, state.site);
    requireDerivedFromParameter(state, region.base + me.offsets[lane]);
    last = region.allocation->pieces->meeting(bytes, moment);
  });
  if (last == nullptr || state.needsEachCheck()) return;
  state.plainBegin = std::max(last->begin, base) - base;
  state.plainEnd = std::min<Address>(last->end() - base, region.size);
}

void Worker::refresh(Region& region) {
  region.epoch = epoch;
  region.untagged = region.marked = {};
  region.surveyed = region.rare = region.contested = region.changedAt = 0;
  if (tagsAllShared) region.rare = barriers().segmentsVisited(region);
  if (!attempt->job.spec.has(kUsesAsyncCopies | kUsesWarpgroups)) {
    if (!region.wantsFootprints || keepsClocks) return;
    if (region.footprints == nullptr) region.footprints = arena.make<std::array<Footprints, 3>>();
    for (Footprints& ofClass : *region.footprints) ofClass.clear();
    region.onlyInFootprints = 0;
    return;
  }
  for (const Fiber& fiber : member_->fibers) {
    for (const PendingCopy& copy : fiber.pending) region.marked[kWrites] |= copy.region == &region ? copy.segments : 0;
  }
  region.marked[kWrites] |= barriers().segmentsPending(region);
  if (region.marked[kWrites] != 0) region.changedAt = kOrderedWithNothing;
  region.rare |= bulkCopies().segmentsPending(region) | warpgroups().segmentsRead(region, epoch);
}

PageState& Worker::open(Region& region, std::uint32_t number, const Site* site) {
  PageState& page = *(region.pageStates[number] = arena.make<PageState>());
  if (!attempt->open(page, region, number, arena)) leave(Reason::Cells, site);
  return page;
}

std::uint32_t Worker::trace(PageState& page, Trace trace) {
  constexpr std::size_t kFewSites = 4;
  const std::size_t count = page.traces.size();
  // In a loop, each warp goes on where the one before it has been in the same pass.
  const std::size_t reach = std::min(attempt->job.rules.tracesInReach, trace.threads == kWarpSize ? count : kFewSites);
  for (Trace& earlier : page.traces.last(std::min(count, reach)) | std::views::reverse) {
    if (earlier.absorb(trace) || (hasEveryWideForm && earlier.absorbWarp(trace))) return &earlier - page.traces.data();
    if (earlier.overlaps(trace.offset, trace.length())) break;
  }
  // There is room for the next power of four, from 4 on.
  Trace* room = page.traces.data();
  if (count == 0 || (count > 1 && std::has_single_bit(count) && std::countr_zero(count) % 2 == 0))
    std::ranges::copy(page.traces, room = arena.take<Trace>(4 * std::max<std::size_t>(count, 1)));
  page.traces = {room, count + 1};
  page.traces.back() = trace;
  return count;
}

}  // namespace heddle::wide
