// Records where each warp stood at each barrier, to show how a block came to a finding.
#include <algorithm>
#include <deque>

#include "base/digest.h"
#include "check/checker.h"
#include "check/describe.h"

namespace heddle {
namespace {

constexpr std::size_t kFirst = 6;
constexpr std::size_t kAfterDivergence = 24;
constexpr std::size_t kLast = 6;

class Timelines : public Listener {
 public:
  Timelines(const Checking& /*checking*/, const Launch& launch) : launch_(launch) {}

  void blockStarted(Block& block) override;
  void barrierReleased(Block& block) override;
  // Gives the finding the timeline of its block, as far as it has come.
  void found(Finding& finding) override;

 private:
  // A long run keeps its first releases, those around its first divergence, and its last.
  struct Recording {
    std::uint64_t count = 0;
    std::uint64_t keepUntil = 0;
    bool diverged = false;
    std::vector<Timeline::Release> kept;
    std::deque<Timeline::Release> latest;
  };

  const Launch& launch_;
  std::vector<Recording> blocks_;  // by seat
};

void Timelines::blockStarted(Block& block) {
  if (blocks_.size() <= block.seat) blocks_.resize(block.seat + 1);
  blocks_[block.seat] = {.keepUntil = kFirst};
}

void Timelines::barrierReleased(Block& block) {
  Recording& recording = blocks_[block.seat];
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

void Timelines::found(Finding& finding) {
  if (finding.timeline || finding.locations.empty()) return;
  const auto index = (finding.kind == Kind::DataRace ? finding.locations.back() : finding.locations.front()).block;
  const auto block = std::ranges::find_if(launch_.residents().blocks(),
                                          [&](const Block* other) { return std::to_array(other->index) == index; });
  if (block == launch_.residents().blocks().end()) return;
  const Recording& recording = blocks_[(*block)->seat];
  Timeline timeline{*index, static_cast<unsigned>((*block)->warps.size()), recording.kept, {}};
  timeline.releases.insert(timeline.releases.end(), recording.latest.begin(), recording.latest.end());
  const Dim& shape = launch_.spec().block;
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

constexpr CheckerKind kTimelines{"timelines", Stage::Inspects, [](const Checking& checking) {
                                   return checking.options.timelines ? listenerForEachLaunch<Timelines>(checking)
                                                                     : nullptr;
                                 }};
HEDDLE_REGISTER_IN(checkerKinds, kTimelines);

}  // namespace
}  // namespace heddle
