// Where compiled host code tells of its accesses and its variables.
#include <atomic>
#include <cstring>

#include "abi/hooks.h"
#include "api/api.h"
#include "memory/host_objects.h"
#include "transfers/host_access.h"
#include "transfers/unset_on_host.h"

using namespace heddle;

namespace {

template <class Body>
[[gnu::always_inline]] inline void withBaton(Body body) {
  // If it has the baton, this is a signal's handler.
  if (Baton::isHeld()) return;
  Device& device = programsDevice();
  const Baton baton(device.threads(), __builtin_frame_address(0));
  body(device);
}

}  // namespace

void __heddle::__heddle_sim_host_access(Address address, Bits size, unsigned flags) {
  const HostWatch& watch = __heddle_host_watch;
  const bool mayBeShared = inWindow(address) || address - watch.registeredBegin < watch.registeredSize;
  const bool synchronises = (flags & kHostSynchronises) != 0 && watch.company != 0 && !hostThreadIsUnseen;
  if (!mayBeShared && !synchronises) return;
  if ((flags & (kHostSynchronises | kHostString | kHostSeen)) == 0 && watch.company == 0 &&
      programsDevice().memory().idleBuffers.admit({address, size}, (flags & kHostWrites) != 0))
    return;
  withBaton([&](Device& device) {
    if ((flags & kHostString) != 0 && size != 0) {
      const bool isReadable = !inWindow(address) || isHostVisible(address);
      size = isReadable ? std::min<Bits>(size, strnlen(pointerTo<char>(address), size) + 1) : 1;
    }
    accessFromHost(device, address, size, flags);
  });
}

void __heddle::__heddle_sim_host_poison(Address address, Bits size, unsigned flags) {
  if (!UnsetOnHost::mayBeAny() || (inWindow(address) && !isHostVisible(address))) return;
  withBaton([&](Device& device) {
    device.memory().endIdling();
    UnsetOnHost(device).load({address, size}, flags);
  });
}

void __heddle::__heddle_sim_host_steps_back(Address from, Address to) {
  withBaton([&](Device& device) { device.allocations().noteStep(from, to, device.streams().issued()); });
}

// It takes no baton, which could change the schedule. So it gives way to any thread that heddle does not schedule.
void __heddle::__heddle_sim_host_probe(Bits id, unsigned kind, long a, long b) {
  static std::atomic_flag isBusy;
  if (hostThreadIsUnseen || isBusy.test_and_set(std::memory_order_acquire)) return;
  programsDevice().run().hostReadings.note(id, static_cast<ProbeKind>(kind), a, b);
  isBusy.clear(std::memory_order_release);
}

void __heddle::__heddle_sim_host_local(Address address, Bits size) {
  noteHostLocal({address, size}, *static_cast<const Address* const*>(__builtin_frame_address(0)));
}

void __heddle::__heddle_sim_host_globals(const void* table, Bits count) {
  noteHostGlobals({static_cast<const Range*>(table), count});
}
