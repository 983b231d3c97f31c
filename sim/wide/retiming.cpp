// The part of Worker that gives a long-running group of blocks its time back, of which a tag has only 20 bits.
//
// A tag in a track is only ever ordered against one that is held outside the tracks, and those are few. So their times
// become every second tick from the group's start, and a time between two of them becomes the tick between. Each
// comparison then comes out as it would have.
#include "wide/worker.h"

namespace heddle::wide {
namespace {

class Retiming {
 public:
  Retiming(Tag start, Tag now) : start_(start), now_(now), times_{start, now} {}

  void keep(Tag tag) {
    if (isOfGroup(tag)) times_.push_back(tag & -kTick);
  }
  // Once all are kept. Returns how much time they will take.
  std::uint64_t settle() {
    std::ranges::sort(times_);
    times_.erase(std::unique(times_.begin(), times_.end()), times_.end());
    return std::uint64_t{2} * times_.size() * kTick;
  }
  void operator()(Tag& tag) {
    if (!isOfGroup(tag)) return;
    if (const Tag time = tag & -kTick; std::exchange(last_, time) != time) {
      const auto kept = std::prev(std::ranges::upper_bound(times_, time));
      became_ = start_ + static_cast<Tag>(2 * (kept - times_.begin()) + (*kept != time ? 1 : 0)) * kTick;
    }
    tag = became_ | tag % kTick;
  }

 private:
  bool isOfGroup(Tag tag) const { return tag >= start_ && (tag & -kTick) <= now_; }

  const Tag start_;
  const Tag now_;
  std::vector<Tag> times_;
  Tag last_ = 0;
  Tag became_ = 0;
};

void forEachTimeOf(Member& member, const TimeVisitor& visit) {
  visit(member.epoch);
  for (Fiber& fiber : member.fibers) {
    for (Tag* tag :
         {&fiber.tag, &fiber.horizon.block, &fiber.horizon.warp, &fiber.cluster.executed, &fiber.cluster.released})
      visit(*tag);
  }
  for (Region& region : member.shared) {
    for (Tag* tag : {&region.epoch, &region.changedAt, &region.updatedAt}) visit(*tag);
    if (region.footprints == nullptr) continue;
    for (Footprints& ofClass : *region.footprints) ofClass.forEachTime(visit);
  }
  member.barriers.forEachTime(visit);
  member.proxyFences.forEachTime(visit);
  member.warpgroups.forEachTime(visit);
}

}  // namespace

void Worker::forEachTime(const TimeVisitor& visit) {
  for (Tag* tag : {&now_, &epoch, &clusterBarrier_.time, &clusterBarrier_.inits}) visit(*tag);
  for (SiteState& state : states_) visit(state.untaggedIn);
  for (Member& member : cluster()) forEachTimeOf(member, visit);
  clocks.forEachTime(groupSize_, visit);
}

void Worker::retime() {
  Retiming retiming(blockStart, now_);
  forEachTime([&](Tag tag) { retiming.keep(tag); });
  if (retiming.settle() < kLongestStretch) {
    forEachTime(std::ref(retiming));
    const auto retimeAll = [&](std::span<Tag> tags) { std::ranges::for_each(tags, std::ref(retiming)); };
    markSupply.forEachTrack(retimeAll);
    accessLog.forEachTime(std::ref(retiming));
    for (Member& member : cluster()) {
      for (const Region& region : member.shared) {
        for (const Track& track : region.tracks) {
          if (track.tags != nullptr) retimeAll({track.tags, ((region.size - 1) >> track.shift) + 1});
        }
      }
    }
    for (SiteState& state : states_) state.last = {};
  }
  stretch_ = std::min(2 * stretch_, kLongestStretch);
  retimesAt_ = std::uint64_t{now_} + stretch_;
}

}  // namespace heddle::wide
