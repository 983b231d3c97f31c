#include "wide/clocks.h"

#include "wide/worker.h"

namespace heddle::wide {
namespace {

std::uint32_t lanesAmong(unsigned threads, unsigned warp) {
  return warp * kWarpSize < threads ? kAllLanes >> (kWarpSize - std::min(kWarpSize, threads - warp * kWarpSize)) : 0;
}

bool holdsAll(std::uint32_t set, std::uint32_t lanes) { return (lanes & ~set) == 0; }

}  // namespace

void WarpClock::clear() {
  warps_ = {};
  parts_.clear();
  heard_.clear();
  peers_.clear();
}

void WarpClock::forEachTime(const TimeVisitor& visit) {
  std::ranges::for_each(warps_, std::cref(visit));
  for (Part& part : parts_) visit(part.time);
  for (Release& peer : peers_) peer.forEachTime(visit);
}

void WarpClock::add(unsigned warp, std::uint32_t lanes, bool whole, Tag time) {
  if (whole) warps_[warp] = std::max(warps_[warp], time);
  addPart({warp, lanes, time});
}

void WarpClock::addPart(const Part& part) {
  if (part.warp < kWarpSize && part.time <= warps_[part.warp]) return;
  const auto same =
      std::ranges::find_if(parts_, [&](const Part& own) { return own.warp == part.warp && own.lanes == part.lanes; });
  same != parts_.end() ? void(same->time = std::max(same->time, part.time)) : parts_.push_back(part);
}

void WarpClock::add(Heard heard) {
  const auto same = std::ranges::find(heard_, heard.sequence, &Heard::sequence);
  same != heard_.end() ? void(same->count = std::max(same->count, heard.count)) : heard_.push_back(heard);
}

void WarpClock::joinOwnBlock(const WarpClock& other) {
  for (unsigned warp = 0; warp < kWarpSize; ++warp) warps_[warp] = std::max(warps_[warp], other.warps_[warp]);
  for (const Part& part : other.parts_) addPart(part);
}

void WarpClock::joinOtherBlocks(const WarpClock& other) {
  for (const Heard& heard : other.heard_) add(heard);
  joinPeers(other);
}

void WarpClock::addPeer(unsigned rank, Tag floor, const WarpClock& clock) {
  const auto same = std::ranges::find(peers_, rank, &Release::block);
  Release& peer = same != peers_.end() ? *same : peers_.emplace_back(Release{rank});
  peer.floor = std::max(peer.floor, floor);
  peer.clock.joinOwnBlock(clock);
}

void WarpClock::joinPeers(const WarpClock& other) {
  for (const Release& peer : other.peers_) addPeer(peer.block, peer.floor, peer.clock);
}

bool WarpClock::coversInPeer(unsigned rank, Tag tag, unsigned threads) const {
  const auto peer = std::ranges::find(peers_, rank, &Release::block);
  return peer != peers_.end() && (tag < peer->floor || peer->clock.covers(tag, threads));
}

bool WarpClock::covers(Tag tag, unsigned threads) const {
  if (tag == kOrderedWithNothing) return false;
  if (isOfMbarrier(tag))
    return std::ranges::any_of(
        parts_, [&](const Part& part) { return part.warp == kWarpSize + tag % kSeveralLanes && tag < part.time; });
  for (unsigned warp = lowestWarpOf(tag); warp <= highestWarpOf(tag); ++warp) {
    if (!holdsAll(lanesBefore(warp, tag), lanesOf(tag) & lanesAmong(threads, warp))) return false;
  }
  return true;
}

std::uint32_t WarpClock::lanesBefore(unsigned warp, Tag time) const {
  if (time < warps_[warp]) return kAllLanes;
  std::uint32_t lanes = 0;
  for (const Part& part : parts_) lanes |= part.warp == warp && time < part.time ? part.lanes : 0;
  return lanes;
}

bool WarpClock::covers(std::uint32_t earlierBlock, Tag tag, unsigned threads) const {
  WarpClock all;
  for (const auto& [sequence, count] : heard_) {
    for (const Release& release :
         std::ranges::equal_range(std::span(*sequence).first(count), earlierBlock, {}, &Release::block)) {
      if (tag < release.floor || release.clock.covers(tag, threads)) return true;
      all.joinOwnBlock(release.clock);
    }
  }
  return all.covers(tag, threads);
}

void Clocks::beginAttempt(unsigned threads, unsigned groupSize, bool isAlone) {
  if (blocks_.size() < groupSize) blocks_.resize(groupSize);
  threads_ = threads;
  isAlone_ = isAlone;
  lastNumber_ = scopes_ = 0;
  hasSharedReleases_ = false;
  words_.clear();
  sequences_.clear();
  visits_.clear();
}

void Clocks::forEachTime(unsigned blocks, const TimeVisitor& visit) {
  visit(observation.tag);
  for (OfBlock& block : blocks_ | std::views::take(blocks)) {
    block.fenced.forEachTime(visit);
    for (WarpClock* clock : {&block.known, &block.seen}) clock->forEachTime(visit);
    forEachBit(block.busyWarps, [&](unsigned warp) {
      OfWarp& own = block.warps[warp];
      for (Knower& knower : own.knowers()) knower.known.forEachTime(visit), knower.seen.forEachTime(visit);
      visit(own.fence.time);
      own.fence.before.forEachTime(visit);
    });
  }
  for (auto& [address, word] : words_) {
    if (word.block >= firstOfCluster_) word.toBlock.forEachTime(visit);
  }
  // Those of earlier groups come first.
  const auto isOwn = [&](const auto& one) { return one.block >= firstOfCluster_; };
  for (ReleaseSequence& sequence : sequences_) {
    for (Release& release : sequence | std::views::reverse | std::views::take_while(isOwn)) release.forEachTime(visit);
  }
  for (Visits& visits : visits_) {
    for (Visit& one : visits | std::views::reverse | std::views::take_while(isOwn)) visit(one.tag);
  }
}

void Clocks::beginBlock() {
  beginEpoch();
  own_->previous = own_->number = ++lastNumber_;
  for (WarpClock* clock : {&own_->known, &own_->seen, &own_->fenced.clock}) clock->clear();
  own_->fenced.floor = 0;
  own_->isExact = true;
  own_->hasSeen = own_->hasOrdered = false;
  own_->widest = Scope::Block;
  own_->toDevice.clear();
  if (std::exchange(hasSharedReleases_, false)) overwrite(kSharedPointers);
}

void Clocks::beginEpoch() {
  forEachBit(std::exchange(own_->busyWarps, 0), [&](unsigned warp) {
    OfWarp& own = own_->warps[warp];
    for (const Knower& knower : own.knowers())
      own_->known.joinOtherBlocks(knower.known), own_->seen.joinOtherBlocks(knower.seen);
    if (own.fence.scope >= Scope::Device) addFence(own_->fenced, warp, own.fence.lanes);
    // What narrower fences have made ready, the barrier itself hands on.
    if (own.fence.inexact != 0 && own_->widest >= Scope::Device) own_->isExact = false;
    own.count = own.fence.lanes = own.fence.speakers = own.fence.inexact = 0;
  });
}

std::uint32_t Clocks::lanesOfWarp(unsigned warp) const { return lanesAmong(threads_, warp); }

Clocks::Knower& Clocks::knower(const Fiber& me, std::uint32_t lanes) {
  OfWarp& own = own_->warps[me.number];
  own_->busyWarps |= 1U << me.number;
  if (const auto found = std::ranges::find(own.knowers(), lanes, &Knower::lanes); found != own.knowers().end())
    return *found;
  if (own.count == own.places.size()) own.places.emplace_back();
  Knower& fresh = own.places[own.count++];
  fresh.lanes = lanes;
  fresh.known.clear();
  fresh.seen.clear();
  return fresh;
}

void Clocks::raiseHorizon(Fiber& me, const Knower& knower) const {
  if (!holdsAll(knower.lanes, me.live)) return;
  me.horizon.warp = std::max(me.horizon.warp, knower.known.ofWarp(me.number));
  Tag least = me.horizon.warp;
  for (unsigned warp = 0; warp * kWarpSize < threads_; ++warp)
    least = warp != me.number ? std::min(least, knower.known.ofWarp(warp)) : least;
  me.horizon.block = std::max(me.horizon.block, least);
}

void Clocks::synchronise(Fiber& me, std::uint32_t party) {
  OfWarp& own = own_->warps[me.number];
  const bool whole = party == me.lanes;
  if ((party & own.fence.inexact) != 0) own.fence.inexact |= party;
  if ((party & own.fence.speakers) != 0 || holdsAll(party, own.fence.lanes)) own.fence.speakers |= party;
  if (whole && own.count == 0) return;
  Knower& pooled = knower(me, party);
  for (const Knower& other : own.knowers()) {
    if (&other == &pooled || (other.lanes & party) == 0) continue;
    pooled.known.join(other.known);
    pooled.seen.join(other.seen);
  }
  pooled.known.add(me.number, party, whole, me.time());
  raiseHorizon(me, pooled);
  if (!whole) return;
  std::swap(pooled, own.places.front());
  own.count = 1;
}

void Clocks::release(const Fiber& me, std::uint32_t lanes, WarpClock& into) const {
  for (const Knower& knower : own_->warps[me.number].knowers()) {
    if ((knower.lanes & lanes) != 0) into.join(knower.known);
  }
  into.add(me.number, me.lanes, true, me.horizon.warp);
  into.add(me.number, lanes, lanes == me.lanes, me.time());
}

void Clocks::tellPeer(const Fiber& me, std::uint32_t lanes, unsigned rank, WarpClock& into) const {
  WarpClock own;
  release(me, lanes, own);
  into.addPeer(rank, me.horizon.block, own);
  into.joinPeers(own);
  into.joinPeers(own_->known);
}

void Clocks::learn(Fiber& me, std::uint32_t lanes, const WarpClock& clock, Scope scope) {
  Knower& own = knower(me, lanes);
  own.known.joinOwnBlock(clock);
  if (scope >= Scope::Device) own.known.joinOtherBlocks(clock);
  raiseHorizon(me, own);
}

void Clocks::fence(Fiber& me, std::uint32_t lanes, Order order, Scope scope) {
  OfWarp& own = own_->warps[me.number];
  if (acquires(order)) {
    learn(me, lanes, own_->seen, scope);
    for (std::size_t i = 0, count = own.count; i < count; ++i) {
      const std::uint32_t both = own.places[i].lanes & lanes;
      if (both == 0) continue;
      knower(me, both);  // which may move the others
      learn(me, both, own.places[i].seen, scope);
    }
  }
  if (!releases(order)) return;
  own_->busyWarps |= 1U << me.number;
  Fence& fence = own.fence;
  const bool takesAll = !own_->hasSeen || (acquires(order) && scope >= Scope::Device);
  const bool isExact = takesAll && knowSame(me, lanes) && scope >= own_->widest;
  fence.inexact = ((fence.inexact | fence.lanes) & ~lanes) | (isExact ? 0 : lanes);
  noteScope(scope);
  std::tie(fence.lanes, fence.speakers, fence.time, fence.scope) = std::tuple(lanes, 0, me.time(), scope);
  fence.before.floor = me.horizon.block;
  fence.before.clock.clear();
  fence.before.clock.add(me.number, me.lanes, true, me.horizon.warp);
  fence.before.clock.joinOtherBlocks(own_->known);
  for (const Knower& knower : own.knowers()) {
    if (holdsAll(knower.lanes, lanes)) fence.before.clock.join(knower.known);
  }
}

// What the last fence of these lanes has made ready.
void Clocks::addFence(Release& release, unsigned warp, std::uint32_t lanes) const {
  const Fence& fence = own_->warps[warp].fence;
  const std::uint32_t released = (lanes & fence.speakers) != 0 ? fence.lanes : lanes & fence.lanes;
  if (released == 0) return;
  release.floor = std::max(release.floor, fence.before.floor);
  release.clock.join(fence.before.clock);
  release.clock.add(warp, released, released == lanesOfWarp(warp), fence.time);
}

bool Clocks::acquireFrom(Fiber& me, std::uint32_t lanes, const Site& site, Address word) {
  const auto found = words_.find(word);
  if (found == words_.end()) return false;
  Knower& own = knower(me, lanes);
  const bool isDirect = acquires(site.order);
  WarpClock& far = isDirect && site.scope >= Scope::Device ? own.known : own.seen;
  own_->hasSeen = own_->hasSeen || &far == &own.seen;
  if (const Word& released = found->second; released.block == own_->number) {
    (isDirect ? own.known : own.seen).joinOwnBlock(released.toBlock);
    far.joinOtherBlocks(released.toBlock);
  }
  if (const ReleaseSequence* sequence = found->second.toDevice; sequence != nullptr && isAlone_)
    far.add({sequence, sequence->size()});
  raiseHorizon(me, own);
  return found->second.block == own_->number;
}

bool Clocks::mayRelease(const Fiber& me, const Site& site) const {
  return releases(site.order) || own_->warps[me.number].fence.lanes != 0 || own_->fenced.floor != 0;
}

void Clocks::releaseTo(const Fiber& me, std::uint32_t lanes, const Site& site, Address word, Scope scope) {
  Release near = own_->fenced;
  Release far = own_->fenced;
  addFence(near, me.number, lanes);
  if (own_->warps[me.number].fence.scope >= Scope::Device) addFence(far, me.number, lanes);
  if (releases(site.order)) {
    near.floor = me.horizon.block;
    release(me, lanes, near.clock);
    near.clock.joinOtherBlocks(own_->known);
    far = near;
  }
  if (near.floor == 0) return;
  hasSharedReleases_ = hasSharedReleases_ || kSharedPointers.holds(word);
  Word& own = words_[word];
  if (std::exchange(own.block, own_->number) != own_->number) own.toBlock.clear();
  own.toBlock.join(near.clock);
  if (scope < Scope::Device || far.floor == 0) return;
  if (own.toDevice == nullptr) own.toDevice = &sequences_.emplace_back();
  // The blocks of a cluster may take turns out of their order. The sequence then has less.
  if (!own.toDevice->empty() && own.toDevice->back().block > own_->number) return;
  far.block = own_->number;
  if (own.toDevice->empty() || own.toDevice->back().block != far.block) own_->toDevice.push_back(word);
  own.toDevice->push_back(std::move(far));
}

// Whether the lanes have learnt the same.
bool Clocks::knowSame(const Fiber& me, std::uint32_t lanes) const {
  return std::ranges::all_of(own_->warps[me.number].knowers(), [&](const Knower& knower) {
    return (knower.lanes & lanes) == 0 || holdsAll(knower.lanes, lanes);
  });
}

void Clocks::noteScope(Scope scope) {
  own_->widest = std::max(own_->widest, scope);
  if (scope >= Scope::Device) scopes_ |= 1U << static_cast<unsigned>(scope);
}

bool Clocks::wouldReleaseExactly(const Fiber& me, std::uint32_t lanes, const Site& site, Scope scope, bool isSimple) {
  const bool orders = releases(site.order);
  const Fence& fence = own_->warps[me.number].fence;
  // A release goes on through its thread's later stores.
  const bool carries = own_->hasOrdered && !orders && !site.updates();
  if (carries || (orders ? own_->hasSeen : (fence.inexact & lanes) != 0)) own_->isExact = false;
  if (orders) own_->hasOrdered = true, noteScope(scope);
  return scope < Scope::Device || own_->widest < Scope::Device ||
         (own_->isExact && isSimple && std::has_single_bit(scopes_));
}

std::vector<Clocks::Standing> Clocks::standingReleases() const {
  std::vector<Standing> all;
  for (const Address address : own_->toDevice) {
    const auto word = words_.find(address);
    const ReleaseSequence* sequence = word != words_.end() ? word->second.toDevice : nullptr;
    if (sequence == nullptr || std::ranges::count(all, sequence, &Standing::sequence) != 0) continue;
    Release& whole = all.emplace_back(Standing{sequence}).release;
    for (auto one = sequence->rbegin(); one != sequence->rend() && one->block == own_->number; ++one) {
      whole.floor = std::max(whole.floor, one->floor);
      whole.clock.join(one->clock);
    }
  }
  return all;
}

void Clocks::forEachReleasedWord(const std::function<void(Address, const ReleaseSequence*, Scope)>& visit) const {
  for (const auto& [address, word] : words_) {
    if (word.toDevice != nullptr) visit(address, word.toDevice, static_cast<Scope>(std::countr_zero(scopes_)));
  }
}

template <class Covers>
bool Clocks::anyKnows(const Fiber& me, std::uint32_t lanes, Covers covers) const {
  return std::ranges::any_of(own_->warps[me.number].knowers(), [&](const Knower& knower) {
    return holdsAll(knower.lanes, lanes) && covers(knower.known);
  });
}

bool Clocks::follow(const Fiber& me, std::uint32_t lanes, Tag old) const {
  if (old < me.horizon.block || (inSameWarp(old, me.tag) && old < me.horizon.warp)) return true;
  if (std::has_single_bit(lanes) && (old ^ (me.tag + std::countr_zero(lanes))) % kTick == 0) return true;
  return anyKnows(me, lanes, [&](const WarpClock& known) { return known.covers(old, threads_); });
}

bool Clocks::followInPeer(const Fiber& me, std::uint32_t lanes, unsigned rank, Tag old) const {
  const auto covers = [&](const WarpClock& known) { return known.coversInPeer(rank, old, threads_); };
  return me.cluster.hasExecuted(old) || covers(own_->known) || anyKnows(me, lanes, covers);
}

bool Clocks::follow(const Fiber& me, std::uint32_t lanes, Visits& visits, unsigned begin, unsigned end,
                    bool replace) const {
  const auto isKnown = [&](const Visit& visit) {
    const auto covers = [&](const WarpClock& known) { return known.covers(visit.block, visit.tag, threads_); };
    return visit.block == own_->number || visit.block == own_->previous ||
           (visit.block >= firstOfCluster_ && visit.block < me.cluster.firstUnknown) || covers(own_->known) ||
           anyKnows(me, lanes, covers);
  };
  for (auto visit = visits.rbegin(); visit != visits.rend() && visit->farthest > begin; ++visit) {
    if (visit->begin < end && begin < visit->end && !isKnown(*visit)) return false;
  }
  // Whoever follows this write follows those too.
  const std::size_t own = !visits.empty() && visits.back().block == own_->number ? 1 : 0;
  while (replace && visits.size() > own) {
    const auto last = visits.end() - 1 - static_cast<std::ptrdiff_t>(own);
    if (last->begin < begin || last->end > end) break;
    visits.erase(last);
  }
  return true;
}

void Clocks::visit(Visits*& visits, Tag tag, Tag epoch, unsigned begin, unsigned end) {
  if (visits == nullptr) visits = &visits_.emplace_back();
  if (visits->empty() || visits->back().block != own_->number)
    visits->push_back({own_->number, 0, kPage, 0, visits->empty() ? std::uint16_t{0} : visits->back().farthest});
  Visit& own = visits->back();
  // A release that has the later of two epochs has the earlier one too.
  own.tag = own.tag < epoch ? tag : closelyTogether(own.tag, tag);
  own.begin = std::min<unsigned>(own.begin, begin);
  own.end = std::max<unsigned>(own.end, end);
  own.farthest = std::max(own.farthest, own.end);
}

}  // namespace heddle::wide
