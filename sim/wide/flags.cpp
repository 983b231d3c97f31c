// The part of Worker that tells the clocks of each access that may acquire, release, or end a release sequence.
#include "wide/worker.h"

namespace heddle::wide {

void Worker::order(Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size) {
  const Site& site = *state.site;
  Region& region = *state.region;
  const auto forEachWord = [&](auto visit) {
    forEachGroup(me.offsets, lanes,
                 [&](std::uint32_t offset, std::uint32_t group) { visit(region.base + offset, group); });
  };
  if (site.isAtomic()) {
    const unsigned last = std::bit_width(lanes) - 1;
    const bool looks = (site.flags & kResultUnused) == 0 && site.reads() && !attempt->isShared();
    clocks.observation = {looks ? Range{region.base + me.offsets[last], size} : Range{}, me.tag + last};
    me.hasAcquired = acquires(site.order);
    if (site.op != AtomicOp::Load && state.orders) region.updatedAt = std::max(region.updatedAt, me.time());
  }
  const bool stores = site.action != Action::Read && (!site.isAtomic() || site.op != AtomicOp::Load);
  const bool swaps = site.isAtomic() && site.op == AtomicOp::CompareExchange;
  const Scope scope = region.allocation != nullptr ? site.scope : Scope::Block;
  if (logsAccesses_ && stores && state.orders) {
    const bool isSimple = !hasSplitWarp_ && !barriers().hasAny() && !accessLog.hasCopies() && groupSize_ == 1 &&
                          !attempt->job.spec.has(kUsesAsyncProxy | kUsesClusters) &&
                          (!swaps || std::has_single_bit(lanes));
    if (!clocks.wouldReleaseExactly(me, lanes, site, scope, isSimple)) leave(Reason::Flags, &site);
  }
  if (state.orders && region.allocation == nullptr && !barriers().isMbarrier(region.base + me.reach.least) &&
      attempt->job.spec.has(kOrdersAnything))
    hasOwnFlags_ = true;
  if (site.canAcquire() && clocks.hasReleases())
    forEachWord([&](Address word, std::uint32_t group) { hasOwnFlags_ |= clocks.acquireFrom(me, group, site, word); });
  if (!stores) return;
  const Range span{region.base + me.reach.least, me.reach.most - me.reach.least + size};
  if (!site.updates() && clocks.hasReleases() && (!state.isLogged || clocks.hasReleasesIn(span))) {
    state.isLogged ? forEachWord([&](Address word, std::uint32_t /*group*/) { clocks.overwrite({word, size}); })
                   : clocks.overwrite(span);
  }
  if (!state.orders || !clocks.mayRelease(me, site)) return;
  if (releases(site.order)) advance(me);
  forEachWord([&](Address word, std::uint32_t group) {
    // Each store that is no update starts a sequence of its own. Of several compare-and-swaps the first may succeed.
    const unsigned first = std::countr_zero(group);
    const std::uint64_t expected = joined(&me.operands[0], first);
    if (swaps && std::memcmp(region.bytes + me.offsets[first], &expected, size) != 0) return;
    clocks.releaseTo(me, swaps ? 1U << first : site.updates() ? group : std::bit_floor(group), site, word, scope);
  });
}

}  // namespace heddle::wide
