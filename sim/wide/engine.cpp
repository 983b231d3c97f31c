#include "wide/engine.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "memory/shared_layout.h"

namespace heddle::wide {
namespace {

// Compiling an instruction for whole warps takes about as long as the scalar engine takes to run it this often.
constexpr std::uint64_t kHot = 1 << 15;
// Beyond so many bytes of bitcode, each instruction takes longer.
constexpr std::uint64_t kLargeKernel = 1 << 16;
// With fewer threads than this for each, another worker costs more than it saves.
constexpr std::uint64_t kWorthAWorker = 1 << 11;

#define HEDDLE_TEXT(name, text) text,
const char* describe(Reason reason) {
  return std::to_array<const char*>({ HEDDLE_REASONS(HEDDLE_TEXT) })[static_cast<unsigned>(reason)];
}

bool isPossible(const Job& job) {
  const LaunchSpec& spec = job.spec;
  // A trace names one site, and tells nothing of what was released.
  constexpr std::uint32_t kNeedsCells =
      kOrdersAnything | kPolls | kUsesAsyncCopies | kHasAcceptedSites | kLoadsReadOnly;
  return spec.kernel->wide != nullptr && spec.clusterSize() == 1 && job.operation.prerequisitesMet &&
         job.operation.prerequisites.empty() && !(job.leavesTraces && (spec.has(kNeedsCells) || !job.checks));
}

}  // namespace

void Engine::getReady(unsigned jobs) {
  if (jobs <= 1 || !workers_.empty()) return;
  std::vector<Address> pages;
  while (workers_.size() < std::min(jobs, Crew::kMostMembers))
    pages.push_back(workers_.emplace_back(workers_.size()).arena.begin());
  // This changes no byte, so a launch need not wait for it.
  crew_.doAside([pages] {
    for (const Address page : pages) madvise(pointerTo(page), kPage, MADV_POPULATE_WRITE);
  });
}

Engine::Outcome Engine::run(Job job, ByKernel<Experience>& experiences, unsigned jobs, Log& log) {
  const LaunchSpec& spec = job.spec;
  if (!isPossible(job)) return {.whyNot = describe(Reason::Feature)};
  Record& record = records_[{spec.kernel, spec.block}];
  Experience& experience = experiences[{spec.kernel, spec.block}];
  const bool isEager = spec.machine.engine == kAlwaysWide;
  const std::uint64_t work = spec.blockCount() * volume(spec.block) * spec.kernel->wide->passes;
  const std::uint64_t hot = kHot * (1 + spec.kernel->wide->size / kLargeKernel);
  experience.heat = std::min(hot, experience.heat + work);
  if (experience.heat < hot && !isEager) return {.whyNot = "it is too small to be worth compiling"};
  if (experience.toSkip != 0 && !isEager) return --experience.toSkip, Outcome{.whyNot = experience.whyNot};
  if (!record.code) record.code = codeFor(*spec.kernel->wide, spec.block);
  if (!record.code->trouble.empty()) {
    log.notice(
        fmt::format("A kernel ran in the scalar engine, because its wide code could not be made: {}. Its atomics may "
                    "have come in another order than elsewhere.",
                    record.code->trouble));
  }
  job.entry = record.code->entry;
  if (job.entry == nullptr) return {.whyNot = "it has no wide form"};

  SharedLayout(spec.shared, spec.dynamicSharedSize, false).install();
  // What a race that is let pass gives would depend on the number of workers.
  const bool isSerial = !job.checks || spec.has(kHasAcceptedSites) || record.takesTurns;
  const std::uint64_t useful = isSerial ? 1 : isEager ? spec.blockCount() : work / kWorthAWorker;
  const auto workers =
      std::clamp<unsigned>(std::min<std::uint64_t>(useful, spec.blockCount()), 1, std::min(jobs, Crew::kMostMembers));
  for (;;) {
    auto [steps, reason] = attempt(job, record, workers);
    // Only one worker's verdict is the same in every run.
    if (reason && workers > 1) {
      record.care.inTurn |= reason == Reason::Waiting;
      std::tie(steps, reason) = attempt(job, record, 1);
    }
    if (steps) return experience.failures = 0, Outcome{steps, "", workers_.front().accepted};
    if (!reason) continue;
    experience.whyNot = describe(*reason);
    experience.toSkip = (1U << std::min(experience.failures++, 16U)) - 1;
    return {.whyNot = experience.whyNot};
  }
}

std::pair<std::optional<std::uint64_t>, std::optional<Reason>> Engine::attempt(const Job& job, Record& record,
                                                                               unsigned workers) {
  while (workers_.size() < workers) workers_.emplace_back(workers_.size());
  const auto began = Stopwatch::now();
  Attempt attempt(job, record.care, crew_, workers);
  for (unsigned i = 0; i < workers; ++i) workers_[i].rest();
  crew_.run(workers, [&](unsigned member) { workers_[member].run(attempt); });
  if (workers > 1 && !attempt.hasFailed()) attempt.compareWorkers();
  if (attempt.hasFailed()) {
    attempt.undo();
    job.gauge.done = 0;
    return {std::nullopt, attempt.reason()};
  }
  Stopwatch::duration busy{};
  for (unsigned i = 0; i < workers; ++i) busy += workers_[i].busy();
  if (workers > 1)
    record.takesTurns = job.spec.has(kHasGlobalAtomics | kPolls) && 4 * busy < 5 * (Stopwatch::now() - began);
  attempt.commit();
  std::uint64_t steps = 0;
  for (unsigned i = 0; i < workers; ++i) steps += workers_[i].steps();
  return {steps, std::nullopt};
}

}  // namespace heddle::wide
