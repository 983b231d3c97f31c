// PyTorch's CUDA device, for a PyTorch that was built without one: its guard and its allocator. Each storage is an
// allocation of its own, so a kernel's accesses are checked against each tensor's bounds.
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/Allocator.h>
#include <c10/cuda/CUDAGuard.h>

#include <map>
#include <mutex>
#include <set>

// The two files need the same large headers, so they are compiled as one.
#include "operators.cpp"  // NOLINT(bugprone-suspicious-include)

namespace {

using c10::Device;
using c10::DeviceIndex;
using c10::Stream;
using c10::cuda::CUDAStream;

cudaStream_t& currentStream(int device) {
  thread_local std::array<cudaStream_t, 32> streams{};
  return streams.at(device < 0 ? c10::cuda::current_device() : device);
}

// Memory goes back in the order of the stream that it was allocated for, as it does to PyTorch's own cache.
class Memory : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t size) override {
    const DeviceIndex device = c10::cuda::current_device();
    void* bytes = nullptr;
    const cudaError_t error = cudaMalloc(&bytes, size);
    if (error == cudaErrorMemoryAllocation) cudaGetLastError();
    TORCH_CHECK_WITH(OutOfMemoryError, error != cudaErrorMemoryAllocation,
                     "CUDA out of memory; --memory sets heddle's");
    C10_CUDA_CHECK(error);
    const std::lock_guard lock(mutex_);
    if (bytes != nullptr) uses_[bytes] = {currentStream(device), {}, device, size};
    Statistics& own = statistics.at(device);
    own.peak = std::max(own.peak, own.current += size);
    return {bytes, bytes, raw_deleter(), {c10::kCUDA, device}};
  }
  c10::DeleterFnPtr raw_deleter() const override {
    return [](void* bytes) { only().release(bytes); };
  }
  void copy_data(void* to, const void* from, std::size_t size) const override {
    C10_CUDA_CHECK(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, currentStream(-1)));
  }

  void record(void* bytes, cudaStream_t stream) {
    const std::lock_guard lock(mutex_);
    if (const auto own = uses_.find(bytes); own != uses_.end()) own->second.others.insert(stream);
  }

  // Tensors may outlive any destructor.
  static Memory& only() {
    static Memory& memory = *new Memory;
    return memory;
  }

  struct Statistics {
    std::size_t current;
    std::size_t peak;
  };
  std::array<Statistics, 32> statistics{};

 private:
  struct Uses {
    cudaStream_t own;
    std::set<cudaStream_t> others;
    DeviceIndex device;
    std::size_t size;
  };

  void release(void* bytes) {
    std::unique_lock lock(mutex_);
    auto node = uses_.extract(bytes);
    if (node.empty()) return;
    auto& [own, others, device, size] = node.mapped();
    statistics.at(device).current -= size;
    lock.unlock();
    if (others.empty()) return void(cudaFreeAsync(bytes, own));
    // A stream of its own waits for them all, so that none is ordered after another.
    cudaStream_t last = nullptr;
    cudaEvent_t event = nullptr;
    cudaStreamCreateWithFlags(&last, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    others.insert(own);
    for (cudaStream_t stream : others) cudaEventRecord(event, stream), cudaStreamWaitEvent(last, event);
    cudaFreeAsync(bytes, last);
    cudaEventDestroy(event);
    cudaStreamDestroy(last);
  }

  std::mutex mutex_;
  std::map<void*, Uses> uses_;
};

cudaEvent_t eventOf(void* event) { return static_cast<cudaEvent_t>(event); }
bool isReady(cudaError_t answer) {
  if (answer != cudaErrorNotReady) C10_CUDA_CHECK(answer);
  return answer == cudaSuccess;
}

// Versions of PyTorch differ in which of these they have, so none says `override`.
// NOLINTBEGIN(modernize-use-override, readability-convert-member-functions-to-static)
struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const { return c10::kCUDA; }
  DeviceIndex deviceCount() const noexcept { return c10::cuda::device_count(); }
  Device getDevice() const { return {c10::kCUDA, c10::cuda::current_device()}; }
  void setDevice(Device device) const { c10::cuda::set_device(device.index()); }
  void uncheckedSetDevice(Device device) const noexcept { cudaSetDevice(device.index()); }
  Device exchangeDevice(Device device) const {
    const Device before = getDevice();
    if (before != device) setDevice(device);
    return before;
  }
  void synchronizeDevice(DeviceIndex device) const {
    const c10::cuda::CUDAGuard guard(device < 0 ? c10::cuda::current_device() : device);
    c10::cuda::device_synchronize();
  }

  Stream getStream(Device device) const noexcept {
    return c10::cuda::getStreamFromExternal(currentStream(device.index()), device.index());
  }
  Stream getDefaultStream(Device device) const { return c10::cuda::getDefaultCUDAStream(device.index()); }
  Stream getNewStream(Device device, int priority) const {
    return c10::cuda::getStreamFromPool(priority, device.index());
  }
  Stream getStreamFromGlobalPool(Device device, bool isUrgent) const {
    return c10::cuda::getStreamFromPool(isUrgent, device.index());
  }
  Stream exchangeStream(Stream stream) const noexcept {
    return c10::cuda::getStreamFromExternal(std::exchange(currentStream(stream.device_index()), CUDAStream(stream)),
                                            stream.device_index());
  }
  bool queryStream(const Stream& stream) const { return CUDAStream(stream).query(); }
  void synchronizeStream(const Stream& stream) const { CUDAStream(stream).synchronize(); }
  void recordDataPtrOnStream(const c10::DataPtr& data, const Stream& stream) const {
    Memory::only().record(data.get(), CUDAStream(stream));
  }

  void record(void** event, const Stream& stream, DeviceIndex /*device*/, c10::EventFlag /*flag*/) const {
    const c10::cuda::CUDAGuard guard(stream.device());
    if (*event == nullptr) C10_CUDA_CHECK(cudaEventCreate(reinterpret_cast<cudaEvent_t*>(event)));
    C10_CUDA_CHECK(cudaEventRecord(eventOf(*event), CUDAStream(stream)));
  }
  void block(void* event, const Stream& stream) const {
    if (event != nullptr) C10_CUDA_CHECK(cudaStreamWaitEvent(CUDAStream(stream), eventOf(event)));
  }
  bool queryEvent(void* event) const { return event == nullptr || isReady(cudaEventQuery(eventOf(event))); }
  void synchronizeEvent(void* event) const {
    if (event != nullptr) C10_CUDA_CHECK(cudaEventSynchronize(eventOf(event)));
  }
  void destroyEvent(void* event, DeviceIndex /*device*/) const noexcept {
    if (event != nullptr) cudaEventDestroy(eventOf(event));
  }
};

struct Hooks final : at::CUDAHooksInterface {
  void init() const {}
  bool isBuilt() const { return true; }
  bool isAvailable() const { return true; }
  bool hasPrimaryContext(DeviceIndex /*device*/) const { return true; }
  DeviceIndex deviceCount() const { return c10::cuda::device_count(); }
  DeviceIndex getCurrentDevice() const { return c10::cuda::current_device(); }
  const at::Generator& getDefaultGenerator(DeviceIndex device) const { return Generator::defaultOf(device); }
  at::Generator getNewGenerator(DeviceIndex device) const { return Generator::make(device); }
  c10::Allocator* getPinnedMemoryAllocator() const {
    static auto* allocator = new PinnedMemory;
    return allocator;
  }
  bool isPinnedPtr(const void* bytes) const { return attributesOf(bytes).type == cudaMemoryTypeHost; }
  Device getDeviceFromPtr(void* bytes) const {
    return {c10::kCUDA, static_cast<DeviceIndex>(attributesOf(bytes).device)};
  }

  static cudaPointerAttributes attributesOf(const void* bytes) {
    cudaPointerAttributes attributes{};
    return cudaPointerGetAttributes(&attributes, bytes), attributes;
  }
};
// NOLINTEND(modernize-use-override, readability-convert-member-functions-to-static)

const c10::impl::DeviceGuardImplRegistrar kGuard(c10::kCUDA, new Guard);
// PyTorch looks in its registry of hooks only while it is imported, and keeps the empty ones that it makes then.
static_assert(sizeof(Hooks) == sizeof(at::CUDAHooksInterface));
const Hooks* const kHooks = new (const_cast<at::CUDAHooksInterface*>(&at::detail::getCUDAHooks())) Hooks;
const bool kHasAllocator = (c10::SetAllocator(c10::kCUDA, &Memory::only()), true);

}  // namespace

// For the Python side.
extern "C" void* heddle_statistics(int device) { return &Memory::only().statistics.at(device); }
extern "C" bool heddle_resize_storage(c10::StorageImpl* storage, std::size_t size) try {
  return resizeStorage(*storage, size), true;
} catch (const c10::Error&) {
  return false;
}
extern "C" cudaStream_t heddle_current_stream(int device) { return currentStream(device); }
extern "C" void heddle_set_stream(int device, cudaStream_t stream) { currentStream(device) = stream; }
