// Stream-ordered allocation. No address is used twice, so a pool holds no memory, and only keeps accounts.
#include "api/api.h"
#include "check/places.h"
#include "transfers/transfers.h"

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

std::optional<Home> homeAt(const Call& call, const cudaMemLocation* location, cudaMemAllocationType type) {
  if (location == nullptr || location->type > cudaMemLocationTypeHostNuma) return std::nullopt;
  const bool onDevice = location->type == cudaMemLocationTypeDevice;
  if (onDevice ? !call.hasDevice(location->id) : location->type != cudaMemLocationTypeHost && location->id != 0)
    return std::nullopt;
  const std::uint32_t device = onDevice ? location->id : 0;
  if (type == cudaMemAllocationTypeManaged) return Home{MemoryKind::Managed, device};
  if (type != cudaMemAllocationTypePinned || location->type == cudaMemLocationTypeNone) return std::nullopt;
  return Home{onDevice ? MemoryKind::Device : MemoryKind::Pinned, device};
}

cudaMemPool_t newPool(Execution& execution, Pool pool) {
  *pool.grants = pool.home.kind == MemoryKind::Pinned    ? 0
                 : pool.home.kind == MemoryKind::Managed ? ~0U
                                                         : 1U << pool.home.device;
  return execution.pools.add<cudaMemPool_t>(std::make_shared<Pool>(pool));
}

cudaMemPool_t defaultPool(Execution& execution, Home home) {
  cudaMemPool_t& pool = execution.defaultPools[home];
  return pool != nullptr ? pool : pool = newPool(execution, {home, true});
}

cudaMemPool_t currentPool(Execution& execution, Home home) {
  return execution.pools.find(execution.currentPools[home]) ? execution.currentPools[home]
                                                            : defaultPool(execution, home);
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withPool(cudaMemPool_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Pool> pool = call.device.execution().pools.find(handle);
    return pool ? body(call, *pool) : cudaErrorInvalidValue;
  });
}

template <class Body>
cudaError_t withHome(const cudaMemLocation* location, cudaMemAllocationType type, Body body) {
  return api([&](const Call& call) {
    const std::optional<Home> home = homeAt(call, location, type);
    return home ? body(call.device.execution(), *home) : cudaErrorInvalidValue;
  });
}

void uncount(Execution& execution, const Allocation& allocation) {
  const auto entry = execution.pooled.find(allocation.base);
  if (entry == execution.pooled.end()) return;
  Pool& pool = *entry->second;
  pool.attributes[cudaMemPoolAttrUsedMemCurrent] -= allocation.size;
  trim(pool, pool.attributes[cudaMemPoolAttrReleaseThreshold]);
}

// The running operation ends its life, which races with all that is not ordered before.
void retire(Device& device, Allocation& allocation) {
  const Operation& operation = device.agents().running();
  if (!device.operations().allPrecede(operation.known.streams, &operation) || allocation.unborn)
    Transfers(device).claim(allocation.base, allocation.size);
  if (!device.execution().graphMemory.contains(allocation.base)) return;
  device.allocations().wipe(allocation);
  allocation.unborn = true;
}

std::shared_ptr<GraphMemory> newGraphMemory(Device& device, Address base, const Graph& owner) {
  const std::shared_ptr<GraphMemory> memory(new GraphMemory{base, &owner}, [&device](GraphMemory* own) {
    if (Allocation* allocation = device.allocations().startingAt(own->base)) device.allocations().release(*allocation);
    delete own;
  });
  device.execution().graphMemory[base] = memory;
  return memory;
}

std::shared_ptr<GraphMemory> graphMemoryAt(Device& device, Address base) {
  const auto known = device.execution().graphMemory.find(base);
  return known != device.execution().graphMemory.end() ? known->second.lock() : nullptr;
}

cudaError_t mayAllocateIn(const Call& call, cudaStream_t handle) {
  const Stream& stream = *call.stream(handle);
  if (const cudaError_t error = call.mayUse(stream)) return error;
  if (!stream.captures()) return call.mayActAtOnce();
  return stream.builds()->isChild ? cudaErrorNotSupported : give(&stream.builds()->hasMemoryNodes, true);
}

cudaError_t allocateFrom(const Call& call, cudaMemPool_t handle, void** pointer, std::size_t size,
                         cudaStream_t stream) {
  Execution& execution = call.device.execution();
  if (call.stream(stream) == nullptr) return cudaErrorInvalidResourceHandle;
  const bool captured = call.captures(stream);
  if (const cudaError_t error = mayAllocateIn(call, stream)) return error;
  const std::shared_ptr<Pool> pool = captured ? execution.graphPool : execution.pools.find(handle);
  if (!pool) return cudaErrorInvalidValue;
  const std::uint64_t used = sizePlus(pool->attributes[cudaMemPoolAttrUsedMemCurrent], size);
  if (pool->limit != 0 && used > roundDown(sizePlus(pool->limit, kGrain - 1), kGrain)) return cudaErrorMemoryAllocation;
  const cudaError_t error =
      reserve(call, pointer, size, captured ? Home{.device = call.stream(stream)->device} : pool->home);
  if (error != cudaSuccess || size == 0) return error;
  execution.pooled[addressOf(*pointer)] = pool;
  setCurrent(*pool, cudaMemPoolAttrUsedMemCurrent, used);
  trim(*pool, SIZE_MAX);
  const cudaMemAllocNodeParams made{.bytesize = size, .dptr = *pointer};
  Work work{"cudaMallocAsync()", {}, {}, cudaGraphNodeTypeMemAlloc, made};
  Allocation& allocation = *call.device.allocations().holding(addressOf(*pointer));
  allocation.unborn = true;
  if (captured) {
    work.memory = newGraphMemory(call.device, allocation.base, *call.stream(stream)->builds());
  } else {
    allocation.grants = pool->grants;
  }
  work.run = [&device = call.device, base = allocation.base, memory = work.memory] {
    Allocation* own = device.allocations().holding(base);
    if (own == nullptr) return;
    // A graph may free on launch what its last launch left.
    if (memory && !own->unborn) retire(device, *own);
    if (Pool& graphs = *device.execution().graphPool; memory && !std::exchange(memory->isCounted, true))
      setCurrent(graphs, cudaMemPoolAttrUsedMemCurrent, graphs.attributes[cudaMemPoolAttrUsedMemCurrent] + own->size);
    own->unborn = false;
    own->birth = stampAt(device.agents().running().start);
  };
  return call.enqueue(stream, work);
}

// A graph's memory keeps its address for the next launch.
Work freeing(Device& device, void* pointer, const char* function, bool captured) {
  const std::shared_ptr<GraphMemory> memory = graphMemoryAt(device, addressOf(pointer));
  const auto run = [=, &device] {
    Allocation* allocation = device.allocations().startingAt(addressOf(pointer));
    const HostStack& at = device.agents().running().issuedAt;
    if (allocation == nullptr) {
      Finding finding = describeBadFree(device.allocations(), addressOf(pointer), function);
      finding.locations.push_back(locate(at, "called here"));
      device.run().log.add({finding.kind, Severity::Error, {at.digest()}}, [&] { return finding; });
      return;
    }
    retire(device, *allocation);
    allocation->freedAt = at;
    if (!captured && (!memory || std::exchange(memory->isCounted, false))) uncount(device.execution(), *allocation);
    if (memory) return;
    device.execution().pooled.erase(allocation->base);
    device.allocations().release(*allocation);
  };
  return {.what = function, .run = run, .type = cudaGraphNodeTypeMemFree, .parameters = pointer, .memory = memory};
}

// The driver knows, when a call is made, whether the graphs launched so far have left their memory allocated.
cudaError_t noteFree(Device& device, void* pointer, const Graph* graph) {
  const std::shared_ptr<GraphMemory> memory = graphMemoryAt(device, addressOf(pointer));
  if (graph == nullptr) return require(!memory || device.execution().liveGraphMemory.erase(memory) != 0);
  if (!memory || memory->isFreedByOwner || (graph == memory->owner && memory->isFreedElsewhere))
    return cudaErrorInvalidValue;
  return give(graph == memory->owner ? &memory->isFreedByOwner : &memory->isFreedElsewhere, true);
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
  return api([&](const Call& call) {
    return call.hasDevice(device) ? body(*call.device.execution().graphPool) : cudaErrorInvalidDevice;
  });
}

}  // namespace

cudaError_t heddle::freePooled(const Call& call, void* pointer) {
  Device& device = call.device;
  Work work = freeing(device, pointer, "cudaFree()", false);
  if (const cudaError_t error = noteFree(device, pointer, nullptr)) return error;
  device.agents().tryThrough(device.streams().everything());
  // With no use, the host need not have waited for the allocation itself.
  if (Allocation* allocation = device.allocations().startingAt(addressOf(pointer)))
    allocation->birth = 0, allocation->unborn = false;
  runAtOnce(call, std::move(work));
  return cudaSuccess;
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return api([&](const Call& call) {
    const Stream* own = call.stream(stream);
    const Home home{.device = own != nullptr ? own->device : 0};
    return allocateFrom(call, currentPool(call.device.execution(), home), pointer, size, stream);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return api([&](const Call& call) { return allocateFrom(call, pool, pointer, size, stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return withStream(stream, [&](const Call& call, const Stream& own) {
    if (pointer == nullptr) return cudaSuccess;
    if (const cudaError_t error = mayAllocateIn(call, stream)) return error;
    const Allocation* allocation = freeable(call, pointer, "cudaFreeAsync()", false);
    if (allocation == nullptr) return cudaErrorInvalidValue;
    if (allocation->kind == MemoryKind::Managed && !call.device.execution().pooled.contains(allocation->base))
      return cudaErrorNotSupported;
    const Work work = freeing(call.device, pointer, "cudaFreeAsync()", own.captures());
    const cudaError_t error = noteFree(call.device, pointer, own.captures() ? own.builds() : nullptr);
    return error != cudaSuccess ? error : call.enqueue(stream, work);
  });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return withHome(location, type,
                  [&](Execution& execution, Home home) { return give(pool, defaultPool(execution, home)); });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return withHome(location, type,
                  [&](Execution& execution, Home home) { return give(pool, currentPool(execution, home)); });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return withHome(location, type, [&](Execution& execution, Home home) {
    const std::shared_ptr<Pool> own = execution.pools.find(pool);
    return own && own->home == home ? give(&execution.currentPools[home], pool) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  if (static_cast<std::uint32_t>(device) >= programsDevice().run().machine.devices)
    return refuseWith(cudaErrorInvalidDevice);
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
  return withHome(&wanted.location, wanted.allocType, [&](Execution& execution, Home home) {
    return give(pool, newPool(execution, {.home = home, .limit = wanted.maxSize}));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return withPool(pool, [&](const Call& call, const Pool& own) {
    return require(!own.isDefault && call.device.execution().pools.remove(pool));
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t size) {
  return withPool(pool, [&](const Call& call, Pool& own) { return trim(own, size), call.mayActAtOnce(); });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t count) {
  return withPool(pool, [&](const Call& call, Pool& own) {
    if (access == nullptr) return cudaErrorInvalidValue;
    for (const cudaMemAccessDesc& one : std::span(access, count)) {
      const bool grants = one.flags == cudaMemAccessFlagsProtReadWrite;
      const bool isHome = own.home.kind != MemoryKind::Pinned && std::cmp_equal(one.location.id, own.home.device);
      if (!call.hasDevice(one.location.id) || (!grants && isHome)) return cudaErrorInvalidDevice;
      *own.grants = (*own.grants & ~(1U << one.location.id)) | (grants ? 1U << one.location.id : 0);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return withPool(pool, [&](const Call&, const Pool& own) {
    if (location == nullptr) return cudaErrorInvalidValue;
    const bool has = location->type == cudaMemLocationTypeDevice ? (*own.grants >> (location->id & 31) & 1) != 0
                                                                 : own.home.kind != MemoryKind::Device;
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
