// The accesses that no kernel makes: copies, fills, and the host's own.
#pragma once
#include "engine/device.h"

namespace heddle {

class Transfers {
 public:
  explicit Transfers(Device& device) : device_(device) {}

  // These are the running operation. A range lies within one allocation, or outside the windows.
  void copy(Address target, Address source, std::uint64_t size);
  void fill(Address to, int value, std::uint64_t size);
  // Returns where the first of the bytes that are unset lies, if any is.
  std::optional<Address> read(Address source, void* bytes, std::uint64_t size);
  // Counts as a write, and changes no byte.
  void claim(Address to, std::uint64_t size) { markWritten(to, size, nullptr); }

  // `flags` are HostAccessFlags, and `frame` is that of the hook which the host called.
  void hostAccess(Address address, std::uint64_t size, unsigned flags, const void* frame);
  void reportHostDereference(Address address, const HostStack& stack);

 private:
  void check(const Transfer& transfer);
  Transfer byOperation(Action action, Address address, std::uint32_t size);
  void markWritten(Address to, std::uint64_t size, const unsigned char* bytes);
  void carryUnset(Address to, Address from, std::uint32_t size);

  Device& device_;
  Memory& memory_ = device_.memory();
  Allocations& allocations_ = memory_.allocations;
};

}  // namespace heddle
