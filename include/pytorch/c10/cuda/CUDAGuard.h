// Guards of the current device and stream. They are PyTorch's general ones, which also take a device's number.
#pragma once
#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDACachingAllocator.h>

namespace c10::cuda {

struct CUDAGuard : DeviceGuard {
  explicit CUDAGuard(Device device) : DeviceGuard(device) {}
  explicit CUDAGuard(DeviceIndex device) : DeviceGuard(Device(kCUDA, device)) {}
  void set_device(Device device) { reset_device(device); }
};

struct OptionalCUDAGuard : OptionalDeviceGuard {
  OptionalCUDAGuard() = default;
  explicit OptionalCUDAGuard(std::optional<Device> device) : OptionalDeviceGuard(device) {}
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> device) {
    if (device) set_index(*device);
  }
  void set_device(Device device) { reset_device(device); }
  void set_index(DeviceIndex device) { reset_device({kCUDA, device}); }
};

using CUDAStreamGuard = StreamGuard;
using OptionalCUDAStreamGuard = OptionalStreamGuard;

}  // namespace c10::cuda
