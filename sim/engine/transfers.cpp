#include "engine/transfers.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "abi/hooks.h"
#include "check/describe.h"
#include "check/places.h"

namespace heddle {
namespace {

unsigned char* contents(Address address) { return inWindow(address) ? bytesAt(address) : pointerTo(address); }

// Visits a range in pieces that a transfer can hold, each within one aligned 16 bytes.
template <class Visit>
void inPieces(Address address, std::uint64_t size, Visit visit) {
  for (std::uint64_t done = 0; done < size;) {
    const auto piece = static_cast<std::uint32_t>(std::min(size - done, 16 - (address + done) % 16));
    visit(done, piece);
    done += piece;
  }
}

bool isPlainlySet(Address address, std::uint64_t size) {
  if (!inWindow(address) || isHostVisible(address)) return true;
  const std::span words(cellAt(address), cellAt(address + size - 1) + 1);
  return std::ranges::all_of(words, [](const Cell& word) {
    return word.first != 0 && (Floor::at(kLastTime).settledAndSet(word.first) || Shadow::unsetBytes(word) == 0);
  });
}

}  // namespace

void Transfers::check(const Transfer& transfer) {
  for (const auto& checker : device_.run().checkers) checker->transferring(transfer);
}

Transfer Transfers::byOperation(Action action, Address address, std::uint32_t size) {
  const Operation& operation = device_.streams().running();
  return {action, address, size, &operation, &operation.after};
}

void Transfers::markWritten(Address to, std::uint64_t size, const unsigned char* bytes) {
  Allocation* allocation = allocations_.holding(to);
  if (allocation == nullptr || !allocation->holds(to, size)) return;
  allocation->filled |= size == allocation->size;
  const auto checkRange = [&](Address address, std::uint64_t length) {
    if (length != 0) memory_.materialise(*allocation, address, length);
    inPieces(address, length, [&](std::uint64_t offset, std::uint32_t piece) {
      Transfer write = byOperation(Action::Write, address + offset, piece);
      write.before = bytesAt(write.address);
      write.after = bytes != nullptr ? bytes + (write.address - to) : nullptr;
      check(write);
    });
  };
  // With nothing else unsettled there is nothing to race with, so whole words are simply overwritten.
  const Address begin = roundUp(to, 4);
  const Address end = roundDown(to + size, 4);
  if (!device_.operations().isOnlyUnsettled() || begin >= end) return checkRange(to, size);
  memory_.windows.expectDenseUse(windowOffset(to), windowOffset(to) + size);
  memory_.materialise(*allocation, begin, 1);
  memory_.materialise(*allocation, end - 1, 1);
  memory_.shadow.paint(begin, end - begin, stampAt(device_.streams().running().start));
  checkRange(to, begin - to);
  checkRange(end, to + size - end);
}

void Transfers::carryUnset(Address to, Address from, std::uint32_t size) {
  Transfer write = byOperation(Action::Write, to, size);
  write.unset = Shadow::unsetBytes(from, size);
  forEachBit(write.unset, [&](unsigned byte) {
    const Origin origin = memory_.origins.at(from + byte);
    origin != 0 ? memory_.origins.store(to + byte, origin) : memory_.origins.erase(to + byte, 1);
  });
  check(write);
}

void Transfers::copy(Address target, Address source, std::uint64_t size) {
  // A range that only begins in registered memory is pageable.
  const auto shadowed = [&](Address address) {
    const Address alias = allocations_.shadowed(address);
    return allocations_.shadowed(address + size - 1) == alias + size - 1 ? alias : address;
  };
  const Address to = shadowed(target);
  const Address from = shadowed(source);
  const Allocation* read = allocations_.holding(from);
  if ((inWindow(from) && read == nullptr) || (inWindow(to) && allocations_.holding(to) == nullptr))
    return;  // freed since
  const bool toDevice = inWindow(target) && !isHostVisible(target);
  if (read != nullptr && !toDevice) {
    for (const auto& checker : device_.run().checkers)
      checker->copyingToHost(device_.streams().running(), *read, from, size);
  }
  const bool carriesUnset = toDevice && (read == nullptr || !memory_.isSurelySet(*read)) && !isPlainlySet(source, size);
  if (carriesUnset) allocations_.holding(to)->filled = false;
  if (read != nullptr && (carriesUnset || !device_.operations().isOnlyUnsettled() || !device_.streams().willSettle())) {
    memory_.materialise(*read, from, size);
    if (carriesUnset) memory_.materialise(*allocations_.holding(to), to, size);
    inPieces(from, size, [&](std::uint64_t offset, std::uint32_t piece) {
      check(byOperation(Action::Read, from + offset, piece));
      if (carriesUnset) carryUnset(to + offset, from + offset, piece);
    });
  }
  if (!carriesUnset) markWritten(to, size, to == target ? contents(source) : nullptr);
  std::memmove(contents(target), contents(source), size);
  device_.state().nanoseconds += 1000 + size / 16;
}

std::optional<Address> Transfers::read(Address source, void* bytes, std::uint64_t size) {
  const Address from = allocations_.shadowed(source);
  memory_.materialise(*allocations_.holding(from), from, size);
  std::optional<Address> unset;
  const bool mayRace = !device_.operations().isOnlyUnsettled() || !device_.streams().willSettle();
  inPieces(from, size, [&](std::uint64_t offset, std::uint32_t piece) {
    if (const unsigned missing = unset ? 0 : Shadow::unsetBytes(from + offset, piece))
      unset = from + offset + std::countr_zero(missing);
    if (mayRace) check(byOperation(Action::Read, from + offset, piece));
  });
  std::memcpy(bytes, contents(source), size);
  return unset;
}

void Transfers::fill(Address to, int value, std::uint64_t size) {
  if (inWindow(to) && allocations_.holding(to) == nullptr) return;
  markWritten(allocations_.shadowed(to), size, nullptr);
  std::memset(contents(to), value, size);
  device_.state().nanoseconds += 1000 + size / 256;
}

void Transfers::reportHostDereference(Address address, const HostStack& stack) {
  Finding finding = describeHostDereference(allocations_, address);
  finding.locations = {locate(stack, "accessed by the host")};
  device_.run().log.add({finding.kind, Severity::Error, {stack.digest()}}, [&] { return finding; });
}

void Transfers::hostAccess(Address address, std::uint64_t size, unsigned flags, const void* frame) {
  Streams& streams = device_.streams();
  const Operations& operations = device_.operations();
  device_.modules().initialise();
  streams.heedHostFunctions();
  const bool isRegistered = !inWindow(address);
  address = allocations_.shadowed(address);
  const Allocation* allocation = allocations_.holding(address);
  if (isRegistered) {
    if (allocation == nullptr) return;
    size = std::min(size, allocation->size - allocation->offsetOf(address));
  } else if (size != 0 && (!isHostVisible(address) || allocation == nullptr || !allocation->holds(address, size))) {
    reportHostDereference(
        allocation != nullptr && isHostVisible(address) ? allocation->base + allocation->size : address,
        HostStack::from(frame));
    if (isHostVisible(address)) return;
    device_.run().reachDeadEnd();
    // A test goes on, so the access must land somewhere.
    mprotect(pointerTo(roundDown(address, kPage)), address % kPage + size, PROT_READ | PROT_WRITE);
    return;
  }
  if (size == 0 || (streams.waiting() == 0 && operations.allSettled())) return;
  const bool synchronises = (flags & kHostSynchronises) != 0;
  // A kernel may be waiting for this flag, so none must run first.
  if (synchronises && (flags & kHostWrites) != 0) return;
  if (streams.waiting() != 0) streams.runAll();
  if (operations.allSettled()) return;
  if (const Operation* signaller = synchronises ? device_.histories().signallerOf(address) : nullptr)
    return streams.synchronise({signaller->after, {}});
  const HostStack stack = HostStack::from(frame);
  memory_.materialise(*allocation, address, size);
  inPieces(address, size, [&](std::uint64_t offset, std::uint32_t piece) {
    check({(flags & kHostWrites) != 0 ? Action::Write : Action::Read, address + offset, piece, nullptr,
           &streams.hostFollows(), &stack});
  });
}

}  // namespace heddle
