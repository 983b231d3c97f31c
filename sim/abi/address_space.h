// Where device memory lies. The addresses are fixed, so that they are the same in every run.
#pragma once
#include <algorithm>
#include <array>

#include "abi/tables.h"
#include "base/addresses.h"

namespace heddle {

struct Range {
  Address begin;
  Address size;

  constexpr Address end() const { return begin + size; }
  constexpr bool holds(Address address) const { return address - begin < size; }
};

inline constexpr Address kTebibyte = Address{1} << 40;
inline constexpr Address kGibibyte = Address{1} << 30;
inline constexpr Address kWindowSize = 4 * kTebibyte;
inline constexpr Address kShadowScale = 4;

// clang-format off
#define HEDDLE_WINDOWS(X) \
  /* Pointers that only the device may use. The host cannot touch it. */ \
  X(kDeviceWindow, 2 * kWindowSize, kWindowSize) \
  /* The bytes behind those pointers. Pinned and managed pointers fall here. */ \
  X(kDataWindow, 3 * kWindowSize, kWindowSize) \
  /* For each unset word of data, where its value came from. */ \
  X(kOriginWindow, 4 * kWindowSize, kWindowSize) \
  /* Pointers to shared memory. Each names its block, and nothing is mapped here. */ \
  X(kSharedPointers, 8 * kWindowSize, 4 * kWindowSize) \
  /* A cell for each word of data. */ \
  X(kShadowWindow, 3 * kWindowSize * kShadowScale, kWindowSize * kShadowScale) \
  /* Pointers to local variables. Each names its thread and its variable, and none is a processor's address. */ \
  X(kLocalPointers, Address{1} << 62, Address{1} << 62)

// The parts of the device's window, as offsets.
#define HEDDLE_AREAS(X) \
  X(kConstantArea, 4 * kGibibyte, 60 * kGibibyte) \
  X(kHeapArea, 128 * kGibibyte, 64 * kGibibyte) \
  X(kScopedHeapArea, 192 * kGibibyte, 64 * kGibibyte) \
  X(kVariableArea, 256 * kGibibyte, 256 * kGibibyte) \
  /* A slot for each resident block. */ \
  X(kSharedArea, 512 * kGibibyte, 512 * kGibibyte) \
  X(kGlobalArea, kTebibyte, 2 * kTebibyte) \
  /* Allocations made inside heddle::run. */ \
  X(kScopedArea, 3 * kTebibyte, kTebibyte)
// clang-format on

#define HEDDLE_DEFINE(name, begin, size) inline constexpr Range name{begin, size};
#define HEDDLE_LIST(name, begin, size) name,
HEDDLE_WINDOWS(HEDDLE_DEFINE)
HEDDLE_AREAS(HEDDLE_DEFINE)
inline constexpr std::array kWindows{HEDDLE_WINDOWS(HEDDLE_LIST)};
inline constexpr std::array kAreas{HEDDLE_AREAS(HEDDLE_LIST)};
#undef HEDDLE_DEFINE
#undef HEDDLE_LIST

// A shared address of 32 bits is an offset, with the block's rank in its cluster above it.
inline constexpr int kRankShift = 24;
inline constexpr Address kSharedStride = Address{1} << kRankShift;
inline constexpr Address kMostResidentBlocks = kSharedArea.size / kSharedStride;
inline constexpr Address kWindowMask = ~(2 * kWindowSize - 1);
// All that a kernel may write through a pointer that is neither shared nor local.
inline constexpr Range kWritable{kDeviceWindow.begin + kConstantArea.end(), 2 * kWindowSize - kConstantArea.end()};

constexpr bool areApart(const auto& ranges) {
  return std::ranges::adjacent_find(ranges, [](Range a, Range b) { return a.end() > b.begin; }) == ranges.end();
}
static_assert(areApart(kWindows) && areApart(kAreas) && kAreas.back().end() <= kWindowSize);
static_assert(kAreas.front().begin == kConstantArea.begin, "what may be written is one range");
static_assert((kDeviceWindow.begin | kWindowSize) == kDataWindow.begin, "one bit leads from a pointer to its bytes");
static_assert(kShadowWindow.begin == kDataWindow.begin * kShadowScale, "one shift leads from the bytes to their cell");
static_assert(kSharedPointers.begin % kSharedStride == 0 && kSharedArea.begin % kSharedStride == 0);

constexpr bool inWindow(Address address) { return (address & kWindowMask) == kDeviceWindow.begin; }
constexpr bool isHostVisible(Address address) { return kDataWindow.holds(address); }
constexpr Address windowOffset(Address address) { return address & (kWindowSize - 1); }
constexpr bool inArea(Range area, Address address) { return inWindow(address) && area.holds(windowOffset(address)); }
// Of an address in a block's slot, as against a pointer that the program holds.
constexpr bool isShared(Address address) { return inArea(kSharedArea, address); }
constexpr bool isLocal(Address address) { return kLocalPointers.holds(address); }
constexpr Space spaceOf(Address pointer) {
  if (kSharedPointers.holds(pointer)) return Space::Shared;
  return isLocal(pointer) ? Space::Local : inArea(kConstantArea, pointer) ? Space::Constant : Space::Global;
}

// Where a shared address leads, from the block that has this pointer and this rank.
constexpr Address pointerInCluster(Address own, std::uint32_t rank, std::uint32_t address) {
  return kSharedPointers.begin + (own - rank * kSharedStride + address) % kSharedPointers.size;
}

inline unsigned char* bytesAt(Address address) { return pointerTo(address | kWindowSize); }

}  // namespace heddle
