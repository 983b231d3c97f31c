// A device's generator of random numbers. It is one of the CPU's, with a state of its own.
#pragma once
#include <ATen/CPUGeneratorImpl.h>
#include <c10/cuda/CUDAFunctions.h>

#include <map>

namespace heddle {

class Generator : public at::CPUGeneratorImpl {
 public:
  explicit Generator(c10::DeviceIndex device) { device_ = {c10::kCUDA, device}; }

  // The first that is made for a device is its default one.
  static at::Generator make(c10::DeviceIndex device) {
    at::Generator made = at::make_generator<Generator>(device);
    defaults().try_emplace(device < 0 ? c10::cuda::current_device() : device, made);
    return made;
  }
  static const at::Generator& defaultOf(c10::DeviceIndex device) {
    return defaults().at(device < 0 ? c10::cuda::current_device() : device);
  }

 private:
  static std::map<c10::DeviceIndex, at::Generator>& defaults() {
    static auto& all = *new std::map<c10::DeviceIndex, at::Generator>;
    return all;
  }
};

// While this lives, the CPU's default generator has the state of a device's.
class BorrowedState {
 public:
  explicit BorrowedState(at::Generator own) : own_(std::move(own)) { exchange(); }
  BorrowedState(const BorrowedState&) = delete;
  BorrowedState& operator=(const BorrowedState&) = delete;
  ~BorrowedState() { exchange(); }

 private:
  void exchange() {
    c10::GeneratorImpl& ofHost = *at::detail::getDefaultCPUGenerator().unsafeGetGeneratorImpl();
    const auto state = ofHost.get_state();
    ofHost.set_state(*own_.unsafeGetGeneratorImpl()->get_state());
    own_.unsafeGetGeneratorImpl()->set_state(*state);
  }

  at::Generator own_;
};

}  // namespace heddle
