// The host's own accesses to memory that the device shares, and to that by which its threads synchronise.
#pragma once
#include "devices/device.h"

namespace heddle {

// The current thread is about to make it. `flags` are HostFlags.
void accessFromHost(Device& device, Address pointer, std::uint64_t size, unsigned flags);
void reportHostDereference(Device& device, Address address, const HostStack& stack);

}  // namespace heddle
