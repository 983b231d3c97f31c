// Allocating and freeing.
#include "api/api.h"
#include "check/places.h"
#include "transfers/unset_on_host.h"

using namespace heddle;

namespace {

// Unmapping memory waits for each device that has it mapped.
void drainUsersOf(const Call& call, const Allocation* allocation) {
  std::vector<std::uint32_t> users;
  for (std::uint32_t device = 0; device < call.device.run().machine.devices; ++device) {
    if (allocation == nullptr || allocation->isOpenTo(device, call.device.execution().devices[device].peers))
      users.push_back(device);
  }
  for (const std::uint32_t device : users) call.drain(device);
}

cudaError_t release(const Call& call, void* pointer, const char* function, bool pinned) {
  if (const cudaError_t error = call.mayActAtOnce(); error != cudaSuccess || pointer == nullptr) return error;
  if (!pinned && call.device.execution().pooled.contains(addressOf(pointer))) return freePooled(call, pointer);
  drainUsersOf(call, call.device.allocations().holding(addressOf(pointer)));
  Allocation* allocation = freeable(call, pointer, function, pinned);
  if (allocation == nullptr) return cudaErrorInvalidValue;
  allocation->freedAt = call.stack();
  call.device.noteResultIn(*allocation);
  call.device.allocations().release(*allocation);
  return cudaSuccess;
}

bool isOnHost(const Allocation* allocation) {
  return allocation != nullptr && (isHostVisible(allocation->base) || allocation->registered != 0);
}

const Allocation* allocationOf(const Call& call, const void* pointer) {
  const Allocation* registered = call.device.allocations().registeredAround(addressOf(pointer));
  return registered != nullptr ? registered : call.device.allocations().holding(addressOf(pointer));
}

}  // namespace

cudaError_t heddle::reserve(const Call& call, void** pointer, std::size_t size, Home home, unsigned flags) {
  Device& device = call.device;
  const auto [kind, number] = home;
  if (pointer == nullptr) return cudaErrorInvalidValue;
  *pointer = nullptr;
  if (size == 0) return cudaSuccess;
  const bool onDevice = kind == MemoryKind::Device || kind == MemoryKind::Array;
  if (onDevice && size > device.memorySize() - std::min(device.memorySize(), device.memoryUsed(number)))
    return cudaErrorMemoryAllocation;
  Allocation* allocation = device.allocations().allocate(size, kind, 512, number);
  if (allocation == nullptr) return cudaErrorMemoryAllocation;
  allocation->madeAt = call.stack();
  allocation->flags = flags;
  if (isHostVisible(allocation->base)) UnsetOnHost(device).poison(*allocation);
  return give(pointer, pointerTo(allocation->base));
}

Allocation* heddle::freeable(const Call& call, void* pointer, const char* function, bool pinned) {
  Allocation* allocation = call.device.allocations().startingAt(addressOf(pointer));
  if (allocation != nullptr &&
      (pinned ? allocation->kind == MemoryKind::Pinned
              : allocation->kind <= MemoryKind::Managed || call.device.execution().pooled.contains(allocation->base)))
    return allocation;
  const Finding finding = describeBadFree(call.device.allocations(), addressOf(pointer), function);
  call.report(cudaErrorInvalidValue, finding.kind, finding);
  return nullptr;
}

cudaError_t heddle::allocate(const Call& call, void** pointer, std::size_t size, MemoryKind kind, unsigned flags) {
  const cudaError_t forbidden = size != 0 ? call.mayActAtOnce() : cudaSuccess;
  return forbidden != cudaSuccess ? forbidden : reserve(call, pointer, size, {kind, hostThread().device}, flags);
}

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return api([&](const Call& call) { return allocate(call, pointer, size, MemoryKind::Device); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return api([&](const Call& call) {
    return flags == cudaMemAttachGlobal || flags == cudaMemAttachHost
               ? allocate(call, pointer, size, MemoryKind::Managed)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return api([&](const Call& call) {
    return flags <= 7 ? allocate(call, pointer, size, MemoryKind::Pinned, flags) : cudaErrorInvalidValue;
  });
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

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return api([&](const Call& call) {
    if (pointer == nullptr || size == 0 || flags > 15 || inWindow(addressOf(pointer))) return cudaErrorInvalidValue;
    if (call.device.allocations().meetsRegistered({addressOf(pointer), size}))
      return cudaErrorHostMemoryAlreadyRegistered;
    void* alias = nullptr;
    const cudaError_t error = allocate(call, &alias, size, MemoryKind::Registered, flags);
    if (error != cudaSuccess) return error;
    Allocation& made = *call.device.allocations().holding(addressOf(alias));
    call.device.allocations().markRegistered(made, addressOf(pointer));
    if ((flags & cudaHostRegisterReadOnly) != 0) made.readOnly.push_back({{{windowOffset(made.base), size}, 0}, ~0U});
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationOf(call, pointer);
    if (const cudaError_t error = call.mayActAtOnce()) return error;
    if (allocation == nullptr) return cudaErrorHostMemoryNotRegistered;
    if (allocation->registered != addressOf(pointer)) return cudaErrorInvalidValue;
    const Address base = allocation->base;
    drainUsersOf(call, allocation);
    if (Allocation* still = call.device.allocations().holding(base)) call.device.allocations().release(*still);
    return cudaSuccess;
  });
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationOf(call, host);
    return flags == 0 && isOnHost(allocation) ? give(device, host) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationOf(call, host);
    return isOnHost(allocation) ? give(flags, allocation->flags | cudaHostAllocMapped) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return api([&](const Call& call) {
    give(available, call.device.memorySize() - call.device.memoryUsed(hostThread().device));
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
    return give(attributes, cudaPointerAttributes{type, static_cast<int>(allocation->device), same,
                                                  type == cudaMemoryTypeDevice ? nullptr : same});
  });
}
