#include "devices/device.h"

#include <fmt/format.h>

#include "abi/hooks.h"
#include "devices/counts.h"
#include "devices/kernel_run.h"
#include "devices/launch_buffers.h"
#include "devices/repeats.h"

namespace heddle {
namespace {

cudaError_t errorFor(Fault fault) {
  constexpr std::array kErrors{
      cudaErrorIllegalAddress, cudaErrorMisalignedAddress,  cudaErrorInvalidPc,          cudaErrorAssert,
      cudaErrorLaunchFailure,  cudaErrorIllegalInstruction, cudaErrorInvalidAddressSpace};
  return kErrors[static_cast<unsigned>(fault)];
}

}  // namespace

RunContext* Device::follow(RunContext& run) {
  memory_.endIdling();
  memory_.sweeper.forget();
  postponed_.end();
  agents_.follow(run);
  __heddle_host_watch.probes = run.checks.probes ? 1 : 0;
  return std::exchange(run_, &run);
}

void Device::setStress(unsigned stress) {
  stress_ = stress;
  agents_.pausesOften = (stress & kPauseOften) != 0;
  memory_.shadow.collectsEagerly = (stress & kPackShadow) != 0;
  memory_.sweeper.mostPages = (stress & kPackShadow) != 0 ? 0 : Sweeper::kUsualPages;
}

void Device::drain(std::optional<std::uint32_t> device) {
  const Baton baton(threads(), __builtin_frame_address(0));
  memory_.endIdling();
  agents_.await(streams().everything(device));
  flushOutput();
}

void Device::noteResultIn(const Allocation& allocation) const {
  if (allocation.kind == MemoryKind::Managed || allocation.kind == MemoryKind::Pinned)
    run_->noteResult(bytesAt(allocation.base), allocation.size);
}

void Device::noteResults() {
  if (run_->checks.results) allocations().forEachLive([&](const Allocation& allocation) { noteResultIn(allocation); });
}

void Device::print(const LaunchSpec& spec, std::string_view text) {
  if (recording_ != nullptr) recording_->output.emplace_back(text);
  output_ += text;
  // As on a GPU, the buffer is a ring, and the oldest output gives way.
  const std::size_t capacity = execution_.limits[spec.context].values[cudaLimitPrintfFifoSize];
  if (output_.size() <= 2 * capacity) return;
  output_.erase(0, output_.size() - capacity);
  run_->log.notice(
      "Device printf overflowed its buffer, and the oldest output was lost; cudaLimitPrintfFifoSize sets its size.");
}

void Device::flushOutput() {
  if (run_->keepsOutput) {
    run_->output += output_;
  } else {
    std::fwrite(output_.data(), 1, output_.size(), stdout);
  }
  output_.clear();
}

std::uint64_t Device::memoryUsed(std::uint32_t device) {
  return allocations().bytesIn(MemoryKind::Device, device) + allocations().bytesIn(MemoryKind::Array, device);
}

void Device::afterRunning() {
  histories_.tidy();
  memory_.settledBelow = operations_.floor();
  if (operations_.allSettled()) {
    postponed_.end();
    run_->log.releaseHeld();
    const bool restarts = operations_.now() > kLastTime / 2 || (stress_ & kRestartTimes) != 0;
    streams().forgetTimes(restarts);
    threads().forgetTimes();
    if (restarts) restartTimes();
  }
  run_->gauge->rest();
  if (run_->afterWork) run_->afterWork();
}

// Time has only 31 bits. With everything settled, no stamp says more than whether its bytes are initialised.
void Device::restartTimes() {
  allocations().forEachLive([](Allocation& allocation) {
    if (allocation.kind == MemoryKind::Heap) Shadow::forgetTimes(allocation.base, allocation.size);
    allocation.pages.forEach([&](std::uint32_t number, Page& page) {
      if (page.inCells) Shadow::forgetTimes(allocation.base + number * kPage, allocation.lengthOfPage(number));
      page.forgetBefore(kLastTime);
    });
    allocation.birth = 0;
    if (allocation.wholeWrite) allocation.wholeWrite = 0;
  });
  memory_.settledBelow = 0;
  memory_.shadow.forgetPatterns();
  operations_.restartTime();
  releases_ = {};
  weakMemory_ = {};
}

void Device::countSteps(std::uint64_t steps) {
  constexpr std::uint64_t kNanosecondsToLaunch = 2000;
  run_->steps += steps;
  execution_.nanoseconds += steps + kNanosecondsToLaunch;
}

void Device::execute(LaunchSpec spec) {
  const std::uint32_t own = spec.device;
  if (execution_.devices[own].stickyError != cudaSuccess) return;
  RunContext& run = *run_;
  // A search forks from here, and its runs should not each load the code.
  if (spec.kernel->deferred != nullptr && run.isAtForkPoint) modules_.entryOf(*spec.kernel);
  // It may put another in its own place.
  if (const std::function<void()> announce = run.beforeLaunch) announce();
  modules_.initialise();
  modules_.noteLaunch(*spec.kernel);
  spec.shared = modules_.sharedOf(*spec.kernel);
  spec.machine = run.machine;
  spec.followsAll = operations_.isOnlyUnsettled();
  spec.featuresBeside = spec.followsAll ? 0 : execution_.unsettledFeatures;
  execution_.unsettledFeatures = spec.featuresBeside | spec.features;
  spec.peers |= execution_.devices[spec.device].peers;
  // Its threads may have to wait for its primary.
  if (!agents_.running().prerequisitesMet) spec.features |= kPolls;
  spec.moment = agents_.running().number;
  spec.serial = run.launches++;
  spec.blocksBefore = std::exchange(run.blocks, run.blocks + spec.blockCount());
  if (run.acceptsByLine) spec.features |= kHasAcceptedSites;
  spec.isChecked = run.isChecked(*spec.kernel);
  spec.probes = run.checks.probes || run.checks.advise;
  if (run.checks.probes) probeShape(spec, run.observations.readings);
  if (!spec.isChecked)
    run.log.notice(fmt::format("{} was not checked, because --kernel leaves it out.", spec.kernel->name));

  run.gauge->begin(spec.kernel->name, spec.blockCount());
  modules_.select(agents_.running().device = own);
  const LaunchBuffers buffers(spec, allocations());
  buffers.suspectReads(run.log);
  agents_.running().ownerOfBuffers = buffers.owner();
  describeLaunch(spec, agents_.running(), operations_, releases_);
  wide::Experience* tried = spec.machine.engine != kScalar ? admitWide(spec) : nullptr;
  const bool mayRepeat = run.skipsRepeats && spec.machine.rules().skipsRepeats && agents_.running().family == 0 &&
                         agents_.running().prerequisites.empty();
  mayRepeat ? executeOrRepeat(std::move(spec), tried) : executeAnew(std::move(spec), tried);
  buffers.spoil(run.log);
  run.gauge->end();
}

void Device::executeAnew(LaunchSpec spec, wide::Experience* tried) {
  postponed_.end();
  if (tried != nullptr && executeWide(spec, *tried)) return;
  if (recording_ != nullptr) prepareToRecordThreads(spec);
  if (spec.kernel->deferred != nullptr) spec.deferredEntry = modules_.entryOf(*spec.kernel);
  const std::uint32_t own = spec.device;
  RunContext& run = *run_;
  KernelRun launch(std::move(spec), *this, blocks_);
  if ((stress_ & kFullCheck) != 0) launch.checkInFull();
  const bool ended = agents_.drive(launch);
  // After another kernel's fault, this one may only be waiting for that.
  const bool hangs = !ended && agents_.task().fate == Task::Fate::Hangs && !execution_.anyHasFailed();
  if (!ended) launch.giveUp(hangs);
  countSteps(launch.steps());
  run.longestStall = std::max(run.longestStall, launch.longestStall());
  if (const std::optional<Fault> fault = launch.firstFault()) {
    execution_.devices[own].stickyError = errorFor(*fault);
    run.stopped = true;
  } else if (hangs) {
    execution_.devices[own].stickyError = cudaErrorLaunchTimeout;
    run.reachDeadEnd();
  }
}

}  // namespace heddle
