#include "wide/async_copies.h"

#include <cassert>

namespace heddle::wide {

void readInPart(Fiber& me, std::uint32_t lanes, SiteWord word) {
  std::array<Row, 4> words = me.results;
  word.alignmentLog = 0;
  std::array from{me.operands[2], me.operands[3]};
  for (unsigned byte = 0; (lanes &= where(load(me.operands[4]) > byte)) != 0; ++byte) {
    goFar(me, lanes, word, Routine::Read, from.data());
    forEachBit(lanes, [&](unsigned lane) {
      words[byte / 4][lane] |= me.results[0][lane] << 8 * (byte % 4);
      ++from[0][lane];  // the source is aligned to more than this reaches
    });
  }
  me.results = words;
}

// The copies become the mbarrier's, so their own thread's wait no longer counts.
void attachAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  Worker& worker = *me.worker;
  const Site* site = worker.siteOf(word);
  const Address barrier = joined(&me.operands[0], std::countr_zero(lanes));
  // To the async proxy they would then seem to be its own.
  if (worker.attempt->job.spec.has(kUsesAsyncProxy) ||
      (lanes & where(load(me.operands[0]) != static_cast<std::uint32_t>(barrier))) != 0)
    worker.leave(Reason::Feature, site);
  worker.signOrder(me, Routine::AttachAsync, lanes, barrier - me.shared);
  std::vector<SharedSpan>& spans = worker.barriers().copiesOfPhase(me, site, barrier);
  std::erase_if(me.pending, [&](PendingCopy& copy) {
    forEachBit(copy.lanes & lanes, [&](unsigned lane) {
      const std::uint32_t begin = copy.offsets[lane];
      if (spans.empty() || spans.back().region != copy.region || spans.back().end != begin)
        spans.push_back({copy.region, begin, begin});
      spans.back().end += copy.size;
    });
    copy.lanes &= ~lanes;
    return copy.lanes == 0;
  });
}

void commitAsync(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  if (lanes != me.live) me.worker->leave(Reason::Divergence);
  me.worker->signOrder(me, Routine::CommitAsync, lanes);
  ++me.groups;
}

void waitAsync(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t groupsLeft) {
  me.worker->signOrder(me, Routine::WaitAsync, lanes, groupsLeft);
  std::erase_if(me.pending, [&](PendingCopy& copy) {
    if (copy.group + groupsLeft >= me.groups) return false;
    Region& region = *copy.region;
    const Track& track = region.of(Class::Write);
    const unsigned count = copy.size >> track.shift;
    forEachOfMany(copy.lanes & lanes, [&, tags = track.tags, shift = track.shift, tag = me.tag](unsigned lane) {
      count == 1 ? void(tags[copy.offsets[lane] >> shift] = tag + lane)
                 : void(std::fill_n(tags + (copy.offsets[lane] >> shift), count, tag + lane));
    });
    // It is a write of this epoch, and stays marked as one.
    if (region.epoch != me.worker->epoch) me.worker->refresh(region);
    assert(!me.worker->checks || (region.marked[kWrites] & copy.segments) == copy.segments);
    copy.lanes &= ~lanes;
    return copy.lanes == 0;
  });
}

}  // namespace heddle::wide
