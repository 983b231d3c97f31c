// The mappings behind the address windows. A process can hold one set at a time.
#pragma once
#include <cstring>

#include "abi/address_space.h"

namespace heddle {

// The unit in which heddle keeps track of memory. The system's pages may be larger.
inline constexpr Address kPage = 4096;
inline constexpr Address kHugePage = 2 << 20;

// Of at most a page.
inline bool isAllZeros(const void* bytes, std::size_t size) {
  static constexpr std::array<char, kPage> kZeros{};
  return std::memcmp(bytes, kZeros.data(), size) == 0;
}

class Mappings {
 public:
  // Chooses the windows. Compact ones are sized for the device memory that was last given to `expect`.
  Mappings();
  static void expect(std::uint64_t bytes);
  Mappings(const Mappings&) = delete;
  Mappings& operator=(const Mappings&) = delete;
  ~Mappings();

  // Lets a debugger read device memory at the addresses that kernels use. Call it before anything is allocated.
  void mirrorForDebugger();
  // The same for the pointers of a block that is starting in this slot.
  void showShared(Address pointer, Address slot) const;

  // Lets the host touch a part of the device's window, to no effect.
  void open(Range part) const;

  // Gives each word of a range this value. In a large one, a page takes no memory until it is written.
  void fill(Range range, std::uint32_t word) const;

  // These take offsets in the window. They apply to the whole pages of data in the range, and to those pages' shadow.
  void expectDenseUse(Address begin, Address end) const;
  // The range reads as zeros again.
  void discard(Address begin, Address end) const;
  void discardShadow(Address begin, Address end) const;
  // As `discard`, and its page tables are freed too.
  void renew(Address begin, Address end) const;

 private:
  int mirror_ = -1;  // the file of which both the device's and the data's window are views, under a debugger
};

}  // namespace heddle
