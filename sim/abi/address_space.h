// Where device memory lies. The addresses are fixed, so that they are the same in every run.
//
// Device-only pointers fall in a window that the host cannot touch. Their bytes live in a second window,
// which is also where pinned and managed pointers fall. Shadow memory is at four times that address.
#pragma once
#include "abi/tables.h"

namespace heddle {

inline constexpr Address kWindowSize = Address{1} << 42;
inline constexpr Address kDeviceWindow = 2 * kWindowSize;
inline constexpr Address kDataWindow = kDeviceWindow | kWindowSize;
inline constexpr Address kWindowMask = ~(2 * kWindowSize - 1);
inline constexpr Address kShadowScale = 4;

// The parts of a window, as offsets.
inline constexpr Address kSharedStride = Address{1} << 24;  // one for each resident block
inline constexpr Address kSharedArea = Address{1} << 36;
inline constexpr Address kHeapArea = Address{1} << 37;
inline constexpr Address kVariableArea = Address{1} << 38;
inline constexpr Address kLocalArea = Address{1} << 39;
inline constexpr Address kLocalStride = 640 << 10;  // one for each resident thread
inline constexpr Address kGlobalArea = Address{1} << 40;
inline constexpr Address kScopedArea = Address{3} << 40;  // allocations made inside heddle::run

constexpr bool inWindow(Address address) { return (address & kWindowMask) == kDeviceWindow; }
constexpr bool isHostVisible(Address address) { return inWindow(address) && (address & kWindowSize) != 0; }
constexpr Address windowOffset(Address address) { return address & (kWindowSize - 1); }
constexpr bool isShared(Address address) {
  return inWindow(address) && windowOffset(address) >= kSharedArea && windowOffset(address) < kHeapArea;
}
constexpr bool isLocal(Address address) {
  return inWindow(address) && windowOffset(address) >= kLocalArea && windowOffset(address) < kGlobalArea;
}

template <class T = unsigned char>
T* pointerTo(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline Address addressOf(const volatile void* pointer) { return reinterpret_cast<Address>(pointer); }
inline unsigned char* bytesAt(Address address) { return pointerTo(address | kWindowSize); }

}  // namespace heddle
