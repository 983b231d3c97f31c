// The device's allocations. Wide gaps lie between them, and a freed address is not used again.
#pragma once
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "abi/cell.h"
#include "base/host_stack.h"
#include "memory/page_table.h"
#include "memory/pieces.h"

namespace heddle {

enum class MemoryKind : std::uint8_t { Device, Managed, Pinned, Registered, Array, Reserved, Heap, Variable, Constant };

struct ReadOnlyRange : Piece {
  std::uint32_t devices;  // a bit for each
};

// A copy or a fill, and how often its allocations had changed once it was over.
struct Overwrite {
  Range target;
  Address source = 0;
  std::uint64_t ofSource = 0;  // for a fill, the byte
  std::uint64_t ofTarget = 0;
  friend bool operator==(const Overwrite&, const Overwrite&) = default;
};

struct Allocation {
  Address base = 0;  // the pointer that the program holds; for registered memory, where its shadow is
  std::uint64_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  bool freed = false;
  bool scoped = false;
  bool filled = false;      // one copy has set all of it, and no copy has brought unset bytes since
  bool unborn = false;      // a stream is to allocate it, and has not come that far; or a graph has freed it
  bool isPoisoned = false;  // the host can reach it, and kDevicePoison stood for its bytes at first
  // The host has made a pointer outside it, or outside one of its pieces, from which an index is to lead back in.
  bool hasOuterPointers = false;
  Stamp birth = 0;  // of the operation that has allocated it
  // Of a copy or a fill of all of it, or 0 if that is settled. A page that it does not have yet is as that left it.
  std::optional<Stamp> wholeWrite;
  std::uint32_t device = 0;
  std::shared_ptr<std::uint32_t> grants;  // if it is a pool's: a bit for each other device that may use it
  unsigned flags = 0;
  std::uint64_t pitch = 0;  // of a pitched allocation's rows
  std::uint64_t width = 0;  // and how much of each was asked for
  Address registered = 0;   // the host's own pointer, for registered memory
  const Variable* variable = nullptr;
  HostStack madeAt;
  HostStack freedAt;
  const Site* madeInKernel = nullptr;
  const Site* freedInKernel = nullptr;
  mutable PageTable pages;              // Memory::pageOf adds to them
  std::shared_ptr<Pieces> pieces;       // by their offsets in the window, if the program has marked a pool
  std::vector<ReadOnlyRange> readOnly;  // likewise

  mutable std::uint32_t pagesInCells = 0;
  mutable std::uint64_t changes = 0;  // grows whenever its bytes may change
  Overwrite lastOverwrite;
  mutable const std::function<void()>* beforeLooking = nullptr;  // at one of its pages, whose traces may be behind

  // Otherwise the host, or a kernel's inlined checks, may write to it without that being counted.
  bool countsChanges() const { return kind == MemoryKind::Device && pagesInCells == 0; }
  // A range of no bytes may lie just past the end.
  std::uint32_t pageCount() const { return size / kPage + 1; }
  unsigned lengthOfPage(std::uint32_t number) const { return std::min(kPage, size - number * kPage); }
  bool startsInitialised() const {
    return kind != MemoryKind::Device && kind != MemoryKind::Heap && kind != MemoryKind::Array &&
           kind != MemoryKind::Reserved && !isPoisoned;
  }
  // As of a moment. It is the device that may not write.
  bool isReadOnly(Range range, std::uint32_t user, std::uint64_t moment) const {
    return std::ranges::any_of(readOnly, [&](const ReadOnlyRange& own) {
      return own.meets({windowOffset(range.begin), range.size}) && own.isLive(moment) && (own.devices >> user & 1) != 0;
    });
  }
  bool isOpenTo(std::uint32_t user, std::uint32_t peers) const {
    return user == device || isHostVisible(base) || kind == MemoryKind::Registered ||
           (grants ? *grants >> user & 1 : peers >> device & 1) != 0;
  }
  // As of a moment, by the pieces of its pools.
  bool allows(Address address, std::uint64_t length, std::uint64_t moment) const {
    return !pieces || pieces->allows({windowOffset(address), length}, moment);
  }
  std::int64_t offsetOf(Address address) const {
    return static_cast<std::int64_t>(windowOffset(address) - windowOffset(base));
  }
  bool holds(Address address, std::uint64_t length) const {
    const auto offset = static_cast<std::uint64_t>(offsetOf(address));
    return offset <= size && length <= size - offset;
  }
};

// The object that a pointer belongs to.
struct Referent {
  static constexpr Range kAnywhere{0, ~Address{0}};

  Range range = kAnywhere;
  const Allocation* allocation = nullptr;
  const Piece* piece = nullptr;
};

class Allocations {
 public:
  explicit Allocations(const Mappings& windows) : mappings_(windows) {}

  // The bytes start as zeros. Returns null when the address space is used up.
  Allocation* allocate(std::uint64_t size, MemoryKind kind, std::uint64_t alignment = 512, std::uint32_t device = 0);
  void release(Allocation& allocation);
  // Makes it as it was when it was new.
  void wipe(Allocation& allocation);
  std::uint64_t bytesIn(MemoryKind kind, std::uint32_t device) { return used_[{kind, device}]; }

  // The live allocation that holds this byte.
  Allocation* holding(Address address);
  // Null unless the string here is one that nothing can change.
  const char* literalAt(Address address);
  Allocation* startingAt(Address address);
  // A kernel may have moved a pointer anywhere, so unless it `isGiven`, only an object's start says which is meant.
  // These two change nothing, so workers may call them side by side.
  Referent referentOf(Address base, bool isGiven, std::uint64_t moment) const;
  // Whether the base may have been meant for the object at this address, though it points into another.
  bool mayLeadTo(Address base, Address address, std::uint64_t moment) const;
  // The host has derived the second pointer from the first.
  void noteStep(Address from, Address to, std::uint64_t moment);
  // The allocation, live or lately freed, that a stray address most likely belongs to.
  const Allocation* nearest(Address address) const;
  const Allocation* registeredAround(Address hostAddress) const;
  bool meetsRegistered(Range host) const {
    const auto next = registered_.lower_bound(host.begin);
    return registeredAround(host.begin) != nullptr || (next != registered_.end() && host.holds(next->first));
  }
  // Where the cells of this address are: for registered memory, at its alias in the window.
  Address shadowed(Address address) const {
    const Allocation* registered = inWindow(address) ? nullptr : registeredAround(address);
    return registered != nullptr ? registered->base + (address - registered->registered) : address;
  }
  Pieces& piecesOf(Allocation& allocation);
  bool anyPools() const { return withPools_ != 0; }
  bool anyRegistered() const { return !registered_.empty(); }
  void markRegistered(Allocation& allocation, Address hostAddress);

  // Allocations made within a scope get the same addresses in every scope, and end with it.
  void openScope();
  void closeScope();
  // Frees all of a device's but the module's variables.
  void releaseAll(std::uint32_t device);

  template <class Visit>
  void forEachLive(Visit visit) {
    for (auto& [offset, allocation] : live_) visit(allocation);
  }

 private:
  struct Supply {
    Area name;
    Range range = windows()[name];
    Address next = range.begin;
  };
  Supply& areaFor(MemoryKind kind);
  void returnPages();
  void publishRegisteredRange() const;

  const Mappings& mappings_;
  // By offset in the window. Outside these, every byte and every cell is zero.
  std::map<Address, Allocation> live_;
  std::map<Address, Allocation> freed_;
  std::deque<Address> freedOrder_;
  std::map<Address, Address> registered_;  // from the host's pointer to the offset
  std::vector<Address> spent_;             // the offsets of freed allocations whose pages or page tables are still held
  Allocation* lastHit_ = nullptr;
  std::map<std::pair<MemoryKind, std::uint32_t>, std::uint64_t> used_;  // by device
  std::size_t withPools_ = 0;                                           // of the live ones
  bool scoped_ = false;
  Supply global_{Area::Global};
  Supply scope_{Area::Scoped};
  Supply heap_{Area::Heap};
  Supply scopedHeap_{Area::ScopedHeap};
  Supply variables_{Area::Variable};
  Supply constants_{Area::Constant};
};

}  // namespace heddle
