#include "wide/engine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cassert>
#include <ranges>

#include "memory/shared_layout.h"
#include "wide/routines.h"

namespace heddle::wide {
namespace {

// Compiling an instruction for whole warps takes about as long as the scalar engine takes to run it this often.
constexpr std::uint64_t kHot = 1 << 15;
// Beyond so many bytes of bitcode, each instruction takes longer.
constexpr std::uint64_t kLargeKernel = 1 << 16;
// With fewer threads than this for each, another worker costs more than it saves.
constexpr std::uint64_t kWorthAWorker = 1 << 11;

// A kernel that comes to ever new buffers keeps only the sites that have needed tags.
constexpr std::size_t kMostRegions = 32;

std::uint64_t workOf(const LaunchSpec& spec) {
  constexpr std::uint64_t kWeightOfWgmma = 8;
  return spec.blockCount() * volume(spec.block) * spec.kernel->wide->passes *
         (spec.has(kUsesWarpgroups) ? kWeightOfWgmma : 1);
}

// A few threads may loop over all of a large buffer, or need cells for a page of it at each access.
std::uint64_t workOnBuffers(const Job& job) {
  constexpr std::uint64_t kBytesForEachPass = 512;
  const LaunchSpec& spec = job.spec;
  if (!job.rules.weighsBuffers) return 0;
  std::uint64_t largest = 0;
  for (const Address pointer : job.parameterWords()) {
    const Referent buffer = job.memory.allocations.referentOf(pointer, true, spec.moment);
    if (buffer.allocation != nullptr) largest = std::max(largest, buffer.range.size);
  }
  return largest / kBytesForEachPass;
}

std::optional<Doubt> obstacleTo(const Job& job) {
  const LaunchSpec& spec = job.spec;
  const WideSource* source = spec.kernel->wide;
  if (source == nullptr) return Doubt{Reason::Debug};
  if (source->bitcode == nullptr) return Doubt{source->obstacle, source->obstacleAt};
  if (job.meetsGrid() && (spec.clusterSize() > 1 || spec.blockCount() > kLargestGroup)) return Doubt{Reason::Grid};
  if (!job.operation.prerequisitesMet || (job.hasPrimary() && !job.rules.hasEveryWideForm))
    return Doubt{Reason::Dependent};
  const Machine& machine = spec.machine;
  if (job.keepsToThreads() && (job.hasCompany() || job.seesSchedule())) return Doubt{Reason::Schedule};
  // There a warp can starve its own lanes, and that depends on which of them the hardware runs first.
  if (machine.lockstep && (spec.has(kPolls) || source->seesSchedule)) return Doubt{Reason::Schedule};
  // A trace names one site.
  if (job.leavesTraces && (spec.has(kHasAcceptedSites) || !job.checks)) return Doubt{Reason::Cells};
  if (!job.rules.hasEveryWideForm &&
      (source->wasScalar || spec.clusterSize() > 1 ||
       (job.leavesTraces && spec.has(kOrdersAnything | kPolls | kUsesAsyncCopies | kLoadsReadOnly))))
    return Doubt{Reason::Feature};
  return std::nullopt;
}

}  // namespace

void Engine::getReady(unsigned jobs) {
  if (jobs <= 1 || !workers_.empty()) return;
  while (workers_.size() < std::min(jobs, ThreadPool::kMostMembers)) workers_.emplace_back(workers_.size());
  pool_.share(jobs, workers_.size(), 1, [&](std::size_t worker, std::size_t /*end*/) {
    *pointerTo<volatile char>(workers_[worker].arena.begin()) = 0;
  });
}

std::optional<Doubt> Engine::refusalOf(const Job& job, Experience& experience) {
  if (const std::optional<Doubt> obstacle = obstacleTo(job)) return obstacle;
  const std::uint64_t hot = kHot * (1 + job.spec.kernel->wide->size / kLargeKernel);
  experience.heat = std::min(hot, experience.heat + std::max(workOf(job.spec), workOnBuffers(job)));
  if (job.spec.machine.engine == kAlwaysWide) return std::nullopt;
  if (experience.heat < hot) return Doubt{Reason::Cold};
  if (experience.toSkip == 0) return std::nullopt;
  --experience.toSkip;
  return experience.doubt;
}

Engine::Outcome Engine::run(Job job, Experience& experience, const std::function<unsigned()>& jobs, Log& log) {
  const LaunchSpec& spec = job.spec;
  const std::uint64_t work = workOf(spec);
  Record& record = records_[{spec.kernel, spec.block}];
  if (job.isStressed && !std::exchange(experience.hasBet, true)) record.precautions = {};
  if (record.precautions.regions.size() > kMostRegions) record.precautions.regions.clear();
  // A launch whose last block gathers would find that it needs clocks only then.
  if (spec.has(kOrdersAnything) && spec.has(kHasGlobalAtomics) && !spec.has(kPolls) && job.rules.hasEveryWideForm)
    record.precautions.clocks = true;
  // Tags cannot tell the blocks of a group apart.
  record.precautions.clocks |= spec.has(kUsesWarpgroups) || job.groupSize() > 1;
  SharedLayout(spec.shared, spec.dynamicSharedSize, spec.dynamicSkew(), spec.has(kUsesWarpgroups)).install();
  // What a race that is let pass gives would depend on the number of workers.
  // Nor do the blocks of a cluster leave their traces in the order of their numbers.
  const bool isSerial = !job.checks || spec.has(kHasAcceptedSites) || (job.leavesTraces && job.groupSize() > 1);
  const std::uint64_t useful = std::min<std::uint64_t>(isSerial         ? 1
                                                       : job.isStressed ? ~0U
                                                                        : work / kWorthAWorker,
                                                       job.groupCount());
  const unsigned offered = useful > 1 ? std::min<std::uint64_t>({useful, jobs(), ThreadPool::kMostMembers}) : 1;
  const unsigned workers = job.isStressed ? offered : record.pace.workers(offered);
  spent_ = {};
  Outcome outcome = runBlocks(job, record, experience.needs, workers, log);
  if (outcome.steps && offered > 1 && !job.isShuffled) {
    std::chrono::duration<double> busy{};
    for (const Worker& worker : workers_ | std::views::take(used_)) busy += worker.busy();
    record.pace.note(workers, *outcome.steps, spent_.count(), busy.count());
  }
  experience.note(outcome.steps ? std::nullopt : outcome.doubt);
  return outcome;
}

WideEntry* Engine::entryFor(const Job& job, Record& record, Log& log) {
  const auto [entry, isNew] = record.codes.try_emplace(job.variant);
  LateCode& code = entry->second;
  if (isNew) {
    const WideSource& source = *job.spec.kernel->wide;
    const auto& [block, counts, readsUnset, probes, usesUnset] = job.variant;
    code = compileLate(
        {source.bitcode, source.size}, source.digest,
        fmt::format("-heddle-widen={},{:d},{},{:d},{:d}", fmt::join(block, ","), counts, readsUnset, probes, usesUnset),
        processor(), kWideEntry);
  }
  if (!code.trouble.empty()) {
    log.notice(
        fmt::format("A kernel ran in the scalar engine, because its wide code could not be made: {}. Its atomics may "
                    "have come in another order than elsewhere.",
                    code.trouble));
  }
  return reinterpret_cast<WideEntry*>(code.entry);
}

Engine::Outcome Engine::runBlocks(Job& job, Record& record, Needs& needs, unsigned workers, Log& log) {
  Divider divider(job, needs);
  while (divider.prepare()) {
    job.entry = entryFor(job, record, log);
    if (job.entry == nullptr) return {.doubt = Doubt{Reason::Size}};
    Result result = attempt(job, record, workers, divider);
    // Only one worker's verdict is the same in every run.
    if (result.end != Attempt::End::Clean && used_ > 1 && !job.isShuffled) {
      record.precautions.inTurn |= result.doubt && result.doubt->reason == Reason::Waiting;
      result = attempt(job, record, workers = 1, divider);
    }
    if (result.end == Attempt::End::Clean) {
      Outcome outcome = gather(job);
      outcome.doubt = divider.firstDoubt();
      if (result.division) {
        outcome.remainder = std::move(result.division->remainder);
        result.division->recurrences.addTo(outcome.remainder);
      }
      if (outcome.remainder.blocks.empty()) outcome.doubt.reset();
      outcome.isContended = divider.isContended();
      outcome.isRepeatable = outcome.clock == 0 && !job.isShuffled && !(job.hasFlags && job.leavesTraces);
      return outcome;
    }
    if (!divider.learn(result.doubt.value(), result.end == Attempt::End::Doubted, std::move(result.division))) break;
  }
  return {.doubt = divider.firstDoubt(), .isContended = divider.isContended()};
}

Engine::Outcome Engine::gather(const Job& job) {
  Outcome outcome{.steps = 0, .accepted = workers_.front().accepted};
  for (Worker& worker : workers_ | std::views::take(used_)) {
    outcome.prints.merge(worker.prints);
    *outcome.steps += worker.steps();
    outcome.clock = std::max(outcome.clock, worker.latestClock());
    worker.counters.addTo(*job.spec.kernel->wide);
  }
  return outcome;
}

Engine::Result Engine::attempt(const Job& job, Record& record, unsigned workers, const Divider& divider) {
  for (;;) {
    const auto began = Stopwatch::now();
    Attempt attempt(job, record.precautions, pool_, workers, divider.division());
    used_ = attempt.workers();
    while (workers_.size() < used_) workers_.emplace_back(workers_.size());
    for (unsigned i = 0; i < used_; ++i) workers_[i].rest();
    attempt.run([&](unsigned member) { workers_[member].run(attempt); });
    attempt.gatherPages();
    if (used_ > 1 && !attempt.hasFailed()) attempt.compareWorkers();
    const Worker& first = workers_.front();
    if (attempt.end() == Attempt::End::Clean && attempt.division) {
      if (const auto lost = divider.unexplained(*attempt.division, first.clocks.hasReleasedToDevice()))
        attempt.giveUp(*lost);
    }
    if (attempt.end() == Attempt::End::Clean) {
      if (attempt.logsAccesses) first.accessLog.publish(job, first.clocks);
      attempt.commit();
    } else {
      attempt.undo();
      job.gauge.done = 0;
    }
    for (unsigned i = 0; i < used_; ++i) workers_[i].arena.reset();
    if (attempt.end() == Attempt::End::NeedsPrecautions) {
      // Without more of them, the next attempt would lose the same bet.
      assert(record.precautions != attempt.precautions);
      if (record.precautions != attempt.precautions) continue;
      return {Attempt::End::Doubted, Doubt{Reason::Feature}};
    }
    spent_ += Stopwatch::now() - began;
    return {attempt.end(), attempt.firstDoubt(), std::move(attempt.division)};
  }
}

}  // namespace heddle::wide
