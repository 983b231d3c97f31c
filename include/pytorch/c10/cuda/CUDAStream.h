// PyTorch's streams. The id of one is the runtime's handle, and the device's guard knows which is current.
#pragma once
#include <c10/core/DeviceGuard.h>
#include <c10/core/Stream.h>
#include <c10/cuda/CUDAFunctions.h>

namespace c10::cuda {

class CUDAStream {
 public:
  enum Unchecked : std::uint8_t { UNCHECKED };
  CUDAStream(Unchecked /*unchecked*/, Stream stream) : stream_(stream) {}
  explicit CUDAStream(Stream stream) : stream_(stream) { TORCH_CHECK(device_type() == kCUDA); }

  operator cudaStream_t() const { return stream(); }
  operator Stream() const { return stream_; }
  bool operator==(const CUDAStream& other) const { return stream_ == other.stream_; }
  bool operator!=(const CUDAStream& other) const { return stream_ != other.stream_; }

  cudaStream_t stream() const { return reinterpret_cast<cudaStream_t>(id()); }  // NOLINT(performance-no-int-to-ptr)
  Stream unwrap() const { return stream_; }
  StreamId id() const { return stream_.id(); }
  Device device() const { return stream_.device(); }
  DeviceType device_type() const { return stream_.device_type(); }
  DeviceIndex device_index() const { return stream_.device_index(); }

  void synchronize() const { stream_synchronize(stream()); }
  bool query() const {
    const cudaError_t answer = cudaStreamQuery(stream());
    if (answer != cudaErrorNotReady) C10_CUDA_CHECK(answer);
    return answer == cudaSuccess;
  }
  int priority() const {
    int own = 0;
    C10_CUDA_CHECK(cudaStreamGetPriority(stream(), &own));
    return own;
  }

 private:
  Stream stream_;
};

// A device of -1 is the current one.
inline CUDAStream getStreamFromExternal(cudaStream_t stream, DeviceIndex device) {
  return CUDAStream(
      Stream(Stream::UNSAFE, {kCUDA, device < 0 ? current_device() : device}, reinterpret_cast<StreamId>(stream)));
}
inline CUDAStream getDefaultCUDAStream(DeviceIndex device = -1) { return getStreamFromExternal(nullptr, device); }
inline CUDAStream getCurrentCUDAStream(DeviceIndex device = -1) {
  return CUDAStream(c10::impl::getDeviceGuardImpl(kCUDA)->getStream({kCUDA, device}));
}
inline void setCurrentCUDAStream(CUDAStream stream) { c10::impl::getDeviceGuardImpl(kCUDA)->exchangeStream(stream); }

// Each is new, so that no two are ordered by being one.
inline CUDAStream getStreamFromPool(int priority, DeviceIndex device = -1) {
  const DeviceGuard guard(Device(kCUDA, device));
  cudaStream_t stream = nullptr;
  C10_CUDA_CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
  return getStreamFromExternal(stream, device);
}
inline CUDAStream getStreamFromPool(bool isUrgent = false, DeviceIndex device = -1) {
  return getStreamFromPool(isUrgent ? -1 : 0, device);
}

inline std::ostream& operator<<(std::ostream& out, const CUDAStream& stream) { return out << stream.unwrap(); }

}  // namespace c10::cuda

template <>
struct std::hash<c10::cuda::CUDAStream> {
  std::size_t operator()(const c10::cuda::CUDAStream& stream) const { return std::hash<c10::Stream>()(stream); }
};
