#include "report/timeline.h"

#include <algorithm>
#include <map>

namespace heddle {
namespace {

unsigned countStrays(const Timeline::Release& release) {
  unsigned count = 0;
  for (unsigned warp = 0; warp < release.warps.size(); ++warp)
    count += strays(release, warp).empty() ? 0 : release.warps[warp].size() + 1;
  return count;
}

}  // namespace

Timeline::Wait usualWait(const Timeline::Release& release) {
  std::map<std::uint64_t, Timeline::Wait> places{{0, {}}};
  for (const auto& waits : release.warps) {
    for (const Timeline::Wait& wait : waits) {
      if (wait.line != 0) places[wait.place] = {wait.line, places[wait.place].lanes + wait.lanes, wait.place};
    }
  }
  return std::ranges::max_element(places, {}, [](const auto& entry) { return entry.second.lanes; })->second;
}

std::vector<Timeline::Wait> strays(const Timeline::Release& release, unsigned warp) {
  std::vector<Timeline::Wait> waits = warp < release.warps.size() ? release.warps[warp] : std::vector<Timeline::Wait>{};
  const std::uint64_t usual = usualWait(release).place;
  std::erase_if(waits, [&](const Timeline::Wait& wait) { return wait.line == 0 || wait.place == usual; });
  return waits;
}

const Timeline::Release* firstFall(const Timeline& timeline) {
  const auto fall = std::ranges::find_if(timeline.releases, countStrays);
  return fall != timeline.releases.end() ? &*fall : nullptr;
}

std::pair<unsigned, unsigned> clutterOf(const Timeline& timeline) {
  const Timeline::Release* fall = firstFall(timeline);
  unsigned total = 0;
  for (const Timeline::Release& release : timeline.releases) total += countStrays(release);
  return {fall != nullptr ? countStrays(*fall) : 0, total};
}

}  // namespace heddle
