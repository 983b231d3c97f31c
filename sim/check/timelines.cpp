#include "check/timelines.h"

#include <algorithm>

#include "abi/digest.h"

namespace heddle {
namespace {

constexpr std::size_t kFirst = 6;
constexpr std::size_t kAfterDivergence = 24;
constexpr std::size_t kLast = 6;

}  // namespace

void Timelines::blockStarted(Block& block) {
  if (blocks_.size() <= block.slot) blocks_.resize(block.slot + 1);
  blocks_[block.slot] = {.keepUntil = kFirst};
}

void Timelines::barrierReleased(Block& block) {
  Recording& recording = blocks_[block.slot];
  Timeline::Release release{recording.count++, std::vector<std::vector<Timeline::Wait>>(block.warps.size())};
  for (const Thread& thread : block.threads) {
    const bool waits = thread.state == ThreadState::AtBarrier;
    const std::uint64_t place = waits ? mix(thread.site->position, thread.callPath()) >> 32 : 0;
    std::vector<Timeline::Wait>& warp = release.warps[thread.warp()];
    auto wait = std::ranges::find(warp, place, &Timeline::Wait::place);
    if (wait == warp.end())
      wait = warp.insert(wait, {waits ? userFrame(thread.site->frame, thread.calls)->line : 0, 0, place});
    ++wait->lanes;
  }
  if (block.diverged && !std::exchange(recording.diverged, true))
    recording.keepUntil = recording.count + kAfterDivergence;
  recording.latest.push_back(std::move(release));
  if (recording.count <= recording.keepUntil) {
    std::ranges::move(recording.latest, std::back_inserter(recording.kept));
    recording.latest.clear();
  } else if (recording.latest.size() > kLast) {
    recording.latest.pop_front();
  }
}

void Timelines::attachTo(Finding& finding) const {
  if (grid_ == nullptr || finding.timeline || finding.locations.empty()) return;
  const auto index = (finding.kind == Kind::DataRace ? finding.locations.back() : finding.locations.front()).block;
  const auto block =
      std::ranges::find_if(grid_->resident(), [&](const Block* other) { return std::to_array(other->index) == index; });
  if (block == grid_->resident().end()) return;
  const Recording& recording = blocks_[(*block)->slot];
  Timeline timeline{*index, static_cast<unsigned>((*block)->warps.size()), recording.kept, {}};
  timeline.releases.insert(timeline.releases.end(), recording.latest.begin(), recording.latest.end());
  const Dim& shape = grid_->launch().block;
  for (const Location& location : finding.locations) {
    if (location.block != index) continue;
    if (location.thread) {
      const Dim& at = *location.thread;
      timeline.marks.push_back({((at[2] * shape[1] + at[1]) * shape[0] + at[0]) / kWarpSize, recording.count,
                                location.line, location.label});
    }
  }
  if (finding.locations.front().thread == std::nullopt) {
    for (unsigned warp = 0; warp < timeline.warps; ++warp) {
      const auto lanes =
          std::span((*block)->threads).subspan(std::size_t{warp} * kWarpSize, std::popcount((*block)->lanesOf(warp)));
      const auto live = std::ranges::find_if(
          lanes, [](const Thread& thread) { return thread.state != ThreadState::Exited && thread.site != nullptr; });
      if (live == lanes.end()) continue;
      const bool loops = finding.kind == Kind::Livelock && live->cycle.loop != nullptr;
      timeline.marks.push_back({warp, recording.count,
                                userFrame((loops ? live->cycle.loop : live->site)->frame, live->calls)->line,
                                loops ? "loops" : "waits"});
    }
  }
  finding.timeline = std::move(timeline);
}

}  // namespace heddle
