// Where device memory lies. The addresses are fixed, so that they are the same in every run. Only where the system will
// not grant that much address space do the windows shrink, to what --memory needs.
#pragma once
#include <algorithm>
#include <array>

#include "abi/tables.h"
#include "base/addresses.h"

namespace heddle {

struct Range {
  Address begin;
  Address size;

  friend constexpr bool operator==(Range, Range) = default;
  constexpr Address end() const { return begin + size; }
  constexpr bool holds(Address address) const { return address - begin < size; }
  constexpr bool holds(Range part) const { return part.begin >= begin && part.end() <= end(); }
  constexpr bool meets(Range other) const { return begin < other.end() && other.begin < end(); }
};

inline constexpr Address kTebibyte = Address{1} << 40;
inline constexpr Address kGibibyte = Address{1} << 30;
inline constexpr Address kShadowScale = 4;

// Pointers to shared memory. Each names its block, and nothing is mapped here.
inline constexpr Range kSharedPointers{32 * kTebibyte, 16 * kTebibyte};
// Pointers to local variables. Each names its thread and its variable, and none is a processor's address.
inline constexpr Range kLocalPointers{__HEDDLE_FIRST_LOCAL, Address{1} << 62};
// In place of the pointer of an access that has been reported, and is not to be carried out.
inline constexpr Address kRefused = kLocalPointers.begin - kTebibyte;
// A shared address of 32 bits is an offset, with the block's rank in its cluster above it.
inline constexpr int kRankShift = 24;
inline constexpr Address kSharedStride = Address{1} << kRankShift;

// The parts of a window. Shared has a slot for each resident block, and the scoped ones serve heddle::run.
enum class Area : std::uint8_t { Constant, Heap, ScopedHeap, Variable, Shared, Global, Scoped };

struct Windows {
  Address begin;  // a multiple of twice the size, so that one bit leads from a pointer to its bytes
  Address size;   // a power of two
  Address shadowBegin;
  Address slotSize;
  std::array<Range, 7> areas;  // as offsets

  // What the inlined checks read.
  Address mask = ~(2 * size - 1);
  Address shadowBias = shadowBegin - kShadowScale * (begin + size);
  // All that a kernel may write through a pointer that is neither shared nor local.
  Range writable{begin + areas.front().end(), 2 * size - areas.front().end()};

  // Pointers that only the device may use. The host cannot touch it.
  constexpr Range device() const { return {begin, size}; }
  // The bytes behind those pointers. Pinned and managed pointers fall here.
  constexpr Range data() const { return {begin + size, size}; }
  // For each unset word of data, where its value came from.
  constexpr Range origins() const { return {begin + 2 * size, size}; }
  // A cell for each word of data.
  constexpr Range shadow() const { return {shadowBegin, kShadowScale * size}; }
  constexpr Range operator[](Area area) const { return areas[static_cast<unsigned>(area)]; }
  constexpr bool isCompact() const { return slotSize != kSharedStride; }
};

// clang-format off
inline constexpr Windows kSpacious{8 * kTebibyte, 4 * kTebibyte, 48 * kTebibyte, kSharedStride, {{
    {4 * kGibibyte, 60 * kGibibyte}, {128 * kGibibyte, 64 * kGibibyte}, {192 * kGibibyte, 64 * kGibibyte}, {256 * kGibibyte, 256 * kGibibyte},
    {512 * kGibibyte, 512 * kGibibyte}, {kTebibyte, 2 * kTebibyte}, {3 * kTebibyte, kTebibyte}}}};

constexpr Windows compactWindows(Address begin, Address size) {
  const auto part = [&](Address first, Address end) { return Range{first * size / 64, (end - first) * size / 64}; };
  return {begin, size, begin + 3 * size, 256 << 10, {part(1, 3), part(3, 7), part(7, 9), part(9, 12), part(12, 24), part(24, 56), part(56, 64)}};
}
// clang-format on

constexpr bool areApart(const auto& ranges) {
  return std::ranges::adjacent_find(ranges, [](Range a, Range b) { return a.end() > b.begin; }) == ranges.end();
}
static_assert(areApart(std::array{kSpacious.origins(), kSharedPointers, kSpacious.shadow(), kLocalPointers}));
static_assert(areApart(kSpacious.areas) && areApart(compactWindows(0, kGibibyte).areas));

}  // namespace heddle

// It is set before any kernel runs, so kernels may take it for a constant.
#ifdef HEDDLE_IN_KERNELS
extern "C" const heddle::Windows __heddle_windows;
#else
extern "C" heddle::Windows __heddle_windows;
#endif

namespace heddle {

inline const Windows& windows() { return __heddle_windows; }
inline bool inWindow(Address address) { return (address & windows().mask) == windows().begin; }
inline bool isHostVisible(Address address) { return windows().data().holds(address); }
inline Address windowOffset(Address address) { return address & (windows().size - 1); }
// The one address for both pointers that lead to a byte.
inline Address dataAddress(Address address) { return address | windows().size; }
inline bool inArea(Area area, Address address) {
  return inWindow(address) && windows()[area].holds(windowOffset(address));
}
// Of an address in a block's slot, as against a pointer that the program holds.
inline bool isShared(Address address) { return inArea(Area::Shared, address); }
constexpr bool isLocal(Address address) { return kLocalPointers.holds(address); }
inline Space spaceOf(Address pointer) {
  if (kSharedPointers.holds(pointer)) return Space::Shared;
  return isLocal(pointer) ? Space::Local : inArea(Area::Constant, pointer) ? Space::Constant : Space::Global;
}

// Where a shared address leads, from the block that has this pointer and this rank.
constexpr Address pointerInCluster(Address own, std::uint32_t rank, std::uint32_t address) {
  return kSharedPointers.begin + (own - rank * kSharedStride + address) % kSharedPointers.size;
}

inline unsigned char* bytesAt(Address address) { return pointerTo(dataAddress(address)); }

}  // namespace heddle
