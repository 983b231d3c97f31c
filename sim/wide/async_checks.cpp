#include "wide/async_checks.h"

#include "wide/worker.h"

namespace heddle::wide {
namespace {

// A relaxed arrival at the cluster's barrier tells so much of the lanes' own block too.
bool knowExecuted(const Fiber& me, std::uint32_t lanes, const Member& owner, Tag old) {
  return me.cluster.hasExecuted(old) || me.worker->follow(me, lanes, owner.rank, old);
}

}  // namespace

void ProxyFences::forEachTime(const TimeVisitor& visit) {
  forEachBit(warps_, [&](unsigned warp) {
    Fence& fence = fences_[warp];
    for (Tag* tag : {&fence.tag, &fence.horizon.block, &fence.horizon.warp}) visit(*tag);
  });
}

void ProxyFences::add(Fiber& me, std::uint32_t lanes) {
  if (!me.worker->keepsClocks) return;
  me.worker->advance(me);
  fences_[me.number] = {tagOf(me.tag, lanes), lanes, me.horizon};
  warps_ |= 1U << me.number;
}

bool ProxyFences::lieBetween(Tag write, const Member& owner, const Fiber& me, unsigned lane) const {
  bool found = false;
  forEachBit(warps_, [&](unsigned warp) {
    const Fence& fence = fences_[warp];
    const bool isNear = inSameWarp(write, fence.tag);
    const bool allFollow = write < fence.horizon.block || (isNear && write < fence.horizon.warp);
    const bool isOwn = isNear && (lanesOf(write) & ~fence.lanes) == 0 && write < (fence.tag & -kTick);
    const bool hasFenced = me.worker->isRunning(owner) && warp == me.number && (fence.lanes >> lane & 1) != 0;
    found = found || (hasFenced && (allFollow || (isOwn && lanesOf(write) == 1U << lane))) ||
            ((allFollow || isOwn) && knowExecuted(me, 1U << lane, owner, fence.tag));
  });
  return found;
}

void checkAsync(Fiber& me, std::uint32_t lanes, const Member& owner, const AsyncAccess& access) {
  Worker& worker = *me.worker;
  const SharedSpan& span = access.span;
  Region& region = *span.region;
  const bool checksFences = access.isProxied && !worker.attempt->job.spec.has(kOfTriton);
  const auto isFenced = [&](Tag write) {
    return owner.proxyFences.lieBetween(write, owner, me, std::countr_zero(lanes));
  };
  const auto isSound = [&](Tag tag, Class rival) {
    if (!knowExecuted(me, lanes, owner, tag)) return false;
    const bool writes = sets(rival) || (rival == Class::Atomic && region.updatedAt != 0 && worker.tagsAllShared);
    if (!writes || isOfCopies(tag)) return true;
    if (checksFences) return isFenced(tag);
    return worker.isRunning(owner) ? worker.clocks.follow(me, lanes, tag)
                                   : isOfMbarrier(tag) || tag < me.cluster.released;
  };
  forEachBit(rivalsOf(access.own), [&](unsigned index) {
    const auto rival = static_cast<Class>(index);
    if (index < region.untagged.size() && (region.untagged[index] & span.segments()) != 0) worker.startAgain(region);
    const Track& track = region.of(rival);
    if (track.tags == nullptr) return;
    Row passed{};  // by warp
    for (const Tag tag : span.tagsOf(track)) {
      // What holds of a whole warp holds of its lanes, and is the same for many tags.
      const Tag ofWarp = (tag & kSeveralWarps) == 0 ? (tag & ~kLaneField) | kSeveralLanes | kLaneField / 2 : tag;
      if (tag < worker.blockStart || ofWarp == passed[lowestWarpOf(tag)]) continue;
      if (isSound(ofWarp, rival)) {
        passed[lowestWarpOf(tag)] = ofWarp;
      } else if (!isSound(tag, rival)) {
        worker.leave(Reason::Race, access.site);
      }
    }
  });
  if (changes(access.own)) owner.warpgroups.requireOver(me, lanes, owner.rank, span, access.site);
  if (access.own == Class::Atomic) return;
  if (worker.tagsAllShared) owner.barriers.requireVisitsOver(me, lanes, span, access.site);
  // Atomics may have left no tags.
  if (region.updatedAt != 0 && !isFenced(region.updatedAt | kSeveralWarps | kLaneField)) worker.needAllTags();
}

}  // namespace heddle::wide
