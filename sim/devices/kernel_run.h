// A launch on a device: the executor, with the order, the checkers and the scheduler of the device's run.
#pragma once
#include "agents/dependency.h"
#include "devices/device.h"
#include "units/unit.h"

namespace heddle {

class KernelRun : public Launch {
 public:
  // It is the device's running operation.
  KernelRun(LaunchSpec spec, Device& device, BlockPool& pool);

  ~KernelRun();

  // For hooks.
  static KernelRun& current() { return *static_cast<KernelRun*>(Launch::current()); }
  Device& device() const { return device_; }
  Dependency& dependency() const { return *dependency_; }
  Ordering& ordering() const { return *ordering_; }
  // The launch's features must call for it.
  template <class Kind>
  Kind& unit() const {
    return units_.get<Kind>();
  }

  // An access that the simulator makes for the running thread, on behalf of a call. Its bytes are null if it is
  // refused.
  Access accessFor(const Site& call, Action action, Address pointer, std::uint32_t size, std::uint8_t flags = 0);
  void report(Kind kind, const Site& site, const std::string& message, const char* help = "",
              Severity severity = Severity::Error);

  // The words of the latest texture fetch or atomic of 16 bytes, and where they came from if they are unset.
  struct Fetched {
    std::array<unsigned, 4> components{};
    Origin origin = 0;
  };
  // Zeros that last as long as the launch.
  Address gridWorkspace();
  Fetched& fetched() { return fetched_; }
  // Of the runtime calls in device code, by thread.
  std::map<std::uint64_t, cudaError_t>& lastErrors() { return lastErrors_; }

 private:
  Device& device_;
  Dependency* dependency_ = nullptr;
  Ordering* ordering_ = nullptr;
  Units units_;
  Allocation* workspace_ = nullptr;
  Fetched fetched_;
  std::map<std::uint64_t, cudaError_t> lastErrors_;
};

}  // namespace heddle
