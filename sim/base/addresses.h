// Addresses as numbers, and a few operations on bits.
#pragma once
#include <unistd.h>

#include <bit>
#include <cstdint>

namespace heddle {

using Address = std::uint64_t;

template <class T = unsigned char>
T* pointerTo(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline Address addressOf(const volatile void* pointer) { return reinterpret_cast<Address>(pointer); }

constexpr std::uint64_t roundUp(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }
constexpr std::uint64_t roundDown(std::uint64_t value, std::uint64_t unit) { return value / unit * unit; }

inline Address systemPage() { return getpagesize(); }

template <class Visit>
void forEachBit(std::uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

}  // namespace heddle
