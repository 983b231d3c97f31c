// Bytes that nothing has written, where the host can see them.
//
// The host's memory has no shadow, and code that heddle has not compiled copies and overwrites it unseen. So such bytes
// hold kDevicePoison, which travels with every copy and goes with every write. Compiled host code compares what it
// loads with that. A word of data may have the same bits by chance, so a match counts only where poison is known to
// have been put, beside a second match, or once the host is known to have copied some.
#pragma once
#include "devices/device.h"

namespace heddle {

class UnsetOnHost {
 public:
  explicit UnsetOnHost(Device& device) : device_(device) {}

  static bool mayBeAny();
  // For new managed or pinned memory.
  void poison(Allocation& allocation);
  // The running operation has copied these bytes of an allocation to the host.
  void deliver(const Allocation& allocation, Range source, Address target);
  // Visits each word of a range of the host's that still has the poison of a delivery.
  void forEachDelivered(Range range, const std::function<void(Address)>& visit) const;
  // `flags` are HostFlags.
  void load(Range range, unsigned flags);

 private:
  std::vector<bool> unsetIn(const Allocation& allocation, Range source);
  bool isOnlyPadding(const std::vector<bool>& unset) const;
  const Delivery* deliveryAt(Address address) const;
  bool isUnwritten(Address address);
  // A place where poison was put, from which that at this address has come.
  std::optional<Address> sourceOf(Address address, unsigned size, unsigned flags);
  void report(Address source, bool isCopy);

  Device& device_;
  Memory& memory_ = device_.memory();
  Deliveries& deliveries_ = memory_.deliveries;
};

}  // namespace heddle
