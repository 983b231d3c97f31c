// The part of Worker that is for a programmatic dependent launch, whose primary has ended by now. A lane that has not
// waited for it must keep clear of its traces, and so must any read through the read-only path.
#include "wide/worker.h"

namespace heddle::wide {

void Worker::awaitPrimary(Fiber& me, std::uint32_t lanes) {
  me.awaited |= lanes;
  if (hasPrimary_ && !member_->hasTriggered) attempt->waitedFirst.store(true, std::memory_order_relaxed);
}

void Worker::meetPrimary(const Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size) {
  const bool isReadOnly = me.behalf == Behalf::Fetch || (state.site->flags & kReadOnly) != 0;
  forEachBit(isReadOnly ? lanes : lanes & ~me.awaited, [&](unsigned lane) {
    const std::uint32_t offset = me.offsets[lane];
    const PageState::OfPrimary* bits = pageAt(*state.region, offset, state.site).ofPrimary;
    if (bits != nullptr && (changes(state.own) ? bits->used : bits->changed).anyIn(offset % kPage, size))
      leave(Reason::Race, state.site);
  });
}

}  // namespace heddle::wide
