// Help where something is still under way: a copy, a wgmma, or another stream's work.
#include <fmt/format.h>

#include "abi/async_proxy.h"
#include "check/describe.h"
#include "check/help.h"
#include "check/places.h"

namespace heddle {
namespace {

std::string ptx(std::string_view instructions) {
  return fmt::format(R"(asm volatile("{};" ::: "memory");)", instructions);
}

// The gaps after the last commit and before the last barrier come first, and of those the latest.
Landmarks gapsForWait(const Ways& ways) {
  Landmarks best;
  Landmarks open;
  for (const Landmark* landmark : ways.onAll) {
    if (landmark->sign == Sign::CopyCommit) best.clear(), open.clear();
    if ((signs(landmark->sign) & kGaps) != 0) open.insert(open.begin(), landmark);
    if (landmark->sign != Sign::Barrier) continue;
    best.insert(best.begin(), open.begin(), open.end());
    open.clear();
  }
  best.insert(best.end(), open.begin(), open.end());
  return best;
}

// It is empty for a wait that has nothing to do with the two.
std::string whyItFails(const Wait& wait, const Operation& first, const Helper::Side& second) {
  const bool isSeconds = !second.accessor.isHost && wait.stream == second.operation->stream;
  if (!second.accessor.isHost && wait.issued > second.operation->number)
    return isSeconds && first.precedes(wait.covers) ? "comes after the work that was to wait" : "";
  if (wait.issued <= first.number && !isSeconds) return {};
  if (wait.kind == Wait::Kind::None) return "is no wait";
  if (first.precedes(wait.covers)) return wait.stream ? "makes another stream wait" : "";
  if (wait.stream && !isSeconds) return {};
  if (wait.kind == Wait::Kind::Stream) return "is for another stream";
  return wait.covers.empty()              ? "waits for an event that has not been recorded"
         : wait.covers[first.stream] != 0 ? "waits for an event that was recorded before that work was issued"
                                          : "waits for an event that was recorded in another stream, or too early";
}

}  // namespace

void Helper::forPendingCopy(bool isOwn) {
  const std::optional<Ways> ways =
      outline() != nullptr ? Ways::between(*outline(), earlier_.site.position, later_.site.position, 0) : std::nullopt;
  if (!ways)
    return say(
        "wait for the asynchronous copy first, with __pipeline_wait_prior() or cp.async.wait_group; a barrier does not "
        "wait for it");
  const Outline& own = *outline();
  const Landmarks steps = only(ways->onShortest, signs(Sign::CopyCommit, Sign::CopyWait, Sign::Barrier));
  const auto last = [&](Sign sign) { return std::ranges::find(steps.rbegin(), steps.rend(), sign, &Landmark::sign); };
  const auto wait = last(Sign::CopyWait);
  const auto barrier = last(Sign::Barrier);
  const bool isCommitted = std::ranges::find(wait == steps.rend() ? steps.rbegin() : wait, steps.rend(),
                                             Sign::CopyCommit, &Landmark::sign) != steps.rend();
  const std::string advice =
      offer(isCommitted ? "__pipeline_wait_prior(0);" : ptx("cp.async.wait_all"), own, gapsForWait(*ways));
  const bool needsBarrier = !isOwn && barrier == steps.rend();
  std::string reason = barrier != steps.rend()
                           ? fmt::format("the barrier at {} does not wait for the copy", lineOf(own, **barrier))
                           : "nothing waits for the copy";
  if (wait != steps.rend()) {
    reason = fmt::format("the wait at {} {}", lineOf(own, **wait),
                         !isCommitted ? "covers only copies that have been committed, and this one has not"
                         : !isOwn && wait < barrier ? "covers only its own thread's copies, and no barrier follows it"
                                                    : "leaves this copy's group pending, so its count is too high");
  }
  if (needsBarrier && wait != steps.rend() && isCommitted) {
    finding_.remedies.clear();
    Landmarks gaps = landmarksIn(own, kGaps, (*wait)->position, later_.site.position + 1);
    gaps = uniformOf(own, gaps);
    return say(reason, gaps.empty() ? "put a __syncthreads() after it" : offer("__syncthreads();", own, gaps));
  }
  say(reason,
      (advice.empty() ? "wait for it first" : advice) + (needsBarrier ? ", and a __syncthreads() after that" : ""));
}

void Helper::forAsyncAccess() {
  const Site& site = earlier_.site;
  const std::optional<Ways> ways =
      outline() != nullptr ? Ways::between(*outline(), site.position, later_.site.position, 0) : std::nullopt;
  const bool isGrouped = site.name == kWgmma || (site.flags & kGrouped) != 0;
  const Landmarks waits = ways && isGrouped ? only(ways->onShortest, signs(Sign::CopyWait)) : Landmarks();
  if (ways && isGrouped)
    offer(ptx(site.name == kWgmma ? "wgmma.wait_group.sync.aligned 0" : "cp.async.bulk.wait_group 0"), *outline(),
          gapsForWait(*ways));
  say(fmt::format("the {} at {} lasts until {}, and {}", site.name, lineOf(site), describeWait(site),
                  waits.empty() ? "no barrier waits for it"
                                : fmt::format("the wait at {} leaves it pending, or is not ordered before this access",
                                              lineOf(*outline(), *waits.back()))),
      "wait that way first, in this thread or in one that it then synchronises with");
}

void Helper::forProxyFence(bool shared) {
  const Site& later = later_.site;
  const char* fence = shared ? "fence.proxy.async.shared::cta" : "fence.proxy.async.global";
  std::string reason = "the accesses are in order, but in different proxies";
  if (later.name == kTensorMap) {
    return say(reason,
               fmt::format("put a releasing fence.proxy.tensormap after the write at {}, and then one that acquires "
                           "this map in each block that uses it at {}",
                           lineOf(earlier_.site), lineOf(later)));
  }
  if (outline() != nullptr) {
    if (const std::optional<Ways> ways = Ways::between(*outline(), earlier_.site.position, later.position, 0))
      offer(ptx(fence), *outline(), gapsForWait(*ways));
    if (const Landmarks fences = landmarksIn(*outline(), signs(Sign::ProxyFence)); !fences.empty())
      reason += fmt::format(", and the proxy fence at {} is not ordered between them, or is for other memory",
                            lineOf(*outline(), *fences.front()));
  }
  say(reason, fmt::format("put a {} after the write at {}, and before the {} at {} is issued", fence,
                          lineOf(earlier_.site), later.name, lineOf(later)));
}

void Helper::forDependentLaunch() {
  const Site& site = later_.site;
  std::string reason = "a programmatic dependent launch may begin before the one that it depends on has ended";
  std::string advice;
  if (site.outline != nullptr) {
    if (const Landmarks waits = landmarksIn(*site.outline, signs(Sign::DependencyWait)); !waits.empty())
      reason +=
          fmt::format(", and this thread has not passed the wait at {} by then", lineOf(*site.outline, *waits.front()));
    const Landmarks gaps = landmarksIn(*site.outline, kGaps, 0, site.position + 1);
    advice = offer("cudaGridDependencySynchronize();", *site.outline, cheapestFirst(*site.outline, gaps));
  }
  say(reason, advice.empty() ? "call cudaGridDependencySynchronize() before this access" : advice);
}

void Helper::betweenStreams(const std::deque<Wait>& waits, const HostStack& laterAt) {
  const bool withHost = earlier_.accessor.isHost || later_.accessor.isHost;
  const bool isFar = withHost || earlier_.operation->device != later_.operation->device;
  if (earlier_.accessor.atomic && later_.accessor.atomic &&
      std::min(earlier_.accessor.scope, later_.accessor.scope) == Scope::Device)
    return say(fmt::format("an atomic of device scope is not atomic for {}", withHost ? "the host" : "another device"),
               "use system scope, such as atomicAdd_system()");
  const bool waitsForFlag = relation_ == Relation::Unacquired || later_.accessor.isHost || later_.operation->polls;
  if (waitsForFlag && !earlier_.accessor.isCopy && withFlags(isFar ? Scope::System : Scope::Device)) {
    if (later_.accessor.isHost) finding_.help += "; or, if the host polls no flag, wait for the stream first";
    return;
  }
  if (relation_ == Relation::Unacquired)
    return say("the flag was read but nothing acquired",
               isFar ? "add a __threadfence_system() after reading it" : "add a __threadfence() after reading it");

  // The order in which they ran need not be the one in which they were issued.
  const bool isReversed =
      earlier_.accessor.isHost || (!later_.accessor.isHost && later_.operation->number < earlier_.operation->number);
  const Side& first = isReversed ? later_ : earlier_;
  const Side& second = isReversed ? earlier_ : later_;
  if (first.accessor.isHost) return say("nothing orders the two host threads", "use a mutex, or join the first");
  // Waits would end the race, and leave the kernel where it was not meant to be.
  for (const auto& [own, other] : {std::pair(first.operation, second.operation), {second.operation, first.operation}}) {
    if (!withHost && own->device != other->device && own->ownerOfBuffers == other->device)
      return say(
          fmt::format("a kernel ran on device {}, and all its buffers are device {}'s", own->device, other->device),
          fmt::format("call cudaSetDevice({}) before its launch; or, if it is meant to run there, order the two "
                      "with an event",
                      other->device));
  }
  finding_.remedies = {{"cudaDeviceSynchronize();", locate(isReversed ? second.operation->issuedAt : laterAt, "")},
                       {"cudaDeviceSynchronize();", locate(first.operation->issuedAt, ""), true}};
  std::string reason =
      withHost ? fmt::format("the {} may still be running when the host touches this memory", first.operation->what)
               : "nothing orders the two streams";
  for (auto wait = waits.rbegin(); wait != waits.rend(); ++wait) {
    const std::string why = whyItFails(*wait, *first.operation, second);
    if (why.empty()) continue;
    finding_.related.push_back(locate(wait->at, "this " + why));
    reason = fmt::format("the {} {}", wait->call, why);
    break;
  }
  say(reason, withHost ? "wait for its own stream first, with cudaStreamSynchronize() or cudaEventSynchronize()"
                       : "record an event after the first's work, and cudaStreamWaitEvent() on it before the second's; "
                         "or use one stream");
}

}  // namespace heddle
