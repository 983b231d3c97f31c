// The accesses that no kernel makes: copies, fills, and the host's own.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "runtime/device.h"

namespace heddle {
namespace {

unsigned char* contents(Address address) { return inWindow(address) ? bytesAt(address) : pointerTo(address); }

// Visits a range in pieces that an attempt can hold, each within one aligned 16 bytes.
template <class Visit>
void inPieces(Address address, std::uint64_t size, Visit visit) {
  for (std::uint64_t done = 0; done < size;) {
    const auto piece = static_cast<std::uint32_t>(std::min(size - done, 16 - (address + done) % 16));
    visit(done, piece);
    done += piece;
  }
}

}  // namespace

bool Device::isPlainlyInitialised(Address address, std::uint64_t size) {
  if (!inWindow(address) || isHostVisible(address)) return true;
  const std::span words(cellAt(address), cellAt(address + size - 1) + 1);
  return std::ranges::all_of(words, [](const Cell& word) {
    return word.first != 0 && (Floor::at(kLastTime).settledAndSet(word.first) || Shadow::unsetBytes(word) == 0);
  });
}

void Device::markWritten(Address to, std::uint64_t size, const unsigned char* bytes) {
  const Allocation* allocation = allocations.holding(to);
  if (allocation == nullptr || !allocation->holds(to, size)) return;
  const auto check = [&](Address address, std::uint64_t length) {
    if (length != 0) bounds.materialise(*allocation, address, length);
    inPieces(address, length, [&](std::uint64_t offset, std::uint32_t piece) {
      const Address at = address + offset;
      races.access({&sites.bulk(Action::Write), at, piece, nullptr, &operations.current().after, nullptr, bytesAt(at),
                    bytes != nullptr ? bytes + (at - to) : nullptr});
      races.tidy();
    });
  };
  // With nothing else unsettled there is nothing to race with, so whole words are simply overwritten.
  const Address begin = (to + 3) / 4 * 4;
  const Address end = (to + size) / 4 * 4;
  if (!operations.isOnlyUnsettled() || begin >= end) return check(to, size);
  expectDenseUse(to, size);
  bounds.materialise(*allocation, begin, 1);
  bounds.materialise(*allocation, end - 1, 1);
  shadow.paint(begin, end - begin, stampAt(operations.current().start));
  check(to, begin - to);
  check(end, to + size - end);
}

void Device::copy(Address target, Address origin, std::uint64_t size) {
  // A range that only begins in registered memory is pageable.
  const auto shadowed = [&](Address address) {
    const Address alias = allocations.shadowed(address);
    return allocations.shadowed(address + size - 1) == alias + size - 1 ? alias : address;
  };
  const Address to = shadowed(target);
  const Address from = shadowed(origin);
  const Allocation* source = allocations.holding(from);
  if ((inWindow(from) && source == nullptr) || (inWindow(to) && allocations.holding(to) == nullptr))
    return;  // freed since
  const Clock& after = operations.current().after;
  const bool carriesUnset = inWindow(target) && !isHostVisible(target) && !isPlainlyInitialised(origin, size);
  if (source != nullptr && (carriesUnset || !operations.isOnlyUnsettled() || !streams.willSettle())) {
    bounds.materialise(*source, from, size);
    if (carriesUnset) bounds.materialise(*allocations.holding(to), to, size);
    inPieces(from, size, [&](std::uint64_t offset, std::uint32_t piece) {
      const std::uint32_t unset = races.access({&sites.bulk(Action::Read), from + offset, piece, nullptr, &after});
      if (carriesUnset)
        races.access(
            {&sites.bulk(Action::Write), to + offset, piece, nullptr, &after, nullptr, nullptr, nullptr, unset});
      races.tidy();
    });
  }
  if (!carriesUnset) markWritten(to, size, to == target ? contents(origin) : nullptr);
  std::memmove(contents(target), contents(origin), size);
  state.nanoseconds += 1000 + size / 16;
}

void Device::fill(Address to, int value, std::uint64_t size) {
  if (inWindow(to) && allocations.holding(to) == nullptr) return;
  markWritten(allocations.shadowed(to), size, nullptr);
  std::memset(contents(to), value, size);
  state.nanoseconds += 1000 + size / 256;
}

void Device::hostAccess(Address address, std::uint64_t size, std::uint32_t flags, const void* frame) {
  const std::scoped_lock lock(mutex);
  modules.initialise();
  streams.heedHostFunctions();
  const bool isRegistered = !inWindow(address);
  address = allocations.shadowed(address);
  const Allocation* allocation = allocations.holding(address);
  if (isRegistered) {
    if (allocation == nullptr) return;
    size = std::min(size, allocation->size - allocation->offsetOf(address));
  } else if (size != 0 && (!isHostVisible(address) || allocation == nullptr || !allocation->holds(address, size))) {
    reportHostDereference(
        allocation != nullptr && isHostVisible(address) ? allocation->base + allocation->size : address,
        HostStack::from(frame));
    if (isHostVisible(address)) return;
    run->stopped = true;
    if (run->onDeadEnd) run->onDeadEnd();
    // A test goes on, so the access must land somewhere.
    mprotect(pointerTo(address / 4096 * 4096), address % 4096 + size, PROT_READ | PROT_WRITE);
    return;
  }
  if (size == 0 || (streams.waiting() == 0 && operations.allSettled())) return;
  const bool synchronises = (flags & kHostSynchronises) != 0;
  if (synchronises && (flags & kHostWrites) != 0)
    return;  // a kernel may be waiting for this flag, so none must run first
  if (streams.waiting() != 0) streams.runAll();
  if (operations.allSettled()) return;
  if (const Operation* signaller = synchronises ? races.signallerOf(address) : nullptr)
    return streams.synchronise(signaller->after);
  const HostStack stack = HostStack::from(frame);
  bounds.materialise(*allocation, address, size);
  inPieces(address, size, [&](std::uint64_t offset, std::uint32_t piece) {
    races.access({&sites.bulk((flags & kHostWrites) != 0 ? Action::Write : Action::Read), address + offset, piece,
                  nullptr, &streams.hostFollows(), &stack});
  });
}

}  // namespace heddle
