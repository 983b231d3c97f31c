#include "check/synchronisation.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.h"
#include "check/checker.h"
#include "check/describe.h"

namespace heddle {
namespace {

// Threads of one block that stand at one place.
struct Crowd {
  const Site* site;
  const Thread* first;
  std::vector<std::uint32_t> ranks;
};

template <class Where>
std::vector<Crowd> crowdsOf(const Block& block, Where where) {
  std::vector<Crowd> crowds;
  for (const Thread& thread : block.threads) {
    const Site* site = thread.state != ThreadState::Exited ? where(thread) : nullptr;
    if (site == nullptr) continue;
    auto crowd = std::ranges::find_if(
        crowds, [&](const Crowd& other) { return other.site == site && other.first->callPath() == thread.callPath(); });
    if (crowd == crowds.end()) crowd = crowds.insert(crowd, {site, &thread, {}});
    crowd->ranks.push_back(thread.rank);
  }
  return crowds;
}

Location locateCrowd(const Crowd& crowd, std::string_view one, std::string_view many, std::string_view rest) {
  Location location = locate(
      *crowd.site, fmt::format("{} {} {}", describeRanks(crowd.ranks), crowd.ranks.size() == 1 ? one : many, rest),
      *crowd.first);
  location.thread.reset();
  return location;
}

std::uint64_t digestOf(const std::vector<Crowd>& crowds) {
  std::uint64_t digest = 0;
  for (const Crowd& crowd : crowds) digest += mix(addressOf(crowd.site), crowd.first->callPath());
  return digest;
}

std::string whatItWaitsFor(const Thread& thread) {
  switch (thread.state) {
    case ThreadState::AtBarrier: return "at this barrier";
    case ThreadState::AtWarpOp: return fmt::format("here for the lanes {:#010x}", thread.meeting.mask);
    case ThreadState::AtNamedBarrier:
      return thread.meeting.value >= kWarpgroupBarrier ? "here for the rest of the warpgroup" : "at this named barrier";
    case ThreadState::AtClusterBarrier: return "here for the whole cluster";
    case ThreadState::AtGridBarrier: return "here for the whole grid";
    default: return "here for a turn";
  }
}

// The loop that a thread is caught in. Past the limit on steps, the last watch may be stale, so it is where it stands.
const Site* loopOf(const Thread& thread, Hang hang) {
  if (hang == Hang::NobodyCanRun || thread.cycle.watch == 0) return nullptr;
  return hang == Hang::TooManySteps || Watchdog::isCycling(thread) ? thread.cycle.loop : nullptr;
}

class Synchronisation : public Listener {
 public:
  Synchronisation(const Checking& checking, const Launch& launch) : log_(checking.log), launch_(launch) {}

  void barrierDiverged(Block& block) override;
  void callerNotInMask(const Thread& thread) override;
  void alignedLanesMet(Block& block, unsigned warp, std::uint32_t lanes, bool needsAll) override;
  void hung(Hang hang) override;

 private:
  Log& log_;
  const Launch& launch_;
};

void Synchronisation::barrierDiverged(Block& block) {
  const std::vector<Crowd> crowds = crowdsOf(block, [](const Thread& thread) { return thread.site; });
  const std::uint32_t index = log_.add({Kind::BarrierDivergence, Severity::Error, {digestOf(crowds)}}, [&] {
    Finding finding;
    finding.kernel = launch_.spec().kernel->name;
    finding.message = "the threads of a block wait at different barriers";
    for (const Crowd& crowd : crowds) finding.locations.push_back(locateCrowd(crowd, "waits", "wait", "here"));
    finding.notes.emplace_back("heddle lets them all go on, as the hardware does");
    finding.help =
        "every thread must reach the same __syncthreads(): make the conditions around it the same for the whole block";
    return finding;
  });
  for (const Crowd& crowd : crowds) log_.depend(index, sourcesOf(*crowd.site, launch_));
  blameFrom(block, index);
}

void Synchronisation::callerNotInMask(const Thread& thread) {
  const std::uint32_t index = log_.add(keyAt(Kind::WarpMask, thread.site), [&] {
    Finding finding = findingAt(launch_, *thread.site,
                                fmt::format("lane {} calls a warp operation whose mask, {:#010x}, leaves it out",
                                            thread.lane(), thread.meeting.mask),
                                "called");
    finding.help = "call it only from the lanes that the mask names, or take the mask from __ballot_sync()";
    return finding;
  });
  log_.depend(index, sourcesOf(*thread.site, launch_));
}

void Synchronisation::alignedLanesMet(Block& block, unsigned warp, std::uint32_t lanes, bool needsAll) {
  const Thread& first = block.lane(warp, std::countr_zero(lanes));
  const auto report = [&](Kind kind, const Thread& other, const std::string& message, const char* help) {
    const std::uint32_t index = log_.add(keyAt(kind, first.site), [&] {
      Finding finding{.message = message,
                      .kernel = launch_.spec().kernel->name,
                      .locations = {locate(*first.site, "reached", first)},
                      .help = help};
      if (&other != &first) finding.locations.push_back(locate(*other.site, "reached", other));
      return finding;
    });
    log_.depend(index, sourcesOf(*first.site, launch_));
  };
  if (needsAll && lanes != kAllLanes)
    return report(
        Kind::WarpMask, first,
        fmt::format("only {} of a warp's 32 lanes take part in an operation that needs them all", std::popcount(lanes)),
        "give the block whole warps, and let no lane exit before it");
  forEachBit(lanes, [&](unsigned lane) {
    const Thread& other = block.lane(warp, lane);
    if (other.site != first.site || other.callPath() != first.callPath()) {
      report(needsAll ? Kind::WarpMask : Kind::BarrierDivergence, other,
             "the lanes of a warp are at different places, for an operation that they must execute together",
             "make the conditions around it the same for the whole warp");
    } else if (other.commonOperand != first.commonOperand) {
      report(Kind::ApiMisuse, other, "the lanes of a warp give different addresses or strides for one matrix",
             "every lane names the whole matrix, and the operation gives each its part");
    }
  });
}

// The first crowd at each of a few places, those that spin first.
std::vector<Crowd> hungCrowds(const Launch& launch, Hang hang) {
  constexpr std::size_t kMostPlaces = 6;
  std::vector<Crowd> cited;
  for (const bool spinning : {true, false}) {
    for (const Block* block : launch.hungBlocks()) {
      const auto where = [&](const Thread& thread) {
        const Site* loop = loopOf(thread, hang);
        return spinning ? loop : loop == nullptr && thread.state != ThreadState::Fresh ? thread.site : nullptr;
      };
      for (const Crowd& crowd : crowdsOf(*block, where)) {
        if (cited.size() < kMostPlaces && std::ranges::find(cited, crowd.site, &Crowd::site) == cited.end())
          cited.push_back(crowd);
      }
    }
  }
  return cited;
}

void Synchronisation::hung(Hang hang) {
  Finding finding{.kernel = launch_.spec().kernel->name, .locations = whereItHangs(launch_)};
  const std::vector<Crowd> cited = hungCrowds(launch_, hang);
  const bool atWarpOp =
      std::ranges::any_of(cited, [](const Crowd& crowd) { return crowd.first->state == ThreadState::AtWarpOp; });

  const Block& oldest = *launch_.hungBlocks().front();
  std::vector<std::uint32_t> gone;
  for (const Thread& thread : oldest.threads) {
    if (thread.state == ThreadState::Exited) gone.push_back(thread.rank);
  }
  if (!gone.empty()) {
    finding.notes.push_back(fmt::format("{} of block ({}, {}, {}) exited", describeRanks(gone), oldest.index[0],
                                        oldest.index[1], oldest.index[2]));
  }
  const std::uint32_t unstarted = launch_.spec().blockCount() - launch_.residents().admittedCount();
  if (unstarted != 0 && launch_.hungBlocks().size() == launch_.spec().residency) {
    finding.notes.push_back(fmt::format("{} cannot start, because the device holds only {} at once",
                                        countOf(unstarted, "block"), launch_.spec().residency));
    const std::uint32_t missing = launch_.residents().firstUnadmitted();
    finding.help = missing < oldest.id
                       ? fmt::format(
                             "block {} has started before block {}, and nothing promises otherwise: let each block "
                             "take its place from an atomic counter, and not from blockIdx",
                             oldest.id, missing)
                       : "a block can wait only for those that have started: launch no more than the device holds, as "
                         "cudaLaunchCooperativeKernel() makes sure, or split the kernel in two";
  } else if (launch_.lockstep() &&
             std::ranges::any_of(cited, [](const Crowd& crowd) { return crowd.first->canRun(); }) && cited.size() > 1) {
    finding.help =
        "before Volta, lanes that spin keep the rest of their warp from running: do the locked work inside the loop";
  }
  if (hang == Hang::NobodyCanRun) {
    finding.message = "no thread can run";
    if (atWarpOp)
      finding.help =
          "every lane that a mask names must make the same call with the same mask; __ballot_sync() gives the lanes "
          "that will";
  } else if (hang == Hang::StateRepeats) {
    finding.message = "the threads run on, but their state repeats, so the kernel will never end";
    if (finding.help.empty() && launch_.spec().has(kPolls))
      finding.help =
          "no thread will store what the loop waits for: check that every path sets its flag or releases its lock, and "
          "that all threads take locks in one order";
  } else {
    finding.message = fmt::format("no thread has exited in {} steps", launch_.spec().machine.maxSteps);
    finding.help = "check that the loop's condition can come to fail; if the kernel is only slow, raise --max-steps";
  }
  const std::uint32_t index =
      log_.add({hang == Hang::NobodyCanRun ? Kind::Deadlock : Kind::Livelock, Severity::Error, {digestOf(cited)}},
               [&] { return finding; });
  for (const Crowd& crowd : cited) log_.depend(index, sourcesOf(*crowd.site, launch_));
}

constexpr CheckerKind kSynchronisation{"synchronisation", Stage::Inspects, listenerForEachLaunch<Synchronisation>};
HEDDLE_REGISTER_IN(checkerKinds, kSynchronisation);

}  // namespace

std::optional<std::uint32_t> divergenceBehind() {
  const Launch* launch = Launch::current();
  if (launch == nullptr) return std::nullopt;
  const std::span<Block* const> blocks = launch->stall() ? launch->hungBlocks() : launch->residents().blocks();
  const auto upset = std::ranges::find_if(blocks, [&](const Block* block) {
    return block->divergence && (launch->stall() || block == __heddle_running.block);
  });
  return upset != blocks.end() ? (*upset)->divergence : std::nullopt;
}

std::vector<Location> whereItHangs(const Launch& launch) {
  const Hang hang = launch.stall().value_or(Hang::TooManySteps);
  std::vector<Location> locations;
  for (const Crowd& crowd : hungCrowds(launch, hang)) {
    locations.push_back(loopOf(*crowd.first, hang) != nullptr
                            ? locateCrowd(crowd, "goes", "go", "round this loop")
                            : locateCrowd(crowd, "waits", "wait", whatItWaitsFor(*crowd.first)));
  }
  return locations;
}

}  // namespace heddle
