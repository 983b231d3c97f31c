// The device's allocations. Wide gaps lie between them, and a freed address is not used again.
#pragma once
#include <deque>
#include <map>
#include <optional>

#include "abi/cell.h"
#include "memory/host_stack.h"

namespace heddle {

enum class Origin : std::uint8_t { Device, Managed, Pinned, Registered, Array, Heap, Variable };

struct Allocation {
  Address base = 0;  // the pointer that the program holds; for registered memory, where its shadow is
  std::uint64_t size = 0;
  Origin origin = Origin::Device;
  bool freed = false;
  bool scoped = false;
  unsigned flags = 0;
  Address registered = 0;  // the host's own pointer, for registered memory
  const Variable* variable = nullptr;
  HostStack madeAt;
  HostStack freedAt;
  const Site* madeInKernel = nullptr;
  const Site* freedInKernel = nullptr;

  // The host may write these without heddle seeing it, so they count as initialised from the start.
  bool startsInitialised() const {
    return origin != Origin::Device && origin != Origin::Heap && origin != Origin::Array;
  }
  std::int64_t offsetOf(Address address) const {
    return static_cast<std::int64_t>(windowOffset(address) - windowOffset(base));
  }
  bool holds(Address address, std::uint64_t length) const {
    const auto offset = static_cast<std::uint64_t>(offsetOf(address));
    return offset <= size && length <= size - offset;
  }
};

class Allocations {
 public:
  // Reserves the windows, once for the process.
  Allocations();

  // The bytes start as zeros. Returns null when the address space is used up.
  Allocation* allocate(std::uint64_t size, Origin origin, std::uint64_t alignment = 512);
  void release(Allocation& allocation);
  std::uint64_t bytesIn(Origin origin) const { return used_[static_cast<unsigned>(origin)]; }

  // The live allocation that holds this byte.
  Allocation* holding(Address address);
  Allocation* startingAt(Address address);
  // The allocation, live or lately freed, that a stray address most likely belongs to.
  const Allocation* nearest(Address address) const;
  const Allocation* registeredAround(Address hostAddress) const;
  // Where the cells of this address are: for registered memory, at its alias in the window.
  Address shadowed(Address address) const {
    const Allocation* registered = inWindow(address) ? nullptr : registeredAround(address);
    return registered != nullptr ? registered->base + (address - registered->registered) : address;
  }
  bool anyRegistered() const { return !registered_.empty(); }
  void markRegistered(Allocation& allocation, Address hostAddress);

  // Allocations made within a scope get the same addresses in every scope, and end with it.
  void openScope();
  void closeScope();
  // Frees all but the module's variables.
  void releaseAll();

  template <class Visit>
  void forEachLive(Visit visit) {
    for (auto& [offset, allocation] : live_) visit(allocation);
  }

 private:
  struct Area {
    Address begin;
    Address next;
    Address end;
  };
  Area& areaFor(Origin origin);
  void returnPages();
  void publishRegisteredRange() const;

  std::map<Address, Allocation> live_;  // by offset in the window
  std::map<Address, Allocation> freed_;
  std::deque<Address> freedOrder_;
  std::map<Address, Address> registered_;  // from the host's pointer to the offset
  std::vector<std::pair<Address, Address>> spentPages_;
  Allocation* lastHit_ = nullptr;
  std::array<std::uint64_t, 7> used_{};
  bool scoped_ = false;
  Area global_{kGlobalArea, kGlobalArea, kScopedArea};
  Area scope_{kScopedArea, kScopedArea, kWindowSize};
  Area heap_{kHeapArea, kHeapArea, kHeapArea + kHeapArea / 2};
  Area scopedHeap_{heap_.end, heap_.end, kVariableArea};
  Area variables_{kVariableArea, kVariableArea, kLocalArea};
};

// Lets a debugger read device memory at the addresses that kernels use. Call it before anything is allocated.
void mirrorForDebugger();

// Asks for huge pages behind a range that is about to be used densely, and behind its shadow.
void expectDenseUse(Address address, std::uint64_t size);

}  // namespace heddle
