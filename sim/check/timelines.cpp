// Records where each warp stood at each barrier, to show how a block came to a finding.
#include <algorithm>
#include <deque>
#include <ranges>

#include "base/digest.h"
#include "check/checker.h"
#include "check/describe.h"

namespace heddle {
namespace {

constexpr std::size_t kFirst = 6;
constexpr std::size_t kAfterDivergence = 24;
constexpr std::size_t kLast = 6;

// A long run keeps its first releases, those around its first divergence, and its last.
struct Recording {
  void add(const Block& block);

  std::uint64_t count = 0;
  std::uint64_t keepUntil = kFirst;
  bool diverged = false;
  std::vector<Timeline::Release> kept;
  std::deque<Timeline::Release> latest;
};

void Recording::add(const Block& block) {
  Timeline::Release release{count++, std::vector<std::vector<Timeline::Wait>>(block.warps.size())};
  for (const Thread& thread : block.threads) {
    const bool waits = thread.state == ThreadState::AtBarrier;
    const std::uint64_t place = waits ? mix(thread.site->position, thread.callPath()) >> 32 : 0;
    std::vector<Timeline::Wait>& warp = release.warps[thread.warp()];
    auto wait = std::ranges::find(warp, place, &Timeline::Wait::place);
    if (wait == warp.end())
      wait = warp.insert(wait, {waits ? userFrame(thread.site->frame, thread.calls)->line : 0, 0, place});
    ++wait->lanes;
  }
  if (block.diverged && !std::exchange(diverged, true)) keepUntil = count + kAfterDivergence;
  latest.push_back(std::move(release));
  if (count <= keepUntil) {
    std::ranges::move(latest, std::back_inserter(kept));
    latest.clear();
  } else if (latest.size() > kLast) {
    latest.pop_front();
  }
}

// Says where each warp of a block that hangs, or has diverged, stands.
void markWaits(Timeline& timeline, const Block& block, std::uint64_t before, bool spins) {
  for (unsigned warp = 0; warp < timeline.warps; ++warp) {
    const auto lanes =
        std::span(block.threads).subspan(std::size_t{warp} * kWarpSize, std::popcount(block.lanesOf(warp)));
    const auto live = std::ranges::find_if(
        lanes, [](const Thread& thread) { return thread.state != ThreadState::Exited && thread.site != nullptr; });
    if (live == lanes.end()) continue;
    const bool loops = spins && live->cycle.loop != nullptr;
    timeline.marks.push_back({warp, before,
                              userFrame((loops ? live->cycle.loop : live->site)->frame, live->calls)->line,
                              loops ? "loops" : "waits"});
  }
}

class Timelines : public Checker {
 public:
  explicit Timelines(const Operations& operations) : operations_(operations) {}

  void watch(Launch& launch, Ordering& ordering) override {
    launch.listen<OfLaunch>(*this, launch, ordering.operation());
  }

 private:
  // A launch's serial, and a block's number.
  using Key = std::pair<std::uint32_t, std::uint32_t>;

  class OfLaunch : public Listener {
   public:
    OfLaunch(Timelines& all, const Launch& launch, const Operation& operation)
        : all_(all), launch_(launch), operation_(operation) {}

    void barrierReleased(Block& block) override { all_.recordings_[{operation_.serial, block.id}].add(block); }
    void blockEnded(Block& block) override { all_.retire({operation_.serial, block.id}); }
    // Gives the finding the timelines of its blocks, as far as they have come.
    void found(Finding& finding) override;

   private:
    Timeline timelineOf(const Operation& operation, const Dim& index) const;

    Timelines& all_;
    const Launch& launch_;
    const Operation& operation_;
  };

  // Of the blocks that have ended, only the latest are kept.
  void retire(const Key& key) {
    constexpr std::size_t kMostEnded = 1 << 12;
    if (recordings_.contains(key)) ended_.push_back(key);
    if (ended_.size() <= kMostEnded) return;
    recordings_.erase(ended_.front());
    ended_.pop_front();
  }

  const Operations& operations_;
  std::map<Key, Recording> recordings_;
  std::deque<Key> ended_;
};

std::uint32_t rankOf(const Dim& at, const Dim& shape) { return (at[2] * shape[1] + at[1]) * shape[0] + at[0]; }

Timeline Timelines::OfLaunch::timelineOf(const Operation& operation, const Dim& index) const {
  Timeline timeline{.block = index,
                    .warps = static_cast<unsigned>(roundUp(volume(operation.block), kWarpSize) / kWarpSize),
                    .kernel = operation.kernel->name};
  if (const auto known = all_.recordings_.find({operation.serial, rankOf(index, operation.grid)});
      known != all_.recordings_.end()) {
    timeline.releases = known->second.kept;
    timeline.releases.insert(timeline.releases.end(), known->second.latest.begin(), known->second.latest.end());
  }
  return timeline;
}

void Timelines::OfLaunch::found(Finding& finding) {
  constexpr std::size_t kMostBlocks = 8;
  if (finding.timeline) return;
  std::vector<std::pair<const Operation*, Timeline>> all;
  const auto of = [&](const Operation& operation, const Dim& index) -> Timeline& {
    const auto known = std::ranges::find_if(
        all, [&](const auto& one) { return one.first == &operation && one.second.block == index; });
    return known != all.end() ? known->second : all.emplace_back(&operation, timelineOf(operation, index)).second;
  };
  const auto next = [](const Timeline& timeline) {
    return timeline.releases.empty() ? 0 : timeline.releases.back().number + 1;
  };
  // A race's own thread is its last.
  for (const Location& location : finding.locations | std::views::reverse) {
    if (!location.block || !location.thread) continue;
    const auto& others = all_.operations_.allUnsettled();
    const auto other = std::ranges::find(others, location.operation, &Operation::serial);
    const Operation& operation = other != others.end() ? **other : operation_;
    Timeline& timeline = of(operation, *location.block);
    timeline.marks.insert(timeline.marks.begin(), {rankOf(*location.thread, operation.block) / kWarpSize,
                                                   next(timeline), location.line, location.label});
  }
  if (all.empty() && !finding.locations.empty()) {
    for (const bool isCited : {true, false}) {
      for (const Block* block : launch_.hungBlocks()) {
        const Dim index = std::to_array(block->index);
        if ((finding.locations.front().block == index) != isCited || (!isCited && !isHang(finding.kind)) ||
            all.size() == kMostBlocks)
          continue;
        Timeline& timeline = of(operation_, index);
        markWaits(timeline, *block, next(timeline), finding.kind == Kind::Livelock);
      }
    }
  }
  for (auto& [operation, timeline] : all)
    (finding.timeline ? finding.timelines.emplace_back() : finding.timeline.emplace()) = std::move(timeline);
}

constexpr CheckerKind kTimelines{
    "timelines", Stage::Inspects, [](const Checking& checking) -> std::unique_ptr<Checker> {
      return checking.options.timelines ? std::make_unique<Timelines>(checking.operations) : nullptr;
    }};
HEDDLE_REGISTER_IN(checkerKinds, kTimelines);

}  // namespace
}  // namespace heddle
