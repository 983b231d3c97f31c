#include "engine/device.h"

#include "engine/kernel_run.h"

namespace heddle {
namespace {

cudaError_t errorFor(Fault fault) {
  constexpr std::array kErrors{cudaErrorIllegalAddress, cudaErrorMisalignedAddress, cudaErrorInvalidPc, cudaErrorAssert,
                               cudaErrorLaunchFailure};
  return kErrors[static_cast<unsigned>(fault)];
}

}  // namespace

Device::Device()
    : streams_(
          operations_, [this](std::uint32_t options) { return run_->scheduler->choose(Choice::Stream, options); },
          [this] { afterRunning(); }) {}

void Device::setStress(unsigned stress) {
  stress_ = stress;
  memory_.shadow.collectsAlways = (stress & kPackShadow) != 0;
}

void Device::drain() {
  const std::scoped_lock lock(mutex_);
  streams_.synchroniseAll();
  flushOutput();
}

void Device::print(std::string_view text) {
  output_ += text;
  // As on a GPU, the buffer is a ring, and the oldest output gives way.
  const std::size_t capacity = state_.limits[cudaLimitPrintfFifoSize];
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

std::uint64_t Device::memoryUsed() const {
  return memory_.allocations.bytesIn(MemoryKind::Device) + memory_.allocations.bytesIn(MemoryKind::Array);
}

void Device::afterRunning() {
  histories_.tidy();
  if (operations_.allSettled()) {
    run_->log.releaseHeld();
    if (operations_.now() > kLastTime / 2 || (stress_ & kRestartTimes) != 0) restartTimes();
  }
  if (run_->afterWork) run_->afterWork();
}

// Time has only 31 bits. With everything settled, no stamp says more than whether its bytes are initialised.
void Device::restartTimes() {
  allocations().forEachLive(
      [](const Allocation& allocation) { Shadow::forgetTimes(allocation.base, allocation.size); });
  memory_.shadow.forgetPatterns();
  operations_ = {};
  releases_ = {};
}

void Device::execute(LaunchSpec spec) {
  if (state_.stickyError != cudaSuccess) return;
  RunContext& run = *run_;
  if (run.beforeLaunch) run.beforeLaunch();
  modules_.initialise();
  spec.shared = modules_.sharedOf(*spec.kernel);
  spec.machine = run.machine;
  spec.serial = run.launches++;
  spec.blocksBefore = std::exchange(run.blocks, run.blocks + spec.blockCount());
  if (run.acceptsByLine) spec.features |= kHasAcceptedSites;

  KernelRun launch(std::move(spec), *this, blocks_, operations_, releases_);
  if ((stress_ & kFullCheck) != 0) launch.checkInFull();
  Progress progress = Progress::Paused;
  while (progress == Progress::Paused) progress = launch.run((stress_ & kPauseOften) != 0 ? 7 : kUnlimitedSteps);
  // Nothing else runs beside it, so nothing can end a stall.
  if (progress == Progress::Stalled) launch.giveUp();

  run.steps += launch.steps();
  run.longestStall = std::max(run.longestStall, launch.longestStall());
  state_.nanoseconds += launch.steps() + 2000;
  if (const std::optional<Fault> fault = launch.firstFault()) {
    state_.stickyError = errorFor(*fault);
    run.stopped = true;
  } else if (progress == Progress::Stalled) {
    state_.stickyError = cudaErrorLaunchTimeout;
    run.reachDeadEnd();
  }
}

}  // namespace heddle
