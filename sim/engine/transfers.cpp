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

bool isPlainlySet(Address address, std::uint64_t size) {
  if (!inWindow(address) || isHostVisible(address)) return true;
  const std::span words(cellAt(address), cellAt(address + size - 1) + 1);
  return std::ranges::all_of(words, [](const Cell& word) {
    return word.first != 0 && (Floor::at(kLastTime).settledAndSet(word.first) || Shadow::unsetBytes(word) == 0);
  });
}

}  // namespace

void reportUnborn(Log& log, const Allocation& allocation, Address address, const HostStack& stack) {
  log.add({Kind::UseAfterFree, Severity::Error, {stack.digest()}}, [&] {
    Finding finding{.message = "use of", .locations = {locate(stack, "used here")}, .help = kLifetimeHelp};
    placeOf(allocation, address).appendTo(finding);
    finding.message += ", which its stream has not allocated yet";
    return finding;
  });
}

bool Transfers::exists(const Allocation* allocation, Address address) {
  if (allocation == nullptr || !allocation->unborn) return true;
  reportUnborn(device_.run().log, *allocation, address, device_.agents().running().issuedAt);
  return false;
}

bool Transfers::isAlone() const { return device_.operations().isOnlyUnsettled() && device_.agents().willSettle(); }

Transfer Transfers::byOperation(Action action, Address address, std::uint32_t size) {
  const Operation& operation = device_.agents().running();
  return {action, address, size, &operation, &operation.known};
}

void Transfers::markWritten(Address to, std::uint64_t size, const unsigned char* bytes) {
  Allocation* allocation = allocations_.holding(to);
  if (allocation == nullptr || !allocation->holds(to, size) || !exists(allocation, to)) return;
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
  // If it follows all that is unsettled there is nothing to race with, so whole words are simply overwritten.
  const Operation& operation = device_.agents().running();
  const Address begin = roundUp(to, 4);
  const Address end = roundDown(to + size, 4);
  if (!device_.operations().allPrecede(operation.known.streams, &operation) || begin >= end)
    return checkRange(to, size);
  memory_.windows.expectDenseUse(windowOffset(to), windowOffset(to) + size);
  memory_.materialise(*allocation, begin, 1);
  memory_.materialise(*allocation, end - 1, 1);
  memory_.shadow.paint(begin, end - begin, stampAt(operation.start));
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
  if (!exists(read, from) || !exists(allocations_.holding(to), to)) return;
  const bool toDevice = inWindow(target) && !isHostVisible(target);
  if (read != nullptr && !toDevice) {
    for (const auto& checker : device_.run().checkers)
      checker->copyingToHost(device_.agents().running(), *read, from, size);
  }
  const bool carriesUnset = toDevice && (read == nullptr || !memory_.isSurelySet(*read)) && !isPlainlySet(source, size);
  if (carriesUnset) allocations_.holding(to)->filled = false;
  if (read != nullptr && (carriesUnset || !isAlone())) {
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
  if (!exists(allocations_.holding(from), from)) return std::nullopt;
  memory_.materialise(*allocations_.holding(from), from, size);
  std::optional<Address> unset;
  const bool mayRace = !isAlone();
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

}  // namespace heddle
