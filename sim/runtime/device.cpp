#include "runtime/device.h"

#include <fmt/format.h>

namespace heddle {

cudaError_t& lastError() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

Device* Device::only_ = nullptr;

Device& Device::create() {
  only_ = new Device;
  only_->streams.afterRunning = [] { only_->afterRunning(); };
  return *only_;
}

void Device::follow(RunContext& context) {
  run = &context;
  streams.scheduler = context.scheduler;
  races.log = bounds.log = initialisation.log = synchronisation.log = &context.log;
  initialisation.onSuspicion = [&context](Finding& finding) { context.log.onNewFinding(finding); };
  initialisation.reset();
}

void Device::drain() {
  const std::scoped_lock lock(mutex);
  streams.synchroniseAll();
  flushOutput();
}

void Device::recover() {
  state.stickyError = lastError() = cudaSuccess;
  initialisation.reset();
}

void Device::flushOutput() {
  if (run->keepsOutput) {
    run->output += output;
  } else {
    std::fwrite(output.data(), 1, output.size(), stdout);
  }
  output.clear();
}

std::uint64_t Device::memoryUsed() const {
  return allocations.bytesIn(Origin::Device) + allocations.bytesIn(Origin::Array);
}

void Device::afterRunning() {
  races.tidy();
  if (operations.allSettled()) initialisation.conclude();
  if (operations.allSettled() && operations.now() > restartTimesAt) restartTimes();
  if (run->afterWork) run->afterWork();
}

// Time has only 31 bits. With everything settled, no stamp says more than whether its bytes are initialised.
void Device::restartTimes() {
  allocations.forEachLive([](const Allocation& allocation) { Shadow::forgetTimes(allocation.base, allocation.size); });
  shadow.forgetPatterns();
  operations.restart();
  ordering.restart();
  blocks_.clear();
}

void Device::execute(Launch launch) {
  if (state.stickyError != cudaSuccess) return;
  modules.initialise();
  launch.serial = run->launches++;
  if (operations.isOnlyUnsettled()) callers.clear();
  atlas.layOutShared(modules.sharedOf(*launch.kernel), launch.dynamicSharedSize);
  ordering.expectToSettle(streams.willSettle());
  races.keepEverySite(run->acceptsByLine || (launch.features & kHasAcceptedSites) != 0);
  std::vector<Listener*> listeners{&ordering, &races, &bounds, &initialisation, &synchronisation};
  if ((launch.features & kUsesAsyncCopies) != 0) listeners.push_back(&asyncCopies);
  listeners.insert(listeners.end(), run->listeners.begin(), run->listeners.end());
  const ExecutionOptions options{run->plan.lockstep, run->plan.multiprocessors, run->plan.maxSteps};
  Grid running(launch, options, blocks_, *run->scheduler, std::move(listeners));
  grid = &running;
  running.run();
  grid = nullptr;
  run->steps += running.steps();
  run->longestStall = std::max(run->longestStall, running.longestStall());
  state.nanoseconds += running.steps() + 2000;
  if (!running.hang() || running.faulted()) return;
  state.stickyError = cudaErrorLaunchTimeout;
  run->stopped = true;
  if (run->onDeadEnd) run->onDeadEnd();
}

void Device::fault(cudaError_t error) {
  if (state.stickyError == cudaSuccess) state.stickyError = error;
  run->stopped = true;
  grid->fault();
}

void Device::reportHostDereference(Address address, const HostStack& stack) {
  const Allocation* allocation = allocations.nearest(address);
  const bool stale = isHostVisible(address) && allocation != nullptr && allocation->freed;
  const Kind kind = !isHostVisible(address) ? Kind::InvalidPointer : stale ? Kind::UseAfterFree : Kind::OutOfBounds;
  run->log.add({kind, Severity::Error, {stack.digest()}}, [&] {
    const Place place = atlas.describe(address);
    Finding finding{.variable = place.variable, .locations = {locate(stack, "accessed by the host")}};
    finding.message = fmt::format("the host accesses {}{}", place.text,
                                  kind == Kind::InvalidPointer ? ", which only the device can reach"
                                  : stale                      ? ", which has been freed"
                                                               : ", outside its bounds");
    if (place.origin) finding.related.push_back(*place.origin);
    if (kind == Kind::InvalidPointer)
      finding.help = "copy the data with cudaMemcpy(), or allocate it as managed memory";
    return finding;
  });
}

DeviceScope::DeviceScope(RunContext& context)
    : outer_(*device_.run), outerState_(device_.state), outerError_(lastError()) {
  device_.follow(context);
  device_.recover();
  device_.state.nanoseconds = 0;
  device_.allocations.openScope();
  device_.modules.resetVariables();
}

DeviceScope::~DeviceScope() {
  device_.drain();
  device_.allocations.closeScope();
  device_.state = outerState_;
  lastError() = outerError_;
  device_.follow(outer_);
}

}  // namespace heddle
