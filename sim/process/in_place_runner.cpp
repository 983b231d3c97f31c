#include "process/in_place_runner.h"

#include <cxxabi.h>

#include <cstring>

#include "base/refusal.h"
#include "process/running_test.h"
#include "process/session.h"

namespace heddle {
namespace {

// A fresh device for as long as it lives. Allocations and handles from outside stay valid.
class DeviceScope {
 public:
  DeviceScope(Device& device, Run& run) : device_(device), outer_(*device.follow(run)) {
    recover(device);
    device.execution().nanoseconds = 0;
    test.run = &run;
    if (test.keepsObjects) return;
    device.allocations().openScope();
    device.modules().resetVariables();
    hostThread().device = 0;
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    test.run = nullptr;
    device_.drain();
    if (!test.keepsObjects && std::uncaught_exceptions() == 0) reportLeaks(device_, true);
    device_.noteResults();
    device_.follow(outer_);
    if (test.keepsObjects) {
      recover(device_);
      return;
    }
    device_.allocations().closeScope();
    device_.execution() = outerExecution_;
    device_.memory().origins.numbering = outerNumbering_;
    hostThread().lastError = outerError_;
    hostThread().device = outerDevice_;
    hostThread().contexts = outerContexts_;
  }

 private:
  Device& device_;
  RunContext& outer_;
  const Execution outerExecution_ = device_.execution();
  const Origins::Numbering outerNumbering_ = device_.memory().origins.numbering;
  const std::uint32_t outerDevice_ = hostThread().device;
  const std::vector<Address> outerContexts_ = hostThread().contexts;
  const cudaError_t outerError_ = hostThread().lastError;
};

}  // namespace

InPlaceRunner::InPlaceRunner(const Body& body) : body_(body) {
  if (test.run != nullptr) throw BadInput("heddle::run, explore and shrink cannot be nested");
  device_.drain();
  device_.allocations().forEachLive([&](const Allocation& allocation) {
    if ((allocation.variable != nullptr && !test.keepsObjects) || allocation.kind == MemoryKind::Reserved) return;
    const unsigned char* bytes = bytesAt(allocation.base);
    outside_.emplace_back(allocation.base, std::vector(bytes, bytes + allocation.size));
  });
}

RunResult InPlaceRunner::finishOldest() {
  for (const auto& [address, bytes] : outside_) {
    if (device_.allocations().holding(address) != nullptr) std::memcpy(bytesAt(address), bytes.data(), bytes.size());
  }
  const Inputs outer = request_.inputs.empty() ? test.inputs : std::exchange(test.inputs, request_.inputs);
  request_.followsWriters = test.followsWriters;
  request_.checks.probes = request_.checks.probes || test.sizes.wantsToLearn();
  if (request_.checks.probes) session().takeCountsOfTest();
  Run run(request_, device_);
  run.keepsOutput = true;
  session().watchOver(run);
  std::exception_ptr thrown;
  {
    const DeviceScope scope(device_, run);
    try {
      body_();
    } catch (const abi::__forced_unwind&) {
      throw;
    } catch (...) {
      thrown = std::current_exception();
    }
  }
  RunResult result = run.conclude();
  result.output = std::move(run.output);
  session().noteTestLaunches(result.launches);
  result.inputs = std::exchange(test.inputs, outer);
  if (request_.checks.probes) result.counts = session().takeCountsOfTest();
  if (test.sizes.wantsToLearn()) test.sizes.learn(result);
  // After a hang or a fault the results are wrong as a matter of course.
  for (Finding& finding : result.findings) {
    if (finding.kind != Kind::ExitStatus) continue;
    if (run.stopped) finding.causes = {static_cast<std::uint32_t>(result.findings.size())};
    result.exit = run.stopped ? 0 : 1;
  }
  if (!thrown) return result;
  // What the run has found may be why the body has thrown.
  Tally tally = newTally();
  if (!request_.path.searching) tally.add(std::move(result), request_.plan, 0, false);
  const Report report = observed(tally.finish());
  if (const Token* token = tokenOfProgram(); token != nullptr && (!token->goal || report.find(*token->goal) != nullptr))
    session().noteTestReplayed(report);
  std::rethrow_exception(thrown);
}

}  // namespace heddle
