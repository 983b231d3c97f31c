#include <fmt/format.h>

#include "check/help.h"

namespace heddle {
namespace {

constexpr Signs kBlockBarriers = signs(Sign::Barrier, Sign::WiderBarrier);
constexpr const char* kMakeAtomic = "; or, if either order will do, make the plain access atomic too";

}  // namespace

// The two accesses, in an order in which one thread could make them with no barrier between.
struct Helper::Leg {
  const Site& from;
  const Site& to;
  Ways ways;
};

std::string Helper::offer(const std::string& change, const Outline& outline, const Landmarks& gaps) const {
  constexpr std::size_t kMost = 32;
  const std::size_t first = finding_.remedies.size();
  for (const Landmark* gap : std::span(gaps).first(std::min(kMost, gaps.size()))) {
    const Remedy remedy{change, placeOf(outline, *gap)};
    const auto isSame = [&](const Remedy& other) {
      return other.place.line == gap->line && other.place.file == remedy.place.file;
    };
    if (std::none_of(finding_.remedies.begin() + static_cast<std::ptrdiff_t>(first), finding_.remedies.end(), isSame))
      finding_.remedies.push_back(remedy);
  }
  return gaps.empty() ? "" : adviceFor(finding_.remedies[first], finding_);
}

// One that stays within a pass of its loop comes first.
std::vector<Helper::Leg> Helper::legs(Signs closed) const {
  const auto [first, second] = std::minmax({&earlier_.site, &later_.site},
                                           [](const Site* a, const Site* b) { return a->position < b->position; });
  std::vector<Leg> all;
  for (const auto& [from, to] : {std::pair{first, second}, {second, first}}) {
    if (std::optional<Ways> ways = Ways::between(*outline(), from->position, to->position, closed))
      all.push_back({*from, *to, std::move(*ways)});
    if (first->position == second->position) break;
  }
  return all;
}

std::string Helper::offerBarrier(const Leg& leg, bool inCluster) const {
  const Landmarks gaps = cheapestFirst(*outline(), only(leg.ways.onAll, kGaps));
  const Landmarks uniform = uniformOf(*outline(), gaps);
  if (inCluster) return offer("cooperative_groups::this_cluster().sync();", *outline(), uniform);
  const std::string inBlock = offer("__syncthreads();", *outline(), uniform);
  if (apart_ != Distance::Warp) return inBlock;
  // A branch that whole warps take does no harm to a warp's barrier, but the outline cannot tell one.
  const std::string inWarp = offer("__syncwarp();", *outline(), uniform.empty() ? gaps : uniform);
  // The two may be of one warp only because the input is small.
  if (!inBlock.empty()) return inBlock + " (a __syncwarp() will do if, at any size, only one warp's lanes share it)";
  return inWarp.empty() ? inWarp : inWarp + ", with the mask of the lanes that come there";
}

std::string Helper::whyBarriersFail(const Leg& leg) const {
  const Outline& own = *outline();
  const auto passed = [&](Sign sign) {
    const Landmarks found = only(leg.ways.onShortest, signs(sign));
    return found.empty() ? "" : lineOf(own, *found.front());
  };
  if (const std::string line = passed(Sign::WarpBarrier); !line.empty())
    return fmt::format(
        apart_ == Distance::Warp
            ? fmt::runtime("the __syncwarp() at {} does not join these two lanes, because its mask leaves one out, or "
                           "one does not come to it")
            : fmt::runtime(
                  "the __syncwarp() at {} orders only the lanes of one warp, and these threads are in different ones"),
        line);
  if (const std::string line = passed(Sign::NamedBarrier); !line.empty())
    return fmt::format("the named barrier at {} does not make the one thread wait for the other", line);

  const Location& from = finding_.locations[&leg.from == &later_.site ? 1 : 0];
  const Location& to = finding_.locations[&leg.from == &later_.site ? 0 : 1];
  for (const Landmark* barrier : landmarksIn(own, kBlockBarriers)) {
    const bool isBetweenLines = from.file == to.file && from.file == own.files[barrier->file].name &&
                                from.function == to.function && to.line < barrier->line && barrier->line < from.line;
    const auto isBetween = [&](const Site& a, const Site& b) {
      return a.position < barrier->position && barrier->position < b.position;
    };
    if (isBetweenLines || isBetween(leg.to, leg.from))
      return fmt::format("the barrier at {0} orders {1} before {2}, but nothing orders {2} before {1} runs again",
                         lineOf(own, *barrier), lineOf(leg.to), lineOf(leg.from));
    if (isBetween(leg.from, leg.to))
      return fmt::format("the barrier at {} lies in a branch or a loop that these threads did not enter",
                         lineOf(own, *barrier));
  }
  if (const std::string line = passed(Sign::Fence); !line.empty())
    return fmt::format("the fence at {} makes no thread wait for another", line);
  if (const std::string line = passed(Sign::WarpExchange); !line.empty() && apart_ == Distance::Warp)
    return fmt::format("the shuffle or vote at {} orders no memory", line);
  return {};
}

// What to do where no barrier can stand between the two.
std::string Helper::withoutBarrier() const {
  if (earlier_.accessor.atomic || later_.accessor.atomic)
    return "make the plain access atomic too, or move it out, behind a barrier";
  return earlier_.accessor.writes && later_.accessor.writes
             ? "let one thread store, give each thread its own element, or use an atomic"
             : "move one of them out, behind a barrier that all threads reach";
}

void Helper::withBarrier(bool inCluster) const {
  const bool isOneLine = finding_.locations[0].line == finding_.locations[1].line &&
                         finding_.locations[0].file == finding_.locations[1].file;
  const bool bothStore = earlier_.site.action == Action::Write && later_.site.action == Action::Write;
  const char* barrier = inCluster ? "cluster.sync()" : "__syncthreads()";
  const std::string forOneLine = bothStore
                                     ? "let one thread store, give each thread its own element, or use an atomic"
                                     : fmt::format(
                                           "if the threads update one element, use an atomic such as atomicAdd(); if "
                                           "each reads another's, read it into a variable, and write after a {}",
                                           barrier);
  const char* orAtomic = earlier_.accessor.atomic != later_.accessor.atomic ? kMakeAtomic : "";
  // No statements are known of a source that is not C++, or that was not there.
  if (outline() == nullptr || landmarksIn(*outline(), kGaps).empty())
    return say(isOneLine ? forOneLine
                         : fmt::format("put a {} between the accesses at {} and {}{}", barrier, lineOf(earlier_.site),
                                       lineOf(later_.site), orAtomic));

  const Signs closed = inCluster ? signs(Sign::WiderBarrier) : kBlockBarriers;
  std::vector<Leg> all = apart_ == Distance::Warp ? legs(closed | signs(Sign::WarpBarrier)) : std::vector<Leg>();
  if (all.empty()) all = legs(closed);
  std::vector<std::string> advice;
  for (const Leg& leg : all) advice.push_back(offerBarrier(leg, inCluster));
  const std::string reason =
      inCluster     ? "the threads are in different blocks of a cluster, so no __syncthreads() can order them"
      : all.empty() ? ""
                    : whyBarriersFail(all.front());
  if (isOneLine && (all.empty() || advice.front().empty() || (bothStore && all.front().ways.goesRound))) {
    const bool fitsLoop = !all.empty() && !advice.back().empty();
    return say(
        inCluster ? reason : "",
        forOneLine + (fitsLoop ? "; or, if the threads are in different passes of the loop, " + advice.back() : ""));
  }
  if (all.empty())
    return say(legs(0).empty() ? "the accesses lie in different branches, so no barrier can stand between them"
                               : "the threads have not waited at the same barriers on their ways here",
               withoutBarrier());
  if (advice.front().empty())
    return say(fmt::format("{}no place between {} and {} is reached by all threads",
                           reason.empty() ? "" : reason + ", and ", lineOf(all.front().from), lineOf(all.front().to)),
               fmt::format("end the branch or the loop after the first, and put a {} there{}", barrier, orAtomic));
  const bool needsSecond = all.size() > 1 && !advice.back().empty();
  say(reason, advice.front() + (needsSecond ? ", and for the loop's next pass, " + advice.back() : "") + orAtomic);
}

void Helper::withinBlock() { withBarrier(false); }
void Helper::withinCluster() { withBarrier(true); }

}  // namespace heddle
