// PyTorch's allocator for the device. heddle's caches nothing, so that each allocation has its own bounds.
#pragma once
#include <c10/core/Allocator.h>
#include <c10/cuda/CUDAStream.h>

namespace c10::cuda::CUDACachingAllocator {

inline Allocator* get() { return GetAllocator(kCUDA); }
inline void* raw_alloc(std::size_t size) { return get()->raw_allocate(size); }
inline void raw_delete(void* bytes) { get()->raw_deallocate(bytes); }
inline void recordStream(const DataPtr& data, CUDAStream stream) {
  c10::impl::getDeviceGuardImpl(kCUDA)->recordDataPtrOnStream(data, stream);
}
inline void emptyCache() {}

}  // namespace c10::cuda::CUDACachingAllocator
