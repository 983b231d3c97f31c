// Says what a race is, and what would order its two accesses.
#include <fmt/format.h>

#include "check/races.h"

namespace heddle {
namespace {

struct Circumstances {
  const Site& earlier;
  const Site& later;
  unsigned earlierLine;
  unsigned laterLine;
  bool byHost = false;
  bool pending = false;
  bool sameLaunch = false;
  bool sameBlock = false;
  bool sameWarp = false;
  bool fenced = false;  // the kernel has fences, polling or ordered atomics, so it means to order threads that way
};

std::string helpFor(const Circumstances& race, Relation relation, bool sameValue) {
  if (race.byHost)
    return "wait for the stream with cudaStreamSynchronize() or an event before the host touches this memory";
  if (race.pending)
    return "wait for the asynchronous copy first, with __pipeline_wait_prior() or cp.async.wait_group; a barrier does "
           "not wait for it";
  if (!race.sameLaunch)
    return "nothing orders the two streams: record an event in the first and cudaStreamWaitEvent() on it in the "
           "second, or use one stream";
  if (relation == Relation::Unacquired)
    return "the data was released but not acquired: add a __threadfence() after reading the flag, or read it with "
           "acquire order";
  if (sameValue) return "this is harmless while the values agree; to be safe, let one thread store, or use an atomic";
  if (race.earlier.action == Action::Atomic && race.later.action == Action::Atomic) {
    return "an atomic of block scope is not atomic for another block: use a wider scope, such as atomicAdd() for "
           "atomicAdd_block()";
  }
  const bool oneIsAtomic = race.earlier.action == Action::Atomic || race.later.action == Action::Atomic;
  const char* matchAtomic = oneIsAtomic ? "; or, if either order will do, make the plain access atomic too" : "";
  const bool oneLine = race.earlierLine == race.laterLine;
  const bool bothWrite = race.earlier.action == Action::Write && race.later.action == Action::Write;
  if (!race.sameBlock) {
    return fmt::format(
        "the threads are in different blocks, so no __syncthreads() can order them: {}{}",
        race.fenced ? "put a __threadfence() before the flag or lock is set, and another after it is read"
        : oneLine   ? "use an atomic, or give each block its own elements"
                    : "give each block its own elements, split the kernel in two, or pass a flag between fences",
        matchAtomic);
  }
  const char* barrier = race.sameWarp ? "__syncwarp() or a __syncthreads()" : "__syncthreads()";
  if (oneLine && bothWrite) return "let one thread store, give each thread its own element, or use an atomic";
  if (oneLine)
    return fmt::format("use an atomic such as atomicAdd(), or put a {} between the read and the write", barrier);
  return fmt::format("put a {} between the accesses at lines {} and {}{}", barrier,
                     std::min(race.earlierLine, race.laterLine), std::max(race.earlierLine, race.laterLine),
                     matchAtomic);
}

}  // namespace

// CUB's kernels send the items that they drop to one spare element. No code of the user's can cause that, or mend it.
bool Races::isLibrarysOwn(const Site& earlier, const Attempt& attempt) {
  return earlier.action == Action::Write && attempt.site->action == Action::Write && isShared(attempt.address) &&
         attempt.thread->calls == nullptr && userFrame(earlier.frame)->inLibrary != 0 &&
         userFrame(attempt.site->frame)->inLibrary != 0;
}

Distance Races::distanceOf(Stamp earlier, const Attempt& attempt) const {
  const bool pending = timeOf(earlier) == Operations::kPending;
  if (attempt.thread == nullptr || (!pending && timeOf(earlier) < operations_.current().start)) return Distance::Device;
  if (!pending && operations_.blockAt(timeOf(earlier)) != attempt.thread->block->id) return Distance::Launch;
  return threadOf(earlier) / kWarpSize == attempt.thread->warp() ? Distance::Warp : Distance::Block;
}

Finding Races::describe(Stamp earlier, Relation relation, bool sameValue, const Visit& visit) const {
  const Attempt& attempt = visit.attempt;
  const Site& site = sites_.of(earlier);
  const bool pending = timeOf(earlier) == Operations::kPending;
  const Operation& operation = pending ? operations_.current() : operations_.operationAt(timeOf(earlier));
  const std::uint32_t block = pending ? attempt.thread->block->id : operations_.blockAt(timeOf(earlier));
  const auto byCopy = [](const Operation& copy, const Site& access) {
    return locate(copy.issuedAt, fmt::format("{} by this {}", describeAction(access), copy.what));
  };

  Location first;
  if (site.frame == nullptr) {
    first = byCopy(operation, site);
  } else {
    first = locate(site.frame, pending ? "pending asynchronous write" : describeAction(site), callers_.of(site));
    first.thread = coordinates(threadOf(earlier), operation.block);
    first.block = coordinates(block, operation.grid);
    if (site.size == attempt.size && !pending) first.value = describeValue(site, attempt.before, attempt.size);
  }
  Location second = attempt.thread != nullptr ? locate(*attempt.site, describeAction(*attempt.site), *attempt.thread)
                    : attempt.host != nullptr ? locate(*attempt.host, describeAction(*attempt.site) + " by the host")
                                              : byCopy(operations_.current(), *attempt.site);
  second.value = describeValue(*attempt.site, writes(visit.use) ? attempt.after : attempt.before, attempt.size);

  Circumstances race{site, *attempt.site, first.line, second.line, attempt.host != nullptr, pending};
  const Distance distance = distanceOf(earlier, attempt);
  race.sameLaunch = distance <= Distance::Launch;
  race.sameBlock = distance <= Distance::Block;
  race.sameWarp = distance == Distance::Warp;
  race.fenced = grid_ != nullptr && (grid_->launch().features & (kOrdersAnything | kPolls)) != 0;

  const Place place = atlas_.describe(attempt.address, attempt.site);
  Finding finding;
  finding.variable = place.variable;
  finding.kernel = grid_ != nullptr              ? grid_->launch().kernel->name
                   : operation.kernel != nullptr ? operation.kernel->name
                                                 : "";
  finding.message = fmt::format("{} on {}",
                                sameValue                          ? "unordered stores of the same value"
                                : relation == Relation::Unacquired ? "data that was released but not acquired"
                                                                   : "race",
                                place.text);
  finding.help = isLibrarysOwn(site, attempt)
                     ? "both stores are a library's, in its own kernel and its own shared memory"
                     : helpFor(race, relation, sameValue);
  finding.locations = {first, second};
  if (place.origin) finding.related.push_back(*place.origin);
  if (race.sameBlock && attempt.thread->block->lastBarrier != nullptr) {
    finding.related.push_back(
        locate(attempt.thread->block->lastBarrier->frame, "the last barrier that both threads passed"));
  } else if (race.sameBlock) {
    finding.notes.emplace_back("the two threads have passed no block barrier since the kernel began");
  } else if (!race.sameLaunch && operation.kernel != nullptr) {
    finding.related.push_back(locate(operation.issuedAt, fmt::format("{} was launched here", operation.kernel->name)));
  }
  if (((site.flags | attempt.site->flags) & kVolatile) != 0 && race.sameLaunch)
    finding.notes.emplace_back("volatile does not order threads");
  return finding;
}

}  // namespace heddle
