// Virtual memory management. A reservation is one allocation and one pool, whose pieces are the stretches that are
// mapped and open to a device. Physical memory has bytes of its own only while it is not mapped.
#include <ranges>

#include "driver/entry.h"
#include "transfers/transfers.h"

namespace heddle::driver {
namespace {

constexpr Address kGranularity = 2 << 20;

struct Physical {
  CUmemAllocationProp properties;
  std::size_t size;
  void* budget;  // an allocation that counts against the device's memory
  unsigned references = 1;
  bool isMapped = false;
  std::vector<unsigned char> contents;
};

struct Mapping {
  Address size;
  CUmemGenericAllocationHandle handle;
  std::map<int, unsigned> access;  // by device
};

struct VirtualMemory {
  Handles<Physical> physical;
  std::map<Address, Mapping> mappings;
  std::map<Address, std::vector<Range>> open;  // by reservation
};

VirtualMemory& virtualMemory() { return programsDevice().execution().part<VirtualMemory>(); }

bool isGranular(Address begin, Address size) { return size != 0 && (begin | size) % kGranularity == 0; }

Allocation* reservationOf(const Call& call, Range range) {
  Allocation* own = call.device.allocations().holding(range.begin);
  return own != nullptr && own->kind == MemoryKind::Reserved && own->holds(range.begin, range.size) ? own : nullptr;
}

auto mappingsIn(Range range) {
  auto& all = virtualMemory().mappings;
  auto first = all.lower_bound(range.begin);
  if (first != all.begin() && std::prev(first)->first + std::prev(first)->second.size > range.begin) --first;
  return std::ranges::subrange(first, all.lower_bound(range.end()));
}

// Whether whole mappings fill it.
bool isAllMapped(Range range) {
  Address next = range.begin;
  for (const auto& [begin, mapping] : mappingsIn(range)) next = begin == next ? begin + mapping.size : 0;
  return range.size != 0 && next == range.end();
}

void updatePieces(const Call& call, Allocation& reservation) {
  std::vector<Range> wanted;
  const std::uint64_t now = call.device.streams().issued();
  *reservation.grants = 0;
  for (ReadOnlyRange& range : reservation.readOnly) range.died = std::min(range.died, now);
  if (call.device.streams().waiting() == 0) reservation.readOnly.clear();
  for (const auto& [begin, mapping] : mappingsIn({reservation.base, reservation.size})) {
    if (mapping.access.empty()) continue;
    for (const auto& [device, flags] : mapping.access) {
      *reservation.grants |= 1U << device;
      if (flags == CU_MEM_ACCESS_FLAGS_PROT_READ)
        reservation.readOnly.push_back({{{windowOffset(begin), mapping.size}, now}, 1U << device});
    }
    if (wanted.empty() || wanted.back().end() != windowOffset(begin)) wanted.push_back({windowOffset(begin), 0});
    wanted.back().size += mapping.size;
  }
  const std::vector<Range> before = std::exchange(virtualMemory().open[reservation.base], wanted);
  for (const Range range : before) {
    Piece& piece = *reservation.pieces->startingAt(range.begin);
    if (std::ranges::count(wanted, range) == 0) std::tie(piece.died, piece.freedAt) = std::tuple(now, call.stack());
  }
  for (const Range range : wanted) {
    if (std::ranges::count(before, range) == 0)
      reservation.pieces->add({range, now, ~std::uint64_t{0}, call.stack()}, false);
  }
}

void dropIfUnused(const Call& call, CUmemGenericAllocationHandle handle) {
  const Physical& own = *virtualMemory().physical.find(handle);
  if (own.references != 0 || own.isMapped) return;
  if (Allocation* budget = call.device.allocations().startingAt(addressOf(own.budget)))
    call.device.allocations().release(*budget);
  virtualMemory().physical.remove(handle);
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withPhysical(CUmemGenericAllocationHandle handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Physical> own = virtualMemory().physical.find(handle);
    return own && own->references != 0 ? body(call, *own) : cudaErrorInvalidValue;
  });
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withMappings(Range range, Body body) {
  return api([&](const Call& call) {
    Allocation* reservation = reservationOf(call, range);
    if (reservation == nullptr || !isAllMapped(range)) return cudaErrorInvalidValue;
    const cudaError_t error = body(call);
    updatePieces(call, *reservation);
    return error;
  });
}

cudaError_t reserveAddresses(Address* address, std::size_t size, std::size_t alignment, Address /*wish*/,
                             unsigned long long flags) {
  return api([&](const Call& call) {
    if (address == nullptr || flags != 0 || size == 0 || size % kPage != 0 || std::popcount(alignment) > 1)
      return cudaErrorInvalidValue;
    Allocation* made = alignment <= kGibibyte
                           ? call.device.allocations().allocate(size, MemoryKind::Reserved,
                                                                std::max(alignment, kGranularity), hostThread().device)
                           : nullptr;
    if (made == nullptr) return cudaErrorMemoryAllocation;
    made->madeAt = call.stack();
    made->grants = std::make_shared<std::uint32_t>();
    call.device.allocations().piecesOf(*made).addPool(
        {{windowOffset(made->base), size}, 0, ~std::uint64_t{0}, made->madeAt});
    return give(address, made->base);
  });
}

cudaError_t freeAddresses(Address address, std::size_t size) {
  return api([&](const Call& call) {
    Allocation* own = reservationOf(call, {address, size});
    if (own == nullptr || own->size != size || !mappingsIn({address, size}).empty()) return cudaErrorInvalidValue;
    virtualMemory().open.erase(address);
    own->freedAt = call.stack();
    return call.device.allocations().release(*own), cudaSuccess;
  });
}

cudaError_t createBlock(CUmemGenericAllocationHandle* handle, std::size_t size, const CUmemAllocationProp* properties,
                        unsigned long long flags) {
  return api([&](const Call& call) {
    if (handle == nullptr || flags != 0 || properties == nullptr || !isGranular(0, size) ||
        properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
      return cudaErrorInvalidValue;
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
      refuse("cannot simulate cuMemCreate() of the host's memory, which the program calls");
    if (!call.hasDevice(properties->location.id)) return cudaErrorInvalidDevice;
    void* budget = nullptr;
    if (const cudaError_t error =
            reserve(call, &budget, size, {MemoryKind::Device, static_cast<std::uint32_t>(properties->location.id)}))
      return error;
    auto made = std::make_shared<Physical>(Physical{*properties, size, budget});
    made->properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_NONE;
    return give(handle, virtualMemory().physical.add<CUmemGenericAllocationHandle>(made));
  });
}

cudaError_t map(Address address, std::size_t size, std::size_t offset, CUmemGenericAllocationHandle handle,
                unsigned long long flags) {
  return withPhysical(handle, [&](const Call& call, Physical& own) {
    const Range range{address, size};
    if (flags != 0 || !isGranular(address, size) || reservationOf(call, range) == nullptr || !mappingsIn(range).empty())
      return cudaErrorInvalidValue;
    if (offset != 0 || size != own.size) return cudaErrorNotSupported;
    if (std::exchange(own.isMapped, true))
      refuse("cannot simulate memory that is mapped at two addresses at once, as the program asks of cuMemMap()");
    virtualMemory().mappings[address] = {size, handle};
    if (own.contents.empty()) return cudaSuccess;
    runAtOnce(call, {"cuMemMap()", {}, [&device = call.device, address, bytes = std::exchange(own.contents, {})] {
                       Transfers(device).copy(address, addressOf(bytes.data()), bytes.size());
                     }});
    return cudaSuccess;
  });
}

cudaError_t unmap(Address address, std::size_t size) {
  return withMappings({address, size}, [&](const Call& call) {
    // It waits for nothing, and so races with whatever the host has not waited for.
    runAtOnce(call, {"cuMemUnmap()",
                     {},
                     [&device = call.device, address, size] { Transfers(device).claimUnlessAlone(address, size); },
                     cudaGraphNodeTypeMemFree});
    const auto own = mappingsIn({address, size});
    for (const auto& [begin, mapping] : own) {
      Physical& physical = *virtualMemory().physical.find(mapping.handle);
      physical.isMapped = false;
      if (physical.references != 0) physical.contents.assign(bytesAt(begin), bytesAt(begin) + mapping.size);
      dropIfUnused(call, mapping.handle);
    }
    return virtualMemory().mappings.erase(own.begin(), own.end()), cudaSuccess;
  });
}

cudaError_t setAccess(Address address, std::size_t size, const CUmemAccessDesc* wanted, std::size_t count) {
  return withMappings({address, size}, [&](const Call& call) {
    for (const auto& [location, flags] : std::span(wanted, wanted != nullptr ? count : 0)) {
      if (location.type != CU_MEM_LOCATION_TYPE_DEVICE || !call.hasDevice(location.id)) return cudaErrorInvalidValue;
      for (auto& [begin, mapping] : mappingsIn({address, size}))
        flags != CU_MEM_ACCESS_FLAGS_PROT_NONE ? void(mapping.access[location.id] = flags)
                                               : void(mapping.access.erase(location.id));
    }
    return require(wanted != nullptr && count != 0);
  });
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withMappingAt(Address address, Body body) {
  return api([&](const Call&) {
    return mappingsIn({address, 1}).empty() ? cudaErrorInvalidValue : body(mappingsIn({address, 1}).front().second);
  });
}

}  // namespace

HEDDLE_DRIVER(MemAddressReserve, kInit, reserveAddresses)
HEDDLE_DRIVER(MemAddressFree, kInit, freeAddresses)
HEDDLE_DRIVER(MemCreate, kInit, createBlock)
HEDDLE_DRIVER(MemRelease, kInit, [](CUmemGenericAllocationHandle handle) {
  return withPhysical(handle, [&](const Call& call, Physical& own) {
    return --own.references, dropIfUnused(call, handle), cudaSuccess;
  });
})
HEDDLE_DRIVER(MemMap, kInit, map)
HEDDLE_DRIVER(MemUnmap, kInit, unmap)
HEDDLE_DRIVER(MemSetAccess, kInit, setAccess)
HEDDLE_DRIVER(MemGetAccess, kInit, [](unsigned long long* flags, const CUmemLocation* location, Address address) {
  return withMappingAt(address, [&](const Mapping& mapping) {
    if (location == nullptr) return cudaErrorInvalidValue;
    return give(flags, mapping.access.contains(location->id) ? mapping.access.at(location->id) : 0);
  });
})
HEDDLE_DRIVER(MemRetainAllocationHandle, kInit, [](CUmemGenericAllocationHandle* handle, Address address) {
  return withMappingAt(address, [&](const Mapping& mapping) {
    virtualMemory().physical.find(mapping.handle)->references += handle != nullptr ? 1 : 0;
    return give(handle, mapping.handle);
  });
})
HEDDLE_DRIVER(MemGetAllocationGranularity, kInit,
              [](std::size_t* size, const CUmemAllocationProp* properties, unsigned option) {
                return give(properties != nullptr && option <= 1 ? size : nullptr, kGranularity);
              })
HEDDLE_DRIVER(MemGetAllocationPropertiesFromHandle, kInit,
              [](CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
                return withPhysical(handle,
                                    [&](const Call&, const Physical& own) { return give(properties, own.properties); });
              })

}  // namespace heddle::driver
