// Where managed pages reside changes no result, so these only check their arguments and take their place in a stream.
#include "api/api.h"

using namespace heddle;

namespace {

const Allocation* managedAt(const Call& call, const void* pointer, std::size_t size) {
  const Allocation* allocation = call.device.allocations().holding(addressOf(pointer));
  return allocation != nullptr && isHostVisible(allocation->base) && allocation->kind != MemoryKind::Pinned &&
                 allocation->holds(addressOf(pointer), size)
             ? allocation
             : nullptr;
}

bool isPlace(const Call& call, int device) { return device == cudaCpuDeviceId || call.hasDevice(device); }
int deviceAt(cudaMemLocation place) { return place.type == cudaMemLocationTypeDevice ? place.id : cudaCpuDeviceId; }

cudaError_t enqueueHint(const Call& call, cudaStream_t stream) {
  const cudaError_t error = call.mayNotBeCaptured(stream);
  return error != cudaSuccess ? error : call.enqueue(stream, {"prefetch"});
}

}  // namespace

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, int device, cudaStream_t stream) {
  return api([&](const Call& call) {
    if (size == 0 || managedAt(call, pointer, size) == nullptr) return cudaErrorInvalidValue;
    return isPlace(call, device) ? enqueueHint(call, stream) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, int device) {
  return api([&](const Call& call) {
    const bool needsPlace = advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    return require(size != 0 && managedAt(call, pointer, size) != nullptr && advice >= cudaMemAdviseSetReadMostly &&
                   advice <= cudaMemAdviseUnsetAccessedBy && (!needsPlace || isPlace(call, device)));
  });
}

cudaError_t heddle::prefetchTo(const void* pointer, size_t size, cudaMemLocation to, unsigned flags,
                               cudaStream_t stream) {
  return flags == 0 ? cudaMemPrefetchAsync(pointer, size, deviceAt(to), stream) : refuseWith(cudaErrorInvalidValue);
}

cudaError_t heddle::adviseAt(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation at) {
  return cudaMemAdvise(pointer, size, advice, deviceAt(at));
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned flags) {
  return withStream(stream, [&](const Call& call, const Stream& own) {
    const Allocation* allocation = managedAt(call, pointer, size);
    const bool isWhole =
        allocation != nullptr && allocation->base == addressOf(pointer) && (size == 0 || size == allocation->size);
    const bool mayBeSingle = &own != &call.device.streams().legacy(own.device);
    return isWhole && (flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
                       (flags == cudaMemAttachSingle && mayBeSingle))
               ? enqueueHint(call, stream)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPrefetchBatchAsync(void** pointers, size_t* sizes, size_t count, cudaMemLocation* locations,
                                      size_t* firsts, size_t locationCount, unsigned long long flags,
                                      cudaStream_t stream) {
  cudaError_t error = refuseWith(require(pointers != nullptr && sizes != nullptr && locations != nullptr &&
                                         flags == 0 && dividesBatch(firsts, locationCount, count)));
  for (size_t i = 0, place = 0; i < count && error == cudaSuccess; ++i) {
    place += place + 1 < locationCount && firsts[place + 1] == i ? 1 : 0;
    error = prefetchTo(pointers[i], sizes[i], locations[place], 0, stream);
  }
  return error;
}
