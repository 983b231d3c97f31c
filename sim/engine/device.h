// The simulated device: the owner of its memory, its modules and its streams. It outlives the runs that use it.
#pragma once
#include <mutex>

#include "engine/device_state.h"
#include "engine/modules.h"
#include "engine/run_context.h"

namespace heddle {

// A process can hold one at a time, because its memory lies at fixed addresses.
class Device {
 public:
  Device();

  // Returns the run that it followed until now, if any.
  RunContext* follow(RunContext& run) { return std::exchange(run_, &run); }
  Checking checkingFor(Log& log, const CheckOptions& options) {
    return {memory_, operations_, histories_, log, options};
  }
  // A set of Stress bits.
  void setStress(unsigned stress);

  // Runs a launch, as the running operation.
  void execute(LaunchSpec spec);
  // Runs all waiting work, and orders the host after it.
  void drain();
  // Takes device printf's output, which appears when the host next synchronises.
  void print(std::string_view text);
  void flushOutput();
  // For a forked child, whose parent will print it.
  void dropOutput() { output_.clear(); }

  std::uint64_t memorySize() const { return run_->machine.memory << 20; }
  std::uint64_t memoryUsed() const;

  // Held by the host thread that is using the device.
  std::recursive_mutex& mutex() { return mutex_; }
  Memory& memory() { return memory_; }
  Allocations& allocations() { return memory_.allocations; }
  Histories& histories() { return histories_; }
  const Operations& operations() const { return operations_; }
  Modules& modules() { return modules_; }
  const Modules& modules() const { return modules_; }
  Streams& streams() { return streams_; }
  DeviceState& state() { return state_; }
  const DeviceState& state() const { return state_; }
  RunContext& run() const { return *run_; }

 private:
  void afterRunning();
  void restartTimes();

  std::recursive_mutex mutex_;
  Memory memory_;
  Operations operations_;
  Releases releases_;
  Histories histories_{memory_, operations_};
  BlockPool blocks_;
  Modules modules_{memory_};
  Streams streams_;
  DeviceState state_;
  RunContext* run_ = nullptr;
  std::string output_;
  unsigned stress_ = 0;
};

}  // namespace heddle
