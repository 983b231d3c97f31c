#include "check/race_report.h"

#include <fmt/format.h>

#include <cstring>

#include "check/describe.h"
#include "check/help.h"
#include "check/places.h"
#include "check/stream_lanes.h"
#include "math/atomics.h"

namespace heddle {
namespace {

Location byCopy(const Operation& copy, const Site& access) {
  if (copy.role == Role::HostAccess) return locate(copy.issuedAt, describeAction(access) + " by the host");
  if (copy.role == Role::Allocates || copy.role == Role::Frees)
    return locate(copy.issuedAt, copy.role == Role::Frees ? "freed here" : "allocated here");
  return locate(copy.issuedAt, fmt::format("{} by this {}", describeAction(access), copy.what));
}

bool storesAgain(const Site& earlier, const CheckedAccess& later) {
  if (later.after == nullptr) return false;
  if (!earlier.initialisesBarrier() || !later.site.initialisesBarrier())
    return earlier.action == Action::Write && later.site.action == Action::Write &&
           std::memcmp(later.before, later.after, later.size) == 0;
  const Bits word =
      applyAtomic(AtomicOp::BarrierInit, Type::U64, 0, *static_cast<const Bits*>(later.access->operands), 0);
  return std::memcmp(later.before, &word, sizeof word) == 0;
}

}  // namespace

RaceReport::RaceReport(const Race& race, Memory& memory, const Operations& operations, const Launch* launch)
    : earlier_(race.earlier),
      relation_(race.relation),
      isAsLeft_(race.isAsLeft),
      wasRead_(race.wasRead),
      isStale_(race.isStale),
      later_(race.later),
      memory_(memory),
      operations_(operations),
      launch_(launch),
      site_(memory.sites.of(earlier_)),
      sameValue_(!isPending() && !isOutsideLifetime() && storesAgain(site_, later_)) {}

bool RaceReport::isLibrarysOwn() const {
  return later_.access != nullptr && later_.access->thread->calls == nullptr && site_.frame != nullptr &&
         userFrame(site_.frame)->inLibrary != 0 && userFrame(later_.site.frame)->inLibrary != 0;
}

// CUB's kernels send the items that they drop to one spare element. No code of the user's can cause that, or mend it.
bool RaceReport::isSpareElement() const {
  return site_.action == Action::Write && later_.site.action == Action::Write && later_.shared() && isLibrarysOwn();
}

const Operation& RaceReport::earlierOperation() const {
  return isPending() ? *later_.operation : operations_.operationAt(timeOf(earlier_));
}

// Only a new version of the library can mend that.
bool RaceReport::isLibrarysLateWait() const {
  return later_.access != nullptr && userFrame(later_.site.frame, later_.access->thread->calls)->inLibrary != 0 &&
         distance() == Distance::Device && earlierOperation().precedes(later_.operation->prerequisites);
}

// Triton has spare threads store the same values, and feeds wgmma as other working kernels do. Its branches are the
// whole program's, so a warp's lanes make their accesses together, and only those of one store can race.
bool RaceReport::isCompilersOwn() const {
  if (later_.access == nullptr || !launch_->spec().has(kOfTriton)) return false;
  if (later_.shared() && (sameValue_ || relation_ == Relation::Unfenced || isMild())) return true;
  return &site_ != &later_.site && !isPending() && ((site_.flags | later_.site.flags) & kAsynchronous) == 0 &&
         distance() == Distance::Warp &&
         (site_.action != Action::Write || later_.site.action != Action::Write || site_.frame != later_.site.frame);
}

bool RaceReport::involves(Role role) const {
  return earlierOperation().role == role || (later_.operation != nullptr && later_.operation->role == role);
}

// The two threads have made their values of different data.
bool RaceReport::isEqualByAccident() const {
  if (!sameValue_ || distance() == Distance::Device) return false;
  const Operation& operation = earlierOperation();
  const Thread& thread = *later_.access->thread;
  const Dim ownThread = coordinates(threadOf(earlier_), operation.block);
  const Dim ownBlock = coordinates(operations_.blockAt(timeOf(earlier_)), operation.grid);
  unsigned apart = 0;
  for (unsigned axis = 0; axis < 3; ++axis)
    apart |= (ownThread[axis] != thread.index[axis] ? 1U : 0) << axis |
             (ownBlock[axis] != thread.block->index[axis] ? 8U : 0) << axis;
  return (site_.ownData & later_.site.ownData & apart) != 0;
}

// The earlier store has taken the place of its own thread's read, which races with the later one. If that has read too,
// its read has shown a race already.
bool RaceReport::hidesRead() const { return sameValue_ && site_.followsRead && !later_.site.followsRead; }

// tests/litmus/hazards.cu tries each of these on a GPU.
bool RaceReport::isMild() const {
  // A write is known to be over once it has been waited for, or loaded.
  if (relation_ == Relation::Unfenced)
    return (site_.flags & kLanded) != 0 || (later_.site.action != Action::Read && wasRead_);
  if (relation_ == Relation::Unlanded) return !earlierOperation().landsLate;
  if (isSpareElement() || isLibrarysLateWait()) return true;
  return relation_ == Relation::Unordered ? sameValue_ && !isEqualByAccident() && !hidesRead() : !isStale_;
}

FindingKey RaceReport::key() const {
  const std::uint64_t first = site_.frame != nullptr ? addressOf(&site_) : earlierOperation().issuedAt.digest();
  const std::uint64_t second = later_.access != nullptr ? addressOf(&later_.site)
                               : later_.host != nullptr ? later_.host->digest()
                                                        : later_.operation->issuedAt.digest();
  return {isOutsideLifetime() ? Kind::UseAfterFree : Kind::DataRace,
          isMild() ? Severity::Warning : Severity::Error,
          {std::min(first, second), std::max(first, second),
           addressOf(variableAt(memory_.allocations, launch_, later_.address, later_.site))}};
}

Distance RaceReport::distance() const {
  if (later_.access == nullptr) return Distance::Device;
  const Stamp own = later_.access->thread->stamp;
  return std::max(Distance::Warp,
                  operations_.distance(isPending() ? stampAt(timeOf(own)) | earlier_ % stampAt(1) : earlier_, own));
}

Location RaceReport::locateEarlier(const Callers& callers, std::optional<Type> type) const {
  const Operation& operation = earlierOperation();
  if (site_.frame == nullptr) return byCopy(operation, site_);
  Location location =
      locate(site_.frame, isPending() ? "pending asynchronous write" : describeAction(site_), callers.of(site_));
  location.thread = coordinates(threadOf(earlier_), operation.block);
  location.operation = operation.serial;
  const std::uint32_t block = isPending() ? later_.access->thread->block->id : operations_.blockAt(timeOf(earlier_));
  if (block < Operations::kFirstChannel) location.block = coordinates(block, operation.grid);
  if (site_.size == later_.size && !isPending() && isAsLeft_)
    location.value = describeValue(site_, later_.before, later_.size, type);
  return location;
}

Location RaceReport::locateLater(std::optional<Type> type) const {
  const Site& site = later_.site;
  Location location = later_.access != nullptr ? locate(site, describeAction(site), *later_.access->thread)
                      : later_.host != nullptr ? locate(*later_.host, describeAction(site) + " by the host")
                                               : byCopy(*later_.operation, site);
  location.value = describeValue(site, writes(later_.use) ? later_.after : later_.before, later_.size, type);
  return location;
}

std::string RaceReport::fixedHelp() const {
  const Site& later = later_.site;
  if (isSpareElement()) return "both stores are a library's, in its own kernel and its own shared memory";
  if (isLibrarysLateWait())
    return "the library's dependent launch waits for its primary too late, which is a bug in the library: try a newer "
           "version";
  if (isOutsideLifetime()) return kLifetimeHelp;
  if (later_.operation != nullptr && earlierOperation().runsBeside(later_.operation->known.streams))
    return "what a kernel launches follows only what the launching thread has done or waited for by then: make the "
           "access before the launch, with a barrier between if it is another thread's, or launch into "
           "cudaStreamTailLaunch";
  if (relation_ == Relation::Unlanded)
    return "a copy from pageable memory may return before its bytes have landed, and this stream does not wait for "
           "it: copy in this stream, or call cudaStreamSynchronize(0) after the copy";
  if (distance() == Distance::Device || isPending() || relation_ != Relation::Unordered ||
      (site_.flags & kAsynchronous) != 0)
    return {};
  if (later_.hasExecuted(earlier_))
    return "the threads meet through an arrival that is relaxed, or of too narrow a scope, so it releases no write, "
           "and a restricted fence releases only what it names: use .release, with .cluster scope between blocks";
  if (((site_.flags | later.flags) & kReadOnly) != 0 && !later_.shared())
    return "the read-only cache may miss any store of the same launch, and no barrier or fence changes that: use an "
           "ordinary load, or write to other memory";
  if (isEqualByAccident())
    return "each thread has made its value of other data, so they agree only on this input: see whether the index "
           "lacks blockIdx or threadIdx, or use an atomic";
  if (hidesRead())
    return "the first thread reads these bytes before it stores, and may find them before or after the other's store: "
           "order the two, or use atomics";
  if (sameValue_) return "this is harmless while the values agree; to be safe, let one thread store, or use an atomic";
  if (site_.action == Action::Atomic && later.action == Action::Atomic && !site_.initialisesBarrier() &&
      !later.initialisesBarrier()) {
    if (std::min(site_.scope, later.scope) == Scope::Cluster)
      return "an atomic of cluster scope is not atomic for another cluster: use device scope";
    return "an atomic of block scope is not atomic for another block: use a wider scope, such as atomicAdd() for "
           "atomicAdd_block()";
  }
  const bool bothWrite = site_.action == Action::Write && later.action == Action::Write;
  if (bothWrite && (site_.flags & later.flags & kVolatile) != 0 && later_.operation->polls)
    return "either store may be the one that stays: let one thread store, or elect one with atomicCAS()";
  return {};
}

void RaceReport::addHelp(Finding& finding) const {
  const Operation& operation = earlierOperation();
  const Distance apart = distance();
  Helper helper(finding, {site_, &operation, Accessor(site_, &operation, operation.hostFlags)},
                {later_.site, later_.operation, Accessor(later_)}, relation_, apart);
  if (std::string help = fixedHelp(); !help.empty()) return helper.say(std::move(help));
  if (isPending()) return helper.forPendingCopy(threadOf(earlier_) == later_.access->thread->rank);
  if (((site_.flags | later_.site.flags) & kAwaited) != 0) return helper.forPlainFlag();
  if (apart == Distance::Device) {
    if (later_.access != nullptr && relation_ == Relation::Unordered &&
        operation.precedes(later_.operation->prerequisites))
      return helper.forDependentLaunch();
    return helper.betweenStreams(operations_.waits(),
                                 later_.host != nullptr ? *later_.host : later_.operation->issuedAt);
  }
  if (relation_ == Relation::Unfenced) return helper.forProxyFence(later_.shared());
  if (relation_ == Relation::Unacquired) return helper.betweenBlocks();
  if ((site_.flags & kAsynchronous) != 0) return helper.forAsyncAccess();
  if ((later_.site.flags & kAsynchronous) != 0) {
    return helper.say(
        fmt::format("nothing orders the access at line {} before the {} at line {}: make the thread that issues it "
                    "wait first, at a "
                    "barrier or on an mbarrier at which the other then arrives",
                    finding.locations[0].line, later_.site.name, finding.locations[1].line));
  }
  apart <= Distance::Block ? helper.withinBlock() : later_.shared() ? helper.withinCluster() : helper.betweenBlocks();
}

Finding RaceReport::describe(const Callers& callers, bool showsStreams) const {
  const Operation& operation = earlierOperation();
  const Place place = placeOf(memory_.allocations, launch_, later_.address, &later_.site);
  const Kernel* kernel = launch_ != nullptr ? launch_->spec().kernel : operation.kernel;
  Finding finding;
  finding.kernel = kernel != nullptr ? kernel->name : "";
  finding.message = isOutsideLifetime()                 ? "use outside the lifetime that stream order gives to"
                    : relation_ == Relation::Unlanded   ? "a copy that may not have landed, on"
                    : relation_ == Relation::Unfenced   ? "no proxy fence between accesses to"
                    : sameValue_                        ? "unordered stores of the same value on"
                    : relation_ == Relation::Unacquired ? "data that was released but not acquired on"
                                                        : "race on";
  place.appendTo(finding);
  if (involves(Role::Allocates)) finding.related.clear();
  finding.locations = {locateEarlier(callers, place.type), locateLater(place.type)};
  addHelp(finding);

  const Distance apart = distance();
  if (apart <= Distance::Block && !later_.readOnly()) {
    if (const Site* barrier = later_.access->thread->block->lastBarrier) {
      finding.related.push_back(locate(barrier->frame, "the last barrier that both threads passed"));
    } else {
      finding.notes.emplace_back("the two threads have passed no block barrier since the kernel began");
    }
  } else if (apart == Distance::Device && operation.kernel != nullptr) {
    finding.related.push_back(locateLaunch(operation, true));
  }
  if (showsStreams && apart == Distance::Device) finding.streams = lanesOf(operations_, operation, later_);
  if (isStale_)
    finding.notes.emplace_back(
        "a block has loaded from the same 32 bytes before, so the reader's cache may have the old value");
  if (((site_.flags | later_.site.flags) & kVolatile) != 0 && apart != Distance::Device)
    finding.notes.emplace_back("volatile does not order threads");
  return finding;
}

}  // namespace heddle
