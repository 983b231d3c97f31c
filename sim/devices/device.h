// The simulated devices: the owner of their memory, their modules and their agents. It outlives the runs that use it.
#pragma once

#include "agents/agents.h"
#include "agents/run_context.h"
#include "base/fingerprint.h"
#include "base/thread_pool.h"
#include "devices/execution.h"
#include "devices/modules.h"
#include "devices/postponed_traces.h"
#include "order/weak_memory.h"

namespace heddle {

namespace wide {
class Engine;
struct Job;
}  // namespace wide

struct RecordedLaunch;

// A process can hold one at a time, because its memory lies at fixed addresses.
class Device {
 public:
  Device();
  ~Device();

  // Returns the run that it followed until now, if any.
  RunContext* follow(RunContext& run);
  Checking checkingFor(RunContext& run) {
    return {memory_, operations_, releases_, histories_, run.log, run.observations, run.checks};
  }
  // A set of Stress bits.
  void setStress(unsigned stress);
  // For a large copy or fill. It also lets spare cores prepare for the wide launches that are likely to follow.
  void shareOut(std::uint64_t size, const std::function<void(std::size_t begin, std::size_t end)>& visit);

  // Runs a launch, as the running operation.
  void execute(LaunchSpec spec);
  // The running launch has asked for something that is in neither its memory nor its parameters, such as the time.
  void stopRecording();
  Repeats& repeats();
  // Has each of at most so many jobs run the task, with its number. The first must be able to do all the work.
  void inJobs(unsigned most, const std::function<void(unsigned)>& task) {
    pool_.run(most > 1 ? std::min(most, jobs()) : 1, task);
  }
  // Runs all waiting work, or one device's, and orders the host after it.
  void drain(std::optional<std::uint32_t> device = std::nullopt);
  void check(const Transfer& transfer) const {
    for (const auto& checker : run_->checkers) checker->transferring(transfer);
  }
  // At the end of the allocation's life. The host may have read what is managed or pinned at any time.
  void noteResultIn(const Allocation& allocation) const;
  // The same for all that live, at the end of the run.
  void noteResults();
  // Takes device printf's output, which appears when the host next synchronises.
  void print(const LaunchSpec& spec, std::string_view text);
  void flushOutput();
  // For a forked child, whose parent will print it.
  void dropOutput() { output_.clear(); }

  std::uint64_t memorySize() const {
    return std::min(run_->machine.memory << 20, run_->machine.gpu().memoryGibibytes << 30);
  }
  std::uint64_t memoryUsed(std::uint32_t device);

  // Of the device whose work is running.
  cudaError_t& stickyError() { return execution_.devices[agents_.running().device].stickyError; }

  bool isInitialised = false;  // by the runtime, or by cuInit

  Memory& memory() { return memory_; }
  Allocations& allocations() { return memory_.allocations; }
  Histories& histories() { return histories_; }
  Operations& operations() { return operations_; }
  Modules& modules() { return modules_; }
  const Modules& modules() const { return modules_; }
  Agents& agents() { return agents_; }
  HostThreads& threads() { return agents_.threads(); }
  Streams& streams() { return agents_.streams(); }
  Releases& releases() { return releases_; }
  WeakMemory& weakMemory() { return weakMemory_; }
  Execution& execution() { return execution_; }
  const Execution& execution() const { return execution_; }
  RunContext& run() const { return *run_; }

 private:
  // In these, `tried` is null unless the launch is to be tried wide.
  void executeOrRepeat(LaunchSpec spec, wide::Experience* tried);
  Fingerprint keyOf(const LaunchSpec& spec, const wide::Experience* tried);
  void repeat(const LaunchSpec& spec, const RecordedLaunch& record, wide::Experience* tried);
  void executeAnew(LaunchSpec spec, wide::Experience* tried);
  void prepareToRecordThreads(const LaunchSpec& spec);
  wide::Job jobFor(const LaunchSpec& spec);
  wide::Experience* admitWide(const LaunchSpec& spec);
  // False if any block is left to run a thread at a time. The launch then says which.
  bool executeWide(LaunchSpec& spec, wide::Experience& experience);
  unsigned jobs();
  void countSteps(std::uint64_t steps);
  void afterRunning();
  void restartTimes();

  Memory memory_;
  Operations operations_;
  Releases releases_;
  WeakMemory weakMemory_;
  Histories histories_{memory_, operations_};
  PostponedTraces postponed_{memory_, operations_};
  BlockPool blocks_;
  ThreadPool pool_{[] { hostThreadIsUnseen = true; }};
  std::unique_ptr<wide::Engine> wide_;
  Modules modules_{memory_};
  Agents agents_{operations_, [this] { afterRunning(); }};
  Execution execution_;
  RunContext* run_ = nullptr;
  RecordedLaunch* recording_ = nullptr;
  std::string output_;
  unsigned stress_ = 0;
};

}  // namespace heddle
