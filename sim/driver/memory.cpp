// Allocating and freeing, pools, and what a program can ask of a pointer.
#include "driver/contexts.h"

namespace heddle::driver {
namespace {

// It ends with the current context.
cudaError_t own(void** pointer, std::size_t size, cudaError_t error) {
  if (error != cudaSuccess || size == 0) return error != cudaSuccess ? error : cudaErrorInvalidValue;
  const Baton baton(programsDevice().threads(), __builtin_frame_address(0));
  if (Context* context = currentContext()) context->allocations.insert(*pointer);
  return cudaSuccess;
}

template <auto Free>
cudaError_t disown(void* pointer) {
  const cudaError_t error = Free(pointer);
  const Baton baton(programsDevice().threads(), __builtin_frame_address(0));
  if (Context* context = currentContext(); context != nullptr && error == cudaSuccess)
    context->allocations.erase(pointer);
  return error;
}

const Allocation* allocationAt(const Call& call, Address pointer) {
  return call.device.allocations().holding(call.device.allocations().shadowed(pointer));
}

Address startOf(const Allocation& allocation) {
  return allocation.registered != 0 ? allocation.registered : allocation.base;
}

cudaError_t describe(const Allocation* allocation, void* value, CUpointer_attribute attribute, Address pointer) {
  const auto word = [&](auto answer) {
    return give(static_cast<std::uint32_t*>(value), allocation != nullptr ? answer : decltype(answer)());
  };
  const auto wide = [&](Address answer) {
    return give(static_cast<Address*>(value), allocation != nullptr ? answer : 0);
  };
  static const auto& kNone = *new Allocation;
  const Allocation& known = allocation != nullptr ? *allocation : kNone;
  const bool onHost = known.kind == MemoryKind::Pinned || known.kind == MemoryKind::Registered;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return wide(addressOf(ownerOf(known)));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return word(onHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return wide(pointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return wide(onHost || isHostVisible(pointer) ? pointer : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return wide(known.base);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return word(!onHost && isHostVisible(pointer));
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give(static_cast<int*>(value), allocation != nullptr ? known.device : int{CU_DEVICE_INVALID});
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return wide(startOf(known));
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return wide(known.size);
    case CU_POINTER_ATTRIBUTE_MAPPED: return word(true);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: return word(CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: return word(false);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: return wide(0);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      if (known.grants && known.kind != MemoryKind::Reserved) break;
      return wide(0);
    default:
      if (attribute == 0 || attribute > 21) return cudaErrorInvalidValue;
  }
  refuse("cannot simulate the pointer attribute " + std::to_string(attribute) + ", which the program asks for");
}

}  // namespace

HEDDLE_TWIN(MemGetInfo)
HEDDLE_DRIVER(MemAlloc, kContext,
              [](void** pointer, std::size_t size) { return own(pointer, size, cudaMalloc(pointer, size)); })
HEDDLE_DRIVER(MemAllocPitch, kContext,
              [](void** pointer, std::size_t* pitch, std::size_t width, std::size_t height, unsigned element) {
                if (element != 4 && element != 8 && element != 16) return cudaErrorInvalidValue;
                return own(pointer, std::min(width, height), cudaMallocPitch(pointer, pitch, width, height));
              })
HEDDLE_DRIVER(MemAllocManaged, kContext, [](void** pointer, std::size_t size, unsigned flags) {
  return own(pointer, size, cudaMallocManaged(pointer, size, flags));
})
HEDDLE_DRIVER(MemHostAlloc, kContext, [](void** pointer, std::size_t size, unsigned flags) {
  return own(pointer, 1, cudaHostAlloc(pointer, size, flags));
})
HEDDLE_DRIVER(MemAllocHost, kContext,
              [](void** pointer, std::size_t size) { return kBodyOfMemHostAlloc(pointer, size, 0); })
HEDDLE_DRIVER(MemFree, kContext, disown<cudaFree>)
HEDDLE_DRIVER(MemFreeHost, kContext, disown<cudaFreeHost>)
HEDDLE_DRIVER(MemHostRegister, kContext, cudaHostRegister)
HEDDLE_DRIVER(MemHostUnregister, kContext, cudaHostUnregister)
HEDDLE_DRIVER(MemHostGetDevicePointer, kContext, cudaHostGetDevicePointer)
HEDDLE_DRIVER(MemHostGetFlags, kContext, cudaHostGetFlags)
HEDDLE_DRIVER(MemGetAddressRange, kContext, [](Address* start, std::size_t* size, Address pointer) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationAt(call, pointer);
    if (allocation == nullptr) return cudaErrorSymbolNotFound;
    return give(start, startOf(*allocation)), give(size, allocation->size), cudaSuccess;
  });
})
HEDDLE_DRIVER(PointerGetAttribute, kInit, [](void* value, CUpointer_attribute attribute, Address pointer) {
  return api([&](const Call& call) {
    const Allocation* allocation = allocationAt(call, pointer);
    const bool lacksIt = allocation == nullptr || (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER &&
                                                   inWindow(pointer) && !isHostVisible(pointer));
    return lacksIt ? cudaErrorInvalidValue : describe(allocation, value, attribute, pointer);
  });
})
HEDDLE_DRIVER(PointerGetAttributes, kInit,
              [](unsigned count, CUpointer_attribute* attributes, void** values, Address pointer) {
                return api([&](const Call& call) {
                  cudaError_t error = require(attributes != nullptr && values != nullptr);
                  for (unsigned i = 0; i < count && error == cudaSuccess; ++i)
                    error = describe(allocationAt(call, pointer), values[i], attributes[i], pointer);
                  return error;
                });
              })

HEDDLE_TWIN(MemPrefetchAsync)
HEDDLE_DRIVER(MemPrefetchAsync_v2, kContext, prefetchTo)
HEDDLE_TWIN(MemAdvise)
HEDDLE_DRIVER(MemAdvise_v2, kContext, adviseAt)
HEDDLE_TWIN(StreamAttachMemAsync)

HEDDLE_DRIVER(MemAllocAsync, kContext, cudaMallocAsync)
HEDDLE_DRIVER(MemAllocFromPoolAsync, kInit, cudaMallocFromPoolAsync)
HEDDLE_DRIVER(MemFreeAsync, kInit, cudaFreeAsync)
HEDDLE_ANYWHERE(MemPoolCreate)
HEDDLE_ANYWHERE(MemPoolDestroy)
HEDDLE_ANYWHERE(MemPoolTrimTo)
HEDDLE_ANYWHERE(MemPoolGetAttribute)
HEDDLE_ANYWHERE(MemPoolSetAttribute)
HEDDLE_ANYWHERE(MemPoolGetAccess)
HEDDLE_ANYWHERE(MemPoolSetAccess)
HEDDLE_ANYWHERE(DeviceGetDefaultMemPool)
HEDDLE_ANYWHERE(DeviceGetMemPool)
HEDDLE_ANYWHERE(DeviceSetMemPool)
HEDDLE_ANYWHERE(MemGetDefaultMemPool)
HEDDLE_ANYWHERE(MemGetMemPool)
HEDDLE_ANYWHERE(MemSetMemPool)

}  // namespace heddle::driver
