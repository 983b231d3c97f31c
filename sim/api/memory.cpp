// Allocating and freeing.
#include "api/api.h"
#include "check/places.h"
#include "engine/transfers.h"

using namespace heddle;

namespace {

cudaError_t reserve(const Call& call, void** pointer, std::size_t size, MemoryKind kind, unsigned flags) {
  Device& device = call.device;
  if (pointer == nullptr) return cudaErrorInvalidValue;
  *pointer = nullptr;
  if (size == 0) return cudaSuccess;
  const bool onDevice = kind == MemoryKind::Device || kind == MemoryKind::Array;
  if (onDevice && size > device.memorySize() - std::min(device.memorySize(), device.memoryUsed()))
    return cudaErrorMemoryAllocation;
  Allocation* allocation = device.allocations().allocate(size, kind);
  if (allocation == nullptr) return cudaErrorMemoryAllocation;
  allocation->madeAt = call.stack();
  allocation->flags = flags;
  return give(pointer, pointerTo(allocation->base));
}

// Null, with a finding, unless the pointer is the start of memory that this call frees.
Allocation* freeable(const Call& call, void* pointer, const char* function, bool pinned) {
  Allocation* allocation = call.device.allocations().startingAt(addressOf(pointer));
  if (allocation != nullptr &&
      (pinned ? allocation->kind == MemoryKind::Pinned : allocation->kind <= MemoryKind::Managed))
    return allocation;
  const Finding finding = describeBadFree(call.device.allocations(), addressOf(pointer), function);
  call.report(cudaErrorInvalidValue, finding.kind, finding);
  return nullptr;
}

cudaError_t release(const Call& call, void* pointer, const char* function, bool pinned) {
  if (pointer == nullptr) return cudaSuccess;
  if (const cudaError_t error = call.mayActAtOnce()) return error;
  call.device.drain();
  Allocation* allocation = freeable(call, pointer, function, pinned);
  if (allocation == nullptr) return cudaErrorInvalidValue;
  allocation->freedAt = call.stack();
  call.device.allocations().release(*allocation);
  return cudaSuccess;
}

const Allocation* allocationOf(const Call& call, const void* pointer) {
  const Allocation* registered = call.device.allocations().registeredAround(addressOf(pointer));
  return registered != nullptr ? registered : call.device.allocations().holding(addressOf(pointer));
}

cudaError_t requireManaged(const Call& call, const void* pointer, std::size_t size) {
  const Allocation* allocation = allocationOf(call, pointer);
  return require(allocation != nullptr && isHostVisible(allocation->base) &&
                 allocation->holds(addressOf(pointer), size));
}

}  // namespace

cudaError_t heddle::allocate(const Call& call, void** pointer, std::size_t size, MemoryKind kind, unsigned flags) {
  const cudaError_t forbidden = call.mayActAtOnce();
  return forbidden != cudaSuccess ? forbidden : reserve(call, pointer, size, kind, flags);
}

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return api([&](const Call& call) { return allocate(call, pointer, size, MemoryKind::Device); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return api([&](const Call& call) {
    if (call.stream(stream) == nullptr) return cudaErrorInvalidResourceHandle;
    const cudaError_t error = reserve(call, pointer, size, MemoryKind::Device, 0);
    if (error != cudaSuccess || !call.captures(stream)) return error;
    const cudaMemAllocNodeParams made{.bytesize = size, .dptr = *pointer};
    return call.enqueue(stream, {"cudaMallocAsync()", {}, {}, cudaGraphNodeTypeMemAlloc, made});
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned /*flags*/) {
  return api([&](const Call& call) { return allocate(call, pointer, size, MemoryKind::Managed); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return api([&](const Call& call) { return allocate(call, pointer, size, MemoryKind::Pinned, flags); });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, 0); }

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return api([&](const Call& call) {
    if (give(pitch, roundDown(sizePlus(width, 511), 512)) != cudaSuccess) return cudaErrorInvalidValue;
    const cudaError_t error = allocate(call, pointer, sizeTimes(*pitch, height), MemoryKind::Device);
    if (Allocation* made = error == cudaSuccess ? call.device.allocations().holding(addressOf(*pointer)) : nullptr) {
      made->pitch = *pitch;
      made->width = width;
    }
    return error;
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  if (pointer == nullptr) return cudaMalloc(nullptr, 0);
  *pointer = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, sizeTimes(extent.height, extent.depth));
}

cudaError_t cudaFree(void* pointer) {
  return api([&](const Call& call) { return release(call, pointer, "cudaFree()", false); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return api([&](const Call& call) { return release(call, pointer, "cudaFreeHost()", true); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&](const Call& call) {
    if (pointer == nullptr) return cudaSuccess;
    if (freeable(call, pointer, "cudaFreeAsync()", false) == nullptr) return cudaErrorInvalidValue;
    const auto run = [&device = call.device, pointer, captured = call.captures(stream)] {
      Allocation* allocation = device.allocations().startingAt(addressOf(pointer));
      const HostStack& at = device.streams().running().issuedAt;
      if (allocation == nullptr) {
        Finding finding = describeBadFree(device.allocations(), addressOf(pointer), "cudaFreeAsync()");
        finding.locations.push_back(locate(at, "called here"));
        device.run().log.add({finding.kind, Severity::Error, {at.digest()}}, [&] { return finding; });
        return;
      }
      if (!device.operations().isOnlyUnsettled()) Transfers(device).claim(allocation->base, allocation->size);
      allocation->freedAt = at;
      if (!captured) device.allocations().release(*allocation);  // a graph's allocation serves each of its launches
    };
    return call.enqueue(stream, {"cudaFreeAsync()", {}, run, cudaGraphNodeTypeMemFree, pointer});
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return api([&](const Call& call) {
    if (pointer == nullptr || size == 0 || inWindow(addressOf(pointer))) return cudaErrorInvalidValue;
    if (allocationOf(call, pointer) != nullptr) return cudaErrorHostMemoryAlreadyRegistered;
    void* alias = nullptr;
    const cudaError_t error = allocate(call, &alias, size, MemoryKind::Registered, flags);
    if (error == cudaSuccess)
      call.device.allocations().markRegistered(*call.device.allocations().holding(addressOf(alias)),
                                               addressOf(pointer));
    return error;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationOf(call, pointer);
    if (allocation == nullptr || allocation->registered != addressOf(pointer)) return cudaErrorHostMemoryNotRegistered;
    call.device.drain();
    call.device.allocations().release(*call.device.allocations().holding(allocation->base));
    return cudaSuccess;
  });
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned /*flags*/) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationOf(call, host);
    return allocation != nullptr && (isHostVisible(allocation->base) || allocation->registered != 0)
               ? give(device, host)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationOf(call, host);
    return allocation != nullptr ? give(flags, allocation->flags | cudaHostAllocMapped) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return api([&](const Call& call) {
    give(available, call.device.memorySize() - call.device.memoryUsed());
    give(total, call.device.memorySize());
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&](const Call& call) {
    void* same = const_cast<void*>(pointer);
    const Allocation* allocation = allocationOf(call, pointer);
    if (allocation == nullptr)
      return give(attributes, cudaPointerAttributes{cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same});
    const bool onHost = allocation->kind == MemoryKind::Pinned || allocation->kind == MemoryKind::Registered;
    const cudaMemoryType type = onHost                            ? cudaMemoryTypeHost
                                : isHostVisible(allocation->base) ? cudaMemoryTypeManaged
                                                                  : cudaMemoryTypeDevice;
    return give(attributes, cudaPointerAttributes{type, 0, same, type == cudaMemoryTypeDevice ? nullptr : same});
  });
}

// Where managed pages reside changes no result, so these only check their arguments.
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, int /*device*/, cudaStream_t /*stream*/) {
  return api([&](const Call& call) { return requireManaged(call, pointer, size); });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise /*advice*/, int device) {
  return cudaMemPrefetchAsync(pointer, size, device);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned /*flags*/) {
  return cudaMemPrefetchAsync(pointer, size, 0, stream);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api(
      [&](const Call&) { return device == 0 ? give(pool, pointerTo<CUmemPoolHandle_st>(1)) : cudaErrorInvalidDevice; });
}

// No address is used twice, so a pool has nothing to keep, and all pools are one.
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (properties != nullptr && properties->location.type == cudaMemLocationTypeHost)
    refuse("cannot simulate memory pools on the host, which cudaMemPoolCreate() asks for");
  return cudaDeviceGetDefaultMemPool(properties != nullptr ? pool : nullptr,
                                     properties != nullptr ? properties->location.id : 0);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return cudaMemPoolTrimTo(pool, 0); }

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*size*/) {
  return api([&](const Call&) { return require(pool != nullptr); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocAsync(pool != nullptr ? pointer : nullptr, size, stream);
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t count) {
  return api([&](const Call&) {
    if (pool == nullptr || access == nullptr) return cudaErrorInvalidValue;
    return require(std::ranges::all_of(std::span(access, count),
                                       [](const cudaMemAccessDesc& one) {
                                         return one.location.id == 0 && one.flags == cudaMemAccessFlagsProtReadWrite;
                                       }),
                   cudaErrorInvalidDevice);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/, void* value) {
  return api([&](const Call&) { return require(pool != nullptr && value != nullptr); });
}
