// Stream-ordered allocation. No address is used twice, so a pool holds no memory, and only keeps accounts.
#include "api/api.h"
#include "check/places.h"
#include "engine/transfers.h"

using namespace heddle;

namespace {

constexpr std::uint64_t kGrain = 32 << 20;  // a GPU's pool grows by this much

void setCurrent(Pool& pool, cudaMemPoolAttr current, std::uint64_t value) {
  pool.attributes[current] = value;
  pool.attributes[current + 1] = std::max(pool.attributes[current + 1], value);
}

void reserveAtLeast(Pool& pool, std::uint64_t size) {
  const std::uint64_t needed = std::max(pool.attributes[cudaMemPoolAttrUsedMemCurrent], size);
  setCurrent(pool, cudaMemPoolAttrReservedMemCurrent, (needed + kGrain - 1) / kGrain * kGrain);
}

void trim(Pool& pool, std::uint64_t kept) {
  reserveAtLeast(pool, std::min(kept, pool.attributes[cudaMemPoolAttrReservedMemCurrent]));
}

std::optional<MemoryKind> kindAt(const cudaMemLocation* location, cudaMemAllocationType type) {
  if (location == nullptr || location->type > cudaMemLocationTypeHostNuma ||
      (location->type != cudaMemLocationTypeHost && location->id != 0))
    return std::nullopt;
  if (type == cudaMemAllocationTypeManaged) return MemoryKind::Managed;
  if (type != cudaMemAllocationTypePinned || location->type == cudaMemLocationTypeNone) return std::nullopt;
  return location->type == cudaMemLocationTypeDevice ? MemoryKind::Device : MemoryKind::Pinned;
}

cudaMemPool_t newPool(DeviceState& state, Pool pool) {
  pool.deviceHasAccess = pool.kind != MemoryKind::Pinned;
  return state.pools.add<cudaMemPool_t>(std::make_shared<Pool>(pool));
}

cudaMemPool_t defaultPool(DeviceState& state, MemoryKind kind) {
  cudaMemPool_t& pool = state.defaultPools[kind];
  return pool != nullptr ? pool : pool = newPool(state, {kind, true});
}

cudaMemPool_t currentPool(DeviceState& state, MemoryKind kind) {
  return state.pools.find(state.currentPools[kind]) ? state.currentPools[kind] : defaultPool(state, kind);
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withPool(cudaMemPool_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Pool> pool = call.device.state().pools.find(handle);
    return pool ? body(call, *pool) : cudaErrorInvalidValue;
  });
}

template <class Body>
cudaError_t withKind(const cudaMemLocation* location, cudaMemAllocationType type, Body body) {
  return api([&](const Call& call) {
    const std::optional<MemoryKind> kind = kindAt(location, type);
    return kind ? body(call.device.state(), *kind) : cudaErrorInvalidValue;
  });
}

cudaError_t allocateFrom(const Call& call, cudaMemPool_t handle, void** pointer, std::size_t size,
                         cudaStream_t stream) {
  DeviceState& state = call.device.state();
  if (call.stream(stream) == nullptr) return cudaErrorInvalidResourceHandle;
  const std::shared_ptr<Pool> pool = call.captures(stream) ? state.graphPool : state.pools.find(handle);
  if (!pool) return cudaErrorInvalidValue;
  const std::uint64_t used = sizePlus(pool->attributes[cudaMemPoolAttrUsedMemCurrent], size);
  if (pool->limit != 0 && used > roundDown(sizePlus(pool->limit, kGrain - 1), kGrain)) return cudaErrorMemoryAllocation;
  const cudaError_t error = reserve(call, pointer, size, pool->kind);
  if (error != cudaSuccess || size == 0) return error;
  state.pooled[addressOf(*pointer)] = pool;
  setCurrent(*pool, cudaMemPoolAttrUsedMemCurrent, used);
  trim(*pool, SIZE_MAX);
  if (!call.captures(stream)) return cudaSuccess;
  const cudaMemAllocNodeParams made{.bytesize = size, .dptr = *pointer};
  return call.enqueue(stream, {"cudaMallocAsync()", {}, {}, cudaGraphNodeTypeMemAlloc, made});
}

cudaError_t readAttribute(const Pool& pool, unsigned attribute, void* value) {
  if (attribute == 0 || attribute >= pool.attributes.size()) return cudaErrorInvalidValue;
  return attribute < cudaMemPoolAttrReleaseThreshold
             ? give(static_cast<int*>(value), pool.attributes[attribute])
             : give(static_cast<std::uint64_t*>(value), pool.attributes[attribute]);
}

cudaError_t writeAttribute(Pool& pool, unsigned attribute, const void* value) {
  if (value == nullptr || attribute == 0) return cudaErrorInvalidValue;
  if (attribute < cudaMemPoolAttrReleaseThreshold)
    return give(&pool.attributes[attribute], *static_cast<const int*>(value) != 0);
  const std::uint64_t number = *static_cast<const std::uint64_t*>(value);
  if (attribute == cudaMemPoolAttrReleaseThreshold) return give(&pool.attributes[attribute], number);
  // A high mark can only be reset.
  if ((attribute != cudaMemPoolAttrReservedMemHigh && attribute != cudaMemPoolAttrUsedMemHigh) || number != 0)
    return cudaErrorInvalidValue;
  return give(&pool.attributes[attribute], pool.attributes[attribute - 1]);
}

unsigned asPools(cudaGraphMemAttributeType attribute) {
  return attribute > cudaGraphMemAttrReservedMemHigh ? 0 : cudaMemPoolAttrReservedMemCurrent + (attribute ^ 2);
}

template <class Body>
cudaError_t withGraphPool(int device, Body body) {
  return api(
      [&](const Call& call) { return device == 0 ? body(*call.device.state().graphPool) : cudaErrorInvalidDevice; });
}

}  // namespace

void heddle::returnToPool(Device& device, const Allocation& allocation) {
  if (const auto entry = device.state().pooled.extract(allocation.base)) {
    Pool& pool = *entry.mapped();
    pool.attributes[cudaMemPoolAttrUsedMemCurrent] -= allocation.size;
    trim(pool, pool.attributes[cudaMemPoolAttrReleaseThreshold]);
  }
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return api([&](const Call& call) {
    return allocateFrom(call, currentPool(call.device.state(), MemoryKind::Device), pointer, size, stream);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return api([&](const Call& call) { return allocateFrom(call, pool, pointer, size, stream); });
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
      if (captured) return;  // a graph's allocation serves each of its launches
      returnToPool(device, *allocation);
      device.allocations().release(*allocation);
    };
    return call.enqueue(stream, {"cudaFreeAsync()", {}, run, cudaGraphNodeTypeMemFree, pointer});
  });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return withKind(location, type,
                  [&](DeviceState& state, MemoryKind kind) { return give(pool, defaultPool(state, kind)); });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return withKind(location, type,
                  [&](DeviceState& state, MemoryKind kind) { return give(pool, currentPool(state, kind)); });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return withKind(location, type, [&](DeviceState& state, MemoryKind kind) {
    const std::shared_ptr<Pool> own = state.pools.find(pool);
    return own && own->kind == kind ? give(&state.currentPools[kind], pool) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  cudaMemLocation location{cudaMemLocationTypeDevice, device};
  return cudaMemGetDefaultMemPool(pool, &location, cudaMemAllocationTypePinned);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  cudaMemLocation location{cudaMemLocationTypeDevice, device};
  return cudaMemGetMemPool(pool, &location, cudaMemAllocationTypePinned);
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  cudaMemLocation location{cudaMemLocationTypeDevice, device};
  return cudaMemSetMemPool(&location, cudaMemAllocationTypePinned, pool);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const cudaMemPoolProps wanted = properties != nullptr ? *properties : cudaMemPoolProps{};
  return withKind(&wanted.location, wanted.allocType, [&](DeviceState& state, MemoryKind kind) {
    return give(pool, newPool(state, {.kind = kind, .limit = wanted.maxSize}));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return withPool(pool, [&](const Call& call, const Pool& own) {
    return require(!own.isDefault && call.device.state().pools.remove(pool));
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t size) {
  return withPool(pool, [&](const Call&, Pool& own) { return trim(own, size), cudaSuccess; });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t count) {
  return withPool(pool, [&](const Call&, Pool& own) {
    if (access == nullptr) return cudaErrorInvalidValue;
    for (const cudaMemAccessDesc& one : std::span(access, count)) {
      const bool grants = one.flags == cudaMemAccessFlagsProtReadWrite;
      if (one.location.id != 0 || (!grants && own.kind != MemoryKind::Pinned)) return cudaErrorInvalidDevice;
      own.deviceHasAccess = grants;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return withPool(pool, [&](const Call&, const Pool& own) {
    if (location == nullptr) return cudaErrorInvalidValue;
    const bool has = location->type == cudaMemLocationTypeDevice ? own.deviceHasAccess : own.kind != MemoryKind::Device;
    return give(flags, has ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone);
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return withPool(pool, [&](const Call&, const Pool& own) { return readAttribute(own, attribute, value); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return withPool(pool, [&](const Call&, Pool& own) { return writeAttribute(own, attribute, value); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return withGraphPool(device, [&](const Pool& pool) { return readAttribute(pool, asPools(attribute), value); });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return withGraphPool(device, [&](Pool& pool) { return writeAttribute(pool, asPools(attribute), value); });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return withGraphPool(device, [](Pool& pool) { return trim(pool, 0), cudaSuccess; });
}
