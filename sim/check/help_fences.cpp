// Data passes between blocks by four steps: a fence and the setting of a flag, then the reading of that and a fence.
// Which flag is meant is a guess: the nearest in the function's order.
#include <fmt/format.h>

#include "check/help.h"

namespace heddle {
namespace {

const char* fenceFor(Scope scope) { return scope == Scope::System ? "__threadfence_system();" : "__threadfence();"; }

std::string tooNarrow(const Landmark& landmark, const std::string& line, Scope needed) {
  constexpr std::array kScopes{"block", "cluster", "device", "system"};
  return fmt::format(
      "the {} at {} has {} scope, which leaves out the other {}: give it {} scope{}",
      landmark.sign == Sign::Fence ? "fence" : "atomic", line, kScopes[static_cast<unsigned>(landmark.scope)],
      needed == Scope::System ? "side" : "thread", kScopes[static_cast<unsigned>(needed)],
      landmark.sign == Sign::Fence
          ? fmt::format(", as {} has", std::string_view(fenceFor(needed)).substr(0, std::strlen(fenceFor(needed)) - 1))
          : "");
}

// A volatile access to the data itself is no flag.
Landmarks flagsOf(const Site& site, Sign sign, unsigned ownLine) {
  Landmarks flags = sign == Sign::SetsFlag ? landmarksIn(*site.outline, signs(sign), site.position)
                                           : landmarksIn(*site.outline, signs(sign), 0, site.position);
  std::erase_if(flags, [&](const Landmark* flag) { return flag->line == ownLine; });
  if (sign == Sign::ReadsFlag) std::ranges::reverse(flags);
  return flags;
}

const Landmark* widest(const Landmarks& landmarks) {
  return landmarks.empty() ? nullptr : *std::ranges::max_element(landmarks, {}, &Landmark::scope);
}

// Where a block's barrier would hand an access on to the one thread that signals, or from the one that waits.
Landmarks missingBarrier(const Outline& outline, std::uint32_t from, std::uint32_t to) {
  const std::optional<Ways> ways = Ways::between(outline, from, to, signs(Sign::Barrier, Sign::WiderBarrier));
  Landmarks gaps = ways ? only(ways->onAll, kGaps) : Landmarks();
  gaps = uniformOf(outline, gaps);
  return cheapestFirst(outline, gaps);
}

}  // namespace

// These two are empty if their half is in place.
std::string Helper::releaseHelp(Scope needed) const {
  const Site& site = earlier_.site;
  const Outline& own = *site.outline;
  const Landmarks flags = flagsOf(site, Sign::SetsFlag, finding_.locations[0].line);
  const Landmark& flag = *flags.front();
  constexpr Signs kReleases = signs(Sign::Fence, Sign::Release);
  const Landmark* fence = widest(landmarksIn(own, kReleases, site.position, flags.back()->position + 1));
  if (fence != nullptr && fence->scope < needed) return tooNarrow(*fence, lineOf(own, *fence), needed);
  if (fence != nullptr && widest(flags)->scope < Scope::Device) return tooNarrow(flag, lineOf(own, flag), needed);
  const Landmarks first = landmarksIn(own, kReleases, site.position, flag.position + 1);
  if (!first.empty()) {
    const Landmarks gaps =
        isUniform(own, flag.position) ? Landmarks() : missingBarrier(own, site.position, flag.position);
    if (gaps.empty()) return {};
    return fmt::format(
        "the thread that sets the flag at {} does not wait for the others of its block, so its fence does not cover "
        "their accesses: {}",
        lineOf(own, flag), offer("__syncthreads();", own, gaps));
  }
  Landmarks gaps;
  for (const Landmark* each : flags) {
    const Landmarks before = landmarksIn(own, signs(Sign::Statement), site.position, each->position + 1);
    if (!before.empty()) gaps.push_back(before.back());
  }
  const Landmarks late = landmarksIn(own, signs(Sign::Fence), flag.position);
  const Landmarks early = landmarksIn(own, signs(Sign::Fence), 0, site.position);
  const std::string advice = offer(fenceFor(needed), own, gaps);
  return fmt::format("no fence stands between {} and the flag or lock that {} sets{}: {}", lineOf(site),
                     lineOf(own, flag),
                     !late.empty()    ? fmt::format(" (the one at {} comes after both)", lineOf(own, *late.front()))
                     : !early.empty() ? fmt::format(" (the one at {} comes before both)", lineOf(own, *early.back()))
                                      : "",
                     advice.empty() ? "put one there" : advice);
}

std::string Helper::acquireHelp(Scope needed) const {
  const Site& site = later_.site;
  const Outline& own = *site.outline;
  const Landmarks flags = flagsOf(site, Sign::ReadsFlag, finding_.locations[1].line);
  const Landmark& flag = *flags.front();
  const Landmark* fence = widest(landmarksIn(own, signs(Sign::Fence, Sign::Acquire), flag.position - 1, site.position));
  if (fence != nullptr && fence->scope < needed) return tooNarrow(*fence, lineOf(own, *fence), needed);
  const std::optional<Ways> fromStart = Ways::between(own, 1, site.position, 0);
  const bool hasReadIt = !fromStart || std::ranges::count(fromStart->onAll, &flag) != 0;
  const Landmarks barriers = hasReadIt ? Landmarks() : missingBarrier(own, flag.position, site.position);
  if (fence != nullptr && barriers.empty()) return {};
  if (fence != nullptr)
    return fmt::format("only the thread that reads the flag at {} waits for it, and the others of its block go on: {}",
                       lineOf(own, flag), offer("__syncthreads();", own, barriers));
  Landmarks gaps = landmarksIn(own, signs(Sign::Statement), flag.position, site.position + 1);
  const Landmarks early = landmarksIn(own, signs(Sign::Fence), 0, flag.position);
  const std::string advice = offer(fenceFor(needed), own, gaps);
  return fmt::format("no fence stands between the flag or lock that {} reads and {}{}: {}", lineOf(own, flag),
                     lineOf(site),
                     early.empty() ? "" : fmt::format(" (the one at {} comes before both)", lineOf(own, *early.back())),
                     advice.empty() ? "put one there" : advice);
}

// False unless each side that is a kernel has a flag where it would need one.
bool Helper::withFlags(Scope needed) const {
  const auto has = [&](const Side& side, Sign sign, unsigned index) {
    return side.site.outline != nullptr && !flagsOf(side.site, sign, finding_.locations[index].line).empty();
  };
  const bool sets = has(earlier_, Sign::SetsFlag, 0);
  const bool reads = has(later_, Sign::ReadsFlag, 1);
  const bool wasReleased = relation_ == Relation::Unacquired;
  if ((!sets && !earlier_.accessor.isHost && !wasReleased) || (!reads && !later_.accessor.isHost) || (!sets && !reads))
    return false;
  const std::string release = sets && !wasReleased ? releaseHelp(needed) : "";
  const std::string acquire = reads ? acquireHelp(needed) : "";
  if (release.empty() && acquire.empty() && (wasReleased || apart_ == Distance::Device)) return false;
  say(release.empty() && acquire.empty()
          ? "the fences are in place, but this thread has not read a flag that was set after the other access: "
            "check which flag it waits for, and for which value"
          : release + (release.empty() || acquire.empty() ? "" : ". Also, ") + acquire);
  return true;
}

void Helper::betweenBlocks() {
  if (withFlags(Scope::Device)) return;
  if (relation_ == Relation::Unacquired)
    return say(
        "the data was released but not acquired: the thread that reads the flag needs a __threadfence() after that, or "
        "acquire order");
  const bool isOneLine = finding_.locations[0].line == finding_.locations[1].line;
  for (const Side* side : {&earlier_, &later_}) {
    if (side->accessor.writes)
      finding_.remedies.push_back({"store to the block's own elements", finding_.locations[side == &later_ ? 1 : 0]});
  }
  if (outline() != nullptr && !isOneLine) {
    const auto [from, to] = std::minmax(earlier_.site.position, later_.site.position);
    if (const std::optional<Ways> ways = Ways::between(*outline(), from, to, signs(Sign::WiderBarrier)))
      offer("barrier for the whole grid", *outline(), only(ways->onAll, kGaps));
  }
  say("the threads are in different blocks, so no __syncthreads() can order them",
      std::string(isOneLine
                      ? "use an atomic, or give each block its own elements"
                      : "give each block its own elements, split the kernel in two, or pass a flag between fences") +
          (earlier_.accessor.atomic != later_.accessor.atomic
               ? "; or, if either order will do, make the plain access atomic too"
               : ""));
}

void Helper::forPlainFlag() {
  const Site& read = (later_.site.flags & kAwaited) != 0 ? later_.site : earlier_.site;
  say(fmt::format("the loop at {} waits for a plain variable, which the compiler may read only once", lineOf(read)),
      "make the flag an atomic, such as cuda::atomic_ref, and store it with release order and load it with acquire "
      "order");
}

}  // namespace heddle
